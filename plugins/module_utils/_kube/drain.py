"""Cordon, drain and uncordon Nodes by name. An annotation tells a later run who cordoned a Node."""

from __future__ import annotations

import time
from typing import Sequence, TypedDict

from .._core.errors import NodenameError, shown
from .._core.results import Result
from .kubectl import TRANSIENT, ApiError, Kubectl
from .node_changes import get_node, patch_node
from .nodes import CORDONED_BY, ApiObject, Node, summarise

TAINTED_WITH = "nodename.kube/tainted-with"
_LISTED_PODS = 20
_API_DROPS = 5
# kubectl stops by itself at its timeout. This is for one that hangs.
_SPARE_SECONDS = 120


class Attempt(TypedDict):
    """One run of `kubectl drain`. Without `evict` it deletes pods in spite of their budgets."""

    timeout: int
    grace_period: int
    delay: int
    evict: bool


def must_leave(pod: ApiObject, node_ready: bool) -> bool:
    """Whether a drain waits for the pod. Without a kubelet, a deleted pod stays until its Node goes."""
    metadata = pod["metadata"]
    owners = [owner["kind"] for owner in metadata.get("ownerReferences") or [] if owner.get("controller")]
    mirror = "kubernetes.io/config.mirror" in (metadata.get("annotations") or {})
    return not mirror and "DaemonSet" not in owners and (node_ready or not metadata.get("deletionTimestamp"))


def _pods(kubectl: Kubectl, name: str, ready: bool, selector: str) -> list[str]:
    pods = kubectl.items("/api/v1/pods", fieldSelector=f"spec.nodeName={name}", labelSelector=selector)
    return [f"{pod['metadata']['namespace']}/{pod['metadata']['name']}" for pod in pods if must_leave(pod, ready)]


def _taints(node: ApiObject) -> dict[str, str]:
    """Each taint as kubectl spells it, by key and effect."""
    return {
        f"{taint['key']}:{taint['effect']}": f"{taint['key']}={taint.get('value', '')}:{taint['effect']}"
        for taint in node.get("spec", {}).get("taints") or []
    }


def _taint_key(taint: str) -> str:
    return f"{taint.partition('=')[0]}:{taint.rpartition(':')[2]}"


def _cordon(kubectl: Kubectl, node: ApiObject, owner: str, taint: str, check: bool) -> list[str]:
    name, done = node["metadata"]["name"], []
    if not summarise(node)["unschedulable"]:
        done.append(f"cordon {name}")
        if not check:
            patch_node(kubectl, name, {CORDONED_BY: owner}, unschedulable=True)
    if taint and taint not in _taints(node).values():
        done.append(f"taint {name} {taint}")
        if not check:
            patch_node(kubectl, name, {TAINTED_WITH: taint})
            kubectl.run("taint", "node", name, taint, "--overwrite")
    return done


def drain_arguments(name: str, ready: bool, selector: str, attempt: Attempt) -> list[str]:
    return [
        *("drain", name, "--force", "--ignore-daemonsets", "--delete-emptydir-data"),
        f"--grace-period={attempt['grace_period']}",
        f"--timeout={attempt['timeout']}s",
        *([f"--pod-selector={selector}"] if selector else []),
        *([] if attempt["evict"] else ["--disable-eviction"]),
        *([] if ready else ["--skip-wait-for-delete-timeout=1"]),
    ]


def _still_cordoned(kubectl: Kubectl, name: str) -> Node:
    """kubectl would cordon the Node again, against the will of whoever uncordoned it."""
    node = summarise(get_node(kubectl, name))
    if not node["unschedulable"]:
        raise NodenameError(
            f"the Node {shown(name)} was uncordoned during its drain, so the drain stops. Run again to drain it."
        )
    return node


def _empty(kubectl: Kubectl, name: str, selector: str, attempts: Sequence[Attempt]) -> str:
    """Returns why pods remain, or "" if none does. An attempt that the API cut short does not count."""
    pending, drops, said = list(attempts), 0, ""
    while True:
        time.sleep(pending[0]["delay"] if said and pending else 0)
        ready = _still_cordoned(kubectl, name)["ready"]
        pods = _pods(kubectl, name, ready, selector)
        if not pods:
            return ""
        if not pending:
            more = f" and {len(pods) - _LISTED_PODS} more" if len(pods) > _LISTED_PODS else ""
            cause = (
                "A PodDisruptionBudget forbids it." if "disruption budget" in said else " ".join(said.split())[-600:]
            )
            return f"cannot drain {shown(name)}. These pods block it: {', '.join(pods[:_LISTED_PODS])}{more}. {cause}"
        attempt = pending.pop(0)
        try:
            limit = attempt["timeout"] and attempt["timeout"] + _SPARE_SECONDS
            kubectl.run(*drain_arguments(name, ready, selector, attempt), timeout=limit, retry=False)
            _still_cordoned(kubectl, name)
            return ""
        except ApiError as error:
            said = error.stderr or str(error)
            if error.reason in TRANSIENT and "global timeout reached" not in said and drops < _API_DROPS:
                drops += 1
                pending.insert(0, attempt)


def drain(
    kubectl: Kubectl,
    names: Sequence[str],
    owner: str,
    attempts: Sequence[Attempt],
    check: bool,
    selector: str = "",
    taint: str = "",
    skip_not_ready: bool = False,
    undo: bool = False,
    fatal: bool = True,
) -> Result:
    """Cordon all the Nodes first, so that no pod moves from one to another. With `undo`, a failure uncordons."""
    nodes = {name: get_node(kubectl, name) for name in names}
    ready = {name: summarise(node)["ready"] for name, node in nodes.items()}
    chosen = [name for name in nodes if ready[name] or not skip_not_ready]
    notes = [
        f"Node {name} is not Ready, so it was not drained. Set upgrade_node_always_cordon to drain it."
        for name in nodes
        if name not in chosen
    ]
    done = [line for name in chosen for line in _cordon(kubectl, nodes[name], owner, taint, check)]
    problems = []
    for name in chosen if attempts else []:
        pods = _pods(kubectl, name, ready[name], selector)
        done.extend(f"evict {pod} from {name}" for pod in pods)
        problem = _empty(kubectl, name, selector, attempts) if pods and not check else ""
        if problem:
            undone = undo and uncordon(kubectl, [name], owner, check)["changed"]
            problems.append(f"{problem} The Node {'was uncordoned' if undone else 'stays cordoned'}.")
    if problems and fatal:
        raise NodenameError(" ".join([*problems, "Make room for the pods or relax their budget, then run again."]))
    return {"changed": bool(done), "done": done, "notes": notes + problems}


def uncordon(kubectl: Kubectl, names: Sequence[str], owner: str, check: bool) -> Result:
    """Lift the cordon if `owner` set it, or whoever did if `owner` is empty, and the taint that came with it."""
    done = []
    for node in [get_node(kubectl, name) for name in names]:
        name, annotations = node["metadata"]["name"], node["metadata"].get("annotations") or {}
        ours = not owner or annotations.get(CORDONED_BY) == owner
        taint = annotations.get(TAINTED_WITH, "") if ours else ""
        if taint and _taint_key(taint) in _taints(node):
            done.append(f"untaint {name} {taint}")
            if not check:
                kubectl.run("taint", "node", name, "--", f"{_taint_key(taint)}-")
        if ours and (summarise(node)["unschedulable"] or taint or CORDONED_BY in annotations):
            done.append(f"uncordon {name}")
            if not check:
                patch_node(kubectl, name, {CORDONED_BY: None, TAINTED_WITH: None}, unschedulable=None)
    return {"changed": bool(done), "done": done}
