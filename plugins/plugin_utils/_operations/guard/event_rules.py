"""The verdicts on what an AWS event may lead to. Each returns why it refuses, or ""."""

from __future__ import annotations

from typing import Sequence

from ....module_utils._aws.events import Kind
from ....module_utils._kube.nodes import OPERATOR, Node
from ..._model.notes import ADVICE, GOING, REASONS, is_claimed
from ..._model.values import allowed

# Kubernetes, the cloud controller and the agents of network and storage plugins keep pods off a Node with these.
_UNFIT_PREFIXES = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "node.cluster.x-k8s.io/")
_UNFIT_SUFFIXES = ("/agent-not-ready", "karpenter.sh/unregistered", "karpenter.sh/disrupted", "ByClusterAutoscaler")
# These only mirror what the Node itself shows, and lag behind it.
_MIRRORED = {f"node.kubernetes.io/{name}" for name in ("not-ready", "unreachable", "unschedulable")}
_LISTED_PODS = 5


def standing(node: Node) -> set[str]:
    """The names of the reasons for its cordon that still hold."""
    return set(node["reasons"] or [OPERATOR]) if node["unschedulable"] else set()


def _taints(node: Node) -> set[str]:
    return set(node["taints"]) - _MIRRORED


def takes_no_pods(node: Node) -> str:
    """A taint that only reserves the Node for some pods does not count."""
    if not node["ready"]:
        return "the Node is not Ready yet"
    if node["unschedulable"]:
        return f"the Node is cordoned ({', '.join(sorted(standing(node)))})"
    unfit = [key for key in sorted(_taints(node)) if key.startswith(_UNFIT_PREFIXES) or key.endswith(_UNFIT_SUFFIXES)]
    return f"the Node still has the taint {unfit[0]}" if unfit else ""


def _under_advice(node: Node) -> bool:
    return bool(standing(node) & ADVICE) or is_claimed(node)


def over_the_cap(node: Node, nodes: Sequence[Node], limit: str) -> str:
    most = allowed(limit, len(nodes))
    taken = sum(_under_advice(other) for other in nodes if other["name"] != node["name"])
    return f"nodename_advice_max ({limit}) allows {most} at a time" if taken >= most else ""


def another_control_plane_is_out(node: Node, nodes: Sequence[Node]) -> str:
    """Some clusters keep their control planes cordoned by hand."""
    for other in nodes if node["control_plane"] else ():
        out = not other["ready"] or standing(other) - {OPERATOR} or is_claimed(other)
        if other["control_plane"] and other["name"] != node["name"] and out:
            return f"the control plane {other['name']} is cordoned or not Ready"
    return ""


def is_the_last(node: Node, nodes: Sequence[Node]) -> str:
    """A worker's pods need another worker, and one that has no taint which they may not tolerate."""

    def takes_over(other: Node) -> bool:
        if other["name"] == node["name"] or other["fargate"] or other["control_plane"] > node["control_plane"]:
            return False
        return _taints(other) <= _taints(node) and not (takes_no_pods(other) or is_claimed(other))

    return "" if any(map(takes_over, nodes)) else "no other worker would take its pods"


def cordon_for_advice(node: Node, nodes: Sequence[Node], limit: str) -> str:
    """`nodes` are all of the cluster's. One that a handler has claimed counts as cordoned."""
    return over_the_cap(node, nodes, limit) or another_control_plane_is_out(node, nodes) or is_the_last(node, nodes)


def evict_for_advice(node: Node | None, nodes: Sequence[Node]) -> str:
    if node is None or not standing(node) & (ADVICE | GOING):
        return "the Node is no longer cordoned for an event"
    return "" if standing(node) & GOING else is_the_last(node, nodes)


def complete_termination(node: Node | None, uid: str, pods: Sequence[str]) -> str:
    """`node` is None if the API says that it is gone."""
    if node is None:
        return ""
    if node["uid"] != uid:
        return "another Node has taken its name"
    if REASONS[Kind.TERMINATION] not in standing(node):
        return "the Node is no longer cordoned for it"
    return f"the Node still has the pods {', '.join(pods[:_LISTED_PODS])}" if pods else ""


def complete_launch(node: Node | None, uid: str) -> str:
    return "the Node is gone" if node is None or node["uid"] != uid else takes_no_pods(node)
