"""The ConfigMaps that hold the settings which all hosts share, and our record of those that the overrides have set."""

from __future__ import annotations

import hashlib
import time
from typing import Mapping

from .._core.errors import NodenameError
from .._core.remote import on_cluster, remote
from .._core.results import Result
from .._core.wait import every, wait_until
from .api import JSON_PATCH, Api, ApiError, until_unchanged
from .cluster_read import KUBE_PROXY, OVERRIDES, config_map
from .identity import SYSTEM
from .nodes import ApiObject

_CONFIG_MAPS = f"{SYSTEM}/configmaps"
# The key of the record that holds kube-proxy's previous settings, until its pods have come back with the new ones.
_PREVIOUS = "kube-proxy-previous"
_SETTINGS_DIGEST = "nodename.kube/settings"
_STEADY_SECONDS = 5


@on_cluster
def read(api: Api, name: str, key: str) -> str:
    """With its secrets, so the task has to hide the result."""
    found = config_map(api, name, key)
    return found["text"] if found else ""


@remote("cluster_api", secrets=["texts"])
def replace(api: Api, name: str, key: str, texts: Mapping[str, str]) -> Result:
    """Only if the ConfigMap still holds the `old` of the `texts`."""
    path = f"/data/{key}"
    patch = [
        {"op": "test", "path": path, "value": texts["old"]},
        {"op": "replace", "path": path, "value": texts["new"]},
    ]
    try:
        api.patch(f"{_CONFIG_MAPS}/{name}", patch, JSON_PATCH)
    except ApiError:
        if read(api, name, key) != texts["new"]:  # else only the answer to a first attempt was lost
            raise
    return {"changed": True}


def _note(api: Api, data: Mapping[str, str | None]) -> None:
    name = OVERRIDES[0]

    def attempt() -> None:
        if api.get(f"{_CONFIG_MAPS}/{name}"):
            api.patch(f"{_CONFIG_MAPS}/{name}", {"data": data})
        else:
            api.request(
                "POST",
                _CONFIG_MAPS,
                {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data},
            )

    until_unchanged(attempt)


@on_cluster
def record(api: Api, text: str) -> Result:
    _note(api, {OVERRIDES[1]: text})
    return {}


def _proxy_trouble(api: Api, digest: str) -> tuple[str, bool]:
    """What is amiss with kube-proxy on the Ready Nodes, and whether waiting is of no use."""
    ready = {node["name"] for node in api.nodes() if node["ready"]}
    pods = {pod["spec"].get("nodeName"): pod for pod in api.items(f"{SYSTEM}/pods", labelSelector="k8s-app=kube-proxy")}

    def container(pod: ApiObject) -> ApiObject:
        is_new = (pod["metadata"].get("annotations") or {}).get(_SETTINGS_DIGEST) == digest
        return next(iter((pod.get("status") or {}).get("containerStatuses") or []), {}) if is_new else {}

    found = {node: container(pod) for node, pod in pods.items() if node in ready}
    if exiting := [node for node, each in found.items() if each.get("restartCount", 0) > 1]:
        return f"keeps exiting on {exiting[0]}", True
    waiting = [node for node, each in found.items() if not each.get("ready")]
    return f"is not ready on {waiting[0]}" if waiting else "", False


def _restart_proxies(api: Api, text: str, timeout: int) -> str:
    """Returns "", or what is wrong. The DaemonSet replaces one pod at a time, and each may take `timeout`."""
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    api.patch(KUBE_PROXY, {"spec": {"template": {"metadata": {"annotations": {_SETTINGS_DIGEST: digest}}}}})
    last, since = None, time.monotonic()

    def over(look: tuple[str, bool]) -> bool:
        nonlocal last, since
        last, since = look[0], since if look[0] == last else time.monotonic()
        return look[1] or time.monotonic() - since >= (timeout if look[0] else _STEADY_SECONDS)

    return wait_until(lambda: _proxy_trouble(api, digest), over, every(1, float("inf")))[0]


@on_cluster
def replace_for_proxy(api: Api, name: str, key: str, old: str, new: str, timeout: int) -> Result:
    """kube-proxy gets its previous settings if it does not come back, even after an interrupted run."""
    previous = read(api, OVERRIDES[0], _PREVIOUS)
    if old == new and not previous:
        return {}
    _note(api, {_PREVIOUS: previous or old})
    replace(api, name, key, {"old": old, "new": new})
    if problem := _restart_proxies(api, new, timeout):
        replace(api, name, key, {"old": new, "new": previous or old})
        outcome = _restart_proxies(api, previous or old, timeout)
        _note(api, {_PREVIOUS: None})
        raise NodenameError(
            f"with its new settings, kube-proxy {problem}. Its previous ones were restored, and it "
            f"{f'still {outcome}' if outcome else 'runs again'}. Correct nodename_kubeadm_overrides."
        )
    _note(api, {_PREVIOUS: None})
    return {"changed": True}
