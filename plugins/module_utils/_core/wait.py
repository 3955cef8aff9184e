"""The one polling loop, and the one way to try again after an error."""

from __future__ import annotations

import time
from typing import Callable, Iterable, Iterator, TypeVar

T = TypeVar("T")


def every(interval: float, seconds: float) -> Iterator[float]:
    """Pauses of `interval`, until `seconds` from now."""
    deadline = time.monotonic() + seconds
    return iter(lambda: max(0.0, min(interval, deadline - time.monotonic())), 0.0)


def quickly_then_every(interval: float, seconds: float) -> Iterator[float]:
    """For what mostly comes at once. Each pause is a tenth of the wait so far, from 0.05 s up to `interval`."""
    start = time.monotonic()
    return (min(pause, max(0.05, (time.monotonic() - start) / 10)) for pause in every(interval, seconds))


def wait_until(look: Callable[[], T], done: Callable[[T], object], pauses: Iterable[float]) -> T:
    """Look once, and again after each pause, until `done`. Returns the last look, whether or not it was done."""
    found = look()
    remaining = iter(pauses)
    while not done(found) and (pause := next(remaining, None)) is not None:
        time.sleep(pause)
        found = look()
    return found


def retry(call: Callable[[], T], passing: Callable[[Exception], object], pauses: Iterable[float]) -> T:
    """Call again after each error that may be `passing`. The last error is raised."""

    def attempt() -> tuple[T] | Exception:
        try:
            return (call(),)
        except Exception as error:
            if not passing(error):
                raise
            return error

    outcome = wait_until(attempt, lambda outcome: isinstance(outcome, tuple), pauses)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome[0]
