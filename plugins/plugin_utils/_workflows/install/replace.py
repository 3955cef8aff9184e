"""Make way for new hosts: plan without the dead Nodes that block them, and the hosts that do not answer."""

from __future__ import annotations

import contextlib
import dataclasses
import json

from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._kube.evidence import weigh
from ....module_utils._kube.nodes import Node
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._naming import precedence
from ..._naming.fleet import Fleet
from ..._naming.ownership import machine_of, ownership
from ..._operations.etcd import stacked_etcd
from ..._operations.guard import proof
from ..._operations.guard.death import DeathVerdict
from ..._operations.join.join_plan import etcd_address, member_query
from ..._operations.removal.removal_plan import PlannedRemoval, Removal
from ..._operations.resolve.variables import DECIDED


def leave_out_unreachable(fleet: Fleet) -> None:
    """A silent control plane may hold the cluster, so it is left out only if the cluster answers without it."""
    silent = [host for host in fleet.hosts.values() if host.unreachable]
    for host in silent if len(silent) < len(fleet.hosts) else []:
        if host.control_plane and not fleet.cluster.live:
            continue
        fleet.leave_out(host.name, host.error)
        try:
            node = fleet.cluster.index.match(precedence.identifier(host))["name"]
            fleet.note(host.name, f"left out, as {host.error} If it is gone, nodename.kube.remove deletes {node}.")
        except NodenameError:
            fleet.missed.append(host.name)


def blockers(host: Host, name: str, cluster: Cluster) -> list[Node]:
    """The Nodes of other machines that are not Ready and hold the host's name or address."""
    machine = machine_of(host)
    near = [cluster.node(name), *(node for address in host.addresses for node in cluster.by_address.get(address, []))]
    found = {node["name"]: node for node in near if node and not node["ready"] and not weigh(node, machine).ours}
    return list(found.values())


def _new_names(fleet: Fleet) -> dict[str, str]:
    names = {}
    for host in [host for host in fleet.hosts.values() if not host.error and not host.joined]:
        with contextlib.suppress(NodenameError):  # reported when the names are decided
            names[host.name] = precedence.decide(host, ownership(host, fleet.cluster)).name
    return names


def _obstacle(node: Node, what: str, verdict: DeathVerdict | None) -> str:
    """`verdict` is None if nobody has asked for a replacement."""
    advice = (
        f"It is not proven dead: {verdict.reason}. See nodename.kube.remove."
        if verdict
        else "If its instance is gone, set nodename_replace_dead=true."
    )
    return f"the Node {shown(node['name'])} is not Ready, and {what}. {advice}"


def _dead_in_the_way(fleet: Fleet, host: Host, name: str) -> list[Node]:
    """Any dead control plane is in the way of a new one, since a join needs all of etcd's members."""
    cluster = fleet.cluster
    near = blockers(host, name, cluster)
    joins_etcd = host.control_plane and stacked_etcd(cluster)
    down = [node for node in cluster.nodes if joins_etcd and node["control_plane"] and not node["ready"]]
    nodes = [*near, *(node for node in down if node not in near and not weigh(node, machine_of(host)).ours)]
    verdicts = (
        proof.judge(nodes, cluster.nodes, cluster.part("leases"), host.settings)[0]
        if nodes and host.settings.replace_dead
        else {}
    )
    dead = [node for node in nodes if verdicts and verdicts[node["name"]].dead]
    for node in [node for node in nodes if node not in dead]:
        verdict = verdicts.get(node["name"])
        if node not in near:
            fleet.note(host.name, _obstacle(node, "may block a control plane's join", verdict))
        elif node["name"] != name:
            tell = fleet.report if node in down else fleet.note
            tell(host.name, _obstacle(node, "has this host's address", verdict))
        elif verdict:  # without one, the check of the name says all
            fleet.report(host.name, _obstacle(node, "has this host's name", verdict))
    return dead


def make_way(fleet: Fleet) -> None:
    """Leaves `fleet.cluster` as it will be, and `fleet.shared` with what has to be removed for that."""
    cluster, dead = fleet.cluster, {}
    names = _new_names(fleet) if cluster.live else {}
    removal = Removal(cluster.route, etcd_host=cluster.route or "")
    for host in [fleet.hosts[each] for each in names]:
        with fleet.about(host.name):
            dead.update({node["name"]: node for node in _dead_in_the_way(fleet, host, names[host.name])})
    removal.dead = list(map(proof.with_named_instance, dead.values()))
    fleet.cluster = dataclasses.replace(cluster, nodes=[node for node in cluster.nodes if node["name"] not in dead])
    with fleet.about(""):
        for name, node in dead.items():
            if node["control_plane"] and stacked_etcd(cluster):
                removal.dead_members[name] = member_query(name, node["addresses"], cluster)
        if removal.dead_members and not removal.etcd_host:
            raise NodenameError("A dead control plane's etcd member has to go. List a live one in kube_control_plane.")
        joining = [host for host in map(fleet.hosts.__getitem__, names) if host.control_plane and not host.pending]
        for host in joining if joining and removal.etcd_host and stacked_etcd(cluster) else []:
            address = etcd_address(host).strip("[]")
            removal.stray_members[host.name] = member_query(names[host.name], [address], fleet.cluster)
        removal.may_remove_strays = all(host.settings.replace_dead for host in joining)
    if removal.dead or removal.stray_members:
        fleet.shared["removal"] = json.dumps(dataclasses.asdict(removal))


@step("install.plan_replacement", Place.CONTROLLER, Effect.READS, for_batch=True)
def plan_replacement(context: Context) -> PlannedRemoval:
    removal = Removal(**json.loads(context.read(DECIDED)["shared"]["removal"]))
    for node in removal.dead:
        context.runner.show(f"The Node {node['name']} of the dead instance {node['instance_id']} is to be deleted.")
    return removal.result(context)
