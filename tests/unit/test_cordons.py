"""Each cordon, taint and label of ours lasts exactly as long as some reason for it."""

from functools import partial

from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._kube import cordons
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import NO_BALANCER, REASONS, reasons_of
from tests.simulation.api import merged
from tests.support.apiserver import node_object

TAINTS = {"drain": "a=:NoSchedule", "upgrade": "a=:NoSchedule", "spot": "b=1:NoExecute", "rename": ""}
OWN = {"key": "own", "effect": "NoSchedule"}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.booleans(), st.lists(st.tuples(st.booleans(), st.sampled_from(sorted(TAINTS))), max_size=10))
def test_reasons_come_and_go_in_any_order(by_operator, steps):
    node, held = node_object("n", unschedulable=by_operator, taints=[OWN]), set()
    for begins, name in steps:
        reason = {"taint": TAINTS[name], "exclude_lb": name == "spot"}
        change = partial(cordons.cordon, name=name, reason=reason) if begins else partial(cordons.lift, names=[name])
        node, held = merged(node, change(node).patch), held | {name} if begins else held - {name}
        assert change(node) == ({}, [])
        assert bool(node["spec"].get("unschedulable")) == (by_operator or bool(held))
        assert {each["key"] for each in node["spec"]["taints"]} == {"own", *(TAINTS[each][:1] for each in held)} - {""}
        assert (NO_BALANCER in node["metadata"]["labels"]) == ("spot" in held)
        assert set(reasons_of(node)) - {"operator"} == held
        assert bool(node["metadata"]["annotations"]) == bool(held)


def test_a_taint_that_was_there_before_stays():
    node = node_object("n", taints=[{"key": "a", "effect": "NoSchedule"}])
    node = merged(node, cordons.cordon(node, "drain", {"taint": "a=:NoSchedule"}).patch)
    assert merged(node, cordons.lift(node, None).patch)["spec"] == {"taints": [{"key": "a", "effect": "NoSchedule"}]}


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.one_of(st.text(), st.sampled_from(["[]", "1", '{"drain": 1}', '{"other": {}}', "null"])))
def test_a_damaged_record_leaves_the_plain_reason(text):
    node = node_object("n", annotations={"nodename.kube/cordoned-by": "drain", REASONS: text})
    assert reasons_of(node) == {"drain": {}}
