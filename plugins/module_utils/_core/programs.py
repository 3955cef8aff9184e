"""Find and run the programs on a host."""

from __future__ import annotations

import os
import re
import subprocess
import threading
from typing import Mapping, Sequence

from .errors import NodenameError
from .secrets import hidden

_SHOWN_OUTPUT = 1500


class ProgramGroup:
    """Programs that several threads run. Only the main thread gets an interrupt, so it stops them for the others."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[str]] = set()
        self._stopped = False

    def run(self, argv: Sequence[str], stdin: str, timeout: float) -> subprocess.CompletedProcess[str]:
        """Like `subprocess.run`. After `stop` it raises KeyboardInterrupt, which no retry catches."""
        with self._lock:
            if self._stopped:
                raise KeyboardInterrupt
            pipe = subprocess.PIPE
            process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace")
            self._running.add(process)
        with process:
            try:
                stdout, stderr = process.communicate(stdin, timeout)
            finally:
                with self._lock:
                    self._running.remove(process)
                    process.kill()
        if self._stopped:
            raise KeyboardInterrupt
        return subprocess.CompletedProcess(argv, process.returncode, stdout, stderr)

    def stop(self) -> None:
        """Kill what runs, and start nothing more."""
        with self._lock:
            self._stopped = True
            for process in self._running:
                process.kill()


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
