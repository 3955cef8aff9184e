"""The messages that a run holds. They stay hidden while it lives, and return to the queue when it ends or dies."""

from __future__ import annotations

import threading
from typing import Callable

from ....module_utils._aws.queue import Message
from ....module_utils._core.errors import NodenameError
from .services import Services

# Also how long a killed run's messages stay out of the next one's sight.
HIDE_SECONDS = 20
# The messages of one happening arrive within moments of each other.
QUIET_SECONDS = 0.2


class Inbox:
    """`receive` and `renew` may each run in a thread. A call that fails goes to `complain`, and stops no drain.

    A poll is `calm` if it has waited, and found no message but those that were left before.
    """

    def __init__(self, services: Services, complain: Callable[[str], None]) -> None:
        self._queue, self._clock, self._complain = services.queue, services.clock, complain
        self._held: dict[str, Message] = {}
        self._arrived: list[Message] = []
        # With the time by which each is back in the queue by itself.
        self._left: dict[str, tuple[Message, float]] = {}
        self._ever_left: set[str] = set()
        # Keeps a renewal from hiding a message that has just been given back.
        self._hiding = threading.Lock()
        self._lock = threading.Lock()
        self._last_news = 0.0
        self._more = False
        self.failed = False
        self.last_poll = 0.0
        self.calm = False
        self.calm_polls = 0

    def receive(self, wait: int) -> None:
        """SQS hands out only some at a time, so after news it does not wait."""
        wait = 0 if self._more else wait
        try:
            batch = self._queue.receive(wait, HIDE_SECONDS)
        except NodenameError as error:
            self._complain(str(error))
            self.failed, self._more = True, False
            return
        with self._lock:
            # SQS may deliver a message twice, and only its latest handle counts.
            new = list({each.id: each for each in batch if each.id not in self._held}.values())
            for message in batch:
                self._held[message.id] = message
                self._left.pop(message.id, None)
            self.failed, self.last_poll = False, self._clock()
            self._more = any(message.id not in self._ever_left for message in new)
            self._last_news = self.last_poll if self._more else self._last_news
            self._arrived += new
            self.calm = bool(wait and not self._more)
            self.calm_polls += self.calm

    @property
    def flowing(self) -> bool:
        """Whether more messages are likely to follow at once."""
        return self._more or self.waiting or self._clock() - self._last_news < QUIET_SECONDS

    @property
    def waiting(self) -> bool:
        return bool(self._arrived)

    def take(self) -> list[Message]:
        with self._lock:
            arrived, self._arrived = self._arrived, []
        return arrived

    def leave(self, message_id: str) -> None:
        """Stop hiding the message. Given back at once, it would be received again at once."""
        now = self._clock()
        with self._lock:
            while self._left and next(iter(self._left.values()))[1] <= now:
                del self._left[next(iter(self._left))]
            self._left[message_id] = (self._held.pop(message_id), now + HIDE_SECONDS)
            self._ever_left.add(message_id)

    def delete(self, message_id: str) -> None:
        """A message that cannot be deleted is still held."""
        self._queue.delete(self._held[message_id])
        with self._lock:
            del self._held[message_id]
            self._ever_left.discard(message_id)

    def _hide(self, message: Message, seconds: int) -> bool:
        try:
            self._queue.hide(message, seconds)
        except NodenameError as error:
            self._complain(str(error))
            return False
        return True

    def renew(self) -> None:
        for message_id in list(self._held):
            with self._hiding:
                if message := self._held.get(message_id):
                    self._hide(message, HIDE_SECONDS)

    def give_back(self) -> None:
        """After one failure the others are left to return by themselves."""
        with self._hiding, self._lock:
            messages = [*self._held.values(), *(message for message, _ in self._left.values())]
            self._held, self._left, self._arrived = {}, {}, []
        for message in messages:
            if not self._hide(message, 0):
                return
