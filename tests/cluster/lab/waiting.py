"""Wait for something that takes a while to become true."""

import subprocess
import time


def eventually(check, seconds, interval=0.5):
    """Call `check` until it passes, and return its result. The last attempt's failure is the one reported.

    It fails by a failed assertion or command, or by returning a false value. None passes, so that a function made of
    assertions is a check.
    """
    deadline = time.monotonic() + seconds
    while True:
        try:
            result = check()
            assert result or result is None, f"{check!r} still gave {result!r} after {seconds} s"
            return result
        except (AssertionError, subprocess.SubprocessError):
            if time.monotonic() >= deadline:
                raise
        time.sleep(interval)
