"""Take Nodes out of the cluster. Each change is made to the very object that the guard has looked at."""

from __future__ import annotations

from typing import Callable, Sequence

from .._core.errors import shown
from .._core.remote import on_cluster
from .._core.results import Result
from .._core.wait import every, wait_until
from . import cordons
from .api import NODES, Api, until_unchanged
from .nodes import ApiObject, Node, Reason, summarise

# The reason for the cordon and the taint of a Node that is about to be deleted as dead.
DEAD = "dead"
OUT_OF_SERVICE = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"
# For a controller to take its finalizer off a deleted Node.
FINALIZER_SECONDS = 20


def objection(planned: Node, now: Node, dead: bool) -> str:
    """Why a Node may no longer be removed, if anything has changed since it was looked at."""
    if any(dict(now)[field] != dict(planned)[field] for field in ("uid", "provider_id", "machine_id")):
        return f"The Node {shown(now['name'])} is no longer the one that was checked, so it stays."
    if dead and now["ready"]:
        return f"The Node {shown(now['name'])} is Ready again, so it stays."
    return ""


def _for_each(api: Api, nodes: Sequence[Node], dead: bool, change: Callable[[ApiObject], bool]) -> Result:
    """`kept` has the objection to each Node that was left alone. One that is gone needs nothing."""
    kept: dict[str, str] = {}

    def attempt(node: Node) -> bool:
        found = api.get(f"{NODES}/{node['name']}")
        if found and (why := objection(node, summarise(found), dead)):
            kept[node["name"]] = why
            return False
        return bool(found and change(found))

    done = [node["name"] for node in nodes if until_unchanged(lambda: attempt(node))]  # noqa: B023
    return {"changed": bool(done), "done": done, "kept": kept}


@on_cluster
def fence(api: Api, nodes: Sequence[Node]) -> Result:
    """Tell Kubernetes that the machines are off, so that it gives up their pods and volumes at once."""
    return _for_each(api, nodes, True, lambda found: bool(cordons.apply(api, found, _fenced(found))))


def _fenced(node: ApiObject) -> cordons.NodeChange:
    return cordons.cordon(node, DEAD, Reason(taint=OUT_OF_SERVICE))


@on_cluster
def unfence(api: Api, nodes: Sequence[Node], check: bool = False) -> Result:
    def lift(found: ApiObject) -> cordons.NodeChange:
        return cordons.lift(found, [DEAD]) if DEAD in summarise(found)["reasons"] else cordons.NodeChange({}, [])

    return {"done": [line for node in nodes for line in cordons.change_node(api, node["name"], "", lift, check)]}


def still_there(api: Api, nodes: Sequence[Node]) -> list[str]:
    """A sentence on each deleted Node that has not gone."""
    found = ((node, api.get(f"{NODES}/{node['name']}")) for node in nodes)
    return [
        f"The Node {shown(node['name'])} was deleted, but these finalizers keep it: "
        f"{', '.join(now['metadata'].get('finalizers') or [])}. Let their controllers finish, or take the finalizers "
        "off with `kubectl edit node`, and run again."
        for node, now in found
        if now and now["metadata"]["uid"] == node["uid"]
    ]


@on_cluster
def delete(api: Api, nodes: Sequence[Node], dead: bool) -> Result:
    """`stuck` tells of the Nodes that a finalizer keeps."""

    def remove(found: ApiObject) -> bool:
        metadata = found["metadata"]
        api.delete(f"{NODES}/{metadata['name']}", uid=metadata["uid"], resourceVersion=metadata["resourceVersion"])
        held.extend([summarise(found)] if metadata.get("finalizers") else [])
        return True

    held: list[Node] = []
    result = _for_each(api, nodes, dead, remove)
    stuck = wait_until(lambda: still_there(api, held), lambda left: not left, every(1, FINALIZER_SECONDS))
    return {**result, "stuck": stuck}


@on_cluster
def wait_for_volumes(api: Api, names: Sequence[str], timeout: float, while_down: bool = False) -> Result:
    """`attached` lists the volumes that have not let go in time. A dead Node that comes back ends the wait."""

    def attached() -> list[tuple[str, str]]:
        return [
            (each["spec"]["source"].get("persistentVolumeName") or each["metadata"]["name"], name)
            for each in api.items("/apis/storage.k8s.io/v1/volumeattachments")
            if (name := each["spec"]["nodeName"]) in names
        ]

    def over(left: list[tuple[str, str]]) -> bool:
        return not left or (while_down and any(summarise(api.get(f"{NODES}/{name}"))["ready"] for _, name in left))

    return {"attached": [f"{volume} on {name}" for volume, name in wait_until(attached, over, every(2, timeout))]}
