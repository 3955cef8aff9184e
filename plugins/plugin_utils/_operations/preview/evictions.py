"""What a plan says of its drains, and whether one of them would fail the run."""

from __future__ import annotations

from typing import Mapping, NamedTuple, Sequence

from ....module_utils._core.text import counted, listed
from ....module_utils._kube.disruption import budgets, forecast
from ....module_utils._kube.disruption.forecast import Forecast, Visit
from ..._engine.context import Context
from ..._model import screen
from ..._model.settings import Settings

_LISTED_BUDGETS = 3
# The lines that the pods to evict may take. Each other list has one.
_POD_LINES = 6


class Drain(NamedTuple):
    """With `overrides` the fallback deletes what a budget holds. Unless it is `fatal`, pods may be left behind."""

    node: str
    ready: bool
    selector: str
    overrides: bool
    fatal: bool


class Evictions(NamedTuple):
    """`problem` is why the real run would fail."""

    pods: Mapping[str, Sequence[str]]
    sentences: list[str]
    problem: str

    def number_on(self, node: str) -> str:
        return str(len(self.pods[node])) if node in self.pods else "-"


def planned_drain(settings: Settings, node: str, ready: bool, fatal: bool = True) -> Drain | None:
    return Drain(node, ready, settings.drain_selector, settings.fallback, fatal) if settings.drain_nodes else None


def _about_pods(forecast: Forecast) -> list[str]:
    pods = [pod for held in forecast["pods"].values() for pod in held]
    lists = (
        ("Pods to evict", pods, _POD_LINES),
        ("Pods that nothing recreates", forecast["unowned"], 1),
        ("Pods that lose emptyDir data", forecast["with_empty_dir"], 1),
    )
    found = [screen.fitted(f"{title} ({len(names)})", names, lines) for title, names, lines in lists if names]
    return found or ["There is no pod to evict."]


def _outcome(obstacle: budgets.Obstacle, drains: Mapping[str, Drain]) -> str:
    """What the run does about a budget that blocks. It is "" if the run fails."""
    held = [drains[node] for node in obstacle["nodes"] if not drains[node].overrides]
    if not held:
        return "The fallback would delete these pods after the last attempt."
    return "" if any(drain.fatal for drain in held) else "The run would go on with these pods in place."


def judge(forecast: Forecast, drains: Sequence[Drain]) -> Evictions:
    by_node = {drain.node: drain for drain in drains}
    fatal, others = [], []
    for obstacle in forecast["obstacles"]:
        outcome = _outcome(obstacle, by_node) if obstacle["blocks"] else ""
        if obstacle["blocks"] and not outcome:
            fatal.append(obstacle)
        else:
            others.append(f"{budgets.in_words(obstacle, 1)} {outcome}".strip())
    told = [*(budgets.in_words(obstacle, 1) for obstacle in fatal), *others]
    if len(told) > _LISTED_BUDGETS:
        told[_LISTED_BUDGETS:] = [f"In all, {len(told)} budgets are in the way, and {len(fatal)} would fail the run."]
    if forecast["unchecked"]:
        told = [f"The PodDisruptionBudgets were not checked: {forecast['unchecked']}."]
    elif not told and any(forecast["pods"].values()):
        told = ["No PodDisruptionBudget is in the way."]
    return Evictions(forecast["pods"], [*_about_pods(forecast), *told], _problem(fatal) if fatal else "")


def _problem(fatal: Sequence[budgets.Obstacle]) -> str:
    nodes = list(dict.fromkeys(node for obstacle in fatal for node in obstacle["nodes"]))
    pods = [pod for obstacle in fatal for pod in obstacle["pods"]]
    return (
        f"The real run would fail to drain {listed(nodes)}, because of {counted(len(fatal), 'PodDisruptionBudget')}: "
        f"{listed([obstacle['budget'] for obstacle in fatal])}. These pods block it: {listed(pods)}. "
        "Add healthy replicas, relax the budget, or set drain_fallback_enabled=true to delete the pods in spite of it. "
        "Nothing was changed."
    )


def foresee(context: Context, route: str | None, turns: Sequence[Sequence[Drain]]) -> Evictions:
    """The drains of one turn run together."""
    drains = [drain for turn in turns for drain in turn]
    if not drains:
        return Evictions({}, [], "")
    visits = [
        Visit(name=drain.node, ready=drain.ready, selector=drain.selector, turn=number)
        for number, turn in enumerate(turns)
        for drain in turn
    ]
    return judge(context.api_by(route)(forecast.read, visits)["forecast"], drains)
