"""Spread one Node's drain over short rounds, by the drain settings and the event's deadline. There is no I/O here."""

from __future__ import annotations

from dataclasses import dataclass

from ....module_utils._aws.events import NOTICE_SECONDS, Kind
from ....module_utils._kube.drain import Attempt, Order
from ....module_utils._kube.kubectl import SINGLE_ATTEMPT_TIMEOUT
from ..._model.notes import Note

# Even an event that comes too late gets this long, as a clock may be wrong.
LEAST_SECONDS = 15
# The fallback, where it is enabled, starts this long before the deadline at the latest.
FALLBACK_SECONDS = 30
# The pause after a round is this share of the drain's age, so that one which is blocked asks less and less often.
_PAUSE_SHARE = 0.2
_LONGEST_PAUSE = 2
# Each round for advice lists all the Nodes.
_LONGEST_ADVICE_PAUSE = 5


def deadline_of(note: Note, now: float) -> float:
    """Maintenance that has begun may reach the instance at any time or days later, so it sets no limit."""
    if note.kind < Kind.TERMINATION:
        return min(note.deadline or float("inf"), now + NOTICE_SECONDS)
    return note.deadline if note.deadline > now else float("inf")


@dataclass
class ScheduledDrain:
    """`attempts` are those that are left. The first of them starts, or started, at `since`. `keys` are its notes'."""

    node: str
    kind: Kind
    attempts: list[Attempt]
    began: float
    since: float
    deadline: float = float("inf")
    tried: bool = False
    uid: str = ""
    keys: frozenset[str] = frozenset()
    next_round: float = 0

    def hurry(self, kind: Kind, deadline: float) -> None:
        """Several events about one Node share its drain, and the most urgent one counts."""
        self.kind, self.deadline = min(self.kind, kind), min(self.deadline, deadline)

    def order(self, now: float) -> Order | None:
        """None during the pause between two rounds or attempts."""
        fallback = [attempt for attempt in self.attempts if not attempt["evict"]]
        if fallback and self.attempts[0]["evict"] and self.tried and self.deadline - now <= FALLBACK_SECONDS:
            self.attempts, self.since = fallback, now
        if now < max(self.since, self.next_round):
            return None
        left = max(self.deadline, self.began + LEAST_SECONDS) - now
        seconds = max(int(left), 1) if left < float("inf") else 0
        return Order(name=self.node, uid=self.uid, attempt=self.attempts[0], seconds_left=seconds)

    def after_blocked_round(self, now: float) -> str:
        """Move on to the next attempt if this one is over. Returns why the drain ends here, or ""."""
        first, self.tried = not self.tried, True
        longest = _LONGEST_ADVICE_PAUSE if self.kind.advice else _LONGEST_PAUSE
        self.next_round = now + min(_PAUSE_SHARE * (now - self.began), longest)
        if not first and now >= max(self.deadline, self.began + LEAST_SECONDS):
            return "The event's deadline has passed."
        if now - self.since < (self.attempts[0]["timeout"] or SINGLE_ATTEMPT_TIMEOUT):
            return ""
        self.attempts = self.attempts[1:]
        if not self.attempts:
            return "Make room for the pods or relax their budget."
        self.since = min(now + self.attempts[0]["delay"], max(now, self.deadline - FALLBACK_SECONDS))
        return ""
