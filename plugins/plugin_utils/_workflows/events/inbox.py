"""The messages that a run holds. They stay hidden while it lives, and return to the queue when it ends or dies."""

from __future__ import annotations

import contextlib
import threading
import time
from typing import Callable, Iterator

from ....module_utils._aws.queue import Message, Queue
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.wait import every, wait_until

# Also how long a killed run's messages stay out of the next one's sight.
HIDE_SECONDS = 20
RENEW_SECONDS = 5.0
# A flood of messages is taken in parts, so that it holds up no drain.
_GATHER_SECONDS = 5
_GATHER_PAUSE = 0.001


@contextlib.contextmanager
def repeating(work: Callable[[], None], interval: float) -> Iterator[None]:
    """Call `work` in a thread of its own, since the main one may wait long for the cluster."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(interval):
            work()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        done.set()


class Inbox:
    """A call that fails is reported to `complain`, and stops no drain."""

    def __init__(self, queue: Queue, complain: Callable[[str], None]) -> None:
        self._queue, self._complain = queue, complain
        self._held: dict[str, Message] = {}
        # With the time by which each is back in the queue by itself.
        self._left: dict[str, tuple[Message, float]] = {}
        # Keeps a renewal from hiding a message that has just been given back.
        self._lock = threading.Lock()
        self.failed = False

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        try:
            with repeating(self._renew, RENEW_SECONDS):
                yield
        finally:
            self._give_back()

    def gather(self, wait: int) -> list[Message]:
        """Receive until the queue has no more, since SQS hands out only some at a time. `wait` is for the first."""
        found: list[Message] = []

        def receive(seconds: int) -> list[Message]:
            batch = self._queue.receive(seconds, HIDE_SECONDS)
            found.extend(message for message in batch if self._hold(message))
            return batch

        self.failed = False
        try:
            if receive(wait):
                wait_until(lambda: receive(1), lambda batch: not batch, every(_GATHER_PAUSE, _GATHER_SECONDS))
        except NodenameError as error:
            self.failed = True
            self._complain(str(error))
        return found

    def leave(self, message_id: str) -> None:
        """Stop hiding the message. Given back at once, it would be received again at once."""
        now = time.monotonic()
        self._left = {key: each for key, each in self._left.items() if each[1] > now}
        self._left[message_id] = (self._held.pop(message_id), now + HIDE_SECONDS)

    def delete(self, message_id: str) -> None:
        """A message that cannot be deleted is still held."""
        self._queue.delete(self._held[message_id])
        del self._held[message_id]

    def _hold(self, message: Message) -> bool:
        """Whether it was not held yet. SQS may deliver a message twice, and only its latest handle counts."""
        new = message.id not in self._held
        self._held[message.id] = message
        self._left.pop(message.id, None)
        return new

    def _hide(self, message: Message, seconds: int) -> bool:
        try:
            self._queue.hide(message, seconds)
        except NodenameError as error:
            self._complain(str(error))
            return False
        return True

    def _renew(self) -> None:
        for message_id in list(self._held):
            with self._lock:
                if message := self._held.get(message_id):
                    self._hide(message, HIDE_SECONDS)

    def _give_back(self) -> None:
        """After one failure the others are left to return by themselves."""
        with self._lock:
            messages = [*self._held.values(), *(message for message, _ in self._left.values())]
            self._held, self._left = {}, {}
        for message in messages:
            if not self._hide(message, 0):
                return
