"""The acts on a live Node, each after a fresh look at the cluster."""

from __future__ import annotations

from typing import Callable, Collection, Sequence

from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.results import Result
from ....module_utils._core.text import listed
from ....module_utils._core.wait import every, wait_until
from ....module_utils._kube import cluster_read, removal
from ....module_utils._kube import drain as drains
from ....module_utils._kube.nodes import Node
from ..._engine.calls import ClusterCalls
from ..drain_options import DrainOptions
from . import rules
from .rules import Subject


def refuse(*verdicts: str) -> None:
    for verdict in filter(None, verdicts):
        raise NodenameError(verdict)


def look(api: ClusterCalls, subjects: Sequence[Subject]) -> dict[str, Node]:
    """The subjects' Nodes as they are now, without those that are gone."""
    found = {node["name"]: node for node in api(cluster_read.look, [each.name for each in subjects])}
    refuse(*(rules.other_node(each, found[each.name]) for each in subjects if each.name in found))
    return found


def require_spare(api: ClusterCalls, own: Collection[str], leaves: bool, patience: float = 0) -> None:
    """Refuse unless the cluster can do without a control plane: for a while or, if it `leaves`, for good.

    A restart of the API can make a healthy Node look down for a moment, which `patience` waits out.
    """

    def verdict() -> str:
        control_planes = api(cluster_read.control_planes)
        last = rules.last_control_plane(control_planes, own) if leaves else ""
        return last or rules.second_control_plane(control_planes, own)

    refuse(wait_until(verdict, lambda why: not why, every(2, patience)))


def drain(
    api: ClusterCalls,
    subjects: Sequence[Subject],
    owner: str,
    options: DrainOptions,
    check: bool,
    show: Callable[[str], None],
) -> Result:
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
    first = answer = api(drains.drain, [each.name for each in subjects], owner, check=check, uids=uids, **options)
    while "resume" in answer:
        rest = answer["resume"]
        show("\n".join([f"Still draining {listed(rest['names'])}.", *answer["news"]]))
        answer = api(drains.resume, **rest)
    return first


def require_drained(api: ClusterCalls, subject: Subject, owner: str) -> None:
    """Before a reset. Whoever has uncordoned the Node has called the work off, and it may have pods again."""
    node = look(api, [subject]).get(subject.name)
    if node and not (node["unschedulable"] and owner in node["reasons"]):
        refuse(f"the Node {shown(subject.name)} was uncordoned, so the {owner} stops. Run again to go on with it.")


def delete(api: ClusterCalls, subject: Subject) -> bool:
    """The Node of a machine that has left. Returns whether it was still there."""
    node = look(api, [subject]).get(subject.name)
    if node and node["control_plane"]:
        refuse(rules.last_control_plane(api(cluster_read.control_planes), [subject.name]))
    answer = api(removal.delete, [node], dead=False) if node else {"kept": {}, "done": []}
    refuse(*answer["kept"].values(), *answer.get("stuck", []))
    return bool(answer["done"])
