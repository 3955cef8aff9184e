"""Decide which host initialises the cluster and which join it, and refuse what cannot work."""

from __future__ import annotations

import json
from dataclasses import dataclass

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.text import listed
from ....module_utils._core.workflow_names import INSTALL
from ....module_utils._kube.discovery import check_join_version
from ....module_utils._kube.nodes import Node
from ..._components import kubeadm_config, kubeadm_plan, kubelet_start, overrides, programs_plan, topology
from ..._components.fleet_plan import initialises, resumes_init
from ..._edit import yaml_files
from ..._installers.registry import layout_of
from ..._model import versions
from ..._model.cluster import Cluster, through_host
from ..._model.decision import Decision
from ..._model.host import Host
from ..._naming.fleet import Fleet
from ..._operations.etcd import stacked_etcd
from ..._operations.join.join_plan import JoinPlan, cluster_version, own_member_query, require_real
from ..._operations.kubeconfig import KubeconfigPlan
from . import network

OWNER = INSTALL


@dataclass
class InstallPlan(JoinPlan, KubeconfigPlan):
    init: bool = False
    # Whether a marker tells of an init or join that is over.
    drop_markers: bool = False
    put_back: bool = False
    # Whether any of the above changes the host, which is then locked.
    changes_host: bool = False
    wait: bool = False
    network_optional: bool = False
    uncordon: bool = False
    label: bool = False
    # Its Node, as the run found it.
    has_node: bool = False
    ready: bool = False
    old_version: str = ""


def _check_runtime(host: Host) -> None:
    settings = kubeadm_config.overrides(host.settings)
    own_socket = any(yaml_files.dig(each, "nodeRegistration", "criSocket") for each in settings.values())
    if not own_socket and not any(map(host.has, paths.RUNTIME_SOCKETS)):
        raise NodenameError(
            f"no container runtime is running: none of {', '.join(paths.RUNTIME_SOCKETS)} exists. Install and start "
            "containerd or CRI-O, or give nodeRegistration.criSocket in nodename_kubeadm_overrides."
        )


def _initialises(fleet: Fleet, host: Host) -> bool:
    """With a token and a certificate key, even the inventory's first control plane is to join."""
    invited = host.settings.join_token and host.settings.certificate_key and not resumes_init(host)
    return initialises(fleet, host) and not invited


def _check_resumed_init(host: Host, version: str) -> None:
    if host.tool("kubeadm") not in ("", version):
        raise NodenameError(
            f"its init with kubeadm {host.tool('kubeadm')} is unfinished, but kube_version is {version}. "
            "Finish it at that version, or run `kubeadm reset` on the host."
        )


def _check_initialising(fleet: Fleet, host: Host) -> None:
    """A second cluster must never come of a first one that is merely out of reach."""
    joined = [name for name, other in fleet.hosts.items() if other.joined and other is not host]
    if resumes_init(host):
        _check_resumed_init(host, _version(host, fleet.cluster))
        return
    if fleet.cluster.failures or joined:
        why = fleet.cluster.silence if fleet.cluster.failures else f"{listed(joined)} already joined one."
        raise NodenameError(f"it would start a new cluster, but there may be one. {why} Bring its control plane back.")
    if host.settings.join_token:
        raise NodenameError(
            "it would start a new cluster, although nodename_join_token is set. To join, set nodename_certificate_key "
            "too, or list a control plane that has joined in kube_control_plane. Else unset the token."
        )
    if host.snapshot.get("endpoint_in_use"):
        raise NodenameError(
            f"it would start a new cluster, but one answers at nodename_api_endpoint, {host.settings.api_endpoint}. "
            "To join it, list one of its control planes in kube_control_plane; else set another endpoint."
        )
    if not host.settings.api_endpoint and len(fleet.control_planes) > 1:
        fleet.note(
            host.name,
            "all nodes will reach the API through this one host. Set nodename_api_endpoint to a load balancer before "
            "the first run if the cluster is to outlive it.",
        )


def _check_joining(fleet: Fleet, host: Host, route: str | None) -> None:
    given = kubeadm_plan.given_discovery(host)
    if route is None and not given.token:
        raise NodenameError(
            f"it has no cluster to join. {fleet.cluster.silence} Or run the first control plane along with it, or set "
            "nodename_api_endpoint, nodename_join_token and nodename_ca_cert_hash."
        )
    if host.control_plane and not through_host(route) and not given.certificate_key:
        raise NodenameError(
            "a control plane needs the cluster's certificates. List one that has joined in kube_control_plane, "
            "or set nodename_certificate_key."
        )


def _invited_version(host: Host) -> str:
    """Where only a token leads to the cluster. Programs of its minor version can join, and need no download."""
    own, told = host.tool("kubeadm"), host.snapshot.get("cluster_version", "")
    return own if not told or (own and versions.minor(own) == versions.minor(told)) else told


def _version(host: Host, cluster: Cluster) -> str:
    running = cluster.part("version")
    version = versions.required(host.settings.version or cluster_version(cluster) or _invited_version(host))
    versions.check_kubelet_fits(version, [running] if running else [])
    check_join_version(version, cluster_version(cluster))
    return version


def _has_finished(fleet: Fleet, host: Host, node: Node | None) -> bool:
    """Whether the cluster shows that the work of a marker was finished, by kubeadm alone or by hand."""
    if not (host.pending and host.registered and host.snapshot["has_kubeconfig"]):
        return False
    if host.has(paths.INIT_PENDING) and not fleet.cluster.live:
        return any(other.fully_joined for other in fleet.hosts.values())
    # The label is the last thing that a control plane's join sets.
    return bool(node and node["ready"] and (node["control_plane"] or not host.control_plane))


def _labels(fleet: Fleet, host: Host) -> bool:
    if not host.settings.topology_labels:
        return False
    if not host.settings.ec2:
        fleet.note(host.name, "it gets no zone, region or instance type label, as nodename_ec2 is false.")
    elif topology.has_cloud_controller(host):
        fleet.note(host.name, "its zone, region and instance type labels are left to its cloud provider.")
    else:
        return True
    return False


def _plan_host(fleet: Fleet, host: Host, decision: Decision) -> InstallPlan:
    cluster, node = fleet.cluster, fleet.cluster.node(decision.name)
    finished = _has_finished(fleet, host, node)
    joined = host.fully_joined or finished
    starts_over = host.has(paths.JOIN_PENDING) and not joined
    if resumes_init(host) and cluster.live and not joined:
        raise NodenameError(
            "it has begun a cluster of its own, but the inventory's cluster has no Ready Node for it. If that init was "
            "a mistake, run `kubeadm reset` on it; else correct the inventory."
        )
    plan = InstallPlan(
        init=bool(decision.initialises) and not joined,
        join=not decision.initialises and not joined,
        new_cluster=decision.route != cluster.route,
        drop_markers=finished or (host.has(paths.INIT_PENDING) and not decision.initialises),
        drain=starts_over and host.joined and bool(node),
        remove_member=host.control_plane and starts_over and through_host(decision.route) and stacked_etcd(cluster),
        put_back=host.has(paths.JOIN_PENDING) or host.has(paths.STASH),
        wait=not (joined and node and node["ready"]),
        network_optional=not host.settings.manifests and not any(each["ready"] for each in cluster.nodes),
        uncordon=bool(node and (starts_over or node["cordoned_by"] == OWNER)),
        label=_labels(fleet, host),
        saves_kubeconfig=bool(host.settings.save_kubeconfig),
        has_node=bool(node),
        ready=bool(node and node["ready"]),
        old_version=node["kubelet_version"] if node else "",
    )
    plan.changes_host = plan.init or plan.join or plan.put_back or plan.drop_markers
    if plan.remove_member:
        plan.member = own_member_query(host, cluster, decision.name, "", may_be_gone=True)
    if joined and node and host.settings.version not in ("", node["kubelet_version"]):
        fleet.note(host.name, f"it stays at {node['kubelet_version']}. To change that, run nodename.kube.upgrade.")
    return plan


def _plan_entry(fleet: Fleet, host: Host, decision: Decision) -> None:
    """For a host that is to initialise the cluster or join it."""
    _check_runtime(host)
    if decision.initialises:
        _check_initialising(fleet, host)
    else:
        _check_joining(fleet, host, decision.route)
    decision.version = _version(host, fleet.cluster)
    decision.programs_source = programs_plan.source(host, decision.version)
    kubelet_start.require_new(host, decision, fleet.cluster)


def plan_fleet(fleet: Fleet) -> None:
    route = fleet.cluster.route
    for host, decision in fleet.decided():
        with fleet.ruling_out(host.name):
            decision.initialises = _initialises(fleet, host)
            if decision.initialises and not host.fully_joined and not fleet.cluster.live:
                route = host.name
    for host, decision in fleet.decided():
        with fleet.ruling_out(host.name):
            layout_of(host).require_allowed("install")
            require_real(host, "install")
            decision.route = route
            plan = fleet.plans[host.name] = _plan_host(fleet, host, decision)
            kubeadm_plan.require_no_remains(host)
            if plan.init or plan.join:
                _plan_entry(fleet, host, decision)
    if not fleet.problems:
        with fleet.about(""):
            for name, changes in overrides.unapplied(fleet.hosts.values(), fleet.cluster).items():
                fleet.note(
                    name, f"{overrides.in_words(changes, not name)} To apply them, run nodename.kube.reconfigure."
                )
            fleet.shared["network"] = json.dumps(network.in_words(fleet))
