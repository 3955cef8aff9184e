"""Find the Nodes that the targets of a drain mean."""

from __future__ import annotations

import contextlib
import json
import re
from pathlib import Path
from typing import Any, Iterable, Mapping, NamedTuple

from ...module_utils._aws.events import MAX_TEXT_LENGTH
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.names import Ec2Names, normalise
from ...module_utils._core.provider_id import parse_provider_id
from ...module_utils._core.text import capped
from ...module_utils._kube.evidence import Machine, weigh
from ...module_utils._kube.match import NoMatch
from .._model.cluster import Cluster
from .._model.host import Host, Known
from .._naming.instances import node_of, node_of_instance
from .guard.rules import misnamed

MAX_TARGETS = 5000


class Target(NamedTuple):
    given: str
    node: str
    reason: str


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
    """An empty file is an empty list of events."""
    if not isinstance(event, str):
        return event
    if is_json(event):
        return _whole_json(event)
    try:
        with Path(event.strip().lstrip("@")).expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT_LENGTH + 1)
            return text if text.strip() else []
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


def require_own_addresses(silent: Iterable[Host], inventory: Mapping[str, Known]) -> None:
    """Without an instance id, a host that does not answer is known by its address, which may have passed on."""
    for host in [host for host in silent if not host.instance_id]:
        for address in host.known["addresses"]:
            for name in [name for name, known in inventory.items() if name != host.name and address in known["names"]]:
                raise NodenameError(
                    f"Target {shown(host.name)}: it does not answer, and the inventory gives its address {address} to "
                    f"{name} too. Correct the inventory, or give an instance id. No Node was touched."
                )


def match_host(given: str, host: Host, cluster: Cluster) -> Target:
    if problem := misnamed(host):
        raise NodenameError(problem)
    name, reason = node_of(host, cluster)
    if cluster.node(normalise(given)) and normalise(given) != name:
        raise NodenameError(
            f"it names both a Node and the inventory host whose Node is {shown(name)}. "
            "Give an instance id or an address."
        )
    return Target(given, name, reason)


def _given(target: object) -> str:
    """An event's instance is a mapping, so that no inventory host is taken for it."""
    return str(target["instance_id"] if isinstance(target, dict) and list(target) == ["instance_id"] else target)


def instance_of(target: object) -> str | None:
    """The instance id that a target is, or that it is the providerID of."""
    with contextlib.suppress(NodenameError):
        return parse_provider_id(_given(target).lower())["instance_id"]
    return None


def _match_instance(given: str, instance: Ec2Names, cluster: Cluster) -> Target:
    """A Node without a providerID, by the name and address that EC2 gives. Those of a terminated one are free.

    What the instance has read from its own metadata has no state.
    """
    names = [instance["private_dns_name"]] if instance["private_dns_name"] else []
    addresses = list(filter(None, [instance["private_ipv4"], instance.get("private_ipv6")]))
    state = instance.get("state", "running")
    if state in ("shutting-down", "terminated") or not (names or addresses):
        raise NoMatch(f"No Node matches {shown(given)}, and the instance is {state}. Give the Node's name.")
    match = cluster.index.match({"instance_id": instance["instance_id"], "names": names, "addresses": addresses})
    verdict = weigh(cluster.index.by_name[match["name"]], Machine(instance["instance_id"], addresses))
    if verdict.ours is False:
        raise NoMatch(f"The Node {shown(match['name'])} has its name, but {verdict.reason}. Give the Node's name.")
    source = "the EC2 API" if "state" in instance else "the instance"
    return Target(given, match["name"], f"{match['matched_by']} (from {source})")


def _match_hosts_instance(given: str, instance_id: str, cluster: Cluster, instance: Ec2Names | None) -> Target | None:
    """Through the inventory's host with that id, unless what EC2 says of the `instance` speaks against its Node."""
    tie = node_of_instance(instance_id, cluster)
    if not tie:
        return None
    node, state = cluster.index.by_name[tie.node], instance.get("state") if instance else None
    addresses = [instance["private_ipv4"], instance.get("private_ipv6")] if instance else []
    verdict = weigh(node, Machine(instance_id, list(filter(None, addresses))))
    if verdict.ours is False or (state == "terminated" and node["ready"]):
        against = verdict.reason or "it is Ready, and the instance is terminated"
        raise NodenameError(f"the inventory gives it the Node {shown(tie.node)}, but {against}. Correct the inventory.")
    return Target(given, *tie)


def match_other(target: object, cluster: Cluster, instances: Mapping[str, Ec2Names]) -> Target:
    try:
        match = cluster.index.match(target)
    except NoMatch:
        instance_id = instance_of(target) or ""
        if found := _match_hosts_instance(_given(target), instance_id, cluster, instances.get(instance_id)):
            return found
        if instance_id not in instances:
            raise
        return _match_instance(_given(target), instances[instance_id], cluster)
    return Target(_given(target), match["name"], match["matched_by"])


def unmatched_instances(targets: Iterable[Any], cluster: Cluster) -> list[str]:
    """The instances among the targets that no Node has the providerID of."""
    return [each for each in map(instance_of, targets) if each and each not in cluster.by_instance]


def match_targets(
    targets: Iterable[Any],
    hosts: Mapping[str, Host],
    cluster: Cluster,
    instances: Mapping[str, Ec2Names] | None = None,
    event_ids: Iterable[str] = (),
) -> tuple[list[Target], list[str]]:
    """Every target means exactly one Node, or none is touched. `instances` are what the EC2 API knows, by id.

    An event cannot wait, so those of its instances that have no one Node are returned as problems beside the others.
    """
    matched = []
    problems: list[str] = []
    passed_over: list[str] = []
    asked = [*((each, False) for each in targets), *(({"instance_id": each}, True) for each in event_ids)]
    for target, of_event in asked:
        try:
            if isinstance(target, str) and target in hosts:
                matched.append(match_host(target, hosts[target], cluster))
            else:
                matched.append(match_other(target, cluster, instances or {}))
        except NodenameError as error:
            (passed_over if of_event else problems).append(f"Target {shown(_given(target))}: {error}")
    problems += [] if matched else passed_over
    if problems:
        raise NodenameError(" ".join([*capped(problems, "problem"), "No Node was touched."]))
    return matched, passed_over
