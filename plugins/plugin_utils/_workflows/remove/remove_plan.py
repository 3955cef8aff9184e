"""Decide whether each target's Node is alive, and refuse what the cluster would not survive."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Mapping, Sequence

from ....module_utils._core import paths
from ....module_utils._core.errors import shown
from ....module_utils._host.agent import Agent
from ....module_utils._kube.nodes import Node
from ....module_utils._kubeadm.etcd import MemberQuery
from ..._components.kubelet_plan import runtime_socket
from ..._installers.registry import membership_of
from ..._model.cluster import CONTROLLER, Cluster
from ..._model.decision import Plan
from ..._model.host import Host
from ..._model.settings import Settings
from ..._operations.etcd import kubeadm_runs_etcd, stacked_etcd
from ..._operations.guard import proof, rules
from ..._operations.join.join_plan import etcd_address, member_query
from ..._operations.removal.removal_plan import Removal, staying_control_plane
from .targets import OWNER, RemovalTarget, stop


@dataclass
class RemovePlan(Plan):
    """For a host that answers. `password` is the Secret that guards an `agent`'s name."""

    uid: str = ""
    machine_id: str = ""
    control_plane: bool = False
    leaves_etcd: bool = False
    member: MemberQuery | None = None
    agent: Agent | None = None
    password: str = ""
    socket: str = ""


def host_plan(node: Node, host: Host, removal: Removal) -> RemovePlan:
    membership, member = membership_of(host), removal.live_members.get(node["name"])
    agent, password = membership.agent(host, OWNER), membership.password_secret(node["name"])
    socket = runtime_socket(host) or ""
    return RemovePlan(
        node["uid"], node["machine_id"], node["control_plane"], bool(member), member, agent, password, socket
    )


def why_dead(nodes: Sequence[Node], cluster: Cluster, settings: Settings) -> dict[str, str]:
    """For Nodes whose machine does not answer."""
    if not nodes:
        return {}
    verdicts, _ = proof.judge(nodes, cluster.nodes, cluster.part("leases"), settings, settings.assume_gone)
    stop(
        [_not_dead(node, verdicts[node["name"]].reason, settings) for node in nodes if not verdicts[node["name"]].dead]
    )
    return {name: verdict.reason for name, verdict in verdicts.items()}


def _not_dead(node: Node, reason: str, settings: Settings) -> str:
    if node["ready"] or settings.assume_gone:
        remedy = "switch it off and wait until the Node is not Ready"
    else:
        remedy = "if it is off for good, set nodename_assume_gone=true"
    return (
        f"No host in the inventory answers for the Node {shown(node['name'])}, and it is not proven dead: {reason}. "
        f"Make its host reachable, or {remedy}."
    )


def _plan_control_planes(
    removal: Removal, live: Mapping[str, Host], hosts: Mapping[str, Host], cluster: Cluster
) -> None:
    leaving = [*removal.dead, *removal.live]
    going = [node for node in leaving if node["control_plane"]]
    control_planes = [node for node in cluster.nodes if node["control_plane"]]
    if going and (last := rules.last_control_plane(control_planes, [node["name"] for node in going])):
        stop([f"{last[0].upper()}{last[1:]}"])
    standing = [node for node in control_planes if node not in removal.dead]
    for node in removal.live:
        # Those that go earlier are out of the way by then.
        if second := rules.second_control_plane(standing, [node["name"]]):
            stop([f"Target {shown(node['name'])}: {second}"])
        standing = [other for other in standing if other != node]
    # A join makes the member before the label.
    going += [node for node in removal.live if node not in going and live[node["name"]].has(paths.APISERVER_MANIFEST)]
    removal.etcd_host = staying_control_plane(hosts, cluster, leaving)
    stacked = bool(going) and (stacked_etcd if live else kubeadm_runs_etcd)(cluster)
    if not removal.etcd_host and (stacked or removal.route in [host.name for host in live.values()]):
        stop(["Removing a control plane needs another that stays, is Ready and answers. List one in the inventory."])
    if going and removal.etcd_host and removal.route != CONTROLLER:
        removal.route = removal.etcd_host
    for node in going if stacked else []:
        host = live.get(node["name"])
        addresses = [*([etcd_address(host).strip("[]")] if host else []), *node["addresses"]]
        queries = removal.live_members if host else removal.dead_members
        queries[node["name"]] = member_query(node["name"], addresses, cluster)


def plan(targets: Sequence[RemovalTarget], hosts: Mapping[str, Host], cluster: Cluster, settings: Settings) -> Removal:
    """Dead Nodes go first, as their members count against the quorum, and control planes last."""
    live = [(each.node, each.host) for each in targets if each.node and each.host]
    dead = [each.node for each in targets if each.node and not each.host]
    removal = Removal(
        cluster.route,
        dead=dead,
        assumed=settings.assume_gone,
        live=sorted((node for node, _ in live), key=lambda node: (node["control_plane"], node["ready"])),
    )
    _plan_control_planes(removal, {node["name"]: host for node, host in live}, hosts, cluster)
    return removal


def in_words(target: RemovalTarget, removal: Removal, reasons: Mapping[str, str]) -> tuple[str, str, str]:
    """A row of the table that the run prints."""
    if not target.node:
        return target.given, "-", "already removed"
    name = target.node["name"]
    member = ["leave etcd"] if name in {**removal.live_members, **removal.dead_members} else []
    if target.host and host_plan(target.node, target.host, removal).agent:
        return target.given, name, f"drain, stop {target.host.name}'s agent, delete the node password and the Node"
    if target.host:
        return target.given, name, ", ".join(["drain", *member, f"reset {target.host.name}", "delete the Node"])
    return target.given, name, f"{reasons[name]}: {', '.join(['mark out of service', *member, 'delete the Node'])}"
