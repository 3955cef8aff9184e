"""Ask many pods to leave at once, and remember which were refused."""

from __future__ import annotations

import itertools
import random
import time
from typing import Mapping, NamedTuple, Sequence

from ..api import TRANSIENT, Api, ApiError
from ..nodes import ApiObject
from .budgets import BUDGETS, by_namespace, covering, digest
from .leaving import is_stopping

AT_ONCE = 16
# After each refusal of a pod. The last is kubectl's, and repeats.
_PAUSES = (1, 2, 4, 5)
_FORGET_SECONDS = 600


class Eviction(NamedTuple):
    """Without `evict`, the pod is deleted in spite of its budget. A negative `grace_period` means the pod's own."""

    pod: ApiObject
    evict: bool
    grace_period: int

    @property
    def uid(self) -> str:
        return str(self.pod["metadata"]["uid"])

    @property
    def is_needed(self) -> bool:
        """A pod that is stopping can only be given less time."""
        given = self.pod["metadata"].get("deletionGracePeriodSeconds", 0)
        return not is_stopping(self.pod) or 0 <= self.grace_period < given


class Refusal(NamedTuple):
    """One that is `final` will not change by waiting."""

    said: str
    final: bool
    times: int
    until: float


def _is_final(error: ApiError, times: int) -> bool:
    if error.reason == "Forbidden":  # which a restarted API server says for a while
        return "being terminated" not in error.said and times > len(_PAUSES)
    return error.reason not in (*TRANSIENT, "Conflict") or "more than one PodDisruptionBudget" in error.said


def read_budgets(api: Api) -> list[ApiObject]:
    """A drain can do without them, so this does not wait for the API."""
    return api.request("GET", BUDGETS, retry=False).get("items") or []


def _lanes(api: Api, evictions: Sequence[Eviction]) -> list[list[Eviction]]:
    """The pods of one budget go in turn. Side by side they race for it, and the API has each loser wait 0.5 s."""
    try:
        budgets = by_namespace(read_budgets(api) if sum(each.evict for each in evictions) > 1 else [])
    except ApiError:
        budgets = {}
    lanes: dict[object, list[Eviction]] = {}
    for each in evictions:
        lanes.setdefault((each.evict and covering(digest(each.pod), budgets)) or each.uid, []).append(each)
    return list(lanes.values())


def _in_turns(by_node: Sequence[Sequence[Eviction]]) -> list[Eviction]:
    """No Node and no pod is always last, when there is not time for all."""
    if sum(map(len, by_node)) > AT_ONCE:
        by_node = [random.sample(evictions, len(evictions)) for evictions in by_node]
    return [each for turn in itertools.zip_longest(*by_node) for each in turn if each]


class Evictor:
    """`refusals` may be those of an earlier Evictor."""

    def __init__(self, api: Api, refusals: dict[tuple[str, bool], Refusal]) -> None:
        self._api, self._refusals = api, refusals
        # The uids of the pods that the API has let go.
        self.accepted: set[str] = set()
        for key in [key for key, each in refusals.items() if each.until < time.monotonic() - _FORGET_SECONDS]:
            del refusals[key]

    def refusal(self, eviction: Eviction) -> Refusal | None:
        return self._refusals.get((eviction.uid, eviction.evict)) if eviction.is_needed else None

    def ask(self, by_node: Mapping[str, Sequence[Eviction]], seconds: float) -> None:
        """Ask once for each pod that was not refused just now, and start no request after `seconds`."""
        due = _in_turns([list(filter(self._is_due, evictions)) for evictions in by_node.values()])
        lanes = _lanes(self._api, due)
        end = time.monotonic() + seconds

        def work(lane: Sequence[Eviction]) -> None:
            for eviction in itertools.takewhile(lambda _: time.monotonic() < end, lane):
                self._ask(eviction)

        self._api.at_once(work, lanes, AT_ONCE)

    def _is_due(self, eviction: Eviction) -> bool:
        refusal = self.refusal(eviction)
        return eviction.is_needed and (refusal is None or refusal.until <= time.monotonic())

    def _ask(self, eviction: Eviction) -> None:
        name = {key: eviction.pod["metadata"][key] for key in ("namespace", "name")}
        path, key = "/api/v1/namespaces/{namespace}/pods/{name}".format(**name), (eviction.uid, eviction.evict)
        grace = {"gracePeriodSeconds": eviction.grace_period} if eviction.grace_period >= 0 else {}
        options = {"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": {"uid": eviction.uid}, **grace}
        earlier = self._refusals.pop(key, None)
        try:
            if eviction.evict:
                body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": name, "deleteOptions": options}
                self._api.request("POST", f"{path}/eviction", body, retry=False)
            else:
                self._api.request("DELETE", path, options, retry=False)
            self.accepted.add(eviction.uid)
        except ApiError as error:
            times = 1 + (earlier.times if earlier else 0)
            until = time.monotonic() + _PAUSES[min(times, len(_PAUSES)) - 1]
            self._refusals[key] = Refusal(
                error.said, error.reason != "NotFound" and _is_final(error, times), times, until
            )
