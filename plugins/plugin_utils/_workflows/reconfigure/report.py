"""The plan that `reconfigure --check` shows, and the summary that a real run ends with."""

from __future__ import annotations

import json
from typing import Iterable, Mapping, Sequence

from ....module_utils._core.results import Result
from ....module_utils._core.text import capped, counted
from ..._components.overrides import CLUSTER_KIND
from ..._components.setting_paths import Change
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._model import screen
from ..._operations.preview import rollout
from ..._operations.preview.steps import end_run
from .goal import Goal
from .variables import APPLIED, BEGUN, SURVEYED, UPLOADED

_CLUSTER = "the cluster"


def said(changes: Iterable[Change]) -> str:
    return json.dumps([change.as_done() for change in changes])


def components_in_words(names: Iterable[str]) -> str:
    return ", ".join(name.removeprefix("kube-") for name in names) or "-"


def _changes(by_host: Mapping[str, str], context: Context) -> list[str]:
    """Each change once, with where it is made."""
    places: dict[str, list[str]] = {}
    for name, text in {**by_host, _CLUSTER: context.read(UPLOADED).get("changes", "[]")}.items():
        for change in json.loads(text):
            places.setdefault(change, []).append(name)
    lines = []
    for change, names in places.items():
        hosts = [name for name in names if name != _CLUSTER]
        where = [
            *([hosts[0] if len(hosts) == 1 else counted(len(hosts), "host")] if hosts else []),
            *(names[len(hosts) :]),
        ]
        lines.append(f"{change} ({' and '.join(where)})")
    return capped(lines, "change", 24)


def _left(context: Context) -> list[str]:
    goal = Goal.loads(context.read(BEGUN)["goal"])
    if CLUSTER_KIND in goal.shared or not any(path[0] == CLUSTER_KIND for path in goal.values):
        return []
    return [f"The cluster's {CLUSTER_KIND} is updated only by a run that has all the control planes."]


@step("reconfigure.plan", Place.DELEGATE, Effect.READS, for_batch=True)
def plan_changes(context: Context, sizes: object) -> Result:
    parts = rollout.parts_in(context, SURVEYED)
    title = f"Plan: reconfigure {len(parts)} of {counted(len(context.batch), 'host')}."
    changes = _changes({name: context.read(SURVEYED, name)["changes"] for name in parts}, context)
    proxies = ["kube-proxy's pods would be replaced."] if any(each.startswith("KubeProxy") for each in changes) else []
    return rollout.plan(
        context, context.decision.route, parts, sizes, title, ("HOST", "RESTART"), [*changes, *proxies, *_left(context)]
    )


def _summary(context: Context) -> str:
    done = {name: found for name in context.batch if (found := context.read(APPLIED, name)).get("restarted")}
    rows: list[Sequence[str]] = [(name, components_in_words(found["restarted"])) for name, found in done.items()]
    changes = _changes({name: found["changes"] for name, found in done.items()}, context)
    title = f"Summary: {len(done)} of {counted(len(context.batch), 'host')} reconfigured."
    proxies = ["kube-proxy's pods were replaced."] if context.read(UPLOADED).get("restarted") else []
    return screen.page(title, screen.table(("HOST", "RESTARTED"), rows, "host"), [*changes, *proxies, *_left(context)])


@step("reconfigure.report", Place.CONTROLLER, Effect.READS, for_batch=True)
def report(context: Context) -> Result:
    return end_run(context, lambda: _summary(context))
