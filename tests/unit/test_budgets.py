"""Which disruption budgets stop a drain, which only slow it, and what a plan makes of them."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._kube.api import ApiError
from ansible_collections.nodename.kube.plugins.module_utils._kube.disruption import budgets, forecast
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.preview.evictions import Drain, judge

OWNER = {"kind": "ReplicaSet", "controller": True}


def pod(name, node="a", ready=True, phase="Running", owned=True, namespace="ns", **spec):
    return {
        "metadata": {"name": name, "namespace": namespace, "labels": {"app": "x"}, "ownerReferences": [OWNER] * owned},
        "spec": {"nodeName": node, **spec},
        "status": {"phase": phase, "conditions": [{"type": "Ready", "status": str(ready)}]},
    }


def budget(healthy, needed, expected, name="pdb", generation=1, **spec):
    status = {"currentHealthy": healthy, "desiredHealthy": needed, "expectedPods": expected, "observedGeneration": 1}
    return {
        "metadata": {"name": name, "namespace": "ns", "generation": generation},
        "spec": {"selector": {"matchLabels": {"app": "x"}}, **spec},
        "status": {**status, "disruptionsAllowed": max(healthy - needed, 0)},
    }


UNREADY = pod("sick", ready=False)
CASES = {
    "no replica to spare": ([pod("p")], [budget(2, 2, 2)], "blocks"),
    "a replica is down elsewhere": ([pod("p")], [budget(2, 2, 3)], "blocks"),
    "the replica that is down is replaced too": ([pod("p"), UNREADY], [budget(2, 2, 3)], "slows"),
    "it is replaced only in a later turn": ([pod("p"), pod("q", "b", ready=False)], [budget(2, 2, 3)], "blocks"),
    "one to spare": ([pod("p")], [budget(3, 2, 3)], None),
    "two at once": ([pod("p"), pod("q")], [budget(3, 2, 3)], "slows"),
    "one in each turn": ([pod("p"), pod("q", "b")], [budget(3, 2, 3)], None),
    "pods that never come back": ([pod("p", owned=False), pod("q", "b", owned=False)], [budget(3, 2, 3)], "blocks"),
    "an unready pod of a budget that is met": ([UNREADY], [budget(1, 1, 2)], None),
    "an unready pod of one that is not": ([UNREADY], [budget(0, 1, 1)], "blocks"),
    "AlwaysAllow": ([UNREADY], [budget(0, 1, 1, unhealthyPodEvictionPolicy="AlwaysAllow")], None),
    "a pod that has not started": ([pod("p", ready=False, phase="Pending")], [budget(0, 1, 1)], None),
    "two generous budgets": ([pod("p")], [budget(3, 1, 3), budget(3, 1, 3, "other")], "blocks"),
    "a budget that was not processed": ([pod("p")], [budget(3, 1, 3, generation=2)], "blocks"),
    "another namespace": ([pod("p", namespace="else")], [budget(1, 1, 1)], None),
}


@pytest.mark.parametrize(("pods", "given", "verdict"), CASES.values(), ids=CASES)
def test_a_budget_is_judged_as_the_api_would(pods, given, verdict):
    found = budgets.obstacles(map(budgets.digest, pods), given, {"a": 0, "b": 1})
    assert [budgets.in_words(each).split()[2:4] for each in found] == ([["ns/pdb", verdict]] if verdict else [])


@pytest.mark.parametrize(
    ("operator", "key", "selected"),
    [
        *[("In", "app", True), ("In", "other", False), ("NotIn", "app", False), ("NotIn", "other", True)],
        *[("Exists", "app", True), ("Exists", "other", False), ("DoesNotExist", "app", False)],
    ],
)
def test_selector_expressions(operator, key, selected):
    term = {"key": key, "operator": operator, "values": ["x"]}
    assert budgets.selects({"matchExpressions": [term]}, {"app": "x"}) is selected


def test_an_empty_selector_means_every_pod_and_a_missing_one_none():
    assert (budgets.selects({}, {}), budgets.selects(None, {"app": "x"})) == (True, False)


class Api:
    def __init__(self, pods, found):
        self.pods, self.budgets = pods, found

    def items(self, path, **_):
        if path == budgets.BUDGETS and isinstance(self.budgets, ApiError):
            raise self.budgets
        return self.budgets if path == budgets.BUDGETS else self.pods


def planned(pods, found, overrides=False, fatal=True):
    visits = [{"name": "a", "ready": True, "selector": "", "turn": 0}]
    return judge(forecast.read(Api(pods, found), visits)["forecast"], [Drain("a", True, "", overrides, fatal)])


@pytest.mark.parametrize(
    ("options", "fails", "words"),
    [
        ({}, True, "with 1 healthy and 1 required."),
        ({"overrides": True}, False, "The fallback would delete these pods after the last attempt."),
        ({"fatal": False}, False, "The run would go on with these pods in place."),
    ],
)
def test_a_plan_fails_only_if_the_run_would(options, fails, words):
    plan = planned([pod("p")], [budget(1, 1, 1)], **options)
    assert (bool(plan.problem), plan.sentences[-1].endswith(words)) == (fails, True)


def test_what_a_drain_destroys_is_listed_and_stops_nothing():
    pods = [
        pod("bare", owned=False),
        pod("cache", volumes=[{"emptyDir": {}}]),
        pod("done", phase="Failed", owned=False),
    ]
    plan = planned(pods, [])
    assert (plan.problem, plan.number_on("a"), plan.number_on("b")) == ("", "3", "-")
    assert plan.sentences[1:3] == [
        "Pods that nothing recreates (1): ns/bare.",
        "Pods that lose emptyDir data (1): ns/cache.",
    ]


def test_budgets_that_may_not_be_listed_are_not_checked_and_other_errors_fail():
    plan = planned([pod("p")], ApiError("no", reason="Forbidden"))
    assert (plan.problem, "were not checked" in plan.sentences[-1]) == ("", True)
    with pytest.raises(ApiError):
        planned([pod("p")], ApiError("no", reason="Unreachable"))
