"""Work out what is left of a host's rename, and refuse one that cannot be finished."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Iterator

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._host.agent import Agent
from ....module_utils._host.etcd_files import require_no_strays
from ....module_utils._kube.discovery import check_join_version
from ....module_utils._kube.evidence import weigh
from ....module_utils._kube.node_move import OWNER, CarriedNode
from ....module_utils._kube.nodes import Node, summarise
from ..._components import programs_plan
from ..._edit import yaml_files
from ..._installers.registry import layout_of, membership_of
from ..._model import versions
from ..._model.cluster import Cluster, through_host
from ..._model.decision import Decision
from ..._model.host import Host
from ..._naming import precedence
from ..._naming.fleet import Claims, Fleet, check_duplicates, check_settings, decision_for, require_readable
from ..._naming.ownership import Ownership, State, machine_of, ownership
from ..._naming.unfinished import rename_is_intact
from ..._operations import renaming
from ..._operations.etcd import stacked_etcd
from ..._operations.join.join_plan import (
    JoinPlan,
    cluster_version,
    etcd_address,
    own_member_query,
    require_not_endpoint,
    require_real,
)
from . import rename_record
from .rename_record import RenameRecord

SKIP_ADVICE = "To rename the other hosts, set nodename_rename_skip_refused=true."
_NOTHING_YET = CarriedNode(labels={}, annotations={}, taints=[], unschedulable=False, pod_cidrs=[], provider_id="")


@dataclass
class RenamePlan(JoinPlan):
    pending: bool = False
    # Whether an earlier run left a record.
    resumed: bool = False
    # Whether nothing has been destroyed yet, and whether the user then wants the old name after all.
    intact: bool = False
    call_off: bool = False
    old: str = ""
    # By which etcd knows a control plane.
    address: str = ""
    has_old_node: bool = False
    # The Node that the kubelet runs pods for: the old one, or the new one if an interrupted join got that far.
    in_use: str = ""
    in_use_ready: bool = False
    # A supervisor's agent is restarted, where another host is reset and joins through kubeadm.
    agent: Agent | None = None
    by_kubeadm: bool = True


def _check_record_is_own(host: Host, record: RenameRecord) -> None:
    """An image made during a rename holds its record."""
    instance_id = summarise({"spec": {"providerID": record.node["provider_id"]}})["instance_id"]
    if instance_id and host.instance_id not in (None, instance_id):
        raise NodenameError(
            f"{paths.RENAME_RECORD} records the rename of {instance_id}, and this host is {host.instance_id}. "
            "If it was made from an image of that machine, delete the file."
        )


def _old_node(host: Host, old: str, cluster: Cluster) -> Node | None:
    """Once the host has left, another machine may take its old name."""
    node = cluster.node(old)
    return node if node and weigh(node, machine_of(host)).ours is not False else None


def _start(host: Host, owned: Ownership, new: str) -> RenameRecord:
    if not host.fully_joined:
        raise NodenameError("it has not joined, so there is nothing to rename. Run nodename.kube.install.")
    return RenameRecord(precedence.choose(host, owned).name, new, etcd_address(host), {}, _NOTHING_YET)


def _check_can_rejoin(host: Host, cluster: Cluster) -> None:
    version = host.tool("kubeadm")
    if not version or programs_plan.lacking(host, version, ["kubectl"]):
        raise NodenameError("it needs kubeadm and a matching kubectl to join again. Install them.")
    versions.check_kubelet_fits(host.tool("kubelet") or version, [cluster.part("version")])
    check_join_version(version, cluster_version(cluster))
    if not cluster.part("endpoint"):
        raise NodenameError("the cluster has no cluster-info, so no host can join it by token. Rename it by hand.")


def _has_join_files(host: Host) -> bool:
    """Whether a reset has yet to delete the files that tell how the host joined."""
    static_pods = host.has(paths.APISERVER_MANIFEST) or not host.control_plane
    return static_pods and host.files.read(paths.KUBEADM_FLAGS) is not None


def _plan_host(fleet: Fleet, host: Host, decision: Decision, check_mode: bool) -> RenamePlan:
    """A record says only which rename was begun, and keeps what has been destroyed. The rest is looked at anew."""
    cluster, new, saved = fleet.cluster, decision.name, host.snapshot["rename_record"]
    agent = membership_of(host).agent(host, OWNER)
    owned = ownership(host, cluster).agreed()
    record = rename_record.load(saved) if saved else _start(host, owned, new)
    if saved:
        _check_record_is_own(host, record)
    intact = not saved or rename_is_intact(host, cluster)
    if record.new != new and intact:
        if record.old == new:
            return RenamePlan(call_off=True)
        record, saved = record._replace(new=new), None
    if record.new != new:
        raise NodenameError(
            f"its rename to {shown(record.new)} is unfinished, but it is now to be {shown(new)}. "
            f"Finish that one first, with kube_node_name: {record.new}"
        )
    if record.old == new:
        return RenamePlan()
    if host.registered not in (None, record.old, new):
        raise NodenameError(
            f"{paths.RENAME_RECORD} records a rename from {shown(record.old)} to {shown(new)}, but the host has since "
            f"joined as {shown(host.registered)}. Delete that file, and run again."
        )
    if host.has(paths.APISERVER_MANIFEST) != host.control_plane and not saved and not host.settings.sandbox:
        raise NodenameError(
            "its static pods contradict its groups. List exactly the control planes in kube_control_plane."
        )
    if host.control_plane:
        renaming.require_other_control_plane(fleet, record.old, new)
        cluster.require()
        if not through_host(cluster.route):
            raise NodenameError("it needs the certificates of another control plane. List one in kube_control_plane.")
        require_not_endpoint(host, record.old, cluster)
    if not check_mode:
        require_real(host, "rename")
    cluster.require()
    node = _old_node(host, record.old, cluster)
    renaming.require_old_node(node, record.old, resumed=bool(saved))
    renaming.require_free_name(host, new, cluster, resumed=bool(saved))
    if not (host.settings.sandbox or agent):
        _check_can_rejoin(host, cluster)
    rejoined = host.registered == new and not host.pending
    in_use = owned.node["name"] if owned.state is State.OWNS and owned.node and not rejoined else ""
    decision.old_names = [record.old, *([node["hostname_label"]] if node and node["hostname_label"] else [])]
    if not agent:
        fresh = not saved or (in_use == record.old and _has_join_files(host))
        decision.join_settings = rename_record.join_settings(host) if fresh else record.join_settings
        decision.version = host.tool("kubeadm") or cluster_version(cluster)
        ignored = yaml_files.dig(decision.join_settings, "nodeRegistration", "ignorePreflightErrors") or []
        require_no_strays([] if rejoined else host.snapshot["etcd_strays"], ignored)
    return RenamePlan(
        pending=True,
        resumed=bool(saved),
        intact=intact,
        old=record.old,
        address=record.address,
        has_old_node=bool(node) and not rejoined,
        drain=bool(in_use),
        in_use=in_use,
        in_use_ready=bool(owned.node and owned.node["ready"]),
        remove_member=host.control_plane and not rejoined and stacked_etcd(cluster),
        member=own_member_query(host, cluster, in_use or record.old, record.address, may_be_gone=bool(saved)),
        join=not rejoined,
        creates_node=True,
        agent=agent,
        by_kubeadm=not agent,
    )


@contextlib.contextmanager
def _refusing(fleet: Fleet, host: Host) -> Iterator[None]:
    """A host is skipped only before the first rename begins, and never in the middle of its own."""
    try:
        yield
    except NodenameError as error:
        if host.earlier_plan or host.has(paths.RENAME_RECORD) or not fleet.cluster.live:
            raise
        if not host.settings.skip_refused:
            raise NodenameError(f"{error} {SKIP_ADVICE}" if len(fleet.hosts) > 1 else str(error)) from None
        fleet.leave_out(host.name, str(error))


def plan_fleet(fleet: Fleet, others: Claims, check_mode: bool) -> None:
    """Bad settings and duplicate names stop the run, whatever may be skipped."""
    for host in list(fleet.hosts.values()):
        with fleet.about(host.name):
            with _refusing(fleet, host) if host.unreachable else contextlib.nullcontext():
                require_readable(host)
            if host.name in fleet.left_out:
                continue
            check_settings(fleet, host)
            decision = decision_for(host, fleet.cluster, precedence.wanted_name(host))
            decision.initialises = False
            with _refusing(fleet, host):
                layout_of(host).require_allowed("rename")
                fleet.plans[host.name] = _plan_host(fleet, host, decision, check_mode)
                fleet.decisions[host.name] = decision
    check_duplicates(fleet, others)


def in_words(plan: RenamePlan, new: str, host: Host) -> list[str]:
    """What is left to do."""
    lines = [
        (
            plan.has_old_node,
            f"record the labels, taints, annotations and cordon of {plan.old} in {paths.RENAME_RECORD}",
        ),
        (plan.drain, f"drain {plan.in_use}"),
        (plan.remove_member, "save a snapshot of etcd, and remove the host's member"),
        (plan.join, membership_of(host).leaving),
        (plan.has_old_node, f"delete the Node {plan.old}"),
        (plan.join and membership_of(host).password_secret(new), "delete the node passwords of both names"),
        (plan.join, f"join as the {'control plane' if host.control_plane else 'worker'} {new}"),
        (True, f"wait until {new} is Ready, restore what was recorded, and verify the names"),
    ]
    return [line for needed, line in lines if needed]
