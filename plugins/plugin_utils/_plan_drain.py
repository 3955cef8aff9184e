"""Find the Nodes that a drain is about, and turn kubespray's drain variables into attempts."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Iterable, Mapping, NamedTuple

from ..module_utils._errors import NodenameError, shown
from ..module_utils._events import MAX_TEXT_LENGTH
from ..module_utils._match import NodeIndex
from ..module_utils._names import normalise
from . import _naming
from ._host import Host
from ._settings import Settings

MAX_TARGETS = 5000


class Target(NamedTuple):
    given: str
    node: str
    reason: str


def _attempts(count: int, timeout: int, grace_period: int, delay: int, evict: bool) -> list[dict[str, Any]]:
    return [{"timeout": timeout, "grace_period": grace_period, "delay": delay, "evict": evict}] * (max(count, 0) + 1)


def options(settings: Settings) -> dict[str, Any]:
    attempts = _attempts(
        settings.drain_retries, settings.drain_timeout, settings.drain_grace_period, settings.drain_delay, True
    )
    if settings.fallback:
        grace_period, delay = settings.fallback_grace_period, settings.fallback_delay
        attempts += _attempts(settings.fallback_retries, settings.fallback_timeout, grace_period, delay, False)
    return {"attempts": attempts if settings.drain_nodes else [], "selector": settings.drain_selector}


def host_options(settings: Settings) -> dict[str, Any]:
    """For a host that is worked on and then comes back."""
    return {
        **options(settings),
        "taint": settings.drain_taint,
        "skip_not_ready": not settings.always_cordon,
        "undo": settings.uncordon_after_failure,
        "fatal": settings.fail_if_drain_fails,
    }


def split_targets(value: object) -> list[Any]:
    """Spaces do not separate, since a hostname with several domains holds some."""
    targets: list[Any] = []
    for item in value if isinstance(value, list) else [] if value is None else [value]:
        if isinstance(item, str):
            targets += filter(None, (word.strip(" \t\r[]'\"") for word in re.split(r"[,;\n]", item)))
        else:
            targets.append(str(item) if type(item) is int else item)
    if len(targets) > MAX_TARGETS:
        raise NodenameError(f"nodename_targets has {len(targets)} entries, past the limit of {MAX_TARGETS}. Split it.")
    return targets


def is_json(text: str) -> bool:
    """As opposed to a path, or a Jinja expression."""
    return bool(re.match(r"\ufeff?\s*(\[|\{(?![{%#]))", text))


def _whole_json(text: str) -> str:
    """Ansible's -e NAME=VALUE ends the value at a space, and takes its backslashes out."""
    try:
        json.loads(text.lstrip("\ufeff") if len(text) <= MAX_TEXT_LENGTH else "null")
    except (ValueError, RecursionError) as error:
        raise NodenameError(
            f"nodename_event is not valid JSON ({error}). -e NAME=VALUE cuts JSON off at its first space: "
            "save the event in a file and give -e nodename_event=PATH, or put it inside JSON extra variables."
        ) from None
    return text


def load_event(event: object) -> object:
    if not isinstance(event, str):
        return event
    if is_json(event):
        return _whole_json(event)
    try:
        with Path(event.strip().lstrip("@")).expanduser().open(encoding="utf-8-sig") as file:
            return file.read(MAX_TEXT_LENGTH + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "it is not UTF-8 text"
        raise NodenameError(
            f"nodename_event is {shown(event)}, which is no JSON and no readable file ({reason}). Correct the path."
        ) from None


def inventory_hosts(targets: Iterable[Any], inventory: Iterable[str]) -> dict[str, str]:
    """The inventory host that each target names, if any."""
    exact = set(inventory)
    alike: dict[str, list[str]] = {}
    for host in sorted(exact):
        alike.setdefault(normalise(host), []).append(host)
    found = {}
    for target in [target for target in targets if isinstance(target, str)]:
        hosts = [target] if target in exact else alike.get(normalise(target), [])
        if len(hosts) > 1:
            raise NodenameError(
                f"{shown(target)} may mean the hosts {', '.join(hosts)}. Spell it as the inventory does."
            )
        if hosts:
            found[target] = hosts[0]
    return found


def _match_host(given: str, host: Host, index: NodeIndex) -> Target:
    if host.registered or host.pins:
        name, source = _naming.decide(host) if host.registered else (_naming.pinned_name(host.pins), "pinned")
        match = index.match({"exact_name": name, "instance_id": host.instance_id})
        reason = f"name ({source} name of the host {host.name})"
    else:
        match = index.match(_naming.identifier(host))
        reason = f"{match['matched_by']} (from {'the inventory' if host.error else 'the host'})"
    if normalise(given) in index.by_name and normalise(given) != match["name"]:
        raise NodenameError(
            f"it names both a Node and the inventory host whose Node is {shown(match['name'])}. "
            "Give an instance id or an address."
        )
    return Target(given, match["name"], reason)


def _given(target: object) -> str:
    """An event's instance is a mapping, so that no inventory host is taken for it."""
    return str(target["instance_id"] if isinstance(target, dict) and list(target) == ["instance_id"] else target)


def match_targets(targets: Iterable[Any], hosts: Mapping[str, Host], index: NodeIndex) -> list[Target]:
    """Every target means exactly one Node, or none is touched."""
    matched, problems = [], []
    for target in targets:
        try:
            if isinstance(target, str) and target in hosts:
                matched.append(_match_host(target, hosts[target], index))
            else:
                match = index.match(target)
                matched.append(Target(_given(target), match["name"], match["matched_by"]))
        except NodenameError as error:
            problems.append(f"Target {shown(_given(target))}: {error}")
    if problems:
        more = [f"{len(problems) - 10} more targets fail too."] if len(problems) > 10 else []
        raise NodenameError(" ".join([*problems[:10], *more, "No Node was touched."]))
    return matched
