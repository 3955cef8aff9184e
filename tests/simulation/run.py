"""One ansible-playbook process of the model. Its steps are the collection's own."""

import contextlib
import fnmatch
import sys
import time
from collections import ChainMap
from types import SimpleNamespace
from unittest import mock

from ansible_collections.nodename.kube.plugins.module_utils._aws import ec2_api
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.api import JSON, Api, ApiError
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from ansible_collections.nodename.kube.plugins.plugin_utils._engine import runs
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.calls import ConnectionFailed
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.context import Context
from ansible_collections.nodename.kube.plugins.plugin_utils._engine.step import dispatch
from ansible_collections.nodename.kube.plugins.plugin_utils._model.inventory import Variables
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.registry import (
    step_named,
    workflow_of,
)
from tests.simulation.api import copied
from tests.simulation.ec2 import ModelEc2
from tests.simulation.hosts import Modules
from tests.simulation.tasks import Failed, Walk, load, render
from tests.support.steps import every_step

SETTINGS = {"drain_retries": 0, "drain_timeout": "3s", "nodename_prune_max": "100%", "nodename_ready_timeout": 4}


class Stage:
    """The history that is being played, for the stand-ins that `staged` puts into the collection."""

    world = judge = None
    alive = frozenset()


class ModelKubectl(Api):
    """The controller's. Without a context it takes the kubeconfig's current one when it starts."""

    def __init__(self, binary, kubeconfig, context=None):
        super().__init__()
        self._context = context or Stage.world.context

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def retrying(self, seconds):
        return self

    def run(self, *args, retry):
        return self._context

    def request(self, method, path, body=None, content_type=JSON, retry=True):
        world = Stage.world
        Stage.judge.reaches(self._context)
        if self._context == "blue" and not world.api_is_up:
            raise ApiError("The API does not answer.", "Unreachable")
        return (world.api if self._context == "blue" else world.green).request(method, path, body, content_type)


@contextlib.contextmanager
def staged():
    """Give the collection the model's clock, kubectl, EC2 and processes."""
    every_step()
    now = {"time": lambda: Stage.world.now, "monotonic": lambda: Stage.world.now}
    clock = SimpleNamespace(**{**vars(time), **now, "sleep": lambda seconds: Stage.world.wait(seconds)})
    with contextlib.ExitStack() as stack:
        for module in [module for name, module in sys.modules.items() if ".nodename.kube.plugins." in name]:
            if vars(module).get("time") is time:
                stack.enter_context(mock.patch.object(module, "time", clock))
            if vars(module).get("Kubectl") is Kubectl and ".plugin_utils." in module.__name__:
                stack.enter_context(mock.patch.object(module, "Kubectl", ModelKubectl))
        stack.enter_context(mock.patch.multiple(ec2_api, _client=lambda *_: ModelEc2(Stage.world)))
        processes = {
            "main_pid": lambda: Stage.judge.run.pid,
            "_started": lambda pid: "0" if pid in Stage.alive else None,
        }
        stack.enter_context(mock.patch.multiple(runs, _machine=lambda: "controller", **processes))
        yield


class Runner:
    def __init__(self, run, host):
        self._run, self._host = run, host

    def execute(self, module, args):
        instance = Stage.world.answers_for(self._host)
        if not instance:
            raise ConnectionFailed(OSError("no route to host"), unreachable=True)
        Stage.judge.connects(self._host, instance)
        return copied(Modules(Stage.world, Stage.judge, instance).execute(module.rpartition(".")[2], copied(args)))

    def set_aside(self, text):
        return text

    kept = set_aside

    def variables(self, variables, templated):
        return Variables(variables, lambda name: render(variables[name], variables))

    def match_hosts(self, pattern):
        hosts = fnmatch.filter(self._run.groups["all"], pattern)
        return hosts, {pattern: bool(hosts)}

    def is_from_inventory(self, name):
        return name not in self._run.extra

    def can_ask(self):
        return False

    def show(self, text):
        pass

    def paint(self, text, tone):
        return text


class Run:
    """It has read the inventory as it was at its start. `error` is None until it ends, and empty if it ends well."""

    def __init__(self, pid, command):
        self.pid, self.command, self.error, self.next = pid, command, None, ""
        self.extra = {**SETTINGS, **command.variables}
        entries = Stage.world.inventory
        self._own = {name: {"group_names": [_group(entry)], **entry.variables} for name, entry in entries.items()}
        self._own["localhost"] = {"group_names": []}
        self.groups = {"all": list(entries), "kube_control_plane": [], "kube_node": []}
        for name, entry in entries.items():
            self.groups[_group(entry)].append(name)
        self._hostvars = {name: ChainMap(self.extra, own) for name, own in self._own.items()}
        self._steps = self._play()

    def facts(self, host):
        return self._own[host]

    def variables(self, host, given):
        magic = {"inventory_hostname": host, "groups": self.groups, "hostvars": self._hostvars}
        magic.update(dict.fromkeys(["ansible_play_batch", "ansible_play_hosts_all", "ansible_play_hosts"], (host,)))
        return {"ansible_inventory_sources": [], **magic, **self._own[host], **given, **self.extra}

    def step(self, host, delegate, variables, arguments):
        runner, name = Runner(self, delegate or host), arguments.pop("do")
        context = Context(variables, runner, workflow_of(runner.variables(variables, False)), delegate=delegate)
        try:
            with context.cleanup:
                result = copied(dispatch(step_named(name), context, arguments))
        except (NodenameError, ConnectionFailed) as error:
            result = {"failed": True, "msg": str(error), "unreachable": isinstance(error, ConnectionFailed)}
        Stage.judge.has_run(name, result, self.facts(host))
        return result

    def advance(self):
        """Run one step."""
        try:
            self.next = next(self._steps)
        except StopIteration:
            self.error = ""
        except Failed as failure:
            self.error = str(failure)

    def _play(self):
        command = self.command
        for role, name in command.roles:
            yield from Walk(self, command.host).tasks(load(f"roles/{role}/tasks/{name}.yml"), f"roles/{role}/tasks")
            Stage.judge.has_run(name, {}, self.facts(command.host))
        given = {
            "__nodename_all_nodes": self.groups["all"],
            "__nodename_all_control_planes": self.groups["kube_control_plane"],
        }
        for play in [] if command.roles else load(f"playbooks/{command.name}.yml"):
            chosen = render(play.get("hosts", "!all"), {**given, "hostvars": self._hostvars})
            for host in [] if chosen == "!all" else [chosen] if isinstance(chosen, str) else chosen:
                variables, tags = {**given, **play.get("vars", {})}, [*command.tags, *play.get("tags", [])]
                yield from Walk(self, host).tasks(play["tasks"], "playbooks", variables, (), tags)


def _group(entry):
    return "kube_control_plane" if entry.meant.control_plane else "kube_node"
