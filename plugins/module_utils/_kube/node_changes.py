"""Small changes to the cluster's objects, and waiting for a Node."""

from __future__ import annotations

import math
import re
import time
from typing import Mapping, Sequence, TypedDict

from .._core.errors import NodenameError, shown
from .._core.remote import on_cluster, remote
from .._core.results import Result
from .._core.wait import quickly_then_every, wait_until
from .api import JSON_PATCH, NODES, Api, ApiError
from .kubectl import Kubectl
from .nodes import ApiObject, Node, summarise

_NO_NETWORK = re.compile(r"NetworkPluginNotReady|cni plugin not initialized")
# Time for a network plugin that is already installed to start.
_NETWORK_GRACE = 15
_COLLECTIONS = {
    "node": NODES,
    "configmap": "/api/v1/namespaces/kube-system/configmaps",
    "daemonset": "/apis/apps/v1/namespaces/kube-system/daemonsets",
}


class Patch(TypedDict):
    """A JSON patch, for an object as kubectl spells it."""

    object: str
    patch: list[ApiObject]


def get_node(api: Api, name: str) -> ApiObject:
    node = api.get(f"{NODES}/{name}")
    if node is None:
        raise NodenameError(f"the Node {shown(name)} is gone. Run nodename.kube.audit.")
    return node


def patch_node(api: Api, name: str, annotations: Mapping[str, str | None], **spec: object) -> None:
    api.patch(f"{NODES}/{name}", {"metadata": {"annotations": annotations}, "spec": spec})


def delete_object(api: Api, path: str, **preconditions: str) -> None:
    """Delete the very object that was looked at. One that has taken its place stays."""
    try:
        api.delete(path, **preconditions)
    except ApiError as error:
        if error.reason not in ("NotFound", "Conflict"):
            raise


@on_cluster
def annotate(api: Api, name: str, annotations: Mapping[str, str | None]) -> Result:
    patch_node(api, name, annotations)
    return {"changed": True}


@on_cluster
def label(api: Api, name: str, labels: Mapping[str, str], check: bool) -> Result:
    """Add the labels that the Node lacks. One that it has keeps its value."""
    held = get_node(api, name)["metadata"].get("labels") or {}
    added = {key: value for key, value in labels.items() if key not in held}
    if added and not check:
        api.patch(f"{NODES}/{name}", {"metadata": {"labels": added}})
    notes = [
        f"the Node {name} keeps its label {key}={held[key]}, although EC2 says {value}."
        for key, value in labels.items()
        if held.get(key, value) != value
    ]
    done = [f"label {name} {key}={value}" for key, value in added.items()]
    return {"changed": bool(added), "done": done, "notes": notes}


@on_cluster
def patch(api: Api, patches: Sequence[Patch]) -> Result:
    """Apply JSON patches to Nodes, or to objects in kube-system."""
    for each in patches:
        kind, _, name = each["object"].partition("/")
        api.patch(f"{_COLLECTIONS[kind]}/{name}", each["patch"], JSON_PATCH)
    return {"changed": bool(patches)}


@remote("cluster_api", secrets=["manifests"])
def apply(kubectl: Kubectl, manifests: Sequence[Mapping[str, str]], check: bool) -> Result:
    """Apply each manifest, given by `url` or as `text`, that differs from the cluster."""
    changed = False
    for manifest in manifests:
        source, text = f"--filename={manifest.get('url', '-')}", manifest.get("text")
        try:
            kubectl.run("diff", source, stdin=text)
        except ApiError:  # A difference is an exit status too. A real failure shows again in the apply.
            changed = True
            if not check:
                kubectl.run("apply", source, stdin=text, timeout=300)
    return {"changed": changed}


def _lacks(node: Node | None, ready: bool, version: str) -> str:
    if node is None:
        return "it is not registered"
    if version and not re.match(rf"{re.escape(version)}(?!\d)", node["kubelet_version"]):
        return f"its kubelet is {node['kubelet_version'] or 'silent'}, not {version}"
    return f"it is not Ready ({node['ready_message']})" if ready and not node["ready"] else ""


def _look(api: Api, name: str, ready: bool, version: str, server: str) -> str:
    try:
        if server:
            api.require_ready(server)
        found = api.get(f"{NODES}/{name}")
    except ApiError as error:
        return str(error)
    return _lacks(summarise(found) if found else None, ready, version)


@on_cluster
def wait(
    api: Api,
    name: str,
    timeout: float,
    ready: bool = True,
    version: str = "",
    network_optional: bool = False,
    server: str = "",
    steady: float = 0,
    unit: str = "kubelet",
) -> Result:
    """Wait until the Node, and the API `server` if one is given, have been well for `steady` seconds."""
    started = troubled = time.monotonic()

    def lacks_network(problem: str) -> bool:
        return network_optional and bool(_NO_NETWORK.search(problem)) and time.monotonic() - started >= _NETWORK_GRACE

    def over(problem: str) -> bool:
        nonlocal troubled
        now = time.monotonic()
        troubled = now if problem else troubled
        return (lacks_network(problem) or now - started >= timeout) if problem else now - troubled >= steady

    problem = wait_until(lambda: _look(api, name, ready, version, server), over, quickly_then_every(1, math.inf))
    if lacks_network(problem):
        note = f"Node {name} waits for a network plugin. Install one, or list it in nodename_manifests."
        return {"notes": [note], "lacks_network": True}
    if problem:
        raise NodenameError(
            f"waited {timeout:g} s for the Node {shown(name)}, but {problem}. "
            f"Read `journalctl -u {unit}` on the host, then run again."
        )
    return {}
