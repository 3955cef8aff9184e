"""The record that lets a second run finish a rename: all that `kubeadm reset` and deleting the Node destroy."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import existing_name, valid_name
from ....module_utils._kube.node_move import carried_labels
from ..._components import kubeadm_history, kubelet_plan
from ..._edit import yaml_files
from ..._model.cluster import Cluster
from ..._model.host import Host

SCHEMA = 1
_NODE_KEYS = {"labels", "annotations", "taints", "unschedulable", "pod_cidrs", "provider_id"}
# kubeadm or the kubelet role writes these afresh.
_NOT_CARRIED = ("hostname-override", "provider-id", "pod-infra-container-image", "container-runtime-endpoint")


class Record(NamedTuple):
    old: str
    new: str
    address: str
    join_settings: dict[str, Any]
    node: dict[str, Any]

    def dumps(self) -> str:
        return json.dumps({"schema": SCHEMA, **self._asdict()}, indent=2) + "\n"


def load(text: str) -> Record:
    try:
        data = json.loads(text)
        if data["schema"] == SCHEMA and set(data["node"]) >= _NODE_KEYS:
            record = Record(*(data[key] for key in Record._fields))
            node = {**record.node, "labels": carried_labels(record.node["labels"], record.old)}
            return record._replace(old=existing_name(record.old), new=valid_name(record.new), node=node)
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise NodenameError(
        f"{paths.RENAME_RECORD} is damaged or from a later release. Finish with that release, or restore the file."
    )


def address(host: Host) -> str:
    """By which etcd knows a control plane."""
    return str(host.snapshot["apiserver"].rpartition(":")[0] or host.snapshot["address"])


def etcd_member(host: Host, cluster: Cluster, name: str, recorded: str, may_be_gone: bool) -> dict[str, Any]:
    """What tells the host's etcd member from the others."""
    others = [node for node in cluster.nodes if node["control_plane"] and node["name"] != name]
    known = [word for node in others for word in (node["name"], *node["addresses"])]
    own = [recorded.strip("[]"), address(host).strip("[]")]
    return {"name": name, "addresses": list(dict.fromkeys(filter(None, own))), "others": known if may_be_gone else None}


def join_settings(host: Host) -> dict[str, Any]:
    """How the host joined the first time. The new Node is created with its taints, so kubeadm is to add none."""
    flags = [flag for flag in host.layout.service.flags() if flag.file == paths.KUBEADM_FLAGS]
    registration: dict[str, Any] = {
        "taints": [],
        "kubeletExtraArgs": [
            {"name": flag.name, "value": flag.value or "true"} for flag in flags if flag.name not in _NOT_CARRIED
        ],
    }
    settings: dict[str, Any] = {"nodeRegistration": registration}
    if socket := kubelet_plan.runtime_socket(host):
        registration["criSocket"] = socket
    for document in kubeadm_history.documents(host):
        if ignored := yaml_files.dig(document, "nodeRegistration", "ignorePreflightErrors"):
            registration["ignorePreflightErrors"] = ignored
        if patches := yaml_files.dig(document, "patches"):
            settings["patches"] = patches
    if host.snapshot["apiserver"]:
        port = int(host.snapshot["apiserver"].rpartition(":")[2])
        settings["controlPlane"] = {
            "localAPIEndpoint": {"advertiseAddress": address(host).strip("[]"), "bindPort": port}
        }
    return settings
