"""Bring one Node's notes up to date, and work out the edit that makes its cordon follow them. There is no I/O here."""

from __future__ import annotations

import enum
from typing import Collection, Mapping, NamedTuple

from ....module_utils._aws.events import OUT_OF_POOL, Kind
from ....module_utils._kube.event_notes import Edit
from ....module_utils._kube.nodes import Node, Reason
from ..._model import notes as stored
from ..._model.notes import ADVICE, GOING, REASONS, Note, NoteState
from ..._model.settings import Settings
from ..._operations.guard.event_acts import edit_of
from ..._operations.guard.event_rules import standing
from . import lifetime

MOST_NOTES = 20
# SQS delivers no repeat after this long.
_MEMORY_SECONDS = 14 * 86400
# The reason of the playbook drain.
_DRAIN = "drain"


class Verb(enum.Enum):
    NOTED = "noted"
    WAITS = "waits"
    STARTED = "started"
    OUTDATED = "outdated"
    ENDED = "ended"
    CALLED_OFF = "called off"


class EventDecision(NamedTuple):
    verb: Verb
    note: Note
    why: str = ""


class Book:
    """`notes` run ahead of the `node` until the edit has been made. The `decisions` count only then."""

    def __init__(self, node: Node, settings: Settings, now: float) -> None:
        self.node, self._settings, self._now = node, settings, now
        self._stored = stored.load(node)
        self.notes = dict(self._stored)
        self.decisions: list[EventDecision] = []
        self.account = ""
        self._ends_drain = False
        self._notice_uncordon()

    def _set(self, key: str, state: NoteState, verb: Verb, why: str = "") -> None:
        self.notes[key] = self.notes[key]._replace(state=state)
        self.decisions.append(EventDecision(verb, self.notes[key], why))

    def _notice_uncordon(self) -> None:
        """Advice that waits is called off too, or it would undo the uncordon."""
        held = standing(self.node)
        if lost := [key for key, note in self.notes.items() if note.holds and REASONS[note.kind] not in held]:
            for key in [*lost, *self._ripe()]:
                self._set(key, NoteState.CALLED_OFF, Verb.CALLED_OFF, "someone has uncordoned the Node")

    def due(self) -> list[str]:
        """The advice that may take its turn. A Node that is going needs none, and would keep another's."""
        return [] if self.reasons() & GOING else self._ripe()

    def _ripe(self) -> list[str]:
        waiting = [(key, note) for key, note in self.notes.items() if note.state is NoteState.WAITING]
        return [key for key, note in waiting if lifetime.is_due(note, self._settings, self._now)]

    def add(self, key: str, note: Note) -> bool:
        """Returns whether there is room for it. A repeat changes nothing."""
        known = self.notes.get(key)
        if known and note.kind is Kind.SCHEDULED_CHANGE:
            self._update(key, known, note)
        elif not known and self._make_room():
            self.notes[key] = note
            if note.what == OUT_OF_POOL and not any(each.kind is Kind.TERMINATION for each in self._stored.values()):
                # What drained it for the pool left no note: the playbook drain, or events before it kept any.
                self._ends_drain = True
        return key in self.notes

    def _update(self, key: str, known: Note, news: Note) -> None:
        """The latest word on a scheduled change counts. One that is put off waits again."""
        if news.time <= known.time or (news.stays, news.deadline, news.end) == (known.stays, known.deadline, known.end):
            return
        self.notes[key] = news
        if news.stays:
            if known.state is not NoteState.OVER:
                self.decisions.append(EventDecision(Verb.ENDED, known, "AWS has closed it"))
        elif known.state is NoteState.CALLED_OFF and news.deadline <= known.deadline:
            self.notes[key] = news._replace(state=known.state)
        elif known.holds and lifetime.is_due(news, self._settings, self._now):
            self.notes[key] = news._replace(state=known.state, began=known.began, since=known.since)
        elif known.holds:
            self.decisions.append(EventDecision(Verb.ENDED, known, "AWS has put it off"))

    def _make_room(self) -> bool:
        """What is over goes first, and then what was called off, each from the oldest."""
        spent = [key for key, note in self.notes.items() if note.state in (NoteState.OVER, NoteState.CALLED_OFF)]
        for key in sorted(spent, key=lambda key: (self.notes[key].state is not NoteState.OVER, self.notes[key].time)):
            note = self.notes[key]
            if len(self.notes) >= MOST_NOTES or (
                note.state is NoteState.OVER and self._now - note.time > _MEMORY_SECONDS
            ):
                del self.notes[key]
        return len(self.notes) < MOST_NOTES

    def review(self, states: Mapping[str, str | None], hooks: Mapping[str, bool]) -> None:
        """End what is over, and start what needs no turn. `states` are EC2's by instance, and `hooks` are by key."""
        # The latest first, as a stop that is over outdates what came before it. Advice yields to the rest.
        for key in sorted(self.notes, key=lambda key: (self.notes[key].kind.advice, -self.notes[key].time)):
            note = self.notes[key]
            seen = lifetime.Seen(self.node, self.notes.values(), self._now, states.get(note.instance), hooks.get(key))
            if note.state is NoteState.OVER:
                continue
            if why := lifetime.ended(note, seen, self._settings):
                self._set(key, NoteState.OVER, Verb.ENDED if key in self._stored else Verb.OUTDATED, why)
            elif note.state is NoteState.WAITING and note.kind.going:
                self._start(key)
            elif note.state is NoteState.WAITING and note != self._stored.get(key) and key not in self._ripe():
                self.decisions.append(EventDecision(Verb.NOTED, note))
        if any(note.holds and lifetime.is_final(note) for note in self.notes.values()):
            self.put_back("the instance is going")
        if standing(self.node) & ADVICE and self.reasons() & ADVICE:
            self.start_advice()

    def _start(self, key: str) -> None:
        note = self.notes[key] = self.notes[key]._replace(began=self._now, since=self.node["since"])
        self._set(key, NoteState.DRAINING if evicts(note, self._settings) else NoteState.CORDONED, Verb.STARTED)

    def start_advice(self) -> None:
        for key in self.due():
            self._start(key)

    def put_back(self, why: str) -> None:
        """The advice waits for another turn."""
        for key, note in self.notes.items():
            if note.holds and note.kind.advice:
                self.notes[key] = note._replace(began=0, since="")
                self._set(key, NoteState.WAITING, Verb.WAITS, why)

    def mark_drained(self, keys: Collection[str]) -> None:
        for key, note in self.notes.items():
            if key in keys and note.state is NoteState.DRAINING:
                self.notes[key] = note._replace(state=NoteState.CORDONED)

    def needs_drain(self, key: str, asked: bool) -> bool:
        """A doomed Node is drained when a message has `asked`, which stays until that is done. Advice may have none."""
        note = self.notes[key]
        wanted = note.holds and asked if note.kind.going else note.state is NoteState.DRAINING
        return wanted and evicts(note, self._settings)

    def reasons(self) -> set[str]:
        return {REASONS[note.kind] for note in self.notes.values() if note.holds}

    def edit(self) -> Edit | None:
        """A reason that no note accounts for is left to whoever set it."""
        if self.notes == self._stored:
            return None
        held, wanted = standing(self.node), self.reasons()
        before = {REASONS[note.kind] for note in self._stored.values() if note.holds}
        reason = Reason(taint=self._settings.drain_taint, exclude_lb=self._settings.drain_exclude_lb)
        return {
            **edit_of(self.node),
            "notes": stored.dumps(self.notes),
            "added": dict.fromkeys(sorted(wanted - held), reason),
            "ended": sorted((before - wanted) | ({_DRAIN} if self._ends_drain else set())),
            "account": "" if self.node["account"] else self.account,
        }

    def edited(self) -> Node:
        """The Node as its edit leaves it."""
        edit = self.edit()
        if not edit:
            return self.node
        kept = {name: self.node["reasons"].get(name, Reason()) for name in edit["seen_reasons"]}
        reasons = {**{name: each for name, each in kept.items() if name not in edit["ended"]}, **edit["added"]}
        lifted = {each.get("taint", "").partition("=")[0] for each in self.node["reasons"].values() if not reasons}
        taints = [key for key in self.node["taints"] if key not in lifted]
        return {
            **self.node,
            "notes": edit["notes"],
            "reasons": reasons,
            "unschedulable": bool(reasons),
            "taints": taints,
        }


def evicts(note: Note, settings: Settings) -> bool:
    return settings.drain_nodes and (note.kind is not Kind.REBALANCE_RECOMMENDATION or settings.on_rebalance == "drain")


def urgency(note: Note) -> tuple[Kind, float, float]:
    return note.kind, note.deadline or float("inf"), note.time
