"""Find and run the programs on a host."""

from __future__ import annotations

import os
import re
import subprocess
from typing import Mapping, NamedTuple, Sequence

from .errors import NodenameError
from .secrets import hidden

_SHOWN_OUTPUT = 1500


def output_tail(output: str) -> str:
    """The end of a program's output, on one line and without secrets."""
    return " ".join(hidden(output).split())[-_SHOWN_OUTPUT:]


class Finished(NamedTuple):
    code: int
    output: str
    errors: str


def _in_words(argv: Sequence[str]) -> str:
    return " ".join([os.path.basename(argv[0]), *(word for word in argv[1:3] if not word.startswith("--"))])


def attempt(argv: Sequence[str], timeout: float, environment: Mapping[str, str] | None = None) -> Finished:
    """For a caller that reads the errors itself."""
    env = {**os.environ, **(environment or {})}
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=timeout, check=False, env=env
        )
    except subprocess.TimeoutExpired:
        raise NodenameError(f"{_in_words(argv)} did not finish within {timeout:g} s.") from None
    except OSError as error:
        raise NodenameError(f"cannot run {argv[0]}: {error.strerror}.") from None
    return Finished(done.returncode, done.stdout, done.stderr)


def run(
    argv: Sequence[str], timeout: float = 120, check: bool = True, environment: Mapping[str, str] | None = None
) -> str:
    done = attempt(argv, timeout, environment)
    if check and done.code:
        raise NodenameError(f"{_in_words(argv)} failed: {output_tail(done.errors or done.output)}")
    return done.output


def log_tail(unit: str) -> str:
    return output_tail(run(["journalctl", f"--unit={unit}", "--lines=4", "--output=cat"], check=False))


def version_of(program: str) -> str:
    """Such as v1.34.3, or "" if the program does not say."""
    args = {"kubeadm": ["version", "-o", "short"], "kubectl": ["version", "--client"]}
    output = run([program, *args.get(os.path.basename(program), ["--version"])], check=False)
    found = re.search(r"v\d+\.\d+\.\d+", output)
    return found.group() if found else ""


def versions_of(programs: Sequence[str]) -> list[str]:
    """Side by side, as each takes a tenth of a second to start."""
    if len(programs) <= 1:
        return [version_of(program) for program in programs]
    from .threads import at_once  # most runs ask one program at most, and would compile this for nothing

    return at_once(version_of, programs, len(programs))
