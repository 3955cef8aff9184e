"""Find each target's Node and host, decide whether it is alive, and refuse what the cluster would not survive."""

from __future__ import annotations

import contextlib
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._kube.evidence import weigh
from ....module_utils._kube.match import NodeIndex, NoMatch
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.removal import recorded
from ..._components.kubelet_plan import runtime_socket
from ..._installers.registry import layout_of
from ..._model.cluster import CONTROLLER, Cluster
from ..._model.host import Host
from ..._model.settings import Settings
from ..._naming import precedence
from ..._naming.ownership import machine_of, ownership, require_own
from ..base.etcd import kubeadm_runs_etcd, stacked_etcd
from ..drain import drain_targets
from ..install.join_plan import etcd_address, require_not_endpoint, require_real
from . import proof
from .removal import Removal, member_query, staying_control_plane

OWNER = "remove"


class Target(NamedTuple):
    """`node` is None if it has already been removed, and `host` if no host that answers is the Node's machine."""

    given: str
    node: Node | None = None
    host: Host | None = None


def _host_of(node: Node, hosts: Iterable[Host]) -> Host | None:
    found = []
    for host in [host for host in hosts if not host.error]:
        with contextlib.suppress(NodenameError):  # an unreadable certificate is no evidence
            found += [host] if weigh(node, machine_of(host)).ours else []
    if len(found) > 1:
        raise NodenameError(f"{found[0].name} and {found[1].name} both seem to be its machine. List each one once.")
    return found[0] if found else None


def _was_removed(identifier: object, cluster: Cluster) -> bool:
    record = cluster.part("removed")
    index = NodeIndex(recorded(record["text"]) if record else [])
    try:
        index.match(identifier)
    except NodenameError as error:
        return not isinstance(error, NoMatch)  # several that match have all been removed
    return True


def _by_host(given: str, host: Host, hosts: Mapping[str, Host], cluster: Cluster) -> Target:
    if host.error and not host.unreachable:
        raise NodenameError(host.error)
    try:
        node = cluster.index.by_name[drain_targets.match_host(given, host, cluster).node]
    except NoMatch:
        pinned = {"exact_name": precedence.pinned_name(host.pins)} if host.pins else None
        gone = _was_removed(pinned or precedence.identifier(host), cluster) if host.unreachable else not host.joined
        if not gone:
            raise
        return Target(given)
    if host.unreachable:
        return Target(given, node, _host_of(node, hosts.values()))
    require_own(host, node, proof=True)
    return Target(given, node, host)


def _by_identifier(target: object, hosts: Mapping[str, Host], cluster: Cluster) -> Target:
    try:
        match = drain_targets.match_other(target, cluster, {})
    except NoMatch:
        if not _was_removed(target, cluster):
            raise
        return Target(str(target))
    node = cluster.index.by_name[match.node]
    return Target(match.given, node, _host_of(node, hosts.values()))


def _check_live(host: Host, node: Node, cluster: Cluster) -> None:
    owned = ownership(host, cluster).agreed()
    if host.joined and owned.node is not node:
        raise NodenameError(
            f"its machine, {host.name}, now runs under another name, and a reset would stop that Node too. "
            f"If only this one is to go, run `kubectl delete node {node['name']}`."
        )
    require_real(host, OWNER)
    layout_of(host).require_allowed(OWNER)
    if not (layout_of(host).installer.agent(host, OWNER) or host.tool("kubeadm")):
        raise NodenameError(f"{host.name} has no kubeadm to reset it with. Install it.")
    if node["control_plane"]:
        require_not_endpoint(host, node["name"], cluster)


def find_targets(given: Sequence[Any], hosts: Mapping[str, Host], cluster: Cluster) -> list[Target]:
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
    _stop(problems)
    return list(found.values())


def _stop(problems: Sequence[str]) -> None:
    if problems:
        more = [f"{len(problems) - 10} more targets fail too."] if len(problems) > 10 else []
        raise NodenameError(" ".join([*problems[:10], *more, "No Node was touched."]))


def why_dead(nodes: Sequence[Node], cluster: Cluster, settings: Settings) -> dict[str, str]:
    """For Nodes whose machine does not answer. The user's word stands in for a proof, but not against a Ready Node."""
    assumed = {
        node["name"]: proof.Fate(True, "assumed gone") for node in nodes if settings.assume_gone and not node["ready"]
    }
    asked = [node for node in nodes if node["name"] not in assumed]
    try:
        fates = {**assumed, **proof.judge(asked, cluster, settings)}
    except NodenameError as error:
        fates = {node["name"]: proof.Fate(False, str(error).rstrip(".")) for node in nodes}
    _stop([_not_dead(node, fates[node["name"]].reason) for node in nodes if not fates[node["name"]].dead])
    return {name: fate.reason for name, fate in fates.items()}


def _not_dead(node: Node, reason: str) -> str:
    if node["ready"]:
        remedy = "switch it off and wait until the Node is not Ready"
    else:
        remedy = "if it is off for good, set nodename_assume_gone=true"
    return (
        f"No host in the inventory answers for the Node {shown(node['name'])}, and it is not proven dead: {reason}. "
        f"Make its host reachable, or {remedy}."
    )


def _plan_control_planes(removal: Removal, hosts: Mapping[str, Host], cluster: Cluster) -> None:
    leaving = [*removal.dead, *removal.live]
    going = [node for node in leaving if node["control_plane"]]
    if going and not any(node["control_plane"] and node["ready"] and node not in going for node in cluster.nodes):
        _stop([f"The cluster would lose its last control plane that is Ready, with {shown(going[-1]['name'])}."])
    # A join makes the member before the label.
    live = {node["name"]: hosts[removal.hosts[node["name"]]] for node in removal.live}
    going += [node for node in removal.live if node not in going and live[node["name"]].has(paths.APISERVER_MANIFEST)]
    removal.etcd_host = staying_control_plane(hosts, cluster, leaving)
    stacked = bool(going) and (stacked_etcd if live else kubeadm_runs_etcd)(cluster)
    if not removal.etcd_host and (stacked or removal.route in removal.hosts.values()):
        _stop(["Removing a control plane needs another that stays, is Ready and answers. List one in the inventory."])
    if going and removal.etcd_host and removal.route != CONTROLLER:
        removal.route = removal.etcd_host
    for node in going if stacked else []:
        host = live.get(node["name"])
        addresses = [*([etcd_address(host).strip("[]")] if host else []), *node["addresses"]]
        queries = removal.live_members if host else removal.dead_members
        queries[node["name"]] = member_query(node["name"], addresses, cluster)


def plan(targets: Sequence[Target], hosts: Mapping[str, Host], cluster: Cluster, settings: Settings) -> Removal:
    """Dead Nodes go first, as their members count against the quorum, and control planes last."""
    live = [(each.node, each.host) for each in targets if each.node and each.host]
    dead = [each.node for each in targets if each.node and not each.host]
    removal = Removal(
        cluster.route,
        recorded=True,
        dead=dead,
        assumed=[node["name"] for node in dead if settings.assume_gone],
        witnesses=proof.witnesses_in(cluster.nodes) if dead else {},
        live=sorted((node for node, _ in live), key=lambda node: node["control_plane"]),
        hosts={node["name"]: host.name for node, host in live},
        sockets={node["name"]: runtime_socket(host) or "" for node, host in live},
    )
    for node, host in live:
        installer = layout_of(host).installer
        if agent := installer.agent(host, OWNER):
            removal.agents[node["name"]] = agent
            removal.passwords[node["name"]] = installer.password_secret(node["name"])
    _plan_control_planes(removal, hosts, cluster)
    return removal


def in_words(target: Target, removal: Removal, reasons: Mapping[str, str]) -> tuple[str, str, str]:
    """A row of the table that the run prints."""
    if not target.node:
        return target.given, "-", "already removed"
    name = target.node["name"]
    member = ["leave etcd"] if name in {**removal.live_members, **removal.dead_members} else []
    if target.host and name in removal.agents:
        return target.given, name, f"drain, stop {target.host.name}'s agent, delete the node password and the Node"
    if target.host:
        return target.given, name, ", ".join(["drain", *member, f"reset {target.host.name}", "delete the Node"])
    return target.given, name, f"{reasons[name]}: {', '.join(['mark out of service', *member, 'delete the Node'])}"
