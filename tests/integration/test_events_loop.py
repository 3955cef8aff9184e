"""The loop of the playbook events in this process, against a real API server and moto."""

import json
import re
import time

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events import driver, heartbeats, inbox, schedule
from tests.support.ansible import ROOT
from tests.support.event_loop import PODS, add_node, cordoned, handle, noting_kubectl, pods
from tests.support.event_queue import (
    COMPLETE,
    DELETE,
    HEARTBEAT,
    HIDE,
    RECEIVE,
    EventQueue,
    instance,
    lifecycle,
    rebalance,
    scheduled,
    spot,
    state_change,
)
from tests.support.pods import protect


@pytest.fixture
def queue():
    with EventQueue() as opened:
        yield opened


def test_all_are_cordoned_before_any_drain_and_the_most_urgent_first(api, queue, tmp_path):
    for number in range(1, 14):
        add_node(api, number)
    queue.send(scheduled(instance(1), instance(99)), rebalance(instance(2)), *(spot(instance(n)) for n in range(3, 13)))
    kubectl, commands = noting_kubectl(api, tmp_path)
    handle(api, queue, nodename_kubectl=kubectl, nodename_advice_max=2)
    assert [verb for verb, _ in commands()] == ["cordon"] * 12 + ["drain"] * 12
    assert {node for _, node in commands()[10:12]} == {"n2", "n1"}
    assert (len(cordoned(api)), pods(api), queue.counts()) == (12, {"p13"}, (0, 0))


def test_a_blocked_drain_holds_up_nothing_and_the_policy_allows_exactly_its_calls(api, queue, monkeypatch):
    monkeypatch.setattr(driver, "RENEW_SECONDS", 0.5)
    monkeypatch.setattr(heartbeats, "HEARTBEAT_SECONDS", 0.5)
    unnamed = queue.moto.launch()[0]
    add_node(api, 1)
    add_node(api, 2, provider_id=None, addresses=[unnamed["PrivateIpAddress"]])
    budget, seen = protect(api, "p1"), []

    def watch(call):
        if call.action == HEARTBEAT and len(queue.made(HEARTBEAT)) == 2:
            queue.send(spot(unnamed["InstanceId"]))
        if call.action in (COMPLETE, DELETE):
            seen.append((call.action, pods(api), queue.counts()))
        if call.action == DELETE and len(seen) == 1:
            api.request("DELETE", budget)

    queue.watch = watch
    queue.send({**lifecycle(instance(1)), "region": "eu-north-1"})
    handle(api, queue, nodename_ec2_api=True, drain_timeout=90, drain_retries=0)
    assert seen == [(DELETE, {"p1"}, (0, 2)), (COMPLETE, set(), (0, 1)), (DELETE, set(), (0, 1))]
    [completion] = queue.made(COMPLETE)
    assert (completion.region, completion.params["LifecycleActionResult"]) == ("eu-north-1", "CONTINUE")
    assert {call.params["VisibilityTimeout"] for call in queue.made(HIDE)} == {inbox.HIDE_SECONDS}
    policy = json.loads((ROOT / "docs/examples/events/iam-policy.json").read_text())
    allowed = {action for statement in policy["Statement"] for action in statement["Action"]}
    assert {call.action for call in queue.calls} == allowed


def test_what_becomes_of_each_odd_message(api, queue):
    add_node(api, 1)
    add_node(api, 2, ready=False)
    for name in ("twin-a", "twin-b"):
        api.create_node(name, f"aws:///eu-west-1a/{instance(4)}")
    direct = lifecycle(instance(1))["detail"]
    deleted = [{"Event": "autoscaling:TEST_NOTIFICATION"}, state_change(instance(2), "running")]
    deleted += [direct, {"Message": json.dumps(direct)}]
    kept = ["rubbish", "[]", '{"Records": []}', {"source": "other"}, lifecycle(instance(2), launch=True)]
    kept += [lifecycle(instance(3)), lifecycle(instance(4))]
    queue.send(*kept, *deleted)
    result = handle(api, queue)
    assert (queue.counts(), queue.completed, cordoned(api)) == ((len(kept), 0), [instance(1)], {"n1"})
    assert {call.params["InstanceId"] for call in queue.made(HEARTBEAT)} <= {instance(1)}
    for words in ("cannot be read", "not Ready yet", "has no Node here", "2 Nodes match"):
        assert words in result["said"]

    api.request("PATCH", "/api/v1/nodes/n2/status", {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})
    add_node(api, 3)
    handle(api, queue)
    assert (queue.counts(), cordoned(api), pods(api)) == ((5, 0), {"n1", "n3"}, {"p2"})
    assert sorted(queue.completed) == [instance(1), instance(2), instance(3)]


def test_messages_that_keep_returning_do_not_keep_the_run_going(api, queue, monkeypatch):
    monkeypatch.setattr(inbox, "HIDE_SECONDS", 0)
    queue.send(spot(instance(1)))
    result = handle(api, queue)
    assert (len(result["left"]), result["changed"], queue.counts()) == (1, False, (1, 0))


def test_a_failed_drain_keeps_its_hook_and_message_and_the_fallback_beats_a_deadline(api, queue, monkeypatch):
    monkeypatch.setattr(schedule, "LEAST_SECONDS", 60)
    for number in (1, 2):
        add_node(api, number)
    protect(api, "p1")
    queue.send(lifecycle(instance(1)), lifecycle(instance(2)))
    with pytest.raises(NodenameError, match=r"default/p1\. A PodDisruptionBudget forbids it\. The Node stays cordoned"):
        handle(api, queue, drain_timeout=1, drain_retries=0)
    assert (queue.completed, queue.counts(), pods(api)) == ([instance(2)], (1, 0), {"p1"})

    queue.send(spot(instance(1), age=100))
    handle(api, queue, drain_fallback_enabled=True)
    assert (queue.completed, queue.counts(), pods(api)) == ([instance(2), instance(1)], (0, 0), set())


def test_a_slow_pod_is_waited_for_and_gets_no_more_time_than_its_instance(api, queue):
    add_node(api, 1, grace=600)
    queue.send(spot(instance(1)))
    seen = []

    def stop_at_the_second_look(call):
        pod = api.find(f"{PODS}/p1")
        if pod and "deletionTimestamp" in pod["metadata"]:
            seen.append(pod["metadata"]["deletionGracePeriodSeconds"])
            if len(seen) > 1:
                api.request("DELETE", f"{PODS}/p1", {"gracePeriodSeconds": 0})

    queue.watch = stop_at_the_second_look
    done = handle(api, queue)["done"]
    assert (0 < seen[0] <= 120, pods(api), queue.counts()) == (True, set(), (0, 0))
    assert done[:2] == ["cordon n1", "evict default/p1 from n1"]


def test_check_mode_shows_the_plan_and_gives_the_messages_back(api, queue):
    add_node(api, 1)
    queue.send(lifecycle(instance(1)), spot(instance(2)))
    said = handle(api, queue, check=True)["said"]
    for words in ("cordon n1", "evict default/p1 from n1", "complete the hook", "delete the message", "no Node here"):
        assert words in said
    assert (queue.counts(), cordoned(api), pods(api)) == ((2, 0), set(), {"p1"})
    assert {call.action for call in queue.calls} == {RECEIVE, HIDE}
    assert "annotations" not in api.request("GET", "/api/v1/nodes/n1")["metadata"]
    protect(api, "p1")
    with pytest.raises(NodenameError, match="would fail to drain n1, because of 1 PodDisruptionBudget"):
        handle(api, queue, check=True)


def test_a_dead_workers_node_is_pruned_and_all_is_counted(api, queue, tmp_path):
    ids = [each["InstanceId"] for each in queue.moto.launch(5)]
    queue.moto.client().terminate_instances(InstanceIds=ids[:3])
    for number, instance_id in enumerate(ids):
        labels = {"node-role.kubernetes.io/control-plane": ""} if number == 2 else {}
        add_node(api, number, provider_id=f"aws:///eu-west-1a/{instance_id}", ready=number > 3, labels=labels)
    # EC2 says that the fourth runs.
    queue.send(*(state_change(each, "terminated") for each in ids[:4]), spot(instance(8)), spot(instance(9)))
    with pytest.raises(NodenameError, match=r"3 of 5 Nodes seem dead, and nodename_prune_max \(20%\) allows 1"):
        handle(api, queue, nodename_events_prune=True)
    assert len(cordoned(api)) == 4
    file = tmp_path / "events.prom"
    said = handle(api, queue, nodename_events_prune=True, nodename_prune_max=3, nodename_metrics=str(file))["said"]
    assert (cordoned(api), "2 messages stay in the queue" in said, instance(8) in said) == ({"n2", "n3"}, True, False)
    assert re.search(r"^\d{4}-\S+Z n0: deleted the Node", said, re.MULTILINE)
    values = dict(line.rsplit(" ", 1) for line in file.read_text().splitlines() if line[0] != "#")
    assert values['nodename_events_nodes_pruned_total{queue="events"}'] == "2"
    assert values['nodename_events_messages_total{queue="events",outcome="foreign"}'] == "2"
    assert time.time() - 60 < int(values['nodename_events_last_poll_timestamp_seconds{queue="events"}']) <= time.time()


@pytest.mark.parametrize("action", [RECEIVE, COMPLETE, DELETE])
def test_a_missing_permission_is_named_and_loses_no_message(api, queue, action):
    add_node(api, 1)
    queue.send(lifecycle(instance(1)))
    queue.denied.add(action)
    with pytest.raises(NodenameError, match=f"lack the permission {action} .* IAM policy"):
        handle(api, queue, drain_nodes=False)
    assert (queue.counts(), pods(api)) == ((1, 0), {"p1"})


def test_a_wrong_queue_is_named(api, queue):
    with pytest.raises(NodenameError, match=r"sqs:ReceiveMessage failed .* Check nodename_queue_url"):
        handle(api, queue, nodename_queue_url=f"{queue.url}-not")


def test_a_crash_of_the_receiver_ends_the_run(api, queue, monkeypatch):
    monkeypatch.setattr(inbox.Inbox, "receive", lambda *_: {}["key"])
    with pytest.raises(KeyError):
        handle(api, queue, nodename_queue_time="1h")
