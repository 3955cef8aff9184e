"""Decide which host initialises the cluster and which join it, and refuse what cannot work."""

from __future__ import annotations

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._kube.discovery import check_join_version, configured_version
from ....module_utils._kube.nodes import Node
from ..._components import kubeadm_config, kubeadm_plan, programs_plan
from ..._edit import yaml_files
from ..._model import versions
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._naming.fleet import Decision, Fleet, listed
from ..configure.configure_plan import is_founder, resumes_init
from ..rename import rename_record

OWNER = "install"
_INSTEAD = {
    "other": "Use the tool that set its kubelet up, after nodename.kube.drain.",
    "kubespray": "Run kubespray's {kubespray}, with nodename.kube.names imported ahead of it.",
    "eks": "Replace the instance through its node group, after nodename.kube.drain.",
    "k3s": "Use k3s's own installer, after nodename.kube.drain.",
}
_KUBESPRAY = {
    "install": "cluster.yml or scale.yml",
    "upgrade": "upgrade-cluster.yml",
    "rename": "remove-node.yml and scale.yml",
}


def require_kubeadm(host: Host, playbook: str) -> None:
    layout = host.layout.name
    if layout != "kubeadm":
        instead = _INSTEAD[layout].format(kubespray=_KUBESPRAY[playbook])
        raise NodenameError(f"it has the {layout} layout, and {playbook} works only on kubeadm's. {instead}")


def require_real(host: Host, playbook: str) -> None:
    if host.settings.sandbox:
        raise NodenameError(
            f"nodename_root is the folder {host.settings.root}, but {playbook} needs services and a cluster. "
            "Unset it, or run nodename.kube.configure to write the files alone."
        )


def stacked_etcd(cluster: Cluster) -> bool:
    config = yaml_files.document(
        cluster.part("kubeadm_config") or "", "the ConfigMap kubeadm-config", "ClusterConfiguration"
    )
    return not yaml_files.dig(config, "etcd", "external")


def cluster_version(cluster: Cluster) -> str:
    """During an upgrade the API servers differ, and kubeadm's own record counts."""
    running = cluster.part("version")
    return configured_version(cluster.part("kubeadm_config") or "") or (versions.release(running) if running else "")


def _check_no_remains(host: Host) -> None:
    if not host.pending and bool(host.registered) != host.snapshot["has_kubeconfig"]:
        raise NodenameError(
            "it holds part of an earlier join: a kubelet certificate or kubeconfig, but not both. "
            "Run `kubeadm reset` on it first."
        )


def _check_runtime(host: Host) -> None:
    settings = kubeadm_config.overrides(host.settings)
    own_socket = any(yaml_files.dig(each, "nodeRegistration", "criSocket") for each in settings.values())
    if not own_socket and not any(map(host.has, paths.RUNTIME_SOCKETS)):
        raise NodenameError(
            f"no container runtime is running: none of {', '.join(paths.RUNTIME_SOCKETS)} exists. Install and start "
            "containerd or CRI-O, or give nodeRegistration.criSocket in nodename_kubeadm_overrides."
        )


def _founds(fleet: Fleet, host: Host) -> bool:
    """With a token and a certificate key, even the inventory's first control plane is to join."""
    invited = host.settings.join_token and host.settings.certificate_key and not resumes_init(host)
    return is_founder(fleet, host) and not invited


def _check_resumed_init(host: Host, version: str) -> None:
    if host.tool("kubeadm") not in ("", version):
        raise NodenameError(
            f"its init with kubeadm {host.tool('kubeadm')} is unfinished, but kube_version is {version}. "
            "Finish it at that version, or run `kubeadm reset` on the host."
        )


def _check_founding(fleet: Fleet, host: Host) -> None:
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
    if host.control_plane and not route and not given.certificate_key:
        raise NodenameError(
            "a control plane needs the cluster's certificates. List one that has joined in kube_control_plane, "
            "or set nodename_certificate_key."
        )


def _version(host: Host, cluster: Cluster) -> str:
    running = cluster.part("version")
    version = versions.required(host.settings.version or cluster_version(cluster) or host.tool("kubeadm"))
    versions.check_kubelet_fits(version, [running] if running else [])
    check_join_version(version, cluster_version(cluster))
    return version


def _has_finished(fleet: Fleet, host: Host, node: Node | None) -> bool:
    """Whether the cluster shows that the work of a marker was finished, by kubeadm alone or by hand."""
    if not (host.pending and host.registered and host.snapshot["has_kubeconfig"]):
        return False
    if host.has(paths.INIT_PENDING) and not fleet.cluster.live:
        return any(other.settled for other in fleet.hosts.values())
    # The label is the last thing that a control plane's join sets.
    return bool(node and node["ready"] and (node["control_plane"] or not host.control_plane))


def _plan_host(fleet: Fleet, host: Host, decision: Decision, route: str | None) -> None:
    require_kubeadm(host, "install")
    require_real(host, "install")
    cluster = fleet.cluster
    founder, node = decision.plan["founder"], cluster.node(decision.name)
    finished = _has_finished(fleet, host, node)
    settled = host.settled or finished
    restarts = host.has(paths.JOIN_PENDING) and not settled
    if resumes_init(host) and cluster.live and not settled:
        raise NodenameError(
            "it has begun a cluster of its own, but the inventory's cluster has no Ready Node for it. If that init was "
            "a mistake, run `kubeadm reset` on it; else correct the inventory."
        )
    decision.plan.update(
        init=founder and not settled,
        join=not founder and not settled,
        wait=not (settled and node and node["ready"]),
        network_optional=not host.settings.manifests and not any(each["ready"] for each in cluster.nodes),
        put_back=host.has(paths.JOIN_PENDING) or host.has(paths.STASH),
        route=route,
        founding=route != cluster.route,
        drop_markers=finished or (host.has(paths.INIT_PENDING) and not founder),
        drain=restarts and host.joined and bool(node),
        uncordon=bool(node and (restarts or node["cordoned_by"] == OWNER)),
        evict_member=host.control_plane and restarts and bool(route) and stacked_etcd(cluster),
    )
    decision.plan["changes"] = any(decision.plan[key] for key in ("init", "join", "put_back", "drop_markers"))
    if decision.plan["evict_member"]:
        decision.plan["member"] = rename_record.etcd_member(host, cluster, decision.name, "", may_be_gone=True)
    _check_no_remains(host)
    if settled:
        if node and host.settings.version not in ("", node["kubelet_version"]):
            fleet.note(host.name, f"it stays at {node['kubelet_version']}. To change that, run nodename.kube.upgrade.")
        return
    _check_runtime(host)
    if founder:
        _check_founding(fleet, host)
    else:
        _check_joining(fleet, host, route)
    version = _version(host, cluster)
    decision.plan.update(version=version, source=programs_plan.source(host, version))
    programs_plan.plan(host, version, decision.plan["source"])


def plan(fleet: Fleet) -> None:
    route = fleet.cluster.route
    for host, decision in fleet.decided():
        with fleet.ruling_out(host.name):
            decision.plan["founder"] = _founds(fleet, host)
            if decision.plan["founder"] and not host.settled and not fleet.cluster.live:
                route = host.name
    for host, decision in fleet.decided():
        with fleet.ruling_out(host.name):
            _plan_host(fleet, host, decision, route)
