"""Find and run the programs on a host."""

from __future__ import annotations

import os
import re
import subprocess
from typing import Mapping, Sequence

from .errors import NodenameError
from .secrets import hidden

_SHOWN_OUTPUT = 1500


def output_tail(output: str) -> str:
    """The end of a program's output, on one line and without secrets."""
    return " ".join(hidden(output).split())[-_SHOWN_OUTPUT:]


def run(
    argv: Sequence[str], timeout: float = 120, check: bool = True, environment: Mapping[str, str] | None = None
) -> str:
    env = {**os.environ, **(environment or {})}
    what = " ".join([os.path.basename(argv[0]), *(word for word in argv[1:3] if not word.startswith("--"))])
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout, check=False, env=env
        )
    except subprocess.TimeoutExpired:
        raise NodenameError(f"{what} did not finish within {timeout:g} s.") from None
    except OSError as error:
        raise NodenameError(f"cannot run {argv[0]}: {error.strerror}.") from None
    if check and done.returncode:
        raise NodenameError(f"{what} failed: {output_tail(done.stderr or done.stdout)}")
    return done.stdout


def log_tail(unit: str) -> str:
    return output_tail(run(["journalctl", f"--unit={unit}", "--lines=4", "--output=cat"], check=False))


def version_of(program: str) -> str:
    """Such as v1.34.3, or "" if the program does not say."""
    args = {"kubeadm": ["version", "-o", "short"], "kubectl": ["version", "--client"]}
    output = run([program, *args.get(os.path.basename(program), ["--version"])], check=False)
    found = re.search(r"v\d+\.\d+\.\d+", output)
    return found.group() if found else ""
