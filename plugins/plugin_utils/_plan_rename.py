"""Work out what is left of a host's rename, and refuse one that cannot be finished."""

from __future__ import annotations

from typing import Any

from ..module_utils import _paths
from ..module_utils._errors import NodenameError, shown
from ..module_utils._node_move import OWNER
from ..module_utils._nodes import is_machine
from . import _fleet, _naming, _plan_drain, _plan_programs, _rename_record, _versions
from ._cluster import Cluster
from ._fleet import Claims, Decision, Fleet
from ._host import Host
from ._plan_install import require_kubeadm, require_real, stacked_etcd
from ._rename_record import Record


def _check_new_name(host: Host, new: str, cluster: Cluster, resumed: bool) -> None:
    node = cluster.node(new)
    own = node and (node["cordoned_by"] == OWNER or is_machine(node, host.instance_id, host.machine_id))
    if node and not (resumed and own):
        raise NodenameError(
            f"the name {shown(new)} is in use by the Node of {node['instance_id'] or 'another machine'}. "
            f"Pin another kube_node_name; or, if that Node is stale, run `kubectl delete node {new}`."
        )


def _check_control_plane(fleet: Fleet, host: Host, old: str, new: str) -> None:
    cluster = fleet.cluster
    others = [node for node in cluster.nodes if node["control_plane"] and node["name"] not in (old, new)]
    if not others and (cluster.live or len(fleet.control_planes) < 2):
        raise NodenameError("it is the cluster's only control plane, which cannot leave and rejoin. Add another first.")
    cluster.require()
    if not any(node["ready"] for node in others):
        raise NodenameError("no other control plane is Ready to serve the API meanwhile. Mend one first.")
    if not cluster.route:
        raise NodenameError("it needs the certificates of another control plane. List one in kube_control_plane.")
    endpoint, node = cluster.part("endpoint") or {}, cluster.node(old)
    own = {_rename_record.address(host).strip("[]"), old, *(node["addresses"] + node["aliases"] if node else [])}
    if own.intersection(endpoint.get("names", ())):
        raise NodenameError(
            f"the cluster's API endpoint {endpoint['endpoint']} leads to this host, and would go with it. "
            "Move the endpoint to a load balancer or another control plane first."
        )


def _start(host: Host, new: str) -> Record:
    if not host.registered or host.pending:
        raise NodenameError("it has not joined, so there is nothing to rename. Run nodename.kube.install.")
    return Record(host.registered, new, _rename_record.address(host), {}, {})


def _check_can_rejoin(host: Host, cluster: Cluster) -> None:
    version = host.tool("kubeadm")
    if not version or _plan_programs.lacking(host, version, ["kubectl"]):
        raise NodenameError("it needs kubeadm and a matching kubectl to join again. Install them.")
    _versions.check_kubelet_fits(version, [cluster.part("version")])
    if not cluster.part("endpoint"):
        raise NodenameError("the cluster has no cluster-info, so no host can join it by token. Rename it by hand.")
    _ = _plan_drain.options(host.settings), host.settings.accept_bound, host.settings.ready_timeout


def _plan_host(fleet: Fleet, host: Host, new: str, check_mode: bool) -> dict[str, Any]:
    cluster, saved = fleet.cluster, host.snapshot["rename_record"]
    record = _rename_record.load(saved) if saved else _start(host, new)
    if record.new != new:
        raise NodenameError(
            f"its rename to {shown(record.new)} is unfinished, but it is now to be {shown(new)}. "
            f"Finish that one first, with kube_node_name: {record.new}"
        )
    if record.old == new:
        return {"pending": False, "founder": False}
    if host.has(_paths.APISERVER_MANIFEST) != host.control_plane and not saved and not host.settings.sandbox:
        raise NodenameError(
            "its static pods contradict its groups. List exactly the control planes in kube_control_plane."
        )
    if host.control_plane:
        _check_control_plane(fleet, host, record.old, new)
    if not check_mode:
        require_real(host, "rename")
    cluster.require()
    node = cluster.node(record.old)
    if not node and not saved:
        raise NodenameError(f"the cluster has no Node {shown(record.old)} to take over from. Run nodename.kube.audit.")
    _fleet.check_name_is_free(host, record.old, cluster)
    _check_new_name(host, new, cluster, resumed=bool(saved))
    if not host.settings.sandbox:
        _check_can_rejoin(host, cluster)
    # Until the host starts to leave, the live Node is the better record.
    intact = bool(node) and host.registered == record.old and not (saved and host.has(_paths.STASH))
    rejoined = host.registered == new and not host.pending
    return {
        "pending": True,
        "founder": False,
        "renaming": True,
        "old": record.old,
        "aliases": [record.old, *([node["hostname_label"]] if node and node["hostname_label"] else [])],
        "resumed": bool(saved),
        "intact": intact,
        "join": not rejoined,
        "evict_member": host.control_plane and not rejoined and stacked_etcd(cluster),
        "address": record.address,
        "join_settings": _rename_record.join_settings(host) if intact else record.join_settings,
        "version": host.tool("kubeadm") or _versions.release(cluster.part("version")),
    }


def plan(fleet: Fleet, others: Claims, check_mode: bool) -> None:
    for host in fleet.hosts.values():
        with fleet.about(host.name):
            _fleet.require_readable(host)
            require_kubeadm(host, "rename")
            _fleet.check_settings(fleet, host)
            decision = _fleet.decision_for(host, _naming.wanted_name(host))
            decision.plan = _plan_host(fleet, host, decision.name, check_mode)
            fleet.decisions[host.name] = decision
    _fleet.check_duplicates(fleet, others)


def steps(decision: Decision, control_plane: bool) -> list[str]:
    """What is left to do, in words."""
    plan, new = decision.plan, decision.name
    lines = [
        (
            plan["intact"],
            f"record the labels, taints, annotations and cordon of {plan['old']} in {_paths.RENAME_RECORD}",
        ),
        (plan["intact"], f"drain {plan['old']}"),
        (plan["evict_member"], "remove the host's etcd member"),
        (plan["join"], "stop the kubelet and drop the old identity with kubeadm reset"),
        (plan["join"], f"delete the Node {plan['old']}"),
        (plan["join"], f"join as the {'control plane' if control_plane else 'worker'} {new}"),
        (True, f"wait until {new} is Ready, restore what was recorded, and verify the names"),
    ]
    return [line for needed, line in lines if needed]
