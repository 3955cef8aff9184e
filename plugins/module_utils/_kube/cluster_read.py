"""Read what the cluster holds about names, cut down to what the controller needs."""

from __future__ import annotations

import contextlib
import re
import socket
from typing import Any, Callable, Mapping, Sequence, TypedDict
from urllib.parse import urlsplit

from .._core.remote import on_cluster
from .._core.results import Result
from .._core.secrets import hidden
from .api import NODES, Api, ApiError
from .discovery import CLUSTER_INFO, read_cluster_info
from .identity import SYSTEM, cluster_id, server_of
from .nodes import CONTROL_PLANE_LABELS, ApiObject, Node, seconds_of, summarise

# A Lease is a tenth of a Node's size.
_LEASES_IN_A_PAGE = 5000
_AT_ONCE = 8
# The ConfigMap, and its key, that lists the Nodes which `remove` has deleted.
REMOVED = ("nodename-kube-removed", "nodes.json")
# The one that lists the settings which nodename_kubeadm_overrides has set.
OVERRIDES = ("nodename-kube-overrides", "settings.json")
KUBE_PROXY = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy"
# kubeadm's, then EKS's.
_KUBE_PROXY_CONFIGS = (("kube-proxy", "config.conf"), ("kube-proxy-config", "config"))


class ConfigMapText(TypedDict):
    name: str
    key: str
    text: str


class Endpoint(TypedDict):
    """Where nodes reach the API, with all the names and addresses that it leads to."""

    endpoint: str
    names: list[str]


def config_map(api: Api, name: str, key: str) -> ConfigMapText | None:
    data = (api.get(f"{SYSTEM}/configmaps/{name}") or {}).get("data") or {}
    return {"name": name, "key": key, "text": data[key]} if key in data else None


def _kube_proxy(api: Api) -> ApiObject | None:
    daemon_set = api.get(KUBE_PROXY)
    if not daemon_set:
        return None
    containers = daemon_set["spec"]["template"]["spec"]["containers"]
    index = next((index for index, each in enumerate(containers) if each["name"] == "kube-proxy"), 0)
    return {"index": index, **{key: containers[index].get(key) or [] for key in ("command", "args", "env")}}


def _kube_proxy_config(api: Api) -> ConfigMapText | None:
    return next(filter(None, (config_map(api, name, key) for name, key in _KUBE_PROXY_CONFIGS)), None)


def _dns(api: Api) -> list[str]:
    services = api.items(f"{SYSTEM}/services", labelSelector="k8s-app=kube-dns")
    return [address for service in services for address in service["spec"].get("clusterIPs") or [] if address != "None"]


def _images(api: Api, selector: str) -> dict[str, str]:
    pods = api.items(f"{SYSTEM}/pods", labelSelector=selector)
    return {pod["spec"].get("nodeName"): pod["spec"]["containers"][0]["image"] for pod in pods}


def _apiservers(api: Api) -> dict[str, str]:
    """Each control plane's API server version, by Node."""
    tags = _images(api, "component=kube-apiserver")
    return {node: found[1] for node, image in tags.items() if (found := re.search(r":(v\d+\.\d+\.\d+)", image))}


def _endpoint(api: Api) -> Endpoint | None:
    info = api.get(CLUSTER_INFO)
    if not info:
        return None
    endpoint = read_cluster_info(info).endpoint
    host = urlsplit(f"//{endpoint}").hostname or ""
    names = {host}
    with contextlib.suppress(OSError):
        names.update(str(found[4][0]) for found in socket.getaddrinfo(host, None))
    return {"endpoint": endpoint, "names": sorted(names)}


def _kubeadm_config(api: Api) -> str:
    found = config_map(api, "kubeadm-config", "ClusterConfiguration")
    return hidden(found["text"]) if found else ""


def _identity(api: Api) -> dict[str, str | None]:
    """Kubernetes has no id for a cluster, so that of kube-system stands for it. What may not be read is None."""
    found: dict[str, str | None] = {"id": None, "server": None}
    with contextlib.suppress(ApiError):
        found["server"] = server_of(api) or None
        found["id"] = ((api.get(SYSTEM) or {}).get("metadata") or {}).get("uid")
    return found


def _leases(api: Api) -> dict[str, float]:
    """When each kubelet last renewed its own."""
    leases = api.items("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases", limit=_LEASES_IN_A_PAGE)
    return {each["metadata"]["name"]: seconds_of(time) for each in leases if (time := each["spec"].get("renewTime"))}


PARTS: dict[str, Callable[[Api], Any]] = {
    "apiservers": _apiservers,
    "dns": _dns,
    "endpoint": _endpoint,
    "etcd_images": lambda api: _images(api, "component=etcd,tier=control-plane"),
    "identity": _identity,
    "kube_proxy": _kube_proxy,
    "kube_proxy_config": _kube_proxy_config,
    "kubeadm_config": _kubeadm_config,
    "kubelet_config": lambda api: config_map(api, "kubelet-config", "kubelet"),
    "leases": _leases,
    "overrides": lambda api: config_map(api, *OVERRIDES),
    "removed": lambda api: config_map(api, *REMOVED),
    "version": lambda api: (api.get("/version") or {}).get("gitVersion", ""),
}


def read_parts(api: Api, readers: Mapping[str, Callable[[Api], object]]) -> tuple[dict[str, Any], dict[str, str]]:
    """Each part, and the reason for each that could not be read."""
    found, errors = {}, {}
    for part, reader in readers.items():
        try:
            found[part] = reader(api)
        except ApiError as error:
            errors[part] = str(error)
    return found, errors


@on_cluster
def read(api: Api, parts: Sequence[str]) -> Result:
    nodes = api.nodes()
    found, errors = read_parts(api, {part: PARTS[part] for part in parts})
    return {"cluster": {"nodes": nodes, "parts": found, "errors": errors}}


@on_cluster
def read_first(api: Api, parts: Sequence[str]) -> Result:
    """Also tells which cluster this is."""
    return {**read(api, parts), "id": cluster_id(api)}


@on_cluster
def look(api: Api, names: Sequence[str]) -> list[Node]:
    """Those of some Nodes that exist."""
    found = api.at_once(lambda name: api.get(f"{NODES}/{name}"), names, _AT_ONCE)
    return [summarise(node) for node in found if node]


@on_cluster
def control_planes(api: Api) -> list[Node]:
    found = {node["name"]: node for label in CONTROL_PLANE_LABELS for node in api.nodes(labelSelector=label)}
    return list(found.values())


@on_cluster
def serving_addresses(api: Api) -> list[str]:
    """Each API server keeps its own address in this list for as long as it is ready."""
    found = api.get("/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes") or {}
    return [address for each in found.get("endpoints") or [] for address in each["addresses"]]
