"""What the playbook events remembers about a Node, in an annotation on it."""

from __future__ import annotations

import enum
import json
from typing import Any, Mapping, NamedTuple

from ...module_utils._aws.events import Kind
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._kube.nodes import NOTES, Node

SCHEMA = 1
_FAR_OFF = 1e12
# The reason for a cordon that each kind of event gives.
REASONS = {
    Kind.SPOT_INTERRUPTION: "spot-interruption",
    Kind.RESERVATION_INTERRUPTION: "reservation-interruption",
    Kind.STATE_CHANGE: "state-change",
    Kind.TERMINATION: "termination",
    Kind.REBALANCE_RECOMMENDATION: "rebalance",
    Kind.SCHEDULED_CHANGE: "scheduled-change",
}
ADVICE = frozenset(name for kind, name in REASONS.items() if kind.advice)
GOING = frozenset(REASONS.values()) - ADVICE


class NoteState(enum.Enum):
    WAITING = "waiting"
    DRAINING = "draining"
    # Its drain is done, or none was asked for.
    CORDONED = "cordoned"
    CALLED_OFF = "called off"
    OVER = "over"


class Note(NamedTuple):
    """One event, with the fields of its Notice. Times are in seconds since the epoch, and 0 if there is none.

    One that `stays` only shows which others are outdated. `began` is when the Node was cordoned for it, and `since`
    is what the Node's own `since` was then.
    """

    kind: Kind
    instance: str
    time: float
    state: NoteState = NoteState.WAITING
    stays: bool = False
    what: str = ""
    region: str = ""
    deadline: float = 0
    end: float = 0
    began: float = 0
    since: str = ""

    @property
    def holds(self) -> bool:
        """Whether it is a reason for the Node's cordon."""
        return self.state in (NoteState.DRAINING, NoteState.CORDONED)

    def __str__(self) -> str:
        return f"{self.kind.words}{f' ({self.what})' if self.what else ''} of {self.instance}"


def _document(text: str) -> dict[str, Any]:
    try:
        found = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _note(stored: Any) -> Note | None:
    try:
        given = {key: stored[key] for key in Note._fields if key in stored}
        note = Note(**{**given, "kind": Kind[stored["kind"].upper()], "state": NoteState(stored["state"])})
        times, texts = (note.time, note.deadline, note.end, note.began), (note.instance, note.what, note.region)
        sound = all(0 <= time < _FAR_OFF for time in times) and all(isinstance(text, str) for text in texts)
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    return note if sound and (note.kind in REASONS or note.state is NoteState.OVER) else None


def load(node: Node) -> dict[str, Note]:
    """The notes by their events' keys. Damaged ones are dropped, so that they hold up no drain."""
    document = _document(node["notes"])
    if isinstance(document.get("schema"), int) and document["schema"] > SCHEMA:
        raise NodenameError(
            f"the annotation {NOTES} of the Node {shown(node['name'])} is from a later release. Update the collection."
        )
    stored = document.get("notes")
    return {key: note for key, each in (stored.items() if isinstance(stored, dict) else ()) if (note := _note(each))}


def dumps(notes: Mapping[str, Note]) -> str:
    stored = {
        key: {
            **{name: value for name, value in note._asdict().items() if value or name == "time"},
            "kind": note.kind.name.lower(),
            "state": note.state.value,
        }
        for key, note in notes.items()
    }
    return json.dumps({"schema": SCHEMA, "notes": stored}, separators=(",", ":")) if notes else ""


def with_claim(text: str, token: str) -> str:
    """The same notes, and word that a handler is about to cordon the Node for advice. Any later edit drops it."""
    return json.dumps({"schema": SCHEMA, **_document(text), "claim": token}, separators=(",", ":"))


def is_claimed(node: Node) -> bool:
    return '"claim"' in node["notes"] and "claim" in _document(node["notes"])
