"""Judge disruption budgets as the API's eviction does, without evicting anything."""

from __future__ import annotations

from collections import Counter
from typing import Iterable, Mapping, NamedTuple, Sequence, TypedDict

from ..._core.text import listed
from ..nodes import ApiObject

BUDGETS = "/apis/policy/v1/poddisruptionbudgets"
_NAMED = 3


class Pod(NamedTuple):
    """`key` is NAMESPACE/NAME. Without an owner, nothing replaces it."""

    key: str
    node: str
    labels: Mapping[str, str]
    ready: bool
    finished: bool
    # Whether the API evicts it without asking any budget.
    exempt: bool
    owned: bool
    has_empty_dir: bool


class Obstacle(TypedDict):
    """One that `blocks` stays until something outside the run changes. Any other makes the drain wait."""

    budget: str
    pods: list[str]
    nodes: list[str]
    blocks: bool
    reason: str


def key_of(item: ApiObject) -> str:
    return f"{item['metadata']['namespace']}/{item['metadata']['name']}"


def digest(pod: ApiObject) -> Pod:
    metadata, status = pod["metadata"], pod.get("status") or {}
    finished = status.get("phase") in ("Succeeded", "Failed")
    return Pod(
        key=key_of(pod),
        node=pod["spec"].get("nodeName", ""),
        labels=metadata.get("labels") or {},
        ready=any((each["type"], each["status"]) == ("Ready", "True") for each in status.get("conditions") or []),
        finished=finished,
        exempt=finished or status.get("phase") == "Pending" or bool(metadata.get("deletionTimestamp")),
        owned=any(owner.get("controller") for owner in metadata.get("ownerReferences") or []),
        has_empty_dir=any("emptyDir" in volume for volume in pod["spec"].get("volumes") or []),
    )


def selects(selector: ApiObject | None, labels: Mapping[str, str]) -> bool:
    """An empty selector means every pod, and a missing one none."""

    def holds(term: ApiObject) -> bool:
        key, operator = term["key"], term["operator"]
        found = labels.get(key) in (term.get("values") or []) if operator in ("In", "NotIn") else key in labels
        return found == (operator in ("In", "Exists"))

    if selector is None:
        return False
    exact = (selector.get("matchLabels") or {}).items()
    return all(labels.get(key) == value for key, value in exact) and all(
        map(holds, selector.get("matchExpressions") or [])
    )


def _is_guarded(pod: Pod, budget: ApiObject) -> bool:
    """A pod that is not Ready may go as long as the budget is met, or if its policy says so."""
    if pod.exempt or pod.ready:
        return not pod.exempt
    status = budget.get("status") or {}
    met = status.get("currentHealthy", 0) >= status.get("desiredHealthy", 0) > 0
    return not met and budget["spec"].get("unhealthyPodEvictionPolicy") != "AlwaysAllow"


def _obstacle(budget: str, pods: Sequence[Pod], blocks: bool, reason: str) -> Obstacle:
    nodes = list(dict.fromkeys(pod.node for pod in pods))
    return Obstacle(budget=budget, pods=[pod.key for pod in pods], nodes=nodes, blocks=blocks, reason=reason)


def _judge(budget: ApiObject, pods: Sequence[Pod], turns: Mapping[str, int]) -> Obstacle | None:
    """`pods` are those of the budget that are to leave."""
    name, status = key_of(budget), budget.get("status") or {}
    guarded = [pod for pod in pods if _is_guarded(pod, budget)]
    if not guarded:
        return None
    if status.get("observedGeneration", 0) < budget["metadata"].get("generation", 0):
        return _obstacle(name, guarded, True, "the controller manager has not processed it")
    allowed, healthy, needed = (
        status.get(key, 0) for key in ("disruptionsAllowed", "currentHealthy", "desiredHealthy")
    )
    spare = max(status.get("expectedPods", 0), healthy) - needed
    state = f"it allows no eviction, with {healthy} healthy and {needed} required"
    if allowed <= 0:
        first = min(turns[pod.node] for pod in guarded)
        ailing = (pod for pod in pods if pod.owned and not (pod.ready or pod.finished or _is_guarded(pod, budget)))
        if spare > 0 and any(turns[pod.node] <= first for pod in ailing):
            return _obstacle(name, guarded, False, f"{state}, until the pods that are not Ready are replaced")
        return _obstacle(name, guarded, True, state)
    lost = [pod for pod in guarded if not pod.owned]
    if len(lost) > max(spare, allowed):
        return _obstacle(name, lost, True, f"it can spare {max(spare, allowed)}, and nothing replaces these pods")
    if max(Counter(turns[pod.node] for pod in guarded).values()) > allowed:
        return _obstacle(name, guarded, False, f"it lets {allowed} go at a time, and each needs a healthy replacement")
    return None


def by_namespace(budgets: Iterable[ApiObject]) -> dict[str, list[ApiObject]]:
    found: dict[str, list[ApiObject]] = {}
    for budget in budgets:
        found.setdefault(budget["metadata"]["namespace"], []).append(budget)
    return found


def covering(pod: Pod, budgets: Mapping[str, Sequence[ApiObject]]) -> tuple[str, ...]:
    """The keys of the pod's budgets, among those that are given `by_namespace`."""
    near = budgets.get(pod.key.partition("/")[0], [])
    return tuple(key_of(budget) for budget in near if selects(budget["spec"].get("selector"), pod.labels))


def obstacles(pods: Iterable[Pod], budgets: Iterable[ApiObject], turns: Mapping[str, int]) -> list[Obstacle]:
    """Those that block come first. `turns` numbers the Nodes: those with one number are drained together."""
    by_key = {key_of(budget): budget for budget in budgets}
    near = by_namespace(by_key.values())
    covered: dict[tuple[str, ...], list[Pod]] = {}
    for pod in pods:
        covered.setdefault(covering(pod, near), []).append(pod)
    found = []
    for keys, held in covered.items():
        if len(keys) == 1:
            found.append(_judge(by_key[keys[0]], held, turns))
        elif keys and (asked := [pod for pod in held if not pod.exempt]):
            reason = f"{listed(keys[1:], _NAMED)} covers them too, and the API evicts no pod that has several budgets"
            found.append(_obstacle(keys[0], asked, True, reason))
    return sorted(filter(None, found), key=lambda obstacle: not obstacle["blocks"])


def in_words(obstacle: Obstacle, named: int = _NAMED) -> str:
    """A sentence with at most `named` of the pods."""
    verb = "blocks" if obstacle["blocks"] else "slows"
    pods = listed(obstacle["pods"], named)
    return f"The PodDisruptionBudget {obstacle['budget']} {verb} the eviction of {pods}: {obstacle['reason']}."
