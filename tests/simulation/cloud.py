"""What AWS does to the model's instances, and the events in which it tells of that."""

import itertools
from dataclasses import dataclass
from functools import cached_property

from ansible_collections.nodename.kube.plugins.module_utils._aws.ec2_api import describe
from ansible_collections.nodename.kube.plugins.module_utils._aws.events import notices
from tests.support import event_queue as bodies
from tests.support.event_models import Hooks, Queue

WARNING, HOOK_TIMEOUT, WINDOW = 120, 3600, 7200
UNINITIALIZED = {"key": "node.cloudprovider.kubernetes.io/uninitialized", "effect": "NoSchedule"}


@dataclass(eq=False)
class Event:
    """`kind` is going, advice or news. It calls for a cordon from `start` to `end`, unless it was `called_off`."""

    instance: object
    kind: str
    body: dict
    start: float
    end: float = float("inf")
    called_off: bool = False

    @cached_property
    def key(self):
        return next(notices(self.body)).key


@dataclass(eq=False)
class Action:
    """A lifecycle action. When it ends, its instance gets the state `then`."""

    event: Event
    then: str
    expires: float


class Cloud(Hooks):
    """It is the `world` of a Handler, and its hooks. `on_complete` is told of each action before it is completed."""

    def __init__(self, world, on_complete):
        super().__init__()
        self.world, self.api, self.hooks, self._on_complete = world, world.api, self, on_complete
        self.queue = Queue(lambda: world.now)
        # `unsent` are still on their way to the queue.
        self.events, self.unsent, self.actions, self.warned, self.pooled = [], [], {}, {}, set()
        self._numbers = itertools.count()

    @property
    def now(self):
        return self.world.now

    @now.setter
    def now(self, value):
        self.world.now = value

    def describe(self, ids, region):
        return describe(ids, None, region, wait_timeout=0)["instances"]

    def tell(self, instance, kind, body, start=None, end=float("inf")):
        self.events.append(Event(instance, kind, body, start or self.now, end))
        self.unsent.append(self.events[-1])
        return self.events[-1]

    def about(self, instance, *kinds):
        return [each for each in self.events if each.instance is instance and each.kind in kinds]

    def is_settled(self, instance):
        busy = instance in self.warned or any(each.event.instance is instance for each in self.actions.values())
        return not busy and instance not in self.pooled

    def turn_off(self, instance, state):
        self.warned.pop(instance, None)
        self.world.set_state(instance, state)
        self.tell(instance, "going", bodies.state_change(instance.id, state, now=self.now))

    def start(self, instance, told):
        """That takes a while, and only some rules deliver the event of it."""
        self.wait(5)
        self.world.set_state(instance, "running")
        for event in self.about(instance, "going"):
            event.end = min(event.end, self.now)
        if told:
            self.tell(instance, "news", bodies.state_change(instance.id, "running", now=self.now))
        if instance in self.pooled:
            self.pooled.remove(instance)
            self._hook(instance, "news", "running", launch=True, Origin="WarmPool")
            self.world.change(self.world.node_of(instance), {"spec": {"taints": [UNINITIALIZED]}})

    def warn(self, instance, action):
        self.warned[instance] = (self.now + WARNING, {"stop": "stopped", "terminate": "terminated"}[action])
        self.tell(instance, "going", bodies.spot(instance.id, action=action, now=self.now))

    def scale_in(self, instance, pool):
        self._hook(instance, "going", "stopped" if pool else "terminated", Destination="WarmPool" if pool else "EC2")

    def rebalance(self, instance):
        self.tell(instance, "advice", bodies.rebalance(instance.id, now=self.now))

    def schedule(self, instance, ahead, lead):
        start, arn = int(self.now) + ahead, f"arn:{next(self._numbers)}"
        body = bodies.scheduled(instance.id, start=start, end=start + WINDOW, now=self.now, eventArn=arn)
        self.tell(instance, "advice", body, start - lead, start + WINDOW)

    def _hook(self, instance, kind, then, **detail):
        token = f"token-{next(self._numbers)}"
        body = bodies.lifecycle(instance.id, now=self.now, LifecycleActionToken=token, **detail)
        self.actions[token] = Action(self.tell(instance, kind, body), then, self.now + HOOK_TIMEOUT)

    def keep_alive(self, notice, hook):
        if action := self.actions.get(hook.token):
            action.expires = self.now + HOOK_TIMEOUT
        return bool(action)

    def complete(self, notice, hook):
        if action := self.actions.get(hook.token):
            self._on_complete(action)
            self._end(hook.token)
        return bool(action)

    def _end(self, token):
        action = self.actions.pop(token)
        if action.then != "running":
            self.pooled.update([action.event.instance] if action.then == "stopped" else [])
            self.turn_off(action.event.instance, action.then)

    def wait(self, seconds):
        """What was due in the meantime happens at its own time."""
        end = self.now + seconds
        due = [(when, self.turn_off, (instance, state)) for instance, (when, state) in self.warned.items()]
        due += [(action.expires, self._end, (token,)) for token, action in self.actions.items()]
        for when, happen, arguments in sorted((each for each in due if each[0] <= end), key=lambda each: each[0]):
            self.world.wait(max(0, when - self.now))
            happen(*arguments)
        self.world.wait(end - self.now)
