"""Makes Python's waits on a test host short: a sleep ends almost at once, and the monotonic clock jumps ahead."""

import subprocess  # noqa: F401 (it keeps the real clock for its timeouts, as threading does)
import threading
import time

# Shorter sleeps are the standard library's own polling.
SHORTEST = 0.2
PAUSE = 0.01
# The clock jumps further than the sleep was long, so that a wait takes fewer polls.
JUMP = 5

real_sleep, real_monotonic, skipped = time.sleep, time.monotonic, 0.0


def sleep(seconds):
    global skipped
    if seconds < SHORTEST or threading.current_thread() is not threading.main_thread():
        real_sleep(seconds)
    else:
        real_sleep(PAUSE)
        skipped += seconds * JUMP


def install():
    time.sleep = sleep
    time.monotonic = lambda: real_monotonic() + skipped
