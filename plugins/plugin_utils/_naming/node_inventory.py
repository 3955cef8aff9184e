"""The inventory host that a live Node stands for."""

from __future__ import annotations

import ipaddress
from typing import Any, Iterable, TypedDict

from ...module_utils._kube.nodes import ApiObject, Node, summarise
from ...module_utils._kube.platforms import NO_SSH
from .._model.inventory import GENERATED

# k3s and RKE2 give a server that runs only etcd the first of these. Rancher's older clusters have the second too.
_SERVER_LABELS = ("node-role.kubernetes.io/etcd", "node-role.kubernetes.io/controlplane")


class Entry(TypedDict):
    """Plain data, so that Ansible can cache it."""

    name: str
    group: str
    variables: dict[str, Any]


def _is_address(text: str) -> bool:
    """A kubelet may report any text as its address, and this one goes to ssh."""
    try:
        return "%" not in str(ipaddress.ip_address(text))
    except ValueError:
        return False


def _is_other_server(node: Node, api_node: ApiObject) -> bool:
    labels = api_node["metadata"].get("labels") or {}
    return not node["control_plane"] and any(labels.get(label, "false") != "false" for label in _SERVER_LABELS)


def _entry(node: Node, api_node: ApiObject) -> Entry:
    metadata, address = api_node["metadata"], next(filter(_is_address, node["addresses"]), None)
    optional = {"ansible_host": address, "instance_id": node["instance_id"]}
    variables = {
        **{name: value for name, value in optional.items() if value},
        "kube_override_hostname": node["name"],
        GENERATED: node["name"],
        "k8s_node": {
            **{key: metadata.get(key) or {} for key in ("labels", "annotations")},
            "addresses": api_node.get("status", {}).get("addresses") or [],
            "provider_id": node["provider_id"],
            "kubelet_version": node["kubelet_version"],
            "ready": node["ready"],
            "unschedulable": node["unschedulable"],
        },
    }
    group = "kube_control_plane" if node["control_plane"] or _is_other_server(node, api_node) else "kube_node"
    return Entry(name=node["name"], group=group, variables=variables)


def entries(api_nodes: Iterable[ApiObject]) -> list[Entry]:
    """The oldest come first, so that a new Node never becomes the first control plane.

    Nor does a server that may have no API server, so those come last.
    """
    dated = [
        (
            (_is_other_server(node, api_node), api_node["metadata"].get("creationTimestamp") or ""),
            _entry(node, api_node),
        )
        for api_node in api_nodes
        if (node := summarise(api_node))["platform"] not in NO_SSH
    ]
    return [entry for _, entry in sorted(dated, key=lambda each: each[0])]
