"""Which pods a drain removes: those of `kubectl drain --force --ignore-daemonsets --delete-emptydir-data`."""

from __future__ import annotations

import threading
import time
from datetime import datetime
from typing import Collection

from ..api import Api, ApiError
from ..nodes import ApiObject, summarise
from .budgets import key_of

PODS = "/api/v1/pods"
_CORDON = "node.kubernetes.io/unschedulable"


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(f"{stamp[:19]}+00:00").timestamp()


def _controller(pod: ApiObject) -> ApiObject:
    return next((owner for owner in pod["metadata"].get("ownerReferences") or [] if owner.get("controller")), {})


def _writes_of(item: ApiObject, field: str) -> list[ApiObject]:
    """The API's records of who set a field of the spec, and when."""
    entries = item["metadata"].get("managedFields") or []
    return [entry for entry in entries if f"f:{field}" in (entry.get("fieldsV1") or {}).get("f:spec", {})]


def is_mirror(pod: ApiObject) -> bool:
    return "kubernetes.io/config.mirror" in (pod["metadata"].get("annotations") or {})


def is_stopping(pod: ApiObject) -> bool:
    return bool(pod["metadata"].get("deletionTimestamp"))


def cordoned_at(node: ApiObject) -> float:
    """By the cluster's own clock and in whole seconds. It is infinite for a Node that has no cordon on record."""
    spec = node.get("spec", {})
    stamps = [entry.get("time") for entry in _writes_of(node, "unschedulable")]
    stamps += [taint.get("timeAdded") for taint in spec.get("taints") or [] if taint["key"] == _CORDON]
    return min((_seconds(stamp) for stamp in stamps if stamp and spec.get("unschedulable")), default=float("inf"))


def ignores_cordon(pod: ApiObject) -> bool:
    """Whether it tolerates the cordon, or comes from a template that names the Node and so skips the scheduler."""

    def tolerates(rule: ApiObject) -> bool:
        any_value = rule.get("operator") == "Exists"
        key_fits = rule.get("key") == _CORDON or (any_value and not rule.get("key"))
        return key_fits and (any_value or not rule.get("value")) and rule.get("effect") in (None, "", "NoSchedule")

    pinned = _controller(pod) and pod["metadata"].get("generateName") and _writes_of(pod, "nodeName")
    return bool(pinned) or any(map(tolerates, pod["spec"].get("tolerations") or []))


def came_back(pod: ApiObject, node: ApiObject) -> bool:
    """Evicting such a pod would only bring the next one."""
    created = pod["metadata"].get("creationTimestamp")
    return bool(created and ignores_cordon(pod) and _seconds(created) > cordoned_at(node))


def too_early_for(pod: ApiObject, node: ApiObject) -> bool:
    """A successor that was made in the second of the cordon could not be told from a pod that was there before."""
    return ignores_cordon(pod) and 0 <= time.time() - cordoned_at(node) < 1


class Leaving:
    """Judges pods, and asks about each DaemonSet once. Threads may share it.

    Without a kubelet, a deleted pod stays until its Node goes. So on a Node that is not Ready it counts only if its uid
    is `awaited`, and only until its grace period is over.
    """

    def __init__(self, api: Api, awaited: Collection[str] = ()) -> None:
        self._api, self._awaited = api, awaited
        self._orphaned: dict[str, bool] = {}
        self._lock = threading.Lock()

    def includes(self, pod: ApiObject, node_ready: bool) -> bool:
        metadata, owner = pod["metadata"], _controller(pod)
        if is_mirror(pod):
            return False
        if is_stopping(pod) and not node_ready:
            return metadata.get("uid") in self._awaited and time.time() <= _seconds(metadata["deletionTimestamp"]) + 1
        if (owner.get("apiVersion"), owner.get("kind")) != ("apps/v1", "DaemonSet"):
            return True
        finished = (pod.get("status") or {}).get("phase") in ("Succeeded", "Failed")
        return finished or self._is_gone(f"/apis/apps/v1/namespaces/{metadata['namespace']}/daemonsets/{owner['name']}")

    def on(self, node: ApiObject, selector: str) -> dict[str, ApiObject]:
        """Those that are on the Node now, by NAMESPACE/NAME."""
        fields, ready = f"spec.nodeName={node['metadata']['name']}", summarise(node)["ready"]
        pods = self._api.items(PODS, fieldSelector=fields, labelSelector=selector)
        return {key_of(pod): pod for pod in pods if not came_back(pod, node) and self.includes(pod, ready)}

    def _is_gone(self, path: str) -> bool:
        """A DaemonSet that cannot be read keeps its pods."""
        with self._lock:
            if path not in self._orphaned:
                try:
                    self._api.request("GET", path, retry=False)
                    self._orphaned[path] = False
                except ApiError as error:
                    self._orphaned[path] = error.reason == "NotFound"
            return self._orphaned[path]
