"""Cordon, drain and uncordon Nodes by name."""

from __future__ import annotations

import itertools
import time
from typing import Callable, Iterable, Mapping, Sequence, TypedDict, cast

from .._core.errors import NodenameError, shown
from .._core.remote import on_cluster
from .._core.results import Result
from .._core.text import capped, listed
from .api import NODES, Api, ApiError
from .cordons import NodeChange, change_node, cordon, lift, standing
from .disruption import budgets
from .disruption.evictions import AT_ONCE, Eviction, Evictor, read_budgets
from .disruption.leaving import Leaving, is_stopping, too_early_for
from .kubectl import SINGLE_ATTEMPT_TIMEOUT
from .node_changes import get_node
from .nodes import OPERATOR, ApiObject, Reason, summarise

_LISTED_PODS = 20
_LISTED_BUDGETS = 10
_DEFAULT_GRACE_PERIOD = 30
# How long a round may post evictions before it looks at the Nodes again, or gives way to its caller's other work.
_DRAIN_ROUND_SECONDS = 3
_SHORT_ROUND_SECONDS = 0.3
# After each round in which no pod was let go. The last repeats.
_LOOK_PAUSES = (0.2, 0.3, 0.5, 1)


class Attempt(TypedDict):
    """One try at emptying a Node. Without `evict` it deletes pods in spite of their budgets."""

    timeout: int
    grace_period: int
    delay: int
    evict: bool


class Order(TypedDict):
    """One Node's part in a round of evictions. `seconds_left` are until its machine goes, or 0 if that is unknown."""

    name: str
    uid: str
    attempt: Attempt
    seconds_left: int


class Progress(TypedDict):
    """`blocked` says why pods remain, and `error` why the drain cannot go on. With neither, the work is done.

    `called_off` marks the error that somebody has uncordoned the Node.
    """

    done: list[str]
    blocked: str
    error: str
    called_off: bool


class _CalledOff(NodenameError):
    pass


def grace_period(configured: int, pods: Sequence[ApiObject], seconds_left: int) -> int:
    """No pod is promised more time to stop than its machine has."""
    own = [pod["spec"].get("terminationGracePeriodSeconds", _DEFAULT_GRACE_PERIOD) for pod in pods]
    longest = configured if configured >= 0 else max(own, default=0)
    return seconds_left if 0 < seconds_left < longest else configured


def _require_same(node: ApiObject, uid: str) -> ApiObject:
    if uid not in ("", node["metadata"]["uid"]):
        raise NodenameError(
            f"the Node {shown(node['metadata']['name'])} is no longer the one that was checked. Run again."
        )
    return node


class _Look:
    """What is left to do on a Node, which must still be the same and cordoned."""

    def __init__(self, node: ApiObject, order: Order, selector: str, leaving: Leaving, evictor: Evictor) -> None:
        self._name, self._evictor, attempt = order["name"], evictor, order["attempt"]
        if not summarise(_require_same(node, order["uid"]))["unschedulable"]:
            raise _CalledOff(
                f"the Node {shown(self._name)} was uncordoned during its drain, so the drain stops. "
                "Run again to drain it."
            )
        self.pods = leaving.on(node, selector)
        self.evictions = []
        for pod in [pod for pod in self.pods.values() if not too_early_for(pod, node)]:
            # A grace period counts from the first request, so the time that is left would shorten it again and again.
            grace = grace_period(attempt["grace_period"], [pod], 0 if is_stopping(pod) else order["seconds_left"])
            self.evictions.append(Eviction(pod, attempt["evict"], grace))

    @property
    def let_go(self) -> list[str]:
        """The running pods whose eviction the API has accepted since."""
        accepted = self._evictor.accepted
        return [key for key, pod in self.pods.items() if pod["metadata"]["uid"] in accepted and not is_stopping(pod)]

    @property
    def is_hopeless(self) -> bool:
        return sum(each.final for each in filter(None, map(self._evictor.refusal, self.evictions))) == len(self.pods)

    @property
    def blocked(self) -> str:
        pods, refusals = list(self.pods), filter(None, map(self._evictor.refusal, self.evictions))
        causes = ["A PodDisruptionBudget forbids it." if "disruption budget" in r.said else r.said for r in refusals]
        cause = " ".join(dict.fromkeys(causes))[:600] or "They have not stopped yet."
        left = listed(pods, _LISTED_PODS)
        return f"cannot drain {shown(self._name)}. These pods block it: {left}. {cause}" if pods else ""


def _about_budgets(api: Api, pods: Iterable[ApiObject]) -> list[str]:
    """Which budgets are in the pods' way. This only explains, so it neither stops a drain nor holds it up."""
    leaving = [budgets.digest(pod) for pod in pods]
    try:
        found = budgets.obstacles(leaving, read_budgets(api), {pod.node: 0 for pod in leaving})
    except ApiError as error:
        return [f"The PodDisruptionBudgets could not be read ({error.reason})."]
    return capped([*map(budgets.in_words, found)], "budget", _LISTED_BUDGETS)


def _empty(api: Api, orders: Sequence[Order], selector: str, timeout: float) -> dict[str, str]:
    """One attempt on all the Nodes side by side. Returns why pods remain, for each Node that has some."""
    evictor, end = Evictor(api, {}), time.monotonic() + timeout
    leaving, stuck, idle = Leaving(api, evictor.accepted), {}, 0

    def look(order: Order) -> _Look:
        return _Look(get_node(api, order["name"]), order, selector, leaving, evictor)

    for number in itertools.count():
        looks = {order["name"]: each for order, each in zip(orders, api.at_once(look, orders, AT_ONCE)) if each.pods}
        late = number and time.monotonic() >= end
        for name in [name for name, each in looks.items() if late or each.is_hopeless]:
            last = looks.pop(name)
            stuck[name] = " ".join([last.blocked, *_about_budgets(api, last.pods.values())])
        if not (orders := [order for order in orders if order["name"] in looks]):
            break
        before = len(evictor.accepted)
        evictor.ask({name: each.evictions for name, each in looks.items()}, _DRAIN_ROUND_SECONDS)
        idle = 0 if len(evictor.accepted) > before else min(idle + 1, len(_LOOK_PAUSES))
        if idle:
            time.sleep(_LOOK_PAUSES[idle - 1])
    return stuck


@on_cluster
def resume(
    api: Api,
    names: Sequence[str],
    owner: str,
    attempts: Sequence[Attempt],
    made: int,
    selector: str,
    undo: bool,
    fatal: bool,
    uids: Mapping[str, str] | None = None,
) -> Result:
    """Make the next attempt on some cordoned Nodes, after `made` others. Returns as `drain` does."""
    attempt, uids = attempts[made], uids or {}
    time.sleep(attempt["delay"] if made else 0)
    orders = [Order(name=name, uid=uids.get(name, ""), attempt=attempt, seconds_left=0) for name in names]
    stuck = _empty(api, orders, selector, attempt["timeout"] or SINGLE_ATTEMPT_TIMEOUT)
    if stuck and made + 1 < len(attempts):
        news = [f"Attempt {made + 1} of {len(attempts)}: {why}" for why in stuck.values()]
        rest = {"names": list(stuck), "owner": owner, "attempts": attempts, "made": made + 1, "uids": uids}
        return {"news": news, "resume": {**rest, "selector": selector, "undo": undo, "fatal": fatal}}
    undone = cast("list[str]", uncordon(api, list(stuck), owner, False, uids)["done"]) if undo else []
    problems = [
        f"{why} The Node {'was uncordoned' if f'uncordon {name}' in undone else 'stays cordoned'}."
        for name, why in stuck.items()
    ]
    if problems and fatal:
        raise NodenameError(" ".join([*problems, "Make room for the pods or relax their budget, then run again."]))
    return {"notes": problems}


def _get_all(api: Api, names: Sequence[str], uids: Mapping[str, str] | None) -> dict[str, ApiObject]:
    nodes = api.at_once(lambda name: _require_same(get_node(api, name), (uids or {}).get(name, "")), names, AT_ONCE)
    return dict(zip(names, nodes))


def _change_all(api: Api, uids: Mapping[str, str], plan: Callable[[ApiObject], NodeChange], check: bool) -> list[str]:
    done = api.at_once(lambda name: change_node(api, name, uids[name], plan, check), uids, AT_ONCE)
    return [line for lines in done for line in lines]


@on_cluster
def drain(
    api: Api,
    names: Sequence[str],
    owner: str,
    attempts: Sequence[Attempt],
    check: bool,
    selector: str = "",
    taint: str = "",
    skip_not_ready: bool = False,
    undo: bool = False,
    fatal: bool = True,
    uids: Mapping[str, str] | None = None,
    exclude_lb: bool = False,
) -> Result:
    """Cordon all the Nodes first, so that no pod moves from one to another. With `undo`, a failure uncordons.

    A module cannot print while it runs. So this returns early when it has `news` of a wait, and the caller goes on by
    calling `resume` with the arguments under that key.
    """
    nodes, leaving, reason = _get_all(api, names, uids), Leaving(api), Reason(taint=taint, exclude_lb=exclude_lb)
    uids = {
        name: node["metadata"]["uid"] for name, node in nodes.items() if summarise(node)["ready"] or not skip_not_ready
    }
    notes = [
        f"Node {name} is not Ready, so it was not drained. Set upgrade_node_always_cordon to drain it."
        for name in nodes
        if name not in uids
    ]
    done = _change_all(api, uids, lambda node: cordon(node, owner, reason), check)
    pods = dict(
        zip(uids, api.at_once(lambda name: leaving.on(nodes[name], selector), uids if attempts else [], AT_ONCE))
    )
    done += [f"evict {pod} from {name}" for name in pods for pod in pods[name]]
    result: Result = {"changed": bool(done), "done": done, "notes": notes}
    occupied = [name for name in pods if pods[name]]
    if check or not occupied:
        return result
    if news := _about_budgets(api, (pod for name in occupied for pod in pods[name].values())):
        rest = {"names": occupied, "owner": owner, "attempts": attempts, "made": 0, "uids": uids}
        return {**result, "news": news, "resume": {**rest, "selector": selector, "undo": undo, "fatal": fatal}}
    attempted = resume(api, occupied, owner, attempts, 0, selector, undo, fatal, uids)
    return {**result, **attempted, "notes": notes + cast("list[str]", attempted.get("notes", []))}


@on_cluster
def evict_round(api: Api, orders: Sequence[Order], selector: str) -> Result:
    """Ask once for the pods of some cordoned Nodes to leave, and do not wait for them. Returns `progress` by name.

    A caller that repeats this drains many Nodes at once, and is free for other work in between. A Node that is gone
    counts as empty, and one Node's error stops no other.
    """
    leaving, evictor = Leaving(api), Evictor(api, api.memory.setdefault("refusals", {}))
    progress = {order["name"]: Progress(done=[], blocked="", error="", called_off=False) for order in orders}

    def look(order: Order) -> _Look | None:
        try:
            node = api.get(f"{NODES}/{order['name']}")
            return _Look(node, order, selector, leaving, evictor) if node else None
        except NodenameError as error:
            progress[order["name"]].update({"error": str(error), "called_off": isinstance(error, _CalledOff)})
            return None

    looks = {order["name"]: each for order, each in zip(orders, api.at_once(look, orders, AT_ONCE)) if each}
    evictor.ask({name: each.evictions for name, each in looks.items()}, _SHORT_ROUND_SECONDS)
    for name, each in looks.items():
        progress[name].update({"done": [f"evict {key} from {name}" for key in each.let_go], "blocked": each.blocked})
    emptied = [
        order for order in orders if (seen := looks.get(order["name"])) and 0 < len(seen.let_go) == len(seen.pods)
    ]
    for order, again in zip(emptied, api.at_once(look, emptied, AT_ONCE)):
        progress[order["name"]]["blocked"] = again.blocked if again else ""
    return {"progress": progress}


def remaining_pods(api: Api, name: str, selector: str) -> list[str]:
    """The pods that a drain has yet to remove. A Node that is gone has none."""
    node = api.get(f"{NODES}/{name}")
    return list(Leaving(api).on(node, selector)) if node else []


@on_cluster
def uncordon(api: Api, names: Sequence[str], owner: str, check: bool, uids: Mapping[str, str] | None = None) -> Result:
    """End `owner`'s reason for the cordon, or every reason if `owner` is empty."""
    nodes, notes = _get_all(api, names, uids), []
    uids = {name: node["metadata"]["uid"] for name, node in nodes.items()}
    done = _change_all(api, uids, lambda node: lift(node, [owner] if owner else None), check)
    for name, node in nodes.items():
        if owner and (others := [reason for reason in standing(node) if reason not in (owner, OPERATOR)]):
            notes.append(f"the Node {name} stays cordoned for {', '.join(others)}.")
    return {"changed": bool(done), "done": done, "notes": notes}
