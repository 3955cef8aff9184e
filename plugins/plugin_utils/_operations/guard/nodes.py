"""The acts on a live Node, each after a fresh look at the cluster."""

from __future__ import annotations

from typing import Any, Callable, Collection, Mapping, Sequence

from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.wait import every, wait_until
from ....module_utils._kube.nodes import Node
from ..._model.values import plain
from ..._naming.fleet import listed
from . import rules
from .rules import Subject

Answer = Mapping[str, Any]
# Runs an operation on the cluster.
Call = Callable[[str, Mapping[str, object]], Answer]


def refuse(*verdicts: str) -> None:
    for verdict in filter(None, verdicts):
        raise NodenameError(verdict)


def look(api: Call, subjects: Sequence[Subject]) -> dict[str, Node]:
    """The subjects' Nodes as they are now, without those that are gone."""
    found = {node["name"]: node for node in plain(api("look", {"names": [each.name for each in subjects]})["nodes"])}
    refuse(*(rules.other_node(each, found[each.name]) for each in subjects if each.name in found))
    return found


def require_spare(api: Call, own: Collection[str], leaves: bool, patience: float = 0) -> None:
    """Refuse unless the cluster can do without a control plane: for a while or, if it `leaves`, for good.

    A restart of the API can make a healthy Node look down for a moment, which `patience` waits out.
    """

    def verdict() -> str:
        control_planes = plain(api("control_planes", {})["nodes"])
        last = rules.last_control_plane(control_planes, own) if leaves else ""
        return last or rules.second_control_plane(control_planes, own)

    refuse(wait_until(verdict, lambda why: not why, every(2, patience)))


def drain(api: Call, subjects: Sequence[Subject], params: Mapping[str, object], show: Callable[[str], None]) -> Answer:
    """Whatever the drain has to wait for is shown before the wait. It stops at a Node that is replaced meanwhile."""
    found = look(api, subjects)
    refuse(
        *(
            f"the Node {shown(each.name)} is gone. Run nodename.kube.audit."
            for each in subjects
            if each.name not in found
        )
    )
    uids = {name: node["uid"] for name, node in found.items()}
    first = answer = api("drain", {"names": [each.name for each in subjects], "uids": uids, **params})
    while "resume" in answer:
        rest = plain(answer["resume"])
        show("\n".join([f"Still draining {listed(rest['names'])}.", *answer["news"]]))
        answer = api("resume_drain", rest)
    return first


def require_drained(api: Call, subject: Subject, owner: str) -> None:
    """Before a reset. Whoever has uncordoned the Node has called the work off, and it may have pods again."""
    node = look(api, [subject]).get(subject.name)
    if node and not (node["unschedulable"] and owner in node["reasons"]):
        refuse(f"the Node {shown(subject.name)} was uncordoned, so the {owner} stops. Run again to go on with it.")


def delete(api: Call, subject: Subject) -> bool:
    """The Node of a machine that has left. Returns whether it was still there."""
    node = look(api, [subject]).get(subject.name)
    if node and node["control_plane"]:
        refuse(rules.last_control_plane(plain(api("control_planes", {})["nodes"]), [subject.name]))
    answer = api("delete_nodes", {"nodes": [node], "dead": False}) if node else {"kept": {}, "done": []}
    refuse(*answer["kept"].values(), *answer.get("stuck", []))
    return bool(answer["done"])
