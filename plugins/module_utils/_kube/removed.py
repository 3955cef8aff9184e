"""The record of the Nodes that `remove` has taken out, by which a later run tells what its targets once meant."""

from __future__ import annotations

import json
import time
from typing import NamedTuple, Sequence

from .._core.errors import NodenameError
from .._core.remote import on_cluster
from .._core.results import Result
from .api import Api, until_unchanged
from .cluster_read import REMOVED, config_map
from .identity import SYSTEM
from .nodes import Node, summarise

_REMEMBERED = 200
# An entry this young is not worth another write.
_RECENT_SECONDS = 600
_KEPT = ("name", "provider_id", "instance_id", "hostname_label", "addresses", "aliases", "uid", "machine_id")


class Removed(NamedTuple):
    """`time` is 0 if it was not recorded."""

    node: Node
    time: float


def recorded(text: str) -> list[Removed]:
    """Oldest first."""
    try:
        record = json.loads(text)
        if record["schema"] == 1:
            return [Removed({**summarise({}), **node}, float(node.get("time", 0))) for node in record["nodes"]]
    except (ValueError, KeyError, TypeError):
        pass
    raise NodenameError(f"The ConfigMap kube-system/{REMOVED[0]} is not a record that this release reads. Delete it.")


@on_cluster
def record(api: Api, nodes: Sequence[Node]) -> Result:
    (name, key), folder, now = REMOVED, f"{SYSTEM}/configmaps", int(time.time())

    def attempt() -> None:
        old = api.get(f"{folder}/{name}")
        earlier = recorded((old.get("data") or {}).get(key, "")) if old else []
        uids = {node["uid"] for node in nodes}
        entries = [*(each for each in earlier if each.node["uid"] not in uids), *(Removed(node, now) for node in nodes)]
        listed = [{**{field: dict(node)[field] for field in _KEPT}, "time": when or now} for node, when in entries]
        data = {key: json.dumps({"schema": 1, "nodes": listed[-_REMEMBERED:]})}
        body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": old["metadata"] if old else {"name": name}}
        api.request("PUT" if old else "POST", f"{folder}/{name}" if old else folder, {**body, "data": data})

    until_unchanged(attempt)
    return {}


@on_cluster
def renew(api: Api, uid: str) -> Result:
    """A Node may go long after its run has recorded it, and the time in the record is to be that of its removal."""
    found = config_map(api, *REMOVED)
    entries = recorded(found["text"]) if found and found["text"] else []
    nodes = [node for node, when in entries if node["uid"] == uid and time.time() - when > _RECENT_SECONDS]
    return record(api, nodes) if nodes else {}
