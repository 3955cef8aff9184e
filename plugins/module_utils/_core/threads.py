"""Work in several threads. Only the main thread gets an interrupt, so it stops the others."""

from __future__ import annotations

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Iterable, Iterator, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class _Team:
    """The threads of one `at_once`, and how to wake each that waits."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.wakers: list[Callable[[], object]] = []
        self.stopped = False

    def stop(self) -> None:
        with self.lock:
            self.stopped = True
            for wake in self.wakers:
                with contextlib.suppress(OSError):
                    wake()


_current = threading.local()


@contextlib.contextmanager
def stoppable(wake: Callable[[], object]) -> Iterator[None]:
    """Around a wait that `wake` ends. A thread that was stopped gets KeyboardInterrupt, which no retry catches."""
    team = getattr(_current, "team", None) or _Team()
    with team.lock:
        if team.stopped:
            raise KeyboardInterrupt
        team.wakers.append(wake)
    try:
        yield
    finally:
        with team.lock:
            team.wakers.remove(wake)
        if team.stopped:
            raise KeyboardInterrupt


def at_once(work: Callable[[T], R], items: Iterable[T], limit: int) -> list[R]:
    """Work on up to `limit` items at a time, starting in the order given. An interrupt or an error stops all."""
    team, listed = _Team(), list(items)
    if len(listed) <= 1:
        return [work(item) for item in listed]

    def in_thread(item: T) -> R:
        _current.team = team
        if team.stopped:
            raise KeyboardInterrupt
        return work(item)

    with stoppable(team.stop), ThreadPoolExecutor(limit) as pool:
        try:
            return list(pool.map(in_thread, listed))
        finally:
            team.stop()
