"""Draining one host's Node on a real API server, as the upgrade and the entry point drain_host do."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import summarise
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.step import dispatch
from ansible_collections.nodename.kube.plugins.plugin_utils._model.decision import Decision
from ansible_collections.nodename.kube.plugins.plugin_utils._model.host import Host
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import step_named
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.upgrade.upgrade_plan import UpgradePlan
from tests.support.pods import protect
from tests.support.steps import context_for, host_result

PODS = "/api/v1/namespaces/default/pods"


def upgrading(api, was_ready=False, **variables):
    task_vars = {
        "inventory_hostname": "worker",
        "nodename_kubeconfig": str(api.kubeconfig),
        "nodename_kubectl": str(api.bin / "kubectl"),
        "drain_timeout": "1s",
        "drain_retries": 0,
        "__resolve_node": host_result(Decision("w1", "registered", route=""), UpgradePlan(was_ready=was_ready)),
        "__resolve_host": {"host": Host("worker", Settings({})).dumps()},
        **variables,
    }
    context = context_for("upgrade", task_vars, delegate="worker")
    context.runner.show = print
    return context


def perform(name, context):
    return dispatch(step_named(f"upgrade.{name}"), context, {})


def cordoned(api):
    return summarise(api.request("GET", "/api/v1/nodes/w1"))["unschedulable"]


@pytest.fixture
def guarded(api):
    """A Node with a running pod that a budget protects."""
    api.create_node("w1")
    spec = {"nodeName": "w1", "containers": [{"name": "db", "image": "db"}]}
    api.request("POST", PODS, {"metadata": {"name": "db", "labels": {"app": "db"}}, "spec": spec})
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    api.request("PATCH", f"{PODS}/db/status", {"status": status})
    protect(api, "db")
    return api


def test_a_node_that_is_down_is_drained_only_if_asked_or_if_it_was_ready(api):
    api.create_node("w1", ready=False)
    skipping = upgrading(api)
    assert not perform("drain", skipping)["changed"]
    assert "not Ready, so it was not drained" in skipping.notes[0]
    for draining in (upgrading(api, upgrade_node_always_cordon="yes"), upgrading(api, was_ready=True)):
        perform("drain", draining)
        assert cordoned(api)
        perform("uncordon", draining)
        assert not cordoned(api)


def test_a_failed_drain_may_stay_cordoned_or_be_passed_over(guarded):
    with pytest.raises(NodenameError, match=r"default/db.*PodDisruptionBudget default/db blocks.*stays cordoned"):
        perform("drain", upgrading(guarded, upgrade_node_uncordon_after_drain_failure=False))
    assert cordoned(guarded)
    lenient = upgrading(guarded, upgrade_node_fail_if_drain_fails=False)
    perform("drain", lenient)
    assert "was uncordoned" in lenient.notes[0]
    assert not cordoned(guarded)


def test_the_fallback_deletes_what_the_budget_protects(guarded):
    fallback = {
        "drain_fallback_enabled": True,
        "drain_fallback_grace_period": 0,
        "drain_fallback_retry_delay_seconds": 0,
    }
    context, told = upgrading(guarded, **fallback), []
    context.runner.show = lambda text: told.append((text, len(guarded.request("GET", PODS)["items"])))
    assert perform("drain", context)["done"] == ["cordon w1", "evict default/db from w1"]
    assert [("Attempt 1 of 2" in text, "Budget default/db blocks" in text, pods) for text, pods in told] == [
        (False, True, 1),
        (True, True, 1),
    ]
    assert guarded.request("GET", PODS)["items"] == []


@pytest.mark.parametrize("setting", [{"drain_nodes": "false"}, {"drain_pod_selector": "app!=db"}])
def test_pods_can_be_left_where_they_are(guarded, setting):
    perform("drain", upgrading(guarded, **setting))
    assert cordoned(guarded)
    assert len(guarded.request("GET", PODS)["items"]) == 1
