"""Check what all Nodes share: the ConfigMaps of the kubelet and of kube-proxy. Both audits ask these."""

from __future__ import annotations

import ipaddress
from typing import Any, Iterator

from ...module_utils._core import command_line
from ...module_utils._core.command_line import OVERRIDE
from ...module_utils._core.errors import NodenameError, shown
from .._edit import yaml_files
from .._installers.layout import KUBELET_KIND
from .._model.cluster import Cluster, source_of
from .._model.findings import Finding, finding
from .._naming import identity

CONFIGURE = "Fix: ansible-playbook nodename.kube.configure"
# The table's column for each part of the cluster.
PART_COMPONENTS = {
    **dict.fromkeys(("kube_proxy", "kube_proxy_config"), "kube_proxy"),
    **dict.fromkeys(("dns", "kubelet_config"), "dns"),
    **{"calico": "cni", "leases": "lease", "csi_nodes": "csi", "csrs": "csr"},
}


def server_address(entry: str) -> str | None:
    try:
        return str(ipaddress.ip_address(entry.strip()))
    except ValueError:
        return None


def invalid_servers(servers: list[str], source: str, fix: str) -> Iterator[Finding]:
    for entry in [entry for entry in servers if not server_address(entry)]:
        message = f"The cluster DNS entry {shown(entry)} in {source} is not one IP address."
        yield finding("cluster_dns_invalid", "dns", f"{message} The kubelet drops it, so pods lose that server. {fix}")


def _setting(cluster: Cluster, part: str, key: str) -> tuple[Any, str]:
    config_map = cluster.parts.get(part)
    if not config_map:
        return None, ""
    kind = KUBELET_KIND if part == "kubelet_config" else identity.PROXY_KIND
    return yaml_files.dig(yaml_files.document(config_map["text"], source_of(config_map), kind), key), source_of(
        config_map
    )


def fixed_proxy_name(cluster: Cluster) -> tuple[str, str]:
    """The one name that a DaemonSet which does not follow the Node gives every kube-proxy, if any, and its source."""
    flag = "".join(command_line.values(identity.container_args(cluster.parts["kube_proxy"]), OVERRIDE)[-1:])
    configured, source = _setting(cluster, "kube_proxy_config", "hostnameOverride")
    return (flag, "the DaemonSet's flag") if flag else (str(configured or ""), source)


def _config_maps(cluster: Cluster) -> Iterator[Finding]:
    name, source = _setting(cluster, "kube_proxy_config", "hostnameOverride")
    held = f"hostnameOverride is {shown(name)} in {source}, where it should be empty, as all Nodes share it."
    if name and identity.follows_node(cluster.parts.get("kube_proxy") or {}):
        effect = "Nothing breaks, as the DaemonSet passes each Node's own name. Fix: none is needed"
        yield finding("kube_proxy_shared_name", "", f"{held} {effect}", "info")
    elif name:
        effect = "Every kube-proxy takes that name unless it is passed its own."
        yield finding("kube_proxy_shared_name", "", f"{held} {effect} {CONFIGURE}")
    servers, source = _setting(cluster, "kubelet_config", "clusterDNS")
    yield from invalid_servers(identity.entries(servers), source, CONFIGURE)


def shared_findings(cluster: Cluster) -> Iterator[Finding]:
    for part, why in cluster.errors.items():
        yield finding("not_checked", PART_COMPONENTS.get(part, ""), why)
    try:
        yield from _config_maps(cluster)
    except NodenameError as error:
        yield finding("not_checked", "", str(error))
