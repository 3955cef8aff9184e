"""Compare a Node with the other objects that speak of it: its Lease, CSINode, CSRs, and its kubelet's own answer."""

from __future__ import annotations

import ipaddress
from typing import Iterator, NamedTuple, Sequence

from ...module_utils._core.errors import shown
from ...module_utils._core.provider_id import is_instance_id
from ...module_utils._kube.nodes import Node
from .._model.findings import Finding, finding
from .shared_checks import invalid_servers

# A kubelet renews its Lease every 10 s. The rest leaves room for clocks that differ.
STALE_SECONDS = 120
_RUN_AUDIT = "Fix: run nodename.kube.audit on the host, which shows the name that each of its files holds"


class PendingRequest(NamedTuple):
    """A pending CSR for a kubelet. `requester` is the Node that made it, or empty if a bootstrap token did."""

    csr: str
    requester: str
    wanted: str


class KubeletConfig(NamedTuple):
    provider_id: str
    cluster_dns: list[str]


def lease(node: Node, renewed: float | None, state: str, now: float) -> Iterator[Finding]:
    """`state` is the instance's. If it is not known, only a Node that still counts as Ready is a contradiction."""
    if renewed and now - renewed > STALE_SECONDS and (state == "running" or (not state and node["ready"])):
        although = f"its instance {node['instance_id']} is running" if state else "it still counts as Ready"
        yield finding(
            "lease_stale",
            "lease",
            f"The Lease of the Node {shown(node['name'])} was last renewed {int(now - renewed) // 60} minutes ago, "
            f"although {although}. Its kubelet is down, cut off, or uses another name than its certificate. "
            f"{_RUN_AUDIT}",
        )


def csi_node(node: Node, drivers: dict[str, str]) -> Iterator[Finding]:
    for driver, node_id in drivers.items():
        if node["instance_id"] and node_id != node["instance_id"] and is_instance_id(node_id):
            yield finding(
                "csi_node_mismatch",
                "csi",
                f"The Node {shown(node['name'])} stands for {node['instance_id']}, but its CSINode gives the driver "
                f"{shown(driver)} the instance {node_id}. Volumes are attached to the wrong machine. Fix: find out "
                "which instance the kubelet runs on. Restart the driver's pod there, or if the providerID is wrong, "
                "join the host again",
            )


def request(pending: PendingRequest, wanted_exists: bool) -> Iterator[Finding]:
    if pending.wanted == pending.requester or (not pending.requester and wanted_exists):
        return
    asker = f"The Node {shown(pending.requester)}" if pending.requester else "A host with a bootstrap token"
    whose = "which is another Node's" if wanted_exists else "which no Node has"
    yield finding(
        "csr_name_mismatch",
        "csr" if pending.requester else "",
        f"{asker} has asked for a certificate for the name {shown(pending.wanted)}, {whose}. The CSR "
        f"{shown(pending.csr)} is pending, so that kubelet is waiting. Do not approve it unless you expect that name. "
        f"{_RUN_AUDIT}",
    )


def reaches_service(servers: Sequence[str], service: Sequence[str]) -> bool:
    """A cache on a link-local address forwards to the Service. A pod's resolver uses three servers at most."""
    addresses = [ipaddress.ip_address(server.strip()) for server in servers]
    local = bool(addresses) and all(address.is_link_local for address in addresses)
    return not service or local or not set(map(str, addresses[:3])).isdisjoint(service)


def kubelet(node: Node, config: KubeletConfig, service: Sequence[str]) -> Iterator[Finding]:
    source = f"the running kubelet of {shown(node['name'])}"
    if config.provider_id and node["provider_id"] and config.provider_id != node["provider_id"]:
        yield finding(
            "kubelet_provider_id_differs",
            "kubelet_running",
            f"The Node has the providerID {shown(node['provider_id'])}, but {source} has {shown(config.provider_id)}. "
            f"The Node may be left from an earlier instance. {_RUN_AUDIT}",
        )
    fix = "Fix: correct the kubelet's clusterDNS, which nodename.kube.configure does with nodename_cluster_dns"
    invalid = list(invalid_servers(config.cluster_dns, source, fix))
    yield from invalid
    if not invalid and not reaches_service(config.cluster_dns, service):
        yield finding(
            "cluster_dns_mismatch",
            "kubelet_running",
            f"Pods get the DNS servers {', '.join(config.cluster_dns) or '(none)'} from {source}, but the DNS Service "
            f"is at {', '.join(service)}. They cannot resolve Services. {fix}",
        )
