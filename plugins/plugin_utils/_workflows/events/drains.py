"""The drains that are running, one for each Node, whatever the number of its events."""

from __future__ import annotations

from typing import Collection, Mapping, NamedTuple

from ....module_utils._aws.events import NOTICE_SECONDS
from ....module_utils._kube.nodes import Node
from ..._model.notes import Note
from ..._model.settings import Settings
from ..._operations import drain_options
from ..._operations.guard import event_acts
from .journal import Journal
from .schedule import ScheduledDrain, deadline_of
from .services import Services


class Ending(NamedTuple):
    """How the drain for some notes has ended. With no `problem`, the Node is empty unless it was `called_off`."""

    node: str
    keys: frozenset[str]
    problem: str = ""
    called_off: bool = False


class Drains:
    def __init__(self, services: Services, settings: Settings, journal: Journal) -> None:
        self._services, self._settings, self._journal = services, settings, journal
        self._running: dict[str, ScheduledDrain] = {}

    def __bool__(self) -> bool:
        return bool(self._running)

    @property
    def urgent(self) -> bool:
        """Whether any has a deadline that is near."""
        soon = self._services.clock() + NOTICE_SECONDS
        return any(drain.deadline <= soon for drain in self._running.values())

    def keys(self, node: str) -> frozenset[str]:
        return self._running[node].keys if node in self._running else frozenset()

    def follow(self, node: Node, notes: Mapping[str, Note]) -> None:
        """Drain the Node for these notes and no others."""
        name, now = node["name"], self._services.clock()
        drain = self._running.pop(name, None)
        if not notes:
            return
        if not drain or drain.uid != node["uid"] or not drain.keys <= notes.keys():
            kind = min(note.kind for note in notes.values())
            drain = ScheduledDrain(name, kind, drain_options.attempts(self._settings), now, now, uid=node["uid"])
        for key in notes.keys() - drain.keys:
            drain.hurry(notes[key].kind, deadline_of(notes[key], now))
        drain.keys = frozenset(notes)
        self._running[name] = drain

    def keep_only(self, names: Collection[str]) -> None:
        self._running = {name: drain for name, drain in self._running.items() if name in names}

    def round(self, expired: Collection[str]) -> list[Ending]:
        """`expired` has the keys of the notes whose instances are no longer held for the drain."""
        now = self._services.clock()
        for drain in self._running.values():
            if not drain.keys.isdisjoint(expired) and drain.deadline > now:
                drain.hurry(drain.kind, now)
        drains = sorted(self._running.values(), key=lambda drain: (drain.kind, drain.deadline))
        orders = list(filter(None, (drain.order(now) for drain in drains)))
        advised = [order["name"] for order in orders if self._running[order["name"]].kind.advice]
        endings = []
        for name, progress in event_acts.evict(self._services.api, self._settings, orders, advised).items():
            drain, problem = self._running[name], progress["error"]
            self._journal.outcome.done += progress["done"]
            if progress["called_off"]:
                endings.append(Ending(name, drain.keys, called_off=True))
            elif not progress["blocked"]:
                endings.append(Ending(name, drain.keys, problem))
            elif why := drain.after_blocked_round(self._services.clock()):
                endings.append(Ending(name, drain.keys, f"{progress['blocked']} The Node stays cordoned. {why}"))
            elif progress["done"]:
                drain.next_round = 0
        for ending in endings:
            del self._running[ending.node]
        return endings
