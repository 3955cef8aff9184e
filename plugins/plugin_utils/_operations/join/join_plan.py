"""What `install` and `rename` both need to know of a join."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable

from ....module_utils._core.errors import NodenameError
from ....module_utils._kube.discovery import configured_version
from ....module_utils._kubeadm.etcd import MemberQuery
from ..._model import versions
from ..._model.cluster import Cluster
from ..._model.decision import Plan
from ..._model.host import Host


@dataclass
class JoinPlan(Plan):
    # Whether the host has yet to join.
    join: bool = False
    # Whether it has a Node that may run pods, which a reset must not meet.
    drain: bool = False
    # Whether the run itself makes the Node that the host joins as.
    creates_node: bool = False
    remove_member: bool = False
    member: MemberQuery | None = None


def require_real(host: Host, playbook: str) -> None:
    if host.settings.sandbox:
        raise NodenameError(
            f"nodename_root is the folder {host.settings.root}, but {playbook} needs services and a cluster. "
            "Unset it, or run nodename.kube.configure to write the files alone."
        )


def cluster_version(cluster: Cluster) -> str:
    """During an upgrade the API servers differ, and kubeadm's own record counts."""
    running = cluster.part("version")
    return configured_version(cluster.part("kubeadm_config") or "") or (versions.release(running) if running else "")


def etcd_address(host: Host) -> str:
    """By which etcd knows a control plane."""
    return str(host.snapshot["apiserver"].rpartition(":")[0] or host.snapshot["address"])


def member_query(name: str, addresses: Iterable[str], cluster: Cluster) -> MemberQuery:
    others = [node for node in cluster.nodes if node["control_plane"] and node["name"] != name]
    known = [word for node in others for word in (node["name"], *node["addresses"])]
    return MemberQuery(name=name, addresses=list(dict.fromkeys(filter(None, addresses))), others=known)


def own_member_query(host: Host, cluster: Cluster, name: str, recorded: str, may_be_gone: bool) -> MemberQuery:
    """What tells the host's etcd member from the others."""
    query = member_query(name, [recorded.strip("[]"), etcd_address(host).strip("[]")], cluster)
    return query if may_be_gone else {**query, "others": None}


def require_not_endpoint(host: Host, name: str, cluster: Cluster) -> None:
    """For a control plane that is about to leave. `name` is its Node's."""
    endpoint, node = cluster.part("endpoint") or {}, cluster.node(name)
    own = {etcd_address(host).strip("[]"), name, *(node["addresses"] + node["aliases"] if node else [])}
    if own.intersection(endpoint.get("names", ())):
        raise NodenameError(
            f"the cluster's API endpoint {endpoint['endpoint']} leads to this host, and would go with it. "
            "Move the endpoint to a load balancer or another control plane first."
        )
