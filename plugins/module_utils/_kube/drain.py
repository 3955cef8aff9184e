"""Cordon, drain and uncordon Nodes by name. An annotation tells a later run who cordoned a Node."""

from __future__ import annotations

import time
from typing import Callable, Iterable, Sequence, TypedDict, TypeVar, cast

from .._core.errors import NodenameError, shown
from .._core.results import Result
from .api import TRANSIENT, ApiError
from .disruption import budgets
from .kubectl import SINGLE_ATTEMPT_TIMEOUT, Kubectl
from .node_changes import get_node, patch_node
from .nodes import CORDONED_BY, ApiObject, Node, summarise

TAINTED_WITH = "nodename.kube/tainted-with"
_LISTED_PODS = 20
_LISTED_BUDGETS = 10
_API_DROPS = 5
# kubectl stops by itself at its timeout. This is for one that hangs.
_SPARE_SECONDS = 120
# Each takes a kubectl process.
_AT_ONCE = 16
# Less than kubectl's pause after a refused eviction, so that it asks once for each pod and then ends.
_ROUND_SECONDS = 2
_DEFAULT_GRACE_PERIOD = 30

T = TypeVar("T")


class Attempt(TypedDict):
    """One run of `kubectl drain`. Without `evict` it deletes pods in spite of their budgets."""

    timeout: int
    grace_period: int
    delay: int
    evict: bool


class Order(TypedDict):
    """One Node's part in a round of evictions. `seconds_left` are until its machine goes, or 0 if that is unknown."""

    name: str
    attempt: Attempt
    seconds_left: int


class Progress(TypedDict):
    """`blocked` says why pods remain, and `error` why the drain cannot go on. With neither, the work is done."""

    done: list[str]
    blocked: str
    error: str


def must_leave(pod: ApiObject, node_ready: bool) -> bool:
    """Whether a drain waits for the pod. Without a kubelet, a deleted pod stays until its Node goes."""
    metadata = pod["metadata"]
    owners = [owner["kind"] for owner in metadata.get("ownerReferences") or [] if owner.get("controller")]
    mirror = "kubernetes.io/config.mirror" in (metadata.get("annotations") or {})
    return not mirror and "DaemonSet" not in owners and (node_ready or not metadata.get("deletionTimestamp"))


def _leaving(kubectl: Kubectl, name: str, ready: bool, selector: str) -> dict[str, ApiObject]:
    pods = kubectl.items("/api/v1/pods", fieldSelector=f"spec.nodeName={name}", labelSelector=selector)
    return {f"{pod['metadata']['namespace']}/{pod['metadata']['name']}": pod for pod in pods if must_leave(pod, ready)}


def _about_budgets(kubectl: Kubectl, pods: Iterable[ApiObject]) -> list[str]:
    """Which budgets are in the pods' way. This only explains, so it neither stops a drain nor holds it up."""
    leaving = [budgets.digest(pod) for pod in pods]
    try:
        listed = kubectl.request("GET", budgets.BUDGETS, retry=False)
    except ApiError as error:
        return [f"The PodDisruptionBudgets could not be read ({error.reason})."]
    found = budgets.obstacles(leaving, listed.get("items") or [], {pod.node: 0 for pod in leaving})
    more = [f"So do {len(found) - _LISTED_BUDGETS} more budgets."] if len(found) > _LISTED_BUDGETS else []
    return [*map(budgets.in_words, found[:_LISTED_BUDGETS]), *more]


def _blocked(name: str, pods: Sequence[str], said: str) -> str:
    more = f" and {len(pods) - _LISTED_PODS} more" if len(pods) > _LISTED_PODS else ""
    cause = "A PodDisruptionBudget forbids it." if "disruption budget" in said else " ".join(said.split())[-600:]
    return f"cannot drain {shown(name)}. These pods block it: {', '.join(pods[:_LISTED_PODS])}{more}. {cause}"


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


def _require_cordon(node: Node) -> Node:
    """kubectl would cordon the Node again, against the will of whoever uncordoned it."""
    if not node["unschedulable"]:
        raise NodenameError(
            f"the Node {shown(node['name'])} was uncordoned during its drain, so the drain stops. "
            "Run again to drain it."
        )
    return node


def _still_cordoned(kubectl: Kubectl, name: str) -> Node:
    return _require_cordon(summarise(get_node(kubectl, name)))


def _empty(kubectl: Kubectl, name: str, selector: str, attempt: Attempt) -> str:
    """Returns why pods remain, or "" if none does. An attempt that the API cut short is made again."""
    tries, said = 1 + _API_DROPS, ""
    while True:
        time.sleep(attempt["delay"] if said and tries else 0)
        ready = _still_cordoned(kubectl, name)["ready"]
        pods = _leaving(kubectl, name, ready, selector)
        if not pods:
            return ""
        if not tries:
            return " ".join([_blocked(name, list(pods), said), *_about_budgets(kubectl, pods.values())])
        try:
            limit = attempt["timeout"] + _SPARE_SECONDS if attempt["timeout"] else SINGLE_ATTEMPT_TIMEOUT
            kubectl.run(*drain_arguments(name, ready, selector, attempt), timeout=limit, retry=False)
            _still_cordoned(kubectl, name)
            return ""
        except ApiError as error:
            said = error.said
            tries = tries - 1 if error.reason in TRANSIENT and "global timeout reached" not in said else 0


def resume(
    kubectl: Kubectl,
    names: Sequence[str],
    owner: str,
    attempts: Sequence[Attempt],
    made: int,
    selector: str,
    undo: bool,
    fatal: bool,
) -> Result:
    """Make the next attempt on some cordoned Nodes, after `made` others. Returns as `drain` does."""
    time.sleep(attempts[made]["delay"] if made else 0)
    stuck = {name: why for name in names if (why := _empty(kubectl, name, selector, attempts[made]))}
    if stuck and made + 1 < len(attempts):
        news = [f"Attempt {made + 1} of {len(attempts)}: {why}" for why in stuck.values()]
        rest = {"names": list(stuck), "owner": owner, "attempts": attempts, "made": made + 1}
        return {"news": news, "resume": {**rest, "selector": selector, "undo": undo, "fatal": fatal}}
    problems = []
    for name, why in stuck.items():
        undone = undo and uncordon(kubectl, [name], owner, False)["changed"]
        problems.append(f"{why} The Node {'was uncordoned' if undone else 'stays cordoned'}.")
    if problems and fatal:
        raise NodenameError(" ".join([*problems, "Make room for the pods or relax their budget, then run again."]))
    return {"notes": problems}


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
    """Cordon all the Nodes first, so that no pod moves from one to another. With `undo`, a failure uncordons.

    A module cannot print while it runs. So this returns early when it has `news` of a wait, and the caller goes on by
    calling `resume` with the arguments under that key.
    """
    nodes = {name: get_node(kubectl, name) for name in names}
    ready = {name: summarise(node)["ready"] for name, node in nodes.items()}
    chosen = [name for name in nodes if ready[name] or not skip_not_ready]
    notes = [
        f"Node {name} is not Ready, so it was not drained. Set upgrade_node_always_cordon to drain it."
        for name in nodes
        if name not in chosen
    ]
    done = [line for name in chosen for line in _cordon(kubectl, nodes[name], owner, taint, check)]
    pods = {name: _leaving(kubectl, name, ready[name], selector) for name in (chosen if attempts else [])}
    done += [f"evict {pod} from {name}" for name in pods for pod in pods[name]]
    result: Result = {"changed": bool(done), "done": done, "notes": notes}
    occupied = [name for name in pods if pods[name]]
    if check or not occupied:
        return result
    if news := _about_budgets(kubectl, (pod for name in occupied for pod in pods[name].values())):
        rest = {"names": occupied, "owner": owner, "attempts": attempts, "made": 0}
        return {**result, "news": news, "resume": {**rest, "selector": selector, "undo": undo, "fatal": fatal}}
    attempted = resume(kubectl, occupied, owner, attempts, 0, selector, undo, fatal)
    return {**result, **attempted, "notes": notes + cast("list[str]", attempted.get("notes", []))}


def grace_period(configured: int, pods: Sequence[ApiObject], seconds_left: int) -> int:
    """No pod is promised more time to stop than its machine has."""
    own = [pod["spec"].get("terminationGracePeriodSeconds", _DEFAULT_GRACE_PERIOD) for pod in pods]
    longest = configured if configured >= 0 else max(own, default=0)
    return seconds_left if 0 < seconds_left < longest else configured


def _at_once(kubectl: Kubectl, work: Callable[[Kubectl, T], Progress], items: Sequence[T]) -> list[Progress]:
    """One item's error stops no other."""

    def attempt(item: T) -> Progress:
        try:
            return work(kubectl, item)
        except NodenameError as error:
            return Progress(done=[], blocked="", error=str(error))

    return kubectl.at_once(attempt, items, _AT_ONCE)


def cordon_groups(kubectl: Kubectl, groups: Sequence[Sequence[str]], owner: str, taint: str) -> Result:
    """Cordon one group of Nodes after the other, and those of a group at once. Returns `progress` by name."""

    def cordon(own: Kubectl, name: str) -> Progress:
        node = own.get(f"/api/v1/nodes/{name}")
        return Progress(done=_cordon(own, node, owner, taint, False) if node else [], blocked="", error="")

    return {"progress": {name: each for group in groups for name, each in zip(group, _at_once(kubectl, cordon, group))}}


def _evict_once(kubectl: Kubectl, order: Order, selector: str) -> Progress:
    name, found = order["name"], kubectl.get(f"/api/v1/nodes/{order['name']}")
    if found is None:
        return Progress(done=[], blocked="", error="")
    ready = _require_cordon(summarise(found))["ready"]
    pods = _leaving(kubectl, name, ready, selector)
    running = [key for key, pod in pods.items() if not pod["metadata"].get("deletionTimestamp")]
    said = ""
    if running:
        grace = grace_period(order["attempt"]["grace_period"], [pods[key] for key in running], order["seconds_left"])
        attempt = Attempt(timeout=_ROUND_SECONDS, grace_period=grace, delay=0, evict=order["attempt"]["evict"])
        try:
            kubectl.run(*drain_arguments(name, ready, selector, attempt), timeout=_SPARE_SECONDS, retry=False)
        except ApiError as error:
            said = error.said
        pods = _leaving(kubectl, name, ready, selector)
    staying = [key for key, pod in pods.items() if not pod["metadata"].get("deletionTimestamp")]
    blocked = _blocked(name, list(pods), said if staying else "They have not stopped yet.") if pods else ""
    return Progress(
        done=[f"evict {key} from {name}" for key in running if key not in staying], blocked=blocked, error=""
    )


def evict_round(kubectl: Kubectl, orders: Sequence[Order], selector: str) -> Result:
    """Ask once for every pod of some cordoned Nodes to leave, and wait only a moment. Returns `progress` by name.

    A caller that repeats this drains many Nodes at once, and is free for other work every few seconds.
    """
    progress = _at_once(kubectl, lambda own, order: _evict_once(own, order, selector), orders)
    return {"progress": {order["name"]: each for order, each in zip(orders, progress)}}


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
