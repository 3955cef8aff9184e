"""The instances that an AWS event is about, whatever it was delivered in."""

from __future__ import annotations

import contextlib
import enum
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timezone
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
# Such as a dedicated host or a volume, by its id or its ARN.
_OTHER_RESOURCE = re.compile(r"(?!i-)[a-z-]+-[0-9a-f]+|arn:aws[a-z-]*:(?!ec2:[^:]*:[^:]*:instance/).+")
# What a notice may say `what` it is, beside an instance's state and a spot warning's action.
WARM_POOL, OUT_OF_POOL, RETIREMENT, FAILED = "into warm pool", "out of warm pool", "retirement", "failed"


# As AWS sends it.
Event = Dict[str, Any]


class Kind(enum.IntEnum):
    """What an event announces, the most urgent first."""

    SPOT_INTERRUPTION = enum.auto()
    RESERVATION_INTERRUPTION = enum.auto()
    STATE_CHANGE = enum.auto()
    TERMINATION = enum.auto()
    REBALANCE_RECOMMENDATION = enum.auto()
    SCHEDULED_CHANGE = enum.auto()
    LAUNCH = enum.auto()

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def going(self) -> bool:
        return self <= Kind.TERMINATION

    @property
    def advice(self) -> bool:
        return self in (Kind.REBALANCE_RECOMMENDATION, Kind.SCHEDULED_CHANGE)


@dataclass(frozen=True)
class Hook:
    """A lifecycle action that Auto Scaling waits on."""

    group: str
    name: str
    token: str = field(repr=False)


class Notice(NamedTuple):
    """What an event says of one instance. Times are in seconds since the epoch.

    `deadline` is when the instance goes or its maintenance starts, and `end` when that is over. `key` is the same for
    each delivery of an event and for each update of a scheduled change, and is empty if nothing tells events apart.
    """

    instance_id: str
    kind: Kind
    stays: bool
    deadline: float | None = None
    region: str = ""
    hook: Hook | None = None
    time: float | None = None
    end: float | None = None
    what: str = ""
    key: str = ""
    account: str = ""


class _Form(NamedTuple):
    """One kind of event, as JMESPath expressions.

    `stays` is about the whole event, and `resolved` lists further instances that are no longer affected.
    They pass no field to a function that checks its type: jmespath refuses Ansible's subclasses of str and list.
    """

    kind: Kind
    applies: str
    ids: str = '[detail."instance-id"]'
    stays: str = "`false`"
    resolved: str = "`[]`"


def _of_ec2(detail_type: str, untyped: str = "`false`") -> str:
    """An event without a type counts if it is as `untyped` says."""
    return f"""source == 'aws.ec2' && ("detail-type" == '{detail_type}' || (!("detail-type") && {untyped}))"""


def _of_auto_scaling(*happenings: str, untyped: bool = False) -> str:
    """Through EventBridge, or as Auto Scaling's own notification. An `untyped` one does not say what happens."""
    listed = ", ".join([*(f"'{each}'" for each in happenings), *(["`null`"] if untyped else [])])
    return f"""
        (source == 'aws.autoscaling' && detail.EC2InstanceId
         && contains([{listed}], detail.LifecycleTransition || "detail-type" || detail.Event))
        || (!source && EC2InstanceId && contains([{listed}], LifecycleTransition || Event))
    """


_SCALED = "[detail.EC2InstanceId || EC2InstanceId]"
_FAILURES = (
    *("EC2 Instance Launch Unsuccessful", "autoscaling:EC2_INSTANCE_LAUNCH_ERROR"),
    *("EC2 Instance Terminate Unsuccessful", "autoscaling:EC2_INSTANCE_TERMINATE_ERROR"),
)
FORMS = (
    _Form(
        Kind.STATE_CHANGE,
        _of_ec2("EC2 Instance State-change Notification", untyped="detail.state"),
        stays="contains(['pending', 'running'], detail.state)",
    ),
    _Form(Kind.SPOT_INTERRUPTION, _of_ec2("EC2 Spot Instance Interruption Warning", untyped="`true`")),
    _Form(Kind.RESERVATION_INTERRUPTION, _of_ec2("EC2 Capacity Reservation Instance Interruption Warning")),
    _Form(Kind.REBALANCE_RECOMMENDATION, _of_ec2("EC2 Instance Rebalance Recommendation")),
    _Form(
        Kind.SCHEDULED_CHANGE,
        """
            source == 'aws.health' && detail.affectedEntities[0] && contains([`null`, 'EC2'], detail.service)
            && contains([`null`, 'scheduledChange'], detail.eventTypeCategory)
        """,
        ids="detail.affectedEntities[?(status || statusCode) != 'RESOLVED'].not_null(entityValue, '')",
        stays="detail.statusCode == 'closed'",
        resolved="detail.affectedEntities[?(status || statusCode) == 'RESOLVED'].entityValue",
    ),
    _Form(
        Kind.TERMINATION,
        _of_auto_scaling(
            *("EC2 Instance-terminate Lifecycle Action", "autoscaling:EC2_INSTANCE_TERMINATING"),
            *("EC2 Instance Terminate Successful", "autoscaling:EC2_INSTANCE_TERMINATE"),
            untyped=True,
        ),
        _SCALED,
    ),
    _Form(Kind.TERMINATION, _of_auto_scaling(*_FAILURES[2:]), _SCALED, stays="`true`"),
    _Form(
        Kind.LAUNCH,
        _of_auto_scaling(
            *("EC2 Instance-launch Lifecycle Action", "autoscaling:EC2_INSTANCE_LAUNCHING"),
            *("EC2 Instance Launch Successful", "autoscaling:EC2_INSTANCE_LAUNCH", *_FAILURES[:2]),
        ),
        _SCALED,
        stays="`true`",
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


def notices(delivery: object, may_be_empty: bool = True) -> Iterator[Notice]:
    """A test notification has none. Unless the delivery `may_be_empty`, it must hold at least one event."""
    events = list(_unwrap(delivery))
    if not (events or may_be_empty):
        raise NodenameError("It holds no event.")
    for event in events:
        if _search(TEST_NOTIFICATION, event) or _search(LAUNCHED_NOTHING, event):
            continue
        form = _form(event)
        common, listed = _notice(event, form), _search(form.ids, event)
        resolved = list(filter(None, map(_instance_id, _search(form.resolved, event))))
        if resolved or any(map(_instance_id, listed)):
            listed = [each for each in listed if not (isinstance(each, str) and _OTHER_RESOURCE.fullmatch(each))]
        for value in listed:
            instance_id = _instance_id(value)
            if not instance_id:
                raise NodenameError(
                    f"The event has {shown(value)} where an instance id belongs. Pass it as AWS sent it."
                )
            yield common._replace(instance_id=instance_id)
        yield from (common._replace(instance_id=instance_id, stays=True) for instance_id in resolved)


def _notice(event: Event, form: _Form) -> Notice:
    """What the event says of all its instances. AWS Health's own `region` and `account` are where it was delivered."""
    detail, kind, health = _detail(event), form.kind, form.kind is Kind.SCHEDULED_CHANGE
    time, what, hook = _time(_text(event, "time") or _text(detail, "Time")), _what(event, kind), _hook(event)
    account = _text(detail, "affectedAccount") if health else _text(event, "account") or _text(event, "AccountId")
    deadline = _time(_text(detail, "startTime")) if health else None
    if kind < Kind.TERMINATION and time is not None:
        deadline = time if what == "hibernate" else time + NOTICE_SECONDS
    return Notice(
        instance_id="",
        kind=kind,
        stays=bool(_search(form.stays, event)),
        deadline=deadline,
        region=_text(detail, "eventRegion") or _text(event, "region"),
        hook=hook,
        time=time,
        end=_time(_text(detail, "endTime")) if health else None,
        what=what,
        key=_key(event, kind, what, hook, time),
        account=account if re.fullmatch(r"[0-9]{12}", account) else "",
    )


def _detail(event: Event) -> Mapping[str, object]:
    """Auto Scaling's own notifications are all detail."""
    detail = event.get("detail")
    return detail if isinstance(detail, Mapping) else event


def _text(part: Mapping[str, object], key: str) -> str:
    value = part.get(key)
    return str(value) if isinstance(value, str) else ""


def _what(event: Event, kind: Kind) -> str:
    detail = _detail(event)
    if kind is Kind.SCHEDULED_CHANGE:
        return RETIREMENT if "RETIREMENT" in _text(detail, "eventTypeCode") else ""
    if (_text(event, "detail-type") or _text(detail, "Event")) in _FAILURES:
        return FAILED
    if detail.get("Destination") == "WarmPool":
        return WARM_POOL
    if detail.get("Origin") == "WarmPool" and kind is Kind.LAUNCH:
        return OUT_OF_POOL
    word = _text(detail, "state") or _text(detail, "instance-action")
    return word if re.fullmatch(r"[a-z-]{1,16}", word) else ""


def _time(text: str) -> float | None:
    """AWS Health writes its times as e-mail does. One without a zone is in UTC."""
    for parse, spelt in ((datetime.fromisoformat, text.replace("Z", "+00:00")), (parsedate_to_datetime, text)):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            moment: datetime = parse(spelt)
            return max(0.0, moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp())
    return None


def _key(event: Event, kind: Kind, what: str, hook: Hook | None, time: float | None) -> str:
    """A digest, as it is stored where a lifecycle token may not be."""
    parts: list[object] = [_text(event, "id"), time, what]
    if kind is Kind.SCHEDULED_CHANGE:
        parts = [_text(_detail(event), "eventArn")]
    elif hook and hook.token:
        parts = [hook.token]
    elif not any(parts[:2]):
        return ""
    return hashlib.sha256(json.dumps([kind.name, *parts]).encode()).hexdigest()[:12]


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
        f"Unknown event, with {seen}. Give a spot or reservation interruption, rebalance recommendation, "
        "state change, Auto Scaling lifecycle action or scheduled change that names an EC2 instance."
    )


def _search(expression: str, event: Event) -> Any:
    try:
        import jmespath
    except ImportError:
        raise NodenameError("Reading AWS events needs jmespath on the controller: pip install jmespath") from None
    return jmespath.search(expression, event)
