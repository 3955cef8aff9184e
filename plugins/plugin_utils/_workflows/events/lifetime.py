"""When an event's reason begins and when it has ended, by its own times and by what has been seen since."""

from __future__ import annotations

from typing import Collection, NamedTuple

from ....module_utils._aws.events import NOTICE_SECONDS, RETIREMENT, WARM_POOL, Kind
from ....module_utils._kube.nodes import Node, seconds_of
from ..._model.notes import Note, NoteState
from ..._model.settings import Settings

# For clocks that differ, and for an EC2 API that lags behind its own events.
SKEW_SECONDS = 30
# A Node that is Ready this long after its instance was to go has outlived the event.
OUTLIVED_SECONDS = 600
# Auto Scaling ends each lifecycle action by then.
LONGEST_ACTION = 48 * 3600
# For a scheduled change that names no end, and that AWS never closes.
LONGEST_MAINTENANCE = 7 * 86400
_UP = ("pending", "running")
_OFF = ("stopped", "terminated")


class Seen(NamedTuple):
    """What there is to judge a note by. `state` is EC2's word for the instance, and `hook` whether its action is on.

    Each is None where it is not known.
    """

    node: Node
    notes: Collection[Note]
    now: float
    state: str | None = None
    hook: bool | None = None


def is_final(note: Note) -> bool:
    """Whether the instance is not meant to start again."""
    return note.kind.going and note.what not in ("stop", "hibernate", "stopping", "stopped", WARM_POOL)


def is_due(note: Note, settings: Settings, now: float) -> bool:
    planned = note.kind is Kind.SCHEDULED_CHANGE and note.what != RETIREMENT
    return not planned or now >= note.deadline - settings.maintenance_lead


def _patience(note: Note) -> int:
    """How long after the event a running instance speaks against it."""
    return SKEW_SECONDS if note.kind is Kind.STATE_CHANGE else OUTLIVED_SECONDS


def wants_state(note: Note, node: Node, now: float) -> bool:
    """Whether EC2's word could change the verdict."""
    live = note.state is NoteState.WAITING or (note.holds and node["ready"])
    return note.kind < Kind.TERMINATION and live and now - note.time > _patience(note)


def _came_back(note: Note, node: Node) -> bool:
    """Whether the Node has become Ready since the event."""
    if not node["ready"]:
        return False
    return node["since"] != note.since if note.began else seconds_of(node["since"]) > note.time + SKEW_SECONDS


def _followed_by(kind: Kind, seen: Seen, after: float) -> bool:
    return any(each.kind is kind and each.stays and each.time > after for each in seen.notes)


def _restarted(seen: Seen, after: float) -> bool:
    """A stop that is over shows a start too, where no rule delivers the event of one."""
    starts = (Kind.STATE_CHANGE, Kind.LAUNCH)
    return any(each.kind in starts and each.state is NoteState.OVER and each.time > after for each in seen.notes)


def _interruption_ended(note: Note, seen: Seen) -> str:
    node, age = seen.node, seen.now - note.time
    if _restarted(seen, note.time):
        return "the instance has started since"
    if seen.state in _UP and age > _patience(note):
        return f"EC2 says that the instance is {seen.state}"
    # A Node without a providerID may be another instance's by now.
    if not node["ready"] or (node["instance_id"] and seen.state not in (None, *_UP)):
        return ""
    may_be_back = not (is_final(note) and node["instance_id"])
    if note.kind is Kind.STATE_CHANGE and may_be_back:
        alive = seen.now if note.what in _OFF else seconds_of(node["heartbeat"])
        if _came_back(note, node) or alive > note.time + NOTICE_SECONDS:
            return "the Node has been Ready since"
    if not (node["instance_id"] or note.began or seen.state in _UP) and _came_back(note, node):
        return "the Node became Ready only after it"
    return "the Node is Ready long after it" if age > OUTLIVED_SECONDS else ""


def _termination_ended(note: Note, seen: Seen) -> str:
    """Other hooks may hold a doomed instance for two days, and a warm pool may keep one running."""
    node, age, pooled = seen.node, seen.now - note.time, note.what == WARM_POOL
    if _followed_by(Kind.LAUNCH, seen, note.time):
        return "the instance has been launched since"
    if _followed_by(Kind.TERMINATION, seen, note.time):
        return "the termination has failed"
    unknown = seen.hook is None and note.state is NoteState.DRAINING
    if (seen.hook or unknown) and age < LONGEST_ACTION:
        return ""
    if _restarted(seen, note.time):
        return "the instance has started since"
    if _came_back(note, node) and (pooled or not node["instance_id"]):
        return "the Node has become Ready since"
    outlived = (age > OUTLIVED_SECONDS and not note.began) or (age > LONGEST_ACTION and not pooled)
    return "the Node is Ready long after it" if node["ready"] and outlived else ""


def _rebalance_ended(note: Note, seen: Seen, settings: Settings) -> str:
    if any(each.kind.going and each.holds for each in seen.notes):
        return "the instance is going"
    if _restarted(seen, note.time):
        return "the instance has started since"
    if settings.on_rebalance == "ignore":
        return "nodename_on_rebalance is ignore"
    return "the advice has lapsed" if seen.now >= (note.began or note.time) + settings.advice_lapse else ""


def _maintenance_ended(note: Note, seen: Seen) -> str:
    """A stop and a start move an instance off hardware that is to be retired."""
    start = max(note.deadline, note.time)
    if any(each.instance == note.instance and each.what in ("shutting-down", "terminated") for each in seen.notes):
        return "the instance is terminated"
    if _restarted(seen, note.time if note.what == RETIREMENT else start):
        return "the instance has started since"
    if note.end > note.deadline:
        return "the maintenance is over" if seen.now >= note.end else ""
    back = seen.node["ready"] and seconds_of(seen.node["since"]) > max(start, note.began) + SKEW_SECONDS
    return "the maintenance is over" if back or seen.now > start + LONGEST_MAINTENANCE else ""


def ended(note: Note, seen: Seen, settings: Settings) -> str:
    """Why the event calls for no cordon any more, or "" while it does."""
    if note.kind is Kind.TERMINATION:
        return _termination_ended(note, seen)
    if note.kind is Kind.REBALANCE_RECOMMENDATION:
        return _rebalance_ended(note, seen, settings)
    if note.kind is Kind.SCHEDULED_CHANGE:
        return _maintenance_ended(note, seen)
    return _interruption_ended(note, seen)
