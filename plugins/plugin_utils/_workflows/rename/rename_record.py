"""The record that lets a second run finish a rename: all that `kubeadm reset` and deleting the Node destroy."""

from __future__ import annotations

import json
from typing import NamedTuple

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import existing_name, valid_name
from ....module_utils._kube.node_move import CarriedNode
from ..._components import kubeadm_history, kubelet_plan
from ..._edit import yaml_files
from ..._edit.yaml_files import Document
from ..._installers.registry import layout_of
from ..._model.host import Host
from ..._operations.join.join_plan import etcd_address

SCHEMA = 1
_NODE_KEYS = {"labels", "annotations", "taints", "unschedulable", "pod_cidrs", "provider_id"}
# kubeadm or the kubelet role writes these afresh.
_NOT_CARRIED = ("hostname-override", "provider-id", "pod-infra-container-image", "container-runtime-endpoint")


class RenameRecord(NamedTuple):
    old: str
    new: str
    address: str
    join_settings: Document
    node: CarriedNode
    # Whether the rename has not gone past its drain, and so can be called off. The first release did not say.
    intact: bool | None = None

    def dumps(self) -> str:
        known = {key: value for key, value in self._asdict().items() if value is not None}
        return json.dumps({"schema": SCHEMA, **known}, indent=2) + "\n"


def load(text: str) -> RenameRecord:
    try:
        data = json.loads(text)
        if data["schema"] == SCHEMA and set(data["node"]) >= _NODE_KEYS:
            record = RenameRecord(**{key: data[key] for key in RenameRecord._fields if key in data})
            return record._replace(old=existing_name(record.old), new=valid_name(record.new))
    except (ValueError, KeyError, TypeError):
        pass
    raise NodenameError(
        f"{paths.RENAME_RECORD} is damaged or from a later release. Use that release, or restore the file."
    )


def join_settings(host: Host) -> Document:
    """How the host joined the first time. The new Node is created with its taints, so kubeadm is to add none."""
    flags = [flag for flag in layout_of(host).service.flags() if flag.file == paths.KUBEADM_FLAGS]
    registration: Document = {
        "taints": [],
        "kubeletExtraArgs": [
            {"name": flag.name, "value": flag.value or "true"} for flag in flags if flag.name not in _NOT_CARRIED
        ],
    }
    settings: Document = {"nodeRegistration": registration}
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
            "localAPIEndpoint": {"advertiseAddress": etcd_address(host).strip("[]"), "bindPort": port}
        }
    return settings
