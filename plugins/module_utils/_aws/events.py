"""The instances that an AWS event is about, whatever it was delivered in."""

from __future__ import annotations

import contextlib
import enum
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, Dict, NamedTuple

from .._core.errors import NodenameError, shown
from .._core.provider_id import is_instance_id

MAX_TEXT_LENGTH = 6 * 1024 * 1024  # The most that Lambda delivers at once.
MAX_DEPTH = 16
MAX_PARTS = 50_000

# SNS; an SQS message; `receive-message` output; Lambda's batch, and its SQS and SNS records.
ENVELOPE_KEYS = ("Message", "Body", "Messages", "Records", "body", "Sns")
TEST_NOTIFICATION = """
    contains([Event, LifecycleTransition, detail.Event, detail.LifecycleTransition], 'autoscaling:TEST_NOTIFICATION')
"""
# A launch can fail before there is an instance.
LAUNCHED_NOTHING = """
    (source == 'aws.autoscaling' && "detail-type" == 'EC2 Instance Launch Unsuccessful' && !(detail.EC2InstanceId))
    || (!source && Event == 'autoscaling:EC2_INSTANCE_LAUNCH_ERROR' && !EC2InstanceId)
"""
# How long an instance lasts after a spot warning. One that is shutting down lasts no longer.
NOTICE_SECONDS = 120
_INSTANCE_ARN = re.compile(r"arn:aws[a-z-]*:ec2:[a-z0-9-]*:[0-9]*:instance/(.*)")


# As AWS sends it.
Event = Dict[str, Any]


class Kind(enum.IntEnum):
    """What an event announces, the most urgent first."""

    SPOT_INTERRUPTION = enum.auto()
    STATE_CHANGE = enum.auto()
    TERMINATION = enum.auto()
    REBALANCE_RECOMMENDATION = enum.auto()
    SCHEDULED_CHANGE = enum.auto()
    LAUNCH = enum.auto()

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Hook:
    """A lifecycle action that Auto Scaling waits on."""

    group: str
    name: str
    token: str = field(repr=False)


class Notice(NamedTuple):
    """What an event says of one instance. `deadline` is when the instance goes, in seconds since the epoch."""

    instance_id: str
    kind: Kind
    stays: bool
    deadline: float | None = None
    region: str = ""
    hook: Hook | None = None


class _Form(NamedTuple):
    """One kind of event, as JMESPath expressions.

    `stays` is about the whole event, and `resolved` lists further instances that are no longer affected.
    They pass no field to a function that checks its type: jmespath refuses Ansible's subclasses of str and list.
    """

    kind: Kind
    applies: str
    ids: str
    stays: str
    resolved: str = "`[]`"


FORMS = (
    _Form(
        kind=Kind.SPOT_INTERRUPTION,
        applies="""
            source == 'aws.ec2' && contains(
                [`null`, 'EC2 Spot Instance Interruption Warning', 'EC2 Instance Rebalance Recommendation',
                 'EC2 Instance State-change Notification'],
                "detail-type")
        """,
        ids='[detail."instance-id"]',
        stays="contains(['pending', 'running'], detail.state)",
    ),
    _Form(
        kind=Kind.TERMINATION,
        applies="source == 'aws.autoscaling' && detail.EC2InstanceId",
        ids="[detail.EC2InstanceId]",
        stays="""
            detail.LifecycleTransition == 'autoscaling:EC2_INSTANCE_LAUNCHING' || contains(
                ['EC2 Instance-launch Lifecycle Action', 'EC2 Instance Launch Successful',
                 'EC2 Instance Launch Unsuccessful'],
                "detail-type")
        """,
    ),
    _Form(
        kind=Kind.TERMINATION,
        applies="!source && EC2InstanceId",
        ids="[EC2InstanceId]",
        stays="""
            contains(
                ['autoscaling:EC2_INSTANCE_LAUNCHING', 'autoscaling:EC2_INSTANCE_LAUNCH',
                 'autoscaling:EC2_INSTANCE_LAUNCH_ERROR'],
                LifecycleTransition || Event)
        """,
    ),
    _Form(
        kind=Kind.SCHEDULED_CHANGE,
        applies="""
            source == 'aws.health' && detail.affectedEntities[0] && contains([`null`, 'EC2'], detail.service)
            && contains([`null`, 'scheduledChange'], detail.eventTypeCategory)
        """,
        ids="detail.affectedEntities[?(status || statusCode) != 'RESOLVED'].not_null(entityValue, '')",
        stays="detail.statusCode == 'closed'",
        resolved="detail.affectedEntities[?(status || statusCode) == 'RESOLVED'].entityValue",
    ),
)


def event_instance_ids(event: object) -> list[str]:
    """Every instance id in an event, once each and in order."""
    return list(dict.fromkeys(notice.instance_id for notice in notices(event)))


def leaving_instance_ids(event: object) -> list[str]:
    """The instances to drain: not those whose event announces a start, or that their maintenance is over."""
    return list(dict.fromkeys(notice.instance_id for notice in notices(event) if not notice.stays))


def is_instance_action(delivery: object) -> bool:
    """Whether this is the body of the metadata service's `spot/instance-action`, which names no instance."""
    body = _parse(delivery) if isinstance(delivery, str) else delivery
    return (
        isinstance(body, Mapping)
        and set(body) == {"action", "time"}
        and body["action"] in ("terminate", "stop", "hibernate")
    )


def notices(delivery: object) -> Iterator[Notice]:
    """A test notification has none."""
    for event in _unwrap(delivery):
        if _search(TEST_NOTIFICATION, event) or _search(LAUNCHED_NOTHING, event):
            continue
        form = _form(event)
        stays = bool(_search(form.stays, event))
        kind, region = _kind(event, form, stays), _text(event, "region")
        for value in _search(form.ids, event):
            instance_id = _instance_id(value)
            if not instance_id:
                raise NodenameError(
                    f"The event has {shown(value)} where an instance id belongs. Pass it as AWS sent it."
                )
            yield Notice(instance_id, kind, stays, _deadline(event, kind), region, _hook(event))
        for instance_id in filter(None, map(_instance_id, _search(form.resolved, event))):
            yield Notice(instance_id, kind, stays=True)


def _detail(event: Event) -> Mapping[str, object]:
    """Auto Scaling's own notifications are all detail."""
    detail = event.get("detail")
    return detail if isinstance(detail, Mapping) else event


def _text(part: Mapping[str, object], key: str) -> str:
    value = part.get(key)
    return str(value) if isinstance(value, str) else ""


def _kind(event: Event, form: _Form, stays: bool) -> Kind:
    if event.get("detail-type") == "EC2 Instance Rebalance Recommendation":
        return Kind.REBALANCE_RECOMMENDATION
    if form.kind is Kind.SPOT_INTERRUPTION and "state" in _detail(event):
        return Kind.STATE_CHANGE
    return Kind.LAUNCH if form.kind is Kind.TERMINATION and stays else form.kind


def _deadline(event: Event, kind: Kind) -> float | None:
    """A lifecycle action has none, as heartbeats put it off. AWS Health writes its times as e-mail does."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if kind in (Kind.SPOT_INTERRUPTION, Kind.STATE_CHANGE):
            return datetime.fromisoformat(_text(event, "time").replace("Z", "+00:00")).timestamp() + NOTICE_SECONDS
        if kind is Kind.SCHEDULED_CHANGE:
            return parsedate_to_datetime(_text(_detail(event), "startTime")).timestamp()
    return None


def _hook(event: Event) -> Hook | None:
    detail = _detail(event)
    group, name = _text(detail, "AutoScalingGroupName"), _text(detail, "LifecycleHookName")
    return Hook(group, name, _text(detail, "LifecycleActionToken")) if group and name else None


def _instance_id(value: object) -> str | None:
    """The id itself, or the one in an instance's ARN."""
    arn = _INSTANCE_ARN.fullmatch(value) if isinstance(value, str) else None
    found = arn[1] if arn else value
    return str(found) if is_instance_id(found) else None


def _unwrap(delivery: object) -> Iterator[Event]:
    """The bare events inside any nesting of JSON text, lists and envelopes."""
    pending = [(delivery, 0)]
    for _count in range(MAX_PARTS):
        part, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise NodenameError(f"The event is nested more than {MAX_DEPTH} deep. Pass it as AWS sent it.")
        if isinstance(part, Mapping) and not any(key in part for key in ENVELOPE_KEYS):
            yield dict(part)
        else:
            pending.extend((inner, depth + 1) for inner in reversed(_contents(part)))
        if not pending:
            return
    raise NodenameError(f"The event has more than {MAX_PARTS} parts. Pass fewer events at a time.")


def _contents(part: object) -> list[object]:
    if isinstance(part, str):
        return [_parse(part)]
    if isinstance(part, Mapping):
        return [part[key] for key in ENVELOPE_KEYS if key in part]
    if isinstance(part, (list, tuple)):
        return list(part)
    raise NodenameError(f"{shown(part)} is not an AWS event. Give a mapping or JSON text.")


def _parse(text: str) -> object:
    if len(text) > MAX_TEXT_LENGTH:
        raise NodenameError(f"The event is longer than {MAX_TEXT_LENGTH} characters. Pass fewer events at a time.")
    try:
        return json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        # The text stays out of the message: events carry lifecycle tokens and receipt handles.
        raise NodenameError(f"The event is not valid JSON ({error}). Pass it as AWS sent it.") from None


def _form(event: Event) -> _Form:
    for form in FORMS:
        if _search(form.applies, event):
            return form
    if "source" in event:
        seen = f"source {shown(event['source'])} and detail-type {shown(event.get('detail-type'))}"
    else:
        seen = f"the keys {shown(', '.join(map(str, event)))}"
    raise NodenameError(
        f"Unknown event, with {seen}. Give a spot interruption, rebalance recommendation, state change, "
        "Auto Scaling lifecycle action or scheduled change that names an EC2 instance."
    )


def _search(expression: str, event: Event) -> Any:
    try:
        import jmespath
    except ImportError:
        raise NodenameError("Reading AWS events needs jmespath on the controller: pip install jmespath") from None
    return jmespath.search(expression, event)
