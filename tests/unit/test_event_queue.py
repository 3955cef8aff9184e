"""The rules of the playbook events that need no server."""

from unittest import mock

import pytest
from botocore.exceptions import ClientError

from ansible_collections.nodename.kube.plugins.module_utils._aws import queue
from ansible_collections.nodename.kube.plugins.module_utils._aws.events import Kind, is_instance_action, notices
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.drain import Attempt, grace_period
from ansible_collections.nodename.kube.plugins.plugin_utils._model.notes import Note
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.drain.workflow import list_targets
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events.schedule import (
    LEAST_SECONDS,
    ScheduledDrain,
    deadline_of,
)
from tests.support.ansible import NO_METADATA
from tests.support.event_queue import instance, lifecycle, rebalance, scheduled, spot, state_change
from tests.support.steps import context_for

A, NEVER = instance(1), float("inf")
EVICT = Attempt(timeout=60, grace_period=-1, delay=10, evict=True)
DELETE = Attempt(timeout=60, grace_period=-1, delay=10, evict=False)
ACTION = {"action": "stop", "time": "2030-01-01T08:22:00Z"}


@pytest.mark.parametrize(
    ("event", "kind", "deadline"),
    [
        ({**spot(A), "time": "1970-01-01T00:01:00Z"}, Kind.SPOT_INTERRUPTION, 180),
        ({**spot(A), "time": ["soon"]}, Kind.SPOT_INTERRUPTION, None),
        ({**state_change(A, "stopping"), "time": "1970-01-01T00:00:00Z"}, Kind.STATE_CHANGE, 120),
        (spot(A, action="hibernate", now=60), Kind.SPOT_INTERRUPTION, 60),
        (lifecycle(A), Kind.TERMINATION, None),
        (lifecycle(A, launch=True)["detail"], Kind.LAUNCH, None),
        (rebalance(A), Kind.REBALANCE_RECOMMENDATION, None),
        (scheduled(A, startTime="Thu, 01 Jan 1970 01:00:00 GMT"), Kind.SCHEDULED_CHANGE, 3600),
        (scheduled(A), Kind.SCHEDULED_CHANGE, None),
    ],
)
def test_the_kind_and_deadline_of_an_event(event, kind, deadline):
    [notice] = notices(event)
    assert (notice.instance_id, notice.kind, notice.deadline) == (A, kind, deadline)
    assert "secret" not in repr(notice)


def test_a_health_event_is_about_the_affected_region_and_account():
    [delivered] = notices(scheduled(A))
    [told] = notices(scheduled(A, eventRegion="us-east-1", affectedAccount="111122223333"))
    assert (delivered.account, told.region, told.account) == ("", "us-east-1", "111122223333")


@pytest.mark.parametrize(
    ("kind", "stated", "deadline"),
    [
        (Kind.SPOT_INTERRUPTION, None, 1120),
        (Kind.SPOT_INTERRUPTION, 1050, 1050),
        (Kind.SCHEDULED_CHANGE, 5000, 5000),
        (Kind.SCHEDULED_CHANGE, 900, NEVER),
        (Kind.TERMINATION, None, NEVER),
    ],
)
def test_the_deadline_of_a_drain(kind, stated, deadline):
    assert deadline_of(Note(kind, A, 0, deadline=stated or 0), 1000) == deadline


def blocked_drain(attempts, deadline):
    """When each round of five seconds starts and whether it evicts, and why the drain ends."""
    drain, rounds = ScheduledDrain("n", Kind.SPOT_INTERRUPTION, attempts, 0, 0, deadline), {}
    for now in range(0, 1000, 5):
        drain.next_round = 0
        if order := drain.order(now):
            rounds[now] = order["attempt"]["evict"]
            if why := drain.after_blocked_round(now + 5):
                return rounds, why
    raise AssertionError("the drain never ends")


def test_attempts_follow_the_settings():
    rounds, why = blocked_drain([EVICT, DELETE], NEVER)
    assert rounds == {**dict.fromkeys(range(0, 60, 5), True), **dict.fromkeys(range(70, 130, 5), False)}
    assert "budget" in why


@pytest.mark.parametrize(("deadline", "last_round"), [(120, 115), (-500, 10)])
def test_a_deadline_ends_the_drain_and_overrides_no_budget(deadline, last_round):
    rounds, why = blocked_drain([EVICT] * 4, deadline)
    assert (max(rounds), all(rounds.values()), why) == (last_round, True, "The event's deadline has passed.")


@pytest.mark.parametrize(("deadline", "start"), [(120, 90), (-500, 5)])
def test_the_fallback_starts_in_time_but_never_first(deadline, start):
    rounds, _ = blocked_drain([EVICT] * 4 + [DELETE], deadline)
    assert min(now for now, evicts in rounds.items() if not evicts) == start


@pytest.mark.parametrize(("configured", "left", "given"), [(-1, 0, -1), (-1, 700, -1), (-1, 90, 90), (30, 90, 30)])
def test_no_grace_period_outlasts_the_instance(configured, left, given):
    assert grace_period(configured, [{"spec": {"terminationGracePeriodSeconds": 600}}], left) == given


def test_no_pod_is_promised_time_after_the_deadline():
    assert (
        ScheduledDrain("n", Kind.SPOT_INTERRUPTION, [EVICT], 0, 0, deadline=0).order(1)["seconds_left"]
        == LEAST_SECONDS - 1
    )


@pytest.mark.parametrize(
    ("host", "region"),
    [
        ("sqs.eu-west-1.amazonaws.com", "eu-west-1"),
        ("sqs-fips.us-gov-west-1.amazonaws.com", "us-gov-west-1"),
        ("vpce-1a2b.sqs.cn-north-1.vpce.amazonaws.com.cn", "cn-north-1"),
        ("ap-south-1.queue.amazonaws.com", "ap-south-1"),
        ("queue.amazonaws.com", "us-east-1"),
        ("127.0.0.1:5000", ""),
    ],
)
def test_the_region_in_a_queue_url(host, region):
    assert queue.region_of_queue(f"https://{host}/123456789012/events") == region


def test_an_error_that_quotes_the_token_is_told_without_it(monkeypatch):
    [notice] = notices(lifecycle(A))
    client = mock.Mock()
    error = {"Error": {"Code": "ValidationError", "Message": f"Value {notice.hook.token} is too short"}}
    client.complete_lifecycle_action.side_effect = ClientError(error, "CompleteLifecycleAction")
    client.meta.method_to_api_mapping = {"complete_lifecycle_action": "CompleteLifecycleAction"}
    monkeypatch.setattr(queue, "connect", lambda *_: client)
    with pytest.raises(NodenameError, match=r"autoscaling:CompleteLifecycleAction failed .*Value \*\*\* is too short"):
        queue.Hooks("eu-west-1").complete(notice, notice.hook)


def test_an_instance_action_is_refused_in_a_play_for_another_host():
    assert [is_instance_action(each) for each in (ACTION, {**ACTION, "action": []}, spot(A), None)] == [True] + [
        False
    ] * 3
    variables = {"inventory_hostname": "w1", "groups": {"all": []}, "nodename_imds_endpoint": NO_METADATA}
    with pytest.raises(NodenameError, match="Run it on that host itself"):
        list_targets.function(context_for("drain", {**variables, "nodename_event": ACTION}), leaving_only=True)
