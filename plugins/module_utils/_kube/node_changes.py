"""Small changes to the cluster's objects, and waiting for a Node."""

from __future__ import annotations

import json
import re
import time
from typing import Any, Mapping, Sequence

from .._core.errors import NodenameError, shown
from .kubectl import ApiError, Kubectl
from .nodes import Node, summarise

_NO_NETWORK = re.compile(r"NetworkPluginNotReady|cni plugin not initialized")
# Time for a network plugin that is already installed to start.
_NETWORK_GRACE = 15


def get_node(kubectl: Kubectl, name: str) -> dict[str, Any]:
    node = kubectl.get(f"/api/v1/nodes/{name}")
    if node is None:
        raise NodenameError(f"the Node {shown(name)} is gone. Run nodename.kube.audit.")
    return node


def patch_node(kubectl: Kubectl, name: str, annotations: Mapping[str, str | None], **spec: object) -> None:
    change = {"metadata": {"annotations": annotations}, "spec": spec}
    kubectl.run("patch", "node", name, "--type=merge", f"--patch={json.dumps(change)}")


def delete_object(kubectl: Kubectl, path: str, **preconditions: str) -> None:
    """Delete the very object that was looked at. One that has taken its place stays."""
    options = {"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": preconditions}
    try:
        kubectl.run("delete", f"--raw={path}", "--filename=-", stdin=json.dumps(options))
    except ApiError as error:
        if error.reason not in ("NotFound", "Conflict"):
            raise


def annotate(kubectl: Kubectl, name: str, annotations: Mapping[str, str | None]) -> dict[str, Any]:
    patch_node(kubectl, name, annotations)
    return {"changed": True}


def patch(kubectl: Kubectl, patches: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Apply JSON patches to Nodes, or to objects in kube-system."""
    for each in patches:
        steps = json.dumps(each["patch"])
        kubectl.run("patch", each["object"], "--namespace=kube-system", "--type=json", f"--patch={steps}")
    return {"changed": bool(patches)}


def apply(kubectl: Kubectl, manifests: Sequence[Mapping[str, str]], check: bool) -> dict[str, Any]:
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


def _look(kubectl: Kubectl, name: str, ready: bool, version: str, server: str) -> str:
    try:
        if server:
            kubectl.run(f"--server={server}", "get", "--raw=/readyz", timeout=10, retry=False)
        found = kubectl.get(f"/api/v1/nodes/{name}")
    except ApiError as error:
        return str(error)
    return _lacks(summarise(found) if found else None, ready, version)


def wait(
    kubectl: Kubectl,
    name: str,
    timeout: float,
    ready: bool = True,
    version: str = "",
    network_optional: bool = False,
    server: str = "",
    steady: float = 0,
) -> dict[str, Any]:
    """Wait until the Node, and the API `server` if one is given, have been well for `steady` seconds."""
    started = troubled = time.monotonic()
    while True:
        problem, now = _look(kubectl, name, ready, version, server), time.monotonic()
        if not problem and now - troubled >= steady:
            return {}
        if network_optional and _NO_NETWORK.search(problem) and now - started >= _NETWORK_GRACE:
            return {
                "notes": [f"Node {name} waits for a network plugin. Install one, or list it in nodename_manifests."]
            }
        if problem and now - started >= timeout:
            raise NodenameError(
                f"waited {timeout:g} s for the Node {shown(name)}, but {problem}. "
                "Read `journalctl -u kubelet` on the host, then run again."
            )
        troubled = now if problem else troubled
        time.sleep(1)
