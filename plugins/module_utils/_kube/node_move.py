"""The cluster's side of a rename: what is bound to a Node's name, and what moves to its successor."""

from __future__ import annotations

import re
from typing import Any, Collection, Iterator, Mapping, Sequence, TypedDict

from .._core.errors import NodenameError
from .._core.remote import on_cluster
from .._core.results import Result
from .._core.workflow_names import RENAME
from . import cordons
from .api import NODES, Api
from .disruption.leaving import is_mirror, is_stopping
from .evidence import Machine, require_joinable, taken, weigh
from .node_changes import get_node
from .nodes import HOSTNAME_LABEL, NO_BALANCER, UPGRADING, ApiObject, Reason, summarise
from .tokens import create_object, delete_secret

OWNER = RENAME
_WORKLOADS = {
    "Deployment": "/apis/apps/v1/deployments",
    "StatefulSet": "/apis/apps/v1/statefulsets",
    "DaemonSet": "/apis/apps/v1/daemonsets",
    "ReplicaSet": "/apis/apps/v1/replicasets",
    "CronJob": "/apis/batch/v1/cronjobs",
    "Job": "/apis/batch/v1/jobs",
    "Pod": "/api/v1/pods",
}
# Kubernetes, kubeadm and the network and storage plugins write these for each Node themselves.
_OWN_ANNOTATIONS = (
    *("node.alpha.kubernetes.io/", "kubeadm.alpha.kubernetes.io/", "alpha.kubernetes.io/", "kubectl.kubernetes.io/"),
    *("csi.volume.kubernetes.io/", "projectcalico.org/IPv", "network.cilium.io/", "io.cilium.network."),
    *("flannel.alpha.coreos.com/backend-", "flannel.alpha.coreos.com/kube-", UPGRADING),
)
_OWN_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/")
_UNINITIALISED = {"key": "node.cloudprovider.kubernetes.io/uninitialized", "value": "true", "effect": "NoSchedule"}
_TOPOLOGY_KEY = re.compile(r"topology|csi|(?:^|/)(?:node|host)[-_]?(?:name|id)$|/node$", re.IGNORECASE)


class _Replaced(TypedDict, total=False):
    old_provider_id: str


class CarriedNode(_Replaced):
    """The `node` of a rename record."""

    labels: dict[str, str]
    annotations: dict[str, str]
    taints: list[dict[str, str]]
    unschedulable: bool
    pod_cidrs: list[str]
    provider_id: str


def names_node(value: object, names: Collection[str]) -> bool:
    """Whether a spec ties its pods or volume to one of `names`, by nodeName, selector or required affinity."""
    if isinstance(value, list):
        return any(names_node(item, names) for item in value)
    if not isinstance(value, dict):
        return False
    tied = [value.get("nodeName"), *(value.get("nodeSelector") or {}).values()]
    tied += value.get("values") or [] if value.get("operator") in ("In", "NotIn") else []
    inner = (item for key, item in value.items() if key not in ("containers", "metadata", "selector", "labelSelector"))
    return any(name in names for name in tied if isinstance(name, str)) or any(
        names_node(item, names) for item in inner
    )


def _candidates(api: Api) -> Iterator[tuple[str, Any]]:
    for volume in api.items("/api/v1/persistentvolumes"):
        yield f"PersistentVolume {volume['metadata']['name']}", volume["spec"].get("nodeAffinity")
    for kind, path in _WORKLOADS.items():
        for item in api.items(path):
            metadata, status = item["metadata"], item.get("status") or {}
            if not (
                metadata.get("ownerReferences") or status.get("completionTime") or is_mirror(item) or is_stopping(item)
            ):
                yield f"{kind} {metadata['namespace']}/{metadata['name']}", item["spec"]


@on_cluster
def bindings(api: Api, aliases: Mapping[str, Sequence[str]]) -> Result:
    """For each Node, the objects that name it by one of its `aliases`. A pod without an owner always does."""
    bound: dict[str, list[str]] = {name: [] for name in aliases}
    for title, spec in _candidates(api):
        for name in aliases:
            if names_node(spec, aliases[name]):
                bound[name].append(title)
    return {"bound": bound}


def _holds_name(key: str, value: str, names: Collection[str], topology_keys: Collection[str]) -> bool:
    """A storage driver sets such a label itself, and does not register while it holds another value."""
    return key == HOSTNAME_LABEL or (value in names and (key in topology_keys or bool(_TOPOLOGY_KEY.search(key))))


def carried_labels(labels: Mapping[str, str], name: str, topology_keys: Collection[str] = ()) -> dict[str, str]:
    names = {name, name.partition(".")[0], labels.get(HOSTNAME_LABEL, name)}
    return {key: value for key, value in labels.items() if not _holds_name(key, value, names, topology_keys)}


def carried(node: ApiObject, topology_keys: Collection[str] = ()) -> CarriedNode:
    """What moves to the new Node. A cordon that the rename itself set does not."""
    metadata, spec = node["metadata"], node.get("spec") or {}
    reasons = {name: reason for name, reason in cordons.standing(node).items() if name != OWNER}
    labels = {key: value for key, value in (metadata.get("labels") or {}).items() if value != cordons.OUR_LABEL}
    annotations = {**(metadata.get("annotations") or {}), **cordons.annotations_for(reasons)}
    return {
        "labels": carried_labels(labels, metadata["name"], topology_keys),
        "annotations": {
            key: value
            for key, value in annotations.items()
            if value is not None and not key.startswith(_OWN_ANNOTATIONS)
        },
        "taints": [taint for taint in spec.get("taints") or [] if not taint["key"].startswith(_OWN_TAINTS)],
        "unschedulable": bool(reasons),
        "pod_cidrs": spec.get("podCIDRs") or [],
        "provider_id": spec.get("providerID", ""),
    }


@on_cluster
def describe(api: Api, name: str, machine: Mapping[str, Any]) -> Result:
    """What carries over, and the uid and the machine id of the Node that it was read from."""
    node = get_node(api, name)
    summary = summarise(node)
    verdict = weigh(summary, Machine(**machine))
    if verdict.ours is False:
        raise NodenameError(taken(summary, verdict))
    drivers = ((api.get(f"/apis/storage.k8s.io/v1/csinodes/{name}") or {}).get("spec") or {}).get("drivers") or []
    keys = [key for driver in drivers for key in driver.get("topologyKeys") or []]
    return {"node": carried(node, keys), "uid": node["metadata"]["uid"], "machine_id": summary["machine_id"]}


@on_cluster
def create_successor(api: Api, new: str, node: CarriedNode, external: bool) -> Result:
    """Create the new Node before its kubelet does, so that it is never without its taints and keeps its pod range.

    A kubelet with an `external` cloud provider would taint a new Node.
    """
    used = {cidr for other in api.items("/api/v1/nodes") for cidr in other.get("spec", {}).get("podCIDRs") or []}
    taints = [*node["taints"], *([_UNINITIALISED] if external else [])]
    spec: ApiObject = {"unschedulable": True, "taints": taints, "providerID": node["provider_id"]}
    if node["pod_cidrs"] and not used.intersection(node["pod_cidrs"]):
        spec.update(podCIDR=node["pod_cidrs"][0], podCIDRs=node["pod_cidrs"])
    old = {"metadata": {"annotations": node["annotations"]}, "spec": {"unschedulable": node["unschedulable"]}}
    annotations = {**node["annotations"], **cordons.annotations_for({OWNER: Reason(), **cordons.standing(old)})}
    metadata = {
        "name": new,
        "labels": {**node["labels"], HOSTNAME_LABEL: new},
        "annotations": {key: value for key, value in annotations.items() if value is not None},
    }
    create_object(api, NODES, {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec})
    return {"changed": True}


@on_cluster
def free_passwords(api: Api, new: str, machine: Mapping[str, Any], passwords: Mapping[str, str]) -> Result:
    """`passwords` names the Secret that guards each of the host's names. That of another machine's Node stays."""
    node = summarise(get_node(api, new))
    require_joinable(node, Machine(**machine), proven=OWNER in node["reasons"])
    for name, secret in passwords.items():
        if name == new or not api.get(f"/api/v1/nodes/{name}"):
            delete_secret(api, secret)
    return {"changed": True}


@on_cluster
def restore(api: Api, name: str, node: CarriedNode) -> Result:
    """Undo what the join added, and put the cordon back as it was. What was changed on the new Node since stays."""
    live = get_node(api, name)
    held = live["metadata"]["labels"]
    labels: dict[str, str | None] = {key: value for key, value in node["labels"].items() if key not in held}
    if held.get(NO_BALANCER) not in (None, cordons.OUR_LABEL) and NO_BALANCER not in node["labels"]:
        labels[NO_BALANCER] = None
    if labels:
        api.patch(f"{NODES}/{name}", {"metadata": {"labels": labels}})
    cordons.change_node(api, name, "", lambda now: cordons.lift(now, [OWNER]))
    return {"changed": True}
