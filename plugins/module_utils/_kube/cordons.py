"""Why a Node is cordoned. Each of our cordons, taints and labels lasts until the last reason for it has ended."""

from __future__ import annotations

import json
from typing import Callable, Collection, Mapping, NamedTuple

from .._core.errors import NodenameError, shown
from .api import NODES, Api, until_unchanged
from .nodes import CORDONED_BY, NO_BALANCER, OPERATOR, REASONS, TAINTED_WITH, ApiObject, Reason, reasons_of

# The value tells our label from kubeadm's and the user's.
OUR_LABEL = "nodename.kube"


class NodeChange(NamedTuple):
    """A merge patch for a Node, which is empty if there is nothing to do, and what it does in words."""

    patch: ApiObject
    done: list[str]


def _taint(text: str) -> dict[str, str]:
    pair, _, effect = text.rpartition(":")
    key, _, value = pair.partition("=")
    return {"key": key, **({"value": value} if value else {}), "effect": effect}


def _same_slot(taint: Mapping[str, str], text: str) -> bool:
    """A Node has one taint for each key and effect."""
    return all(taint[key] == _taint(text)[key] for key in ("key", "effect"))


def _has_taint(node: ApiObject, text: str) -> bool:
    taints = node.get("spec", {}).get("taints") or []
    return any(_same_slot(each, text) and each.get("value") == _taint(text).get("value") for each in taints)


def annotations_for(reasons: Mapping[str, Reason]) -> dict[str, str | None]:
    """The first two suffice for one plain reason."""
    ours = [name for name in reasons if name != OPERATOR]
    taints = [reason["taint"] for reason in reasons.values() if "taint" in reason]
    plain = not ours or (len(reasons) == 1 and set(reasons[ours[0]]) <= {"taint"})
    return {
        CORDONED_BY: ours[0] if ours else None,
        TAINTED_WITH: taints[0] if taints else None,
        REASONS: None if plain else json.dumps(reasons),
    }


def _taints(node: ApiObject, old: Mapping[str, Reason], new: Mapping[str, Reason]) -> NodeChange:
    name, taints, done = node["metadata"]["name"], list(node.get("spec", {}).get("taints") or []), []
    before, after = ([each["taint"] for each in reasons.values() if "taint" in each] for reasons in (old, new))
    for text in dict.fromkeys(before):
        if text not in after and _has_taint(node, text):
            taints = [each for each in taints if not _same_slot(each, text)]
            done.append(f"untaint {name} {text}")
    # Of two values for one key, the later wins.
    for text in {json.dumps([_taint(text)["key"], _taint(text)["effect"]]): text for text in after}.values():
        if not _has_taint(node, text):
            taints = [*(each for each in taints if not _same_slot(each, text)), _taint(text)]
            done.append(f"taint {name} {text}")
    return NodeChange({"taints": taints or None} if done else {}, done)


def _labels(node: ApiObject, reasons: Mapping[str, Reason]) -> NodeChange:
    name, held = node["metadata"]["name"], (node["metadata"].get("labels") or {}).get(NO_BALANCER)
    wanted = any(reason.get("exclude_lb") for reason in reasons.values())
    if wanted and held is None:
        return NodeChange({NO_BALANCER: OUR_LABEL}, [f"exclude {name} from the load balancers"])
    if held == OUR_LABEL and not wanted:
        return NodeChange({NO_BALANCER: None}, [f"return {name} to the load balancers"])
    return NodeChange({}, [])


def _to(node: ApiObject, reasons: Mapping[str, Reason]) -> NodeChange:
    """What gives the Node exactly these reasons."""
    name, held = node["metadata"]["name"], node["metadata"].get("annotations") or {}
    annotations = {key: value for key, value in annotations_for(reasons).items() if held.get(key) != value}
    taints, labels = _taints(node, reasons_of(node), reasons), _labels(node, reasons)
    spec, done = dict(taints.patch), [*labels.done, *taints.done]
    if reasons and not node.get("spec", {}).get("unschedulable"):
        spec["unschedulable"], done = True, [f"cordon {name}", *done]
    elif not reasons and (node.get("spec", {}).get("unschedulable") or annotations):
        spec["unschedulable"], done = None, [*done, f"uncordon {name}"]
    elif annotations and not done:
        done = [f"keep {name} cordoned for {', '.join(reasons)}"]
    metadata = {key: value for key, value in (("annotations", annotations), ("labels", labels.patch)) if value}
    return NodeChange({"metadata": metadata, "spec": spec} if done else {}, done)


def standing(node: ApiObject) -> dict[str, Reason]:
    """The reasons that still hold. Whoever uncordons a Node calls them all off, and a cordon without any is theirs."""
    return (reasons_of(node) or {OPERATOR: Reason()}) if node.get("spec", {}).get("unschedulable") else {}


def _own_part(node: ApiObject, reason: Reason) -> Reason:
    """A taint that the Node has from someone else does not become ours."""
    reason, ours = reason.copy(), [each.get("taint") for each in reasons_of(node).values()]
    if "taint" in reason and (
        not reason["taint"] or (_has_taint(node, reason["taint"]) and reason["taint"] not in ours)
    ):
        del reason["taint"]
    if not reason.get("exclude_lb"):
        reason.pop("exclude_lb", None)
    return reason


def revise(node: ApiObject, added: Mapping[str, Reason], ended: Collection[str] = ()) -> NodeChange:
    """Add some reasons and end others in one patch."""
    held = {name: reason for name, reason in standing(node).items() if name not in ended}
    for name, reason in added.items():
        held[name] = {**held.get(name, Reason()), **_own_part(node, reason)}
    return _to(node, held)


def cordon(node: ApiObject, name: str, reason: Reason) -> NodeChange:
    return revise(node, {name: reason})


def lift(node: ApiObject, names: Collection[str] | None) -> NodeChange:
    """End some reasons, or with None all of them, the operator's included."""
    return _to(node, {key: each for key, each in standing(node).items() if names is not None and key not in names})


def apply(api: Api, node: ApiObject, change: NodeChange) -> list[str]:
    """The API refuses the change if the Node is no longer as it was read."""
    if change.patch:
        metadata = {**change.patch.get("metadata", {}), "resourceVersion": node["metadata"]["resourceVersion"]}
        api.patch(f"{NODES}/{node['metadata']['name']}", {**change.patch, "metadata": metadata})
    return change.done


def change_node(
    api: Api, name: str, uid: str, plan: Callable[[ApiObject], NodeChange], check: bool = False
) -> list[str]:
    """Plan and make a change on the Node as it is at that very moment. One that is gone needs none.

    Unless `uid` is empty, a Node that has taken the name since is refused.
    """

    def attempt() -> list[str]:
        node = api.get(f"{NODES}/{name}")
        if node and uid not in ("", node["metadata"]["uid"]):
            raise NodenameError(f"the Node {shown(name)} is no longer the one that was checked. Run again.")
        if not node:
            return []
        return plan(node).done if check else apply(api, node, plan(node))

    return until_unchanged(attempt)
