"""Find the Node and the machine that each target of `remove` means. An address or a name alone proves no machine."""

from __future__ import annotations

import contextlib
import time
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.text import capped
from ....module_utils._core.workflow_names import REMOVE
from ....module_utils._kube.evidence import weigh
from ....module_utils._kube.match import NodeIndex, NoMatch
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.removed import Removed, recorded
from ..._installers.registry import layout_of, membership_of
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._naming import precedence
from ..._naming.ownership import machine_of, ownership, require_own
from ..._operations import targets as drain_targets
from ..._operations.guard import rules
from ..._operations.guard.nodes import refuse
from ..._operations.join.join_plan import require_not_endpoint, require_real
from ..._operations.rolling import require_hooks

OWNER = REMOVE
# For this long, the name or address of a removed Node does not stand for its successor.
_REUSE_SECONDS = 24 * 3600


class RemovalTarget(NamedTuple):
    """`node` is None if it has already been removed, and `host` if no host that answers is the Node's machine."""

    given: str
    node: Node | None = None
    host: Host | None = None

    @property
    def instance_id(self) -> str | None:
        return (self.node and self.node["instance_id"]) or (self.host.instance_id if self.host else None)


def stop(problems: Sequence[str]) -> None:
    if problems:
        raise NodenameError(" ".join([*capped(problems, "problem"), "No Node was touched."]))


def _host_of(node: Node, hosts: Iterable[Host]) -> Host | None:
    found = []
    for host in [host for host in hosts if not host.error]:
        with contextlib.suppress(NodenameError):  # an unreadable certificate is no evidence
            found += [host] if weigh(node, machine_of(host)).ours else []
    if len(found) > 1:
        raise NodenameError(f"{found[0].name} and {found[1].name} both seem to be its machine. List each one once.")
    return found[0] if found else None


def _removed_as(identifier: object, cluster: Cluster) -> list[Removed]:
    """The removed Nodes that an identifier has meant."""
    record, found = cluster.part("removed"), []
    for entry in recorded(record["text"]) if record else []:
        with contextlib.suppress(NodenameError):
            if identifier == entry.node["uid"] or NodeIndex([entry.node]).match(identifier):
                found.append(entry)
    return found


def is_same_machine(earlier: Node, target: RemovalTarget) -> bool:
    """Images copy machine ids, so those count only off EC2."""
    if earlier["instance_id"] or target.instance_id:
        return earlier["instance_id"] == target.instance_id
    marks = {target.node["uid"], target.node["machine_id"]} if target.node else set()
    return bool({earlier["uid"], earlier["machine_id"]} & marks - {""})


def require_not_reused(identifier: object, target: RemovalTarget, cluster: Cluster) -> None:
    """A command that is run again must not remove whatever has taken its target's place."""
    for earlier, when in _removed_as(identifier, cluster) if target.node else []:
        # The first release did not record the time.
        if target.node and (not when or time.time() - when < _REUSE_SECONDS) and not is_same_machine(earlier, target):
            raise NodenameError(
                f"it meant {earlier['instance_id'] or 'another machine'}, which was removed within the last day, and "
                f"now it means the Node {shown(target.node['name'])} of {target.instance_id or 'its successor'}. "
                f"If that one is to go too, give its id: nodename_targets={target.instance_id or target.node['uid']}."
            )


def require_no_other_host(host: Host, node: Node, other: Host | None) -> None:
    """The address of a host that does not answer may have passed to one that does."""
    if other and not (host.instance_id and host.instance_id == other.instance_id):
        raise NodenameError(
            f"{host.name} does not answer, and the Node {shown(node['name'])} at its name or address is that of the "
            f"host {other.name}. Take {host.name} out of the inventory, or give its instance id as the target."
        )


def _by_host(given: str, host: Host, hosts: Mapping[str, Host], cluster: Cluster) -> RemovalTarget:
    if host.error and not host.unreachable:
        raise NodenameError(host.error)
    pinned = {"exact_name": precedence.pinned_name(host.pins)} if host.pins else None
    listed = precedence.identifier(host)
    listed["instance_id"] = host.known.get("instance_id")
    known = pinned or listed
    if host.unreachable and host.instance_id not in (None, *cluster.by_instance):
        earlier = _removed_as(host.instance_id, cluster)
        if earlier and not any(node["uid"] == each.node["uid"] for each in earlier for node in cluster.nodes):
            return RemovalTarget(given)
    try:
        node = cluster.index.by_name[drain_targets.match_host(given, host, cluster).node]
    except NoMatch:
        if not (_removed_as(known, cluster) if host.unreachable else not host.joined):
            raise
        return RemovalTarget(given)
    if host.unreachable:
        target = RemovalTarget(given, node, _host_of(node, hosts.values()))
        require_no_other_host(host, node, target.host)
    else:
        target = RemovalTarget(given, node, host)
        require_own(host, node, proof=True)
    if not host.known.get("instance_id"):
        require_not_reused(known, target, cluster)
        # A name with the successor's instance id in it keeps the whole from matching the removed Node.
        if not pinned and listed["addresses"]:
            require_not_reused({"addresses": listed["addresses"]}, target, cluster)
    return target


def _by_instance(instance_id: str, hosts: Mapping[str, Host], cluster: Cluster) -> Node | None:
    """The Node of a host that answers as this instance, where no providerID says so."""
    for host in hosts.values():
        if not host.error and host.instance_id == instance_id:
            return ownership(host, cluster).agreed().node
    return None


def _by_identifier(given: Any, hosts: Mapping[str, Host], cluster: Cluster) -> RemovalTarget:
    instance_id = drain_targets.instance_of(given)
    node = exact = next((node for node in cluster.nodes if node["uid"] == given), None)
    try:
        node = node or cluster.index.by_name[drain_targets.match_other(given, cluster, {}).node]
    except NoMatch:
        node = _by_instance(instance_id, hosts, cluster) if instance_id else None
        if not (node or _removed_as(given, cluster)):
            raise
    target = RemovalTarget(instance_id or str(given), node, _host_of(node, hosts.values()) if node else None)
    if instance_id and target.host and target.host.instance_id not in (None, instance_id):
        raise NodenameError(f"its Node now runs on {target.host.instance_id}. If that one is to go, give its id.")
    if not (instance_id or exact):
        refuse(rules.misnamed(target.host) if target.host else "")
        require_not_reused(given, target, cluster)
    return target


def _check_live(host: Host, node: Node, cluster: Cluster) -> None:
    owned = ownership(host, cluster).agreed()
    if host.joined and owned.node is not node:
        raise NodenameError(
            f"its machine, {host.name}, now runs under another name, and a reset would stop that Node too. "
            f"If only this one is to go, run `kubectl delete node {node['name']}`."
        )
    refuse(rules.not_its_machine(node, host))
    require_real(host, OWNER)
    require_hooks(host.settings)
    refuse(*host.settings.problems(drains=True))
    layout_of(host).require_allowed(OWNER)
    membership_of(host).require_can_leave(host, OWNER)
    if node["control_plane"]:
        require_not_endpoint(host, node["name"], cluster)


def find(given: Sequence[Any], hosts: Mapping[str, Host], cluster: Cluster) -> list[RemovalTarget]:
    """Each Node once. If any target is in doubt, there is an error for all such targets."""
    named, found, problems = drain_targets.inventory_hosts(given, hosts), {}, []
    for each in given:
        try:
            if isinstance(each, str) and each in named:
                target = _by_host(each, hosts[named[each]], hosts, cluster)
            else:
                target = _by_identifier(each, hosts, cluster)
            if target.node and target.host:
                _check_live(target.host, target.node, cluster)
            found[target.node["name"] if target.node else target.given] = target
        except NodenameError as error:
            problems.append(f"Target {shown(each)}: {error}")
    stop(problems)
    return list(found.values())
