"""Read what some drains would evict, and what would be in their way."""

from __future__ import annotations

import functools
from typing import Iterator, Sequence, TypedDict

from ..._core.remote import on_cluster
from ..._core.results import Result
from ..api import NODES, Api, ApiError
from .budgets import BUDGETS, Obstacle, Pod, digest, obstacles
from .leaving import PODS, Leaving, came_back, ignores_cordon

# For more Nodes than this, one list of all pods is quicker than a list for each.
_FEW_NODES = 10


class Visit(TypedDict):
    """A Node that is to be drained, together with the others that have its `turn`."""

    name: str
    ready: bool
    selector: str
    turn: int


class Forecast(TypedDict):
    """`pods` are by Node. `unchecked` says why the budgets could not be read."""

    pods: dict[str, list[str]]
    unowned: list[str]
    with_empty_dir: list[str]
    obstacles: list[Obstacle]
    unchecked: str


def _leaving(api: Api, visits: Sequence[Visit]) -> Iterator[Pod]:
    leaving, node_of = Leaving(api), functools.lru_cache(None)(lambda name: api.get(f"{NODES}/{name}") or {})
    for selector in dict.fromkeys(visit["selector"] for visit in visits):
        ready = {visit["name"]: visit["ready"] for visit in visits if visit["selector"] == selector}
        for fields in [f"spec.nodeName={name}" for name in ready] if len(ready) <= _FEW_NODES else [""]:
            for pod in api.items(PODS, fieldSelector=fields, labelSelector=selector):
                node = pod["spec"].get("nodeName")
                if node not in ready or not leaving.includes(pod, ready[node]):
                    continue
                if not (ignores_cordon(pod) and node_of(node) and came_back(pod, node_of(node))):
                    yield digest(pod)


@on_cluster
def read(api: Api, visits: Sequence[Visit]) -> Result:
    """A drain needs no right to list budgets, so a user without that right still gets the rest."""
    turns = {visit["name"]: visit["turn"] for visit in visits}
    pods = sorted(_leaving(api, visits), key=lambda pod: turns[pod.node])
    forecast = Forecast(
        pods={name: [] for name in turns},
        unowned=[pod.key for pod in pods if not (pod.owned or pod.finished)],
        with_empty_dir=[pod.key for pod in pods if pod.has_empty_dir and not pod.finished],
        obstacles=[],
        unchecked="",
    )
    for pod in pods:
        forecast["pods"][pod.node].append(pod.key)
    try:
        forecast["obstacles"] = obstacles(pods, api.items(BUDGETS), turns) if pods else []
    except ApiError as error:
        if error.reason != "Forbidden":
            raise
        forecast["unchecked"] = "this user may not list poddisruptionbudgets in all namespaces"
    return {"forecast": forecast}
