"""A queue and lifecycle hooks in memory, and the real loop of the playbook events turned by hand, on a given clock."""

import itertools
import json
from dataclasses import dataclass

from ansible_collections.nodename.kube.plugins.module_utils._aws.queue import Message
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events.loop import Loop
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events.services import Services
from tests.support.moto_server import REGION


@dataclass
class Stored:
    body: str
    sent: float
    hidden_until: float = 0


class Queue:
    """It hands out ten messages at a time, in the order in which they were sent."""

    region = REGION

    def __init__(self, clock):
        self.clock, self.messages, self._ids = clock, {}, itertools.count()

    def send(self, *bodies):
        for body in bodies:
            text = body if isinstance(body, str) else json.dumps(body)
            self.messages[f"m{next(self._ids)}"] = Stored(text, self.clock())

    def receive(self, wait, hide):
        visible = [key for key, each in self.messages.items() if each.hidden_until <= self.clock()][:10]
        for key in visible:
            self.messages[key].hidden_until = self.clock() + hide
        return [Message(key, self.messages[key].sent, self.messages[key].body, key) for key in visible]

    def hide(self, message, seconds):
        if message.id in self.messages:
            self.messages[message.id].hidden_until = self.clock() + seconds

    def delete(self, message):
        self.messages.pop(message.id, None)


class Hooks:
    """`over` has the tokens of the actions that have ended, and `completed` the notices that were answered in time."""

    def __init__(self):
        self.over, self.completed = set(), []

    def keep_alive(self, notice, hook):
        return hook.token not in self.over

    def complete(self, notice, hook):
        active = self.keep_alive(notice, hook)
        self.completed += [notice] if active else []
        self.over.add(hook.token)
        return active


class Handler:
    """One run. `world` has the `api`, the `queue`, the `hooks`, `describe` and `now`, which a turn moves on."""

    def __init__(self, world, variables, seconds=0, hosts=None):
        self.world, self.log = world, []
        services = Services(world.queue, world.hooks, self.call, world.describe, self.log.append, lambda: world.now)
        self.loop = Loop(services, Settings(variables), world.now + seconds, hosts)

    def call(self, function, /, *args, **kwargs):
        return function(self.world.api, *args, **kwargs)

    def turn(self):
        self.loop.inbox.renew()
        self.loop.heartbeats.beat()
        self.loop.inbox.receive(1)
        self.loop.turn()
        self.world.now += 0.25

    def finish(self, most=400):
        """Turn until a real run would end."""
        for _ in range(most):
            self.turn()
            if self.loop.inbox.calm and not self.loop.busy:
                self.loop.inbox.give_back()
                return self
        return self.never_ends()

    def never_ends(self):
        raise AssertionError(f"the run never ends: {self.said}")

    @property
    def said(self):
        return "\n".join(self.log)
