"""What the playbook events decides, against a real API server. AWS and the clock are models."""

import json
import time

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube import cordons
from ansible_collections.nodename.kube.plugins.module_utils._kube.api import ApiError
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import NO_BALANCER, NOTES
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.instances import by_instance
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events.book import MOST_NOTES
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events.journal import stamp
from tests.support.event_loop import PODS, add_node, cordoned, pods
from tests.support.event_models import Handler, Hooks, Queue
from tests.support.event_queue import ACCOUNT, event, instance, lifecycle, rebalance, scheduled, spot, state_change
from tests.support.fleet import dead_host
from tests.support.pods import protect

A, HOUR, DAY = instance(1), 3600, 86400
CONTROL_PLANE = {"labels": {"node-role.kubernetes.io/control-plane": ""}}
UNINITIALIZED = {"key": "node.cloudprovider.kubernetes.io/uninitialized", "effect": "NoSchedule"}


class World:
    def __init__(self, server, api):
        self.server, self.api, self.now, self.states = server, api, time.time(), {}
        self.queue, self.hooks = Queue(lambda: self.now), Hooks()

    def describe(self, ids, region):
        if self.states is None:
            raise NodenameError("The AWS credentials lack the permission ec2:DescribeInstances.")
        return {key: {"state": self.states[key], "private_ipv4": "10.0.0.1"} for key in ids if key in self.states}

    def add(self, *numbers, **more):
        """They have been Ready for a month."""
        for number in numbers:
            add_node(self.server, number, **more)
            self.report(number, ago=30 * DAY)

    def report(self, number, ready=True, ago=0):
        condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": stamp(self.now - ago)}
        self.server.request("PATCH", f"/api/v1/nodes/n{number}/status", {"status": {"conditions": [condition]}})

    def edit(self, number, **spec):
        self.server.request("PATCH", f"/api/v1/nodes/n{number}", {"spec": spec})

    def node(self, number):
        return self.server.request("GET", f"/api/v1/nodes/n{number}")

    def run(self, *bodies, after=0, hosts=None, **variables):
        self.now += after
        self.queue.send(*bodies)
        return Handler(self, variables, hosts=hosts).finish()

    @property
    def cordoned(self):
        return cordoned(self.server)


@pytest.fixture
def world(api):
    with Kubectl(str(api.bin / "kubectl"), str(api.kubeconfig)) as kubectl:
        yield World(api, kubectl)


def test_maintenance_for_every_instance_waits_for_its_time_and_takes_turns(world):
    world.add(1, 2, 3, **CONTROL_PLANE)
    world.add(4, 5, 6, 7, 8)
    start, everyone = world.now + 21 * DAY, [instance(number) for number in range(1, 9)]
    run = world.run(scheduled(*everyone, "h-0123456789abcdef0", start=start, end=start + 2 * HOUR))
    assert (world.cordoned, world.queue.messages, run.said.count("is noted for")) == (set(), {}, 8)
    run = world.run(after=21 * DAY - 5 * HOUR, nodename_advice_max=3)
    assert (world.cordoned, len(pods(world.server))) == ({"n1", "n4", "n5"}, 5)
    assert "n2: the scheduled change of" in run.said
    assert "the control plane n1 is cordoned" in run.said
    world.run(scheduled(A, instance(4), statusCode="closed", now=world.now), nodename_advice_max=3)
    assert world.cordoned == {"n2", "n5", "n6"}
    world.run(after=8 * HOUR)
    assert world.cordoned == set()


def test_a_retirement_starts_at_once_and_a_change_that_is_put_off_waits_again(world):
    world.add(1, 2, 3)
    retirement = scheduled(A, start=world.now + 14 * DAY, eventTypeCode="AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED")
    first = scheduled(instance(2), start=world.now + HOUR)
    world.run(retirement, first, nodename_advice_max=2)
    assert world.cordoned == {"n1", "n2"}
    later = world.now + 60
    world.run(scheduled(instance(2), start=later + DAY, now=later), first, after=60, nodename_advice_max=2)
    assert world.cordoned == {"n1"}
    world.run(state_change(A, "running", now=later))
    assert world.cordoned == set()


def test_advice_spares_the_last_worker_and_gives_one_back(world):
    world.add(1, 2)
    world.add(3, **CONTROL_PLANE)
    world.add(4, taints=[{"key": "gpu", "effect": "NoSchedule"}])
    run = world.run(rebalance(A), rebalance(instance(2)), nodename_advice_max="100%")
    assert (world.cordoned, "no other worker would take its pods" in run.said) == ({"n1"}, True)
    world.run(spot(instance(2)), nodename_advice_max="100%")
    assert world.cordoned == {"n2"}


@pytest.mark.parametrize(("mode", "held", "left"), [("drain", {"n1"}, 1), ("cordon", {"n1"}, 2), ("ignore", set(), 2)])
def test_a_rebalance_follows_its_setting_and_lapses(world, mode, held, left):
    world.add(1, 2)
    settings = {"nodename_on_rebalance": mode, "nodename_drain_exclude_lb": True, "nodename_drain_taint": "going"}
    world.run(rebalance(A), **settings)
    assert (world.cordoned, len(pods(world.server)), world.queue.messages) == (held, left, {})
    assert (NO_BALANCER in world.node(1)["metadata"]["labels"]) == bool(held)
    assert world.run(after=HOUR - 60, **settings).loop.journal.outcome.done == []
    world.run(after=60, **settings)
    assert (world.cordoned, NO_BALANCER in world.node(1)["metadata"]["labels"]) == (set(), False)
    assert "going" not in json.dumps(world.node(1)["spec"])


@pytest.mark.parametrize("operation", ["read", "write"])
@pytest.mark.parametrize("nth", [2, 3])
def test_two_handlers_keep_the_cap_together(world, operation, nth):
    """The second has a message of its own, and runs from start to end in the middle of the first."""
    world.add(1, 2, 3)
    world.queue.send(scheduled(A))
    calls = []

    class Interrupted(Handler):
        def call(self, function, /, *args, **kwargs):
            name = function.__name__
            calls.append(name)
            if name == operation and calls.count(name) == nth:
                world.run(rebalance(instance(2)))
            answer = super().call(function, *args, **kwargs)
            assert len(world.cordoned) <= 1
            return answer

    Interrupted(world, {}).finish()
    assert (len(world.cordoned), len(pods(world.server)), world.queue.messages) == (1, 2, {})


def test_outdated_events_drain_nothing(world):
    world.add(*range(1, 8))
    world.states = {instance(4): "running", instance(7): "stopping"}
    world.report(3, ago=60)
    old_hook = lifecycle(instance(5), age=HOUR)
    world.hooks.over.add(old_hook["detail"]["LifecycleActionToken"])
    run = world.run(
        *(state_change(A, "running", age=5), state_change(A, "stopping", age=20), spot(instance(2), age=3 * DAY)),
        *(state_change(instance(number), "stopping", age=100) for number in (3, 4)),
        *(old_hook, rebalance(instance(6), age=2 * HOUR), state_change(instance(7), "stopping", age=HOUR)),
    )
    assert (world.cordoned, world.queue.messages, run.said.count("is outdated")) == ({"n7"}, {}, 6)
    world.run(state_change(A, "stopped", age=10))
    assert world.cordoned == {"n7"}


def test_without_the_newer_permissions_the_rest_is_done(world, monkeypatch):
    world.add(1, 2)
    world.states, request = None, world.api.request

    def forbidding(method, path, *args, **more):
        if path.endswith("/events"):
            raise ApiError("forbidden", "Forbidden")
        return request(method, path, *args, **more)

    monkeypatch.setattr(world.api, "request", forbidding)
    run = world.run(spot(A), spot(instance(2), age=DAY))
    outcome = run.loop.journal.outcome
    assert (world.cordoned, world.queue.messages, outcome.problems, run.loop.failures()) == ({"n1"}, {}, [], [])
    assert ["ec2:DescribeInstances" in outcome.notes[0], "No Kubernetes Events" in outcome.notes[1]] == [True, True]


@pytest.mark.parametrize("told", [True, False])
def test_the_cordon_for_a_stop_ends_when_the_instance_is_back(world, told):
    world.add(1)
    world.run(state_change(A, "stopping"))
    world.report(1, ready=False)
    world.run(after=DAY)
    assert (world.cordoned, world.node(1)["metadata"]["annotations"]["nodename.kube/account"]) == ({"n1"}, ACCOUNT)
    if told:
        world.queue.send(state_change(A, "running", now=world.now))
    else:
        world.report(1)
    world.run()
    recorded = world.server.request("GET", "/api/v1/events")["items"]
    ours = [
        each["reason"] for each in recorded if each["involvedObject"].get("uid") == world.node(1)["metadata"]["uid"]
    ]
    assert (world.cordoned, sorted(ours)) == (set(), ["Cordoned", "ReasonEnded"])


@pytest.mark.parametrize("by_drain", [False, True])
def test_the_way_through_a_warm_pool(world, by_drain):
    world.run(lifecycle(instance(9), launch=True, Origin="EC2", Destination="WarmPool"))
    world.add(1)
    if by_drain:
        cordons.change_node(world.api, "n1", "", lambda node: cordons.cordon(node, "drain", {}))
    else:
        world.run(lifecycle(A, Destination="WarmPool"))
    world.run(after=3 * DAY)
    assert (world.cordoned, len(world.hooks.completed), world.queue.messages) == ({"n1"}, 2 - by_drain, {})
    world.edit(1, taints=[UNINITIALIZED])
    run = world.run(lifecycle(A, launch=True, now=world.now, Origin="WarmPool", Destination="AutoScalingGroup"))
    assert (world.cordoned, len(world.hooks.completed), "uninitialized" in run.said) == (set(), 2 - by_drain, True)
    world.edit(1, taints=None)
    world.run()
    assert (len(world.hooks.completed), world.queue.messages) == (3 - by_drain, {})


def test_other_cordons_and_an_events_cordon_outlast_each_other(world):
    world.add(1, 2)
    cordons.change_node(world.api, "n1", "", lambda node: cordons.cordon(node, "maintenance", {}))
    world.edit(2, unschedulable=True)
    world.run(spot(A), state_change(instance(2), "stopping"))
    cordons.change_node(world.api, "n1", "", lambda node: cordons.lift(node, ["maintenance"]))
    run = world.run(lifecycle(instance(2), launch=True, now=world.now + 5), after=5)
    assert (world.cordoned, world.hooks.completed, "is cordoned (operator)" in run.said) == ({"n1", "n2"}, [], True)


@pytest.mark.parametrize("make", [spot, lifecycle, rebalance, scheduled])
def test_an_uncordon_calls_the_event_off_for_good(world, make):
    world.add(1, 2)
    protect(world.server, "p1")
    body = make(A)
    world.queue.send(body)
    run = Handler(world, {"nodename_drain_taint": "going"})
    for _ in range(4):
        run.turn()
    assert world.cordoned == {"n1"}
    world.edit(1, unschedulable=None)
    assert ("is called off" in run.finish().said, run.loop.failures()) == (True, [])
    world.run(body, after=30)
    assert (world.cordoned, world.hooks.completed, world.queue.messages) == (set(), [], {})
    assert "going" not in json.dumps(world.node(1)["spec"])
    world.run(spot(A, now=world.now), drain_nodes=False)
    assert world.cordoned == {"n1"}


def test_a_doomed_node_gives_up_its_turn_and_a_failed_termination_lifts_the_cordon(world):
    world.add(1, 2, 3)
    world.run(scheduled(A), scheduled(instance(2)))
    world.run(lifecycle(A))
    assert world.cordoned == {"n1", "n2"}
    world.run(event("aws.autoscaling", "EC2 Instance Terminate Unsuccessful", {"EC2InstanceId": A}, -9), after=9)
    assert (world.cordoned, world.queue.messages) == ({"n2"}, {})
    world.run(scheduled(instance(2), statusCode="closed", now=world.now))
    assert world.cordoned == {"n1"}


def test_a_pod_that_tolerates_the_cordon_holds_up_no_hook(world):
    world.add(1)
    spec = {"nodeName": "n1", "containers": [{"name": "a", "image": "a"}], "tolerations": [{"operator": "Exists"}]}

    class Returning(Handler):
        def call(self, function, /, *args, **kwargs):
            operation = function.__name__
            answer = super().call(function, *args, **kwargs)
            if operation == "evict_round" and "back" not in pods(world.server):
                time.sleep(1)
                world.server.request("POST", PODS, {"metadata": {"name": "back"}, "spec": spec})
            return answer

    world.queue.send(lifecycle(A))
    Returning(world, {}).finish(most=10)
    assert (len(world.hooks.completed), pods(world.server)) == (1, {"back"})


@pytest.mark.parametrize(
    ("body", "ready_for", "state", "held"),
    [
        (lambda: spot(A), DAY, None, {"n1"}),
        (lambda: spot(A), DAY, "terminated", set()),
        (lambda: spot(A, age=100), 30, None, set()),
        (lambda: spot(A, age=100), 30, "running", {"n1"}),
        (lambda: state_change(A, "shutting-down", age=200), 60, None, set()),
        (lambda: state_change(A, "terminated"), DAY, None, set()),
    ],
)
def test_a_k3s_node_is_not_drained_for_the_instance_that_had_its_address(world, body, ready_for, state, held):
    world.states = state and {A: state}
    world.add(1, provider_id="k3s://n1", addresses=["10.0.0.1"])
    world.report(1, ago=ready_for)
    world.run(body(), hosts=by_instance([dead_host("old", instance_id=A, ip="10.0.0.1")]))
    assert world.cordoned == held
    assert "nodename.kube/account" not in world.node(1)["metadata"].get("annotations", {})


def test_a_successor_inherits_no_cordon_and_no_maintenance(world):
    world.add(1, provider_id="k3s://n1", addresses=["10.0.0.1"])
    world.add(2)
    hosts = by_instance([dead_host("old", instance_id=A, ip="10.0.0.1")])
    world.run(scheduled(A, start=world.now + DAY), state_change(A, "shutting-down"), hosts=hosts)
    assert world.cordoned == {"n1"}
    world.now += 100
    world.report(1)
    world.run(after=DAY - HOUR)
    assert world.cordoned == set()


def test_the_notes_are_bounded_and_damage_holds_up_no_drain(world):
    world.add(1, annotations={NOTES: '{"schema": 1, "notes": {"a": {"kind": 7}}'})
    world.add(2, annotations={NOTES: '{"schema": 2}'})
    run = world.run(*(state_change(A, "running", age=age) for age in range(60, 90)), spot(A), spot(instance(2)))
    assert (world.cordoned, len(world.queue.messages), "from a later release" in run.said) == ({"n1"}, 1, True)
    assert len(json.loads(world.node(1)["metadata"]["annotations"][NOTES])["notes"]) == MOST_NOTES
