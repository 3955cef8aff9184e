"""What can happen around the playbook events, whose real loop runs here turn by turn."""

import contextlib
import sys
from collections import Counter

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import CORDONED_BY, REASONS
from tests.simulation.cloud import Cloud
from tests.simulation.event_judge import EventJudge, is_cordoned
from tests.simulation.history import WHICH, pick
from tests.simulation.judge import DAY, require
from tests.simulation.run import Stage
from tests.simulation.world import Shape, World
from tests.support.event_models import Handler

LEAD = 6 * 3600
SHAPES = st.builds(
    Shape,
    control_planes=st.sampled_from([2, 1]),
    workers=st.sampled_from([2, 3]),
    provider_ids=st.sampled_from([True, True, False]),
)
# Whether the events so far reach the queue now.
PROMPT = st.sampled_from([True, True, False])
# Just before which of a handler's operations something else happens: the first of its name, or a later one.
MOMENTS = st.sampled_from(
    [*(("write", n) for n in (1, 2, 3)), *(("read", n) for n in (2, 3)), ("evict_round", 1), ("inspect", 1)]
)


class Killed(BaseException):
    pass


class Run(Handler):
    """`meanwhile` is called once, at its `moment`."""

    def __init__(self, history, moment=None, meanwhile=None):
        super().__init__(history.cloud, history.settings)
        self.judge, self.moment, self.meanwhile = history.judge, moment, meanwhile
        self.calls, self.takers = Counter(), []

    def call(self, function, /, *args, **kwargs):
        operation = function.__name__
        self.calls[operation] += 1
        if self.moment == (operation, self.calls[operation]):
            self.meanwhile()
        if operation == "read":
            self.takers = self.judge.workers_taking_pods()
        self.judge.takers = self.takers
        return super().call(function, *args, **kwargs)

    def never_ends(self):
        require(False, 7, f"a run never ends: {self.said}")


class EventHistory(RuleBasedStateMachine):
    world = None

    @initialize(shape=SHAPES, cap=st.sampled_from([1, 2, 9]), prunes=st.booleans())
    def build(self, shape, cap, prunes):
        judge = self.judge = EventJudge()
        self.world = Stage.world = World(shape, judge.watch)
        self.cloud = Cloud(self.world, judge.completes)
        judge.world, judge.cloud, judge.cap = self.world, self.cloud, cap
        self.settings = {
            **{"drain_retries": 0, "drain_timeout": 1, "nodename_advice_max": cap, "nodename_prune_max": "100%"},
            **{"nodename_ec2_api": not shape.provider_ids, "nodename_events_prune": prunes},
        }
        self.cloud.wait(DAY)

    def teardown(self):
        if self.world and not sys.exc_info()[0]:
            self.handler_catches_up()
            self.cloud.wait(30 * DAY)
            self.deliver(True)
            Run(self).finish()
            self.judge.has_outlived_everything()

    def settled(self, which=None):
        running = [each for each in self.world.instances[::-1] if each.running and self.cloud.is_settled(each)]
        return running if which is None else running and [pick(running, which)]

    def deliver(self, prompt):
        if prompt:
            self.cloud.queue.send(*(each.body for each in self.cloud.unsent))
            self.cloud.unsent.clear()

    @rule(which=WHICH, how=st.sampled_from(["hook", "pool", "terminate", "stop", "stopped"]), prompt=PROMPT)
    def instance_goes(self, which, how, prompt):
        for instance in self.settled(which):
            if how in ("hook", "pool"):
                self.cloud.scale_in(instance, how == "pool")
            elif how == "stopped":
                self.cloud.turn_off(instance, how)
            else:
                self.cloud.warn(instance, how)
        self.deliver(prompt)

    @rule(which=WHICH, after=st.sampled_from([60, 0]), told=st.booleans(), prompt=PROMPT)
    def instance_starts(self, which, after, told, prompt):
        self.cloud.wait(after)
        if instance := pick([each for each in self.world.instances if each.state == "stopped"], which):
            self.cloud.start(instance, told)
            self.cloud.wait(5)
        self.deliver(prompt)

    @rule(which=st.none() | WHICH, ahead=st.sampled_from([0, 3600, DAY]), prompt=PROMPT)
    def advice_comes(self, which, ahead, prompt):
        """For one instance or for all."""
        for instance in self.settled(which):
            if ahead:
                self.cloud.schedule(instance, ahead, LEAD)
            else:
                self.cloud.rebalance(instance)
        self.deliver(prompt)

    @rule(which=WHICH)
    def an_event_arrives_again_or_ahead_of_others(self, which):
        if event := pick(self.cloud.events[::-1], which):
            self.cloud.queue.send(event.body)

    @rule(later=st.sampled_from([30, 130, 700, 3600, 19 * 3600]))
    def time_passes(self, later):
        self.cloud.wait(later)

    @rule(which=WHICH, what=st.sampled_from(["uncordon", "cordon", "budget", "initialize", "pod", "crash"]))
    def someone_acts(self, which, what):
        """A pod may have been bound just before the cordon, and a crash leaves a Node not Ready for good."""
        world, nodes = self.world, self.world.nodes()[::-1]
        held = [node for node in nodes if is_cordoned(node) == (what in ("uncordon", "pod"))]
        if not (node := pick(held or nodes, which)):
            return
        instance = world.owner(node)
        if what == "uncordon" and is_cordoned(node):
            self.uncordon(node)
        elif what == "cordon" and not is_cordoned(node):
            # Annotations that an earlier `kubectl uncordon` has left would claim this cordon, which nothing can detect.
            annotations = dict.fromkeys([CORDONED_BY, REASONS])
            world.change(node, {"metadata": {"annotations": annotations}, "spec": {"unschedulable": True}})
            self.judge.by_hand.add(instance)
        elif what == "budget":
            world.api.protected.update(pod["metadata"]["name"] for pod in world.pods_on(node))
        elif what == "initialize":
            world.change(node, {"spec": {"taints": None}})
        elif what == "pod" and any(each.event.instance is instance for each in self.cloud.actions.values()):
            world.add_pod(node)
        elif what == "crash":
            instance.kubelet = "sick"
            world.wait(0)

    def uncordon(self, node):
        instance = self.world.owner(node)
        if CORDONED_BY in node["metadata"]["annotations"]:
            for event in self.judge.noted(instance, node):
                event.called_off |= event.start <= self.world.now
        self.world.change(node, {"spec": {"unschedulable": None}})
        self.judge.by_hand.discard(instance)

    def happen(self, what, which):
        if what == "kill":
            raise Killed
        if what == "other handler":
            self.deliver(True)
            Run(self).finish()
        elif what:
            self.someone_acts(which, what)

    @rule(what=st.sampled_from(["", "other handler", "kill", "uncordon", "pod", "crash"]), moment=MOMENTS, which=WHICH)
    def handler_runs(self, what, moment, which):
        with contextlib.suppress(Killed):
            Run(self, moment, lambda: self.happen(what, which)).finish()

    @rule(first=WHICH, second=WHICH, moment=MOMENTS)
    def two_handlers_race(self, first, second, moment):
        """Each gets advice of its own. The first has only looked at the cluster when the second starts."""
        self.advice_comes(first, 3600, True)
        slow = Run(self)
        slow.turn()
        self.advice_comes(second, 0, True)
        Run(self, moment, slow.finish).finish()
        slow.finish()

    @rule(which=WHICH, what=st.sampled_from(["pod", "uncordon", "kill", "other handler"]), moment=MOMENTS)
    def a_scale_in_is_disturbed(self, which, what, moment):
        self.instance_goes(which, "hook", True)
        self.handler_runs(what, moment, 0)

    @rule(which=WHICH, moment=st.sampled_from([("read", 2), ("read", 3)]))
    def a_worker_crashes_during_advice(self, which, moment):
        self.advice_comes(which, 0, True)
        self.handler_runs("crash", moment, 0)

    @rule()
    def handler_catches_up(self):
        """The messages of a killed run return first."""
        self.cloud.wait(21)
        self.deliver(True)
        Run(self).finish()
        self.judge.has_caught_up()
