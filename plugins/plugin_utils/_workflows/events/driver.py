"""Run the loop in real time. Receiving and keeping alive have threads, as the main one may wait for the cluster."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from typing import Callable, Iterator

from .loop import Loop

RENEW_SECONDS = 5.0
REPORT_SECONDS = 5.0
_BEAT_SECONDS = 0.2
_TICK_SECONDS = 0.05
# A run that ends waits for its last poll, which could otherwise take the messages that it gives back.
_LONGEST_POLL = 3
_AFTER_FAILURE = 1.0


@contextlib.contextmanager
def repeating(work: Callable[[], float], crashes: list[Exception], join: bool = False) -> Iterator[None]:
    """Call `work` in a thread of its own. It returns how long to pause, and what it raises goes to `crashes`."""
    done = threading.Event()

    def repeat() -> None:
        try:
            while not done.wait(work()):
                pass
        except Exception as error:
            crashes.append(error)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(_LONGEST_POLL + 1 if join else 0)


def run(loop: Loop, report: Callable[[], None]) -> None:
    """Until the time is over, no work is left, and a poll since the last change has found nothing new.

    A poll that fails ends the run too, once no work is left.
    """
    inbox, news = loop.inbox, threading.Event()
    crashes: list[Exception] = []

    def receive() -> float:
        left = loop.until - time.time()
        inbox.receive(max(1, min(math.ceil(left), _LONGEST_POLL)))
        news.set()
        # The pause lets a run that is over end before the next poll.
        return _AFTER_FAILURE if inbox.failed else 0 if not inbox.calm or left > 1 else _TICK_SECONDS

    def renew() -> float:
        inbox.renew()
        return RENEW_SECONDS

    def beat() -> float:
        loop.heartbeats.beat()
        return _BEAT_SECONDS

    with contextlib.ExitStack() as stack:
        stack.callback(report)
        stack.callback(loop.journal.flush)
        stack.callback(inbox.give_back)
        for thread in (repeating(renew, crashes), repeating(beat, crashes), repeating(receive, crashes, join=True)):
            stack.enter_context(thread)
        polls_seen, changes_seen, next_report = 0, 0, 0.0
        while not crashes:
            news.clear()
            loop.turn()
            polls, changes = inbox.calm_polls, len(loop.journal.outcome.done)
            if changes > changes_seen:
                polls_seen, changes_seen = polls, changes
            if not loop.busy and (inbox.failed or (time.time() >= loop.until and polls > polls_seen and inbox.calm)):
                return
            if inbox.last_poll and time.time() >= next_report:
                next_report = time.time() + REPORT_SECONDS
                report()
            if not loop.hurried:
                news.wait(_TICK_SECONDS if loop.busy else _BEAT_SECONDS)
        raise crashes[0]
