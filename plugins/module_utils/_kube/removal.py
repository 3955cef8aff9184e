"""Take Nodes out of the cluster. Each change is made to the very object that was last looked at."""

from __future__ import annotations

import json
from typing import Callable, Sequence

from .._core.errors import NodenameError, shown
from .._core.results import Result
from .._core.wait import every, wait_until
from .api import NODES, Api, until_unchanged
from .cluster_read import REMOVED, SYSTEM
from .nodes import ApiObject, Node, summarise

OUT_OF_SERVICE = {"key": "node.kubernetes.io/out-of-service", "value": "nodeshutdown", "effect": "NoExecute"}
_REMEMBERED = 200


def objection(planned: Node, now: Node, dead: bool) -> str:
    """Why a Node may no longer be removed, if anything has changed since the plan."""
    if (now["uid"], now["provider_id"]) != (planned["uid"], planned["provider_id"]):
        return f"The Node {shown(now['name'])} is no longer the one that was checked, so it stays."
    if dead and now["ready"]:
        return f"The Node {shown(now['name'])} is Ready again, so it stays. Look for an out-of-service taint on it."
    return ""


def _for_each(api: Api, nodes: Sequence[Node], dead: bool, change: Callable[[ApiObject], bool]) -> Result:
    """`kept` has the objection to each Node that was left alone. One that is gone needs nothing."""
    kept: dict[str, str] = {}

    def attempt(node: Node) -> bool:
        found = api.get(f"/api/v1/nodes/{node['name']}")
        if found and (why := objection(node, summarise(found), dead)):
            kept[node["name"]] = why
            return False
        return bool(found and change(found))

    done = [node["name"] for node in nodes if until_unchanged(lambda: attempt(node))]  # noqa: B023
    return {"changed": bool(done), "done": done, "kept": kept}


def recheck(api: Api, nodes: Sequence[Node], dead: bool) -> Result:
    return _for_each(api, nodes, dead, lambda found: False)


def fence(api: Api, nodes: Sequence[Node]) -> Result:
    """Tell Kubernetes that the machines are off, so that it gives up their pods and volumes at once."""

    def taint(found: ApiObject) -> bool:
        metadata, taints = found["metadata"], found["spec"].get("taints") or []
        if any((each["key"], each["effect"]) == (OUT_OF_SERVICE["key"], OUT_OF_SERVICE["effect"]) for each in taints):
            return False
        version = {"resourceVersion": metadata["resourceVersion"]}
        change = {"metadata": version, "spec": {"taints": [*taints, OUT_OF_SERVICE]}}
        api.patch(f"{NODES}/{metadata['name']}", change)
        return True

    return _for_each(api, nodes, True, taint)


def delete(api: Api, nodes: Sequence[Node], dead: bool) -> Result:
    def remove(found: ApiObject) -> bool:
        metadata = found["metadata"]
        preconditions = {key: metadata[key] for key in ("uid", "resourceVersion")}
        api.delete(f"{NODES}/{metadata['name']}", **preconditions)
        return True

    return _for_each(api, nodes, dead, remove)


def wait_for_volumes(api: Api, names: Sequence[str], timeout: float) -> Result:
    """`attached` lists the volumes that have not let go in time."""

    def attached() -> list[str]:
        return [
            f"{each['spec']['source'].get('persistentVolumeName') or each['metadata']['name']} on {name}"
            for each in api.items("/apis/storage.k8s.io/v1/volumeattachments")
            if (name := each["spec"]["nodeName"]) in names
        ]

    return {"attached": wait_until(attached, lambda left: not left, every(2, timeout))}


def recorded(text: str) -> list[Node]:
    """The Nodes in the record of removals, oldest first."""
    try:
        record = json.loads(text)
        if record["schema"] == 1:
            return [{**summarise({}), **node} for node in record["nodes"]]
    except (ValueError, KeyError, TypeError):
        pass
    raise NodenameError(f"The ConfigMap kube-system/{REMOVED[0]} is not a record that this release reads. Delete it.")


def record(api: Api, nodes: Sequence[Node]) -> Result:
    """Note what is about to be deleted, so that a later run can tell a finished removal from a mistyped target."""
    (name, key), folder = REMOVED, f"{SYSTEM}/configmaps"
    kept = ("name", "provider_id", "instance_id", "hostname_label", "addresses", "aliases")

    def attempt() -> None:
        old = api.get(f"{folder}/{name}")
        earlier = recorded((old.get("data") or {}).get(key, "")) if old else []
        by_name = {node["name"]: dict(node) for node in (*earlier, *nodes)}
        listed = [{field: node[field] for field in kept} for node in by_name.values()][-_REMEMBERED:]
        body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": old["metadata"] if old else {"name": name}}
        method, path = ("PUT", f"{folder}/{name}") if old else ("POST", folder)
        api.request(method, path, {**body, "data": {key: json.dumps({"schema": 1, "nodes": listed})}})

    until_unchanged(attempt)
    return {}
