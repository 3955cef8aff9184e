"""Which Node an instance has, where no providerID says so and the inventory does."""

from __future__ import annotations

import contextlib
from typing import Iterable, NamedTuple

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._kube.match import NoMatch
from .._model.cluster import Cluster
from .._model.host import Host
from . import precedence
from .ownership import ownership, require_own

# The part of a Cluster that has the inventory's hosts, as `by_instance` gives them.
HOSTS = "hosts"


class Tie(NamedTuple):
    """The name of a Node, and how it was found."""

    node: str
    reason: str


def by_instance(hosts: Iterable[Host]) -> dict[str, list[Host]]:
    found: dict[str, list[Host]] = {}
    for host in hosts:
        if host.instance_id:
            found.setdefault(host.instance_id, []).append(host)
    return found


def node_of(host: Host, cluster: Cluster) -> Tie:
    """That of an inventory host, whether or not it could be read."""
    owned = ownership(host, cluster).agreed()
    if host.joined or host.pins:
        naming = precedence.decide(host, owned) if host.joined else None
        name, source = (naming.name, naming.source) if naming else (precedence.pinned_name(host.pins), "pinned")
        match = cluster.index.match({"exact_name": name, "instance_id": host.instance_id})
        reason = f"name ({source} name of the host {host.name})"
    else:
        match = cluster.index.match(precedence.identifier(host))
        reason = f"{match['matched_by']} (from {'the inventory' if host.error else 'the host'})"
    require_own(host, cluster.index.by_name[match["name"]], proof=False)
    return Tie(match["name"], reason)


def claimants(cluster: Cluster) -> dict[str, list[str]]:
    """By the name of a Node, the instances whose hosts seem to have it."""
    found: dict[str, list[str]] = {}
    for instance_id, hosts in cluster.parts.get(HOSTS, {}).items():
        for host in hosts:
            with contextlib.suppress(NodenameError):
                found.setdefault(node_of(host, cluster).node, []).append(instance_id)
    return {node: sorted(set(ids)) for node, ids in found.items()}


def node_of_instance(instance_id: str, cluster: Cluster) -> Tie | None:
    """None if the inventory has no host with this id, or the host has no Node."""
    hosts: list[Host] = cluster.parts.get(HOSTS, {}).get(instance_id, [])
    ties = {}
    for host in hosts:
        with contextlib.suppress(NoMatch):
            tie = node_of(host, cluster)
            ties[tie.node] = tie
    if len(ties) > 1:
        names = " and ".join(host.name for host in hosts)
        raise NodenameError(f"the hosts {names} have the id {instance_id}, but different Nodes. Correct the inventory.")
    # What a host has told of itself outweighs an inventory that may be out of date.
    for node in ties if all(host.error for host in hosts) else ():
        if len(ids := claimants(cluster)[node]) > 1:
            raise NodenameError(
                f"the inventory fits the Node {shown(node)} to each of {', '.join(ids)}. Remove the host that is gone."
            )
    return next(iter(ties.values()), None)
