"""The operations of the playbook events. Each serves many Nodes, as through a control plane it costs a module run."""

from __future__ import annotations

import uuid
from typing import Sequence, TypedDict

from .._core.errors import NodenameError
from .._core.remote import on_cluster
from .._core.results import Result
from .api import NODES, Api, ApiError
from .cordons import NodeChange, change_node, revise, standing
from .drain import remaining_pods
from .nodes import ACCOUNT, NOTES, ApiObject, Reason, summarise

# Where Kubernetes keeps the Events of what has no namespace.
EVENTS = "/api/v1/namespaces/default/events"
_AT_ONCE = 16


class Edit(TypedDict):
    """New notes and reasons for a Node. They apply only while it has the notes and reasons that were seen."""

    name: str
    uid: str
    seen_notes: str
    seen_reasons: list[str]
    notes: str
    added: dict[str, Reason]
    ended: list[str]
    account: str


class Written(TypedDict):
    """An edit is `stale` if its Node has changed or gone since it was seen."""

    done: list[str]
    stale: bool
    error: str


class Announcement(TypedDict):
    name: str
    uid: str
    time: str
    reason: str
    message: str
    warning: bool


def _write(api: Api, edit: Edit, check: bool) -> Written:
    applied = False

    def plan(node: ApiObject) -> NodeChange:
        nonlocal applied
        held = node["metadata"].get("annotations") or {}
        found = (node["metadata"]["uid"], held.get(NOTES, ""), set(standing(node)))
        applied = found == (edit["uid"], edit["seen_notes"], set(edit["seen_reasons"]))
        if not applied:
            return NodeChange({}, [])
        patch, done = revise(node, edit["added"], edit["ended"])
        metadata = patch.get("metadata", {})
        annotations = {**metadata.get("annotations", {}), NOTES: edit["notes"] or None}
        annotations.update({ACCOUNT: edit["account"]} if edit["account"] else {})
        return NodeChange({**patch, "metadata": {**metadata, "annotations": annotations}}, done)

    try:
        done = change_node(api, edit["name"], "", plan, check)
    except NodenameError as error:
        return Written(done=[], stale=False, error=str(error))
    return Written(done=done, stale=not applied, error="")


@on_cluster
def write(api: Api, edits: Sequence[Edit], check: bool = False) -> Result:
    """Make each edit in one patch, starting in the order given. Returns what was `written` by name."""
    written = api.at_once(lambda edit: _write(api, edit, check), edits, _AT_ONCE)
    return {"written": {edit["name"]: each for edit, each in zip(edits, written)}}


@on_cluster
def inspect(api: Api, names: Sequence[str], selector: str, with_pods: Sequence[str]) -> Result:
    """Each Node, or None if it is gone, and for some of them the pods that a drain has yet to remove."""

    def look(name: str) -> ApiObject:
        pods = remaining_pods(api, name, selector) if name in with_pods else []
        node = api.get(f"{NODES}/{name}")
        return {"node": node and summarise(node), "pods": pods}

    return {"found": dict(zip(names, api.at_once(look, names, _AT_ONCE)))}


def _event(news: Announcement) -> ApiObject:
    return {
        "metadata": {"name": f"{news['name'][:200].rstrip('.-')}.{uuid.uuid4().hex[:16]}"},
        "involvedObject": {"apiVersion": "v1", "kind": "Node", "name": news["name"], "uid": news["uid"]},
        "source": {"component": "nodename.kube"},
        "type": "Warning" if news["warning"] else "Normal",
        "reason": news["reason"],
        "message": news["message"],
        "firstTimestamp": news["time"],
        "lastTimestamp": news["time"],
        "count": 1,
    }


@on_cluster
def announce(api: Api, news: Sequence[Announcement]) -> Result:
    """Record Kubernetes Events. They only explain, so a failure is returned as its `refusal`, and not waited out."""
    try:
        api.at_once(lambda each: api.request("POST", EVENTS, _event(each), retry=False), news, _AT_ONCE)
    except ApiError as error:
        return {"refusal": error.reason}
    return {"refusal": ""}
