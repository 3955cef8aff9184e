import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._aws import events
from ansible_collections.nodename.kube.plugins.module_utils._aws.events import event_instance_ids, leaving_instance_ids
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError

A, B = "i-0aaaa1111bbbb2222", "i-0cccc3333dddd4444"
TERMINATING, LAUNCHING = "autoscaling:EC2_INSTANCE_TERMINATING", "autoscaling:EC2_INSTANCE_LAUNCHING"
TEST = {"Event": "autoscaling:TEST_NOTIFICATION", "AutoScalingGroupName": "workers"}


def ec2(kind, instance_id=A, **detail):
    return {"source": "aws.ec2", "detail-type": kind, "detail": {"instance-id": instance_id, **detail}}


def state(name, instance_id=A):
    return ec2("EC2 Instance State-change Notification", instance_id, state=name)


def autoscaling(kind, **detail):
    return {"source": "aws.autoscaling", "detail-type": kind, "detail": {"EC2InstanceId": A, **detail}}


def health(*ids, **detail):
    entities = [{"entityValue": each} for each in ids]
    detail = {"service": "EC2", "eventTypeCategory": "scheduledChange", "affectedEntities": entities, **detail}
    return {"source": "aws.health", "detail-type": "AWS Health Event", "detail": detail}


def entities(*listed):
    return health(statusCode="open", affectedEntities=list(listed))


def arn(resource, partition="aws", region="eu-west-1"):
    return f"arn:{partition}:ec2:{region}:111122223333:{resource}"


LEAVING = [
    ec2("EC2 Spot Instance Interruption Warning", **{"instance-action": "terminate"}),
    ec2("EC2 Capacity Reservation Instance Interruption Warning", **{"instance-action": "terminate"}),
    ec2("EC2 Instance Rebalance Recommendation"),
    autoscaling("EC2 Instance Terminate Successful"),
    health("h-0123456789abcdef0", A),
    health(A, "vol-1", arn("dedicated-host/h-0123456789abcdef0")),
    *map(state, ["stopping", "stopped", "shutting-down", "terminated"]),
    autoscaling("EC2 Instance-terminate Lifecycle Action", LifecycleTransition=TERMINATING),
    {"EC2InstanceId": A, "LifecycleTransition": TERMINATING},
    {"EC2InstanceId": A, "Event": "autoscaling:EC2_INSTANCE_TERMINATE"},
    health(A),
    health(arn(f"instance/{A}")),
    health(arn(f"instance/{A}", "aws-cn", "cn-north-1"), A),
    health(arn(f"instance/{A}", "aws-us-gov", "us-gov-west-1")),
    *(entities({"entityValue": A, "status": status}) for status in ("PENDING", "IMPAIRED", "UNKNOWN")),
    entities({"entityValue": "vol-1", "status": "RESOLVED"}, {"entityValue": A}),
]
STAYING = [
    *map(state, ["pending", "running"]),
    autoscaling("EC2 Instance-launch Lifecycle Action", LifecycleTransition=LAUNCHING),
    autoscaling("EC2 Instance Launch Successful"),
    {"EC2InstanceId": A, "LifecycleTransition": LAUNCHING},
    {"EC2InstanceId": A, "Event": "autoscaling:EC2_INSTANCE_LAUNCH"},
    health(A, statusCode="closed"),
    entities({"entityValue": A, "status": "RESOLVED"}),
    entities({"entityValue": arn(f"instance/{A}"), "statusCode": "RESOLVED"}),
    autoscaling("EC2 Instance Launch Unsuccessful"),
    autoscaling("EC2 Instance Terminate Unsuccessful"),
    {"EC2InstanceId": A, "Event": "autoscaling:EC2_INSTANCE_TERMINATE_ERROR"},
]
WRAPPERS = [
    json.dumps,
    lambda event: "\ufeff" + json.dumps(event, indent=1).replace("\n", "\r\n"),
    lambda event: [event],
    lambda event: {"Type": "Notification", "Message": json.dumps(event)},
    lambda event: {"MessageId": "1", "Body": json.dumps(event)},
    lambda event: {"Messages": [{"Body": json.dumps(event)}]},
    lambda event: {"Records": [{"eventSource": "aws:sqs", "body": json.dumps(event)}]},
    lambda event: {"Records": [{"EventSource": "aws:sns", "Sns": {"Message": json.dumps(event)}}]},
]


@pytest.mark.parametrize("event", LEAVING)
def test_leaving(event):
    assert event_instance_ids(event) == leaving_instance_ids(event) == [A]


@pytest.mark.parametrize("event", STAYING)
def test_a_start_drains_nothing(event):
    assert (event_instance_ids(event), leaving_instance_ids(event)) == ([A], [])


@pytest.mark.parametrize("event", [TEST, {"source": "aws.autoscaling", "detail": TEST}, [], {"Messages": []}])
def test_nothing_to_do(event):
    assert event_instance_ids(event) == []


@pytest.mark.parametrize("no_id", [{"EC2InstanceId": ""}, {"EC2InstanceId": None}, {}])
def test_a_launch_that_made_no_instance_does_not_hold_up_its_batch(no_id):
    bridged = {"source": "aws.autoscaling", "detail-type": "EC2 Instance Launch Unsuccessful", "detail": no_id}
    notified = {"Event": "autoscaling:EC2_INSTANCE_LAUNCH_ERROR", **no_id}
    batch = [bridged, {"Message": json.dumps(notified)}, state("stopping", B)]
    assert event_instance_ids(batch) == leaving_instance_ids(batch) == [B]


def test_an_open_event_drains_only_the_instances_that_are_not_resolved():
    event = entities({"entityValue": A, "status": "PENDING"}, {"entityValue": B, "status": "RESOLVED"})
    assert (event_instance_ids(event), leaving_instance_ids(event)) == ([A, B], [A])
    assert leaving_instance_ids([event, state("stopping", B)]) == [A, B]


def test_batches_keep_their_order_and_drop_repeats():
    batch = [state("running", B), TEST, health(A, B), state("stopped", A)]
    assert (event_instance_ids(batch), leaving_instance_ids(batch)) == ([B, A], [A, B])


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from([*LEAVING, *STAYING, TEST]), st.lists(st.sampled_from(WRAPPERS), max_size=3))
def test_wrapping_changes_nothing(event, wrappers):
    wrapped = event
    for wrap in wrappers:
        wrapped = wrap(wrapped)
    assert event_instance_ids(wrapped) == event_instance_ids(event)
    assert leaving_instance_ids(wrapped) == leaving_instance_ids(event)


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({}, "Unknown event"),
        ({"source": "aws.s3", "detail": {"instance-id": A}}, "aws.s3"),
        (ec2("EC2 Spot Instance Request Fulfillment"), "Request Fulfillment"),
        (health(A, service="RDS"), "Unknown event"),
        (health(A, eventTypeCategory="accountNotification"), "Unknown event"),
        (health(), "Unknown event"),
        (health("vol-1"), "vol-1"),
        (health(A, "i-12"), "i-12"),
        (autoscaling("EC2 Instance Put Into Standby"), "Unknown event"),
        (health(arn(f"volume/{A}")), "where an instance id belongs"),
        (health(arn(f"instance/{A}/more")), "where an instance id belongs"),
        (health(f"arn:aws:ssm:eu-west-1:111122223333:instance/{A}"), "where an instance id belongs"),
        (autoscaling("EC2 Instance-terminate Lifecycle Action", EC2InstanceId=""), "Unknown event"),
        ({"EC2InstanceId": "", "LifecycleTransition": TERMINATING}, "Unknown event"),
        (entities({"entityValue": A}, None), "where an instance id belongs"),
        (health(A, None), "where an instance id belongs"),
        ({"source": "aws.ec2", "detail": "text"}, "where an instance id belongs"),
        (state("stopped", f"{A}\n--force"), "where an instance id belongs"),
        (state("stopped", [A]), "where an instance id belongs"),
        ([state("stopped"), {"a": 1}], "keys 'a'"),
        (None, "not an AWS event"),
        ("", "not valid JSON"),
        pytest.param("[" * 200_000, "not valid JSON", id="too deep to parse"),
        pytest.param("[" * 18 + "]" * 18, "16 deep", id="too deep"),
        pytest.param(" " * (events.MAX_TEXT_LENGTH + 1), "longer than", id="too long"),
        pytest.param([[[[]] * 100] * 100] * 100, "50000 parts", id="too many parts"),
    ],
)
def test_refusals(event, message):
    with pytest.raises(NodenameError, match=message):
        event_instance_ids(event)


@pytest.mark.parametrize("event", ['{"LifecycleActionToken": "secret"', {"LifecycleActionToken": "secret"}])
def test_errors_leave_out_tokens(event):
    with pytest.raises(NodenameError) as caught:
        event_instance_ids(event)
    assert "secret" not in str(caught.value)


def test_missing_jmespath(monkeypatch):
    monkeypatch.setitem(sys.modules, "jmespath", None)
    with pytest.raises(NodenameError, match="pip install jmespath"):
        event_instance_ids(TEST)
