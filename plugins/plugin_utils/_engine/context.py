"""What a step sees of the task that runs it."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
from functools import cached_property
from typing import Any, Callable, Mapping, NamedTuple, Protocol, TypeVar

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.results import Result
from ...module_utils._core.secrets import hidden
from ...module_utils._host.lock import Request
from ...module_utils._kube.identity import require_cluster
from ...module_utils._kube.kubectl import Kubectl
from ...module_utils._kube.operations import perform
from .._installers.registry import ADMIN_KUBECONFIGS
from .._model.cluster import CONTROLLER
from .._model.decision import Decision, Plan
from .._model.host import Host
from .._model.inventory import Variables, read_settings
from .._model.settings import Settings
from . import runs
from .workflow import Workflow

P = TypeVar("P", bound=Plan)
# What a module, or an operation on the cluster, has returned.
Answer = Mapping[str, Any]


class ModuleFailed(NodenameError):
    def __init__(self, result: Answer) -> None:
        said = " ".join(str(result.get(key) or "") for key in ("msg", "module_stderr")).strip()
        super().__init__(hidden(said) or "the module failed without a message.")
        self.result = result


class ConnectionFailed(Exception):
    """Ansible could not run a module. If no step handles this, Ansible gets its own error back."""

    def __init__(self, cause: Exception, unreachable: bool) -> None:
        super().__init__(str(cause))
        self.cause, self.unreachable = cause, unreachable


class Runner(Protocol):
    """What Ansible does for a step."""

    def execute(self, module: str, args: Mapping[str, object]) -> Answer:
        """Run a module on the task's host, or on the one that it is delegated to."""

    def variables(self, variables: Mapping[str, object], templated: bool) -> Variables:
        """A task's variables have yet to be templated. Those in `hostvars` are `templated` when they are read."""

    def show(self, text: str) -> None:
        """Print text as it is. A task's result would be printed as JSON, with its newlines escaped."""

    def match_hosts(self, pattern: str) -> tuple[list[str], dict[str, bool]]:
        """The hosts that a pattern chooses, and for each of its parts whether that matches any."""

    def is_from_inventory(self, name: str) -> bool:
        """Whether the variable's value is the inventory's, and not one that was given for this run."""

    def can_ask(self) -> bool:
        """Whether the run has a terminal at which a question can be answered."""

    def paint(self, text: str, tone: str) -> str:
        """Colour text for a severity, or for "ok"."""


class Lock(NamedTuple):
    """`variable` is registered by the task that takes it. Work of the kind `finishing` was left for this run."""

    title: str
    variable: str
    more_seconds: int = 0
    finishing: str = ""


HOST_LOCK = Lock("the host", "__resolve_lock")


@dataclasses.dataclass
class Context:
    """`delegate` is the host that the task is delegated to, and `notes` become warnings."""

    task_vars: Mapping[str, Any]
    runner: Runner
    workflow: Workflow
    check: bool = False
    diff: bool = False
    delegate: str | None = None
    may_connect: bool = True
    notes: list[str] = dataclasses.field(default_factory=list)
    _cluster_checked: bool = False
    # Closed when the step ends.
    cleanup: contextlib.ExitStack = dataclasses.field(default_factory=contextlib.ExitStack)

    @property
    def name(self) -> str:
        return str(self.task_vars["inventory_hostname"])

    @property
    def groups(self) -> Mapping[str, list[str]]:
        return dict(self.task_vars["groups"])

    @property
    def batch(self) -> list[str]:
        return [str(name) for name in self.task_vars["ansible_play_batch"]]

    @cached_property
    def variables(self) -> Variables:
        return self.runner.variables(self.task_vars, templated=False)

    def inventory(self, host: str) -> Variables:
        """Without the play's and the roles' variables."""
        return self.runner.variables(self.task_vars["hostvars"][host], templated=True)

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.variables)

    @cached_property
    def host(self) -> Host:
        """As last read, with the task's own settings."""
        host = Host.loads(self.task_vars["__resolve_host"]["host"])
        if host.error:
            raise NodenameError(host.error)
        host.settings = self.settings
        host.known = json.loads(self.task_vars["__resolve_node"]["known"])
        return host

    @cached_property
    def decision(self) -> Decision:
        return Decision(**json.loads(self.task_vars["__resolve_node"]["decision"]))

    def plan(self, kind: type[P]) -> P:
        """The host's plan, as its own class or as one that it derives from."""
        held = json.loads(self.task_vars["__resolve_node"]["whole_plan"])
        return kind(**{each.name: held[each.name] for each in dataclasses.fields(kind)})

    @property
    def work(self) -> str:
        """The workflow that last decided for the host, as the run's locks name it."""
        return str(self.task_vars.get("__resolve_node", {}).get("work") or self.workflow.name)

    def module(self, module: str, **args: object) -> Answer:
        if not self.may_connect:
            raise NodenameError(f"a step that runs on the controller alone may not call {module}.")
        given = {key: arg for key, arg in args.items() if arg is not None}
        result = self.runner.execute(f"nodename.kube.{module}", given)
        if result.get("failed"):
            raise ModuleFailed(result)
        self.notes += result.get("notes") or []
        return result

    def with_lock(self, call: Callable[[Request], Answer], lock: Lock) -> Answer:
        """Call with this run's request for a lock, and again for as long as its holder is a run that is over."""
        held = bool(self.task_vars.get(lock.variable, {}).get("held"))
        seconds = runs.lifetime(self.settings) + lock.more_seconds
        request = Request(run=runs.this_run(self.work), seconds=seconds, replace="", held=held)
        while "busy" in (result := call(request)):
            runs.require_over(result["busy"], self.settings, lock.title, lock.finishing)
            request["replace"] = str(result["busy"]["id"])
        return result

    def change_host(self, module: str, held: Lock = HOST_LOCK, /, **args: object) -> Answer:
        """Run a module under the host's lock. A folder has none, and check mode takes none."""
        if self.settings.sandbox or self.check:
            return self.module(module, **args)
        return self.with_lock(lambda request: self.module(module, lock=request, **args), held)

    def kubeadm(self, operation: str, secrets: Mapping[str, object] | None = None, **params: object) -> Result:
        """An operation of the module host_kubeadm. A control plane that only serves another host is not locked."""
        run = self.module if self.delegate else self.change_host
        given = {"operation": operation, "params": params, "secrets": secrets or {}, "bin_dir": self.settings.bin_dir}
        return {"changed": bool(run("host_kubeadm", **given).get("changed"))}

    def api(self, operation: str, secrets: Mapping[str, object] | None = None, **params: object) -> Answer:
        """An operation on the cluster, by the host's own route."""
        return self.api_by(self.decision.route, operation, params, secrets)

    @cached_property
    def _kubectl(self) -> Kubectl:
        binary, config = map(os.path.expanduser, (self.settings.kubectl, self.settings.kubeconfig))
        chosen = self.settings.kube_context or str(self.task_vars.get("__resolve_routes", {}).get("context", ""))
        return self.cleanup.enter_context(Kubectl(binary, config, chosen))

    @cached_property
    def cluster_id(self) -> str:
        """That of the cluster which the run has read, or "" if none answered."""
        turns = self.task_vars.get("__resolve_cluster", {}).get("results", [])
        return next((str(turn["id"]) for turn in turns if "id" in turn), "")

    def calls(self, route: str | None) -> Callable[[str, Mapping[str, object]], Answer]:
        """The operations on the cluster, by one route."""
        return lambda operation, params: self.api_by(route, operation, params)

    def kubectl(self, retry_seconds: int) -> Kubectl:
        """The controller's own, with one proxy for the whole step."""
        return self._kubectl.retrying(retry_seconds)

    def api_by(
        self,
        route: str | None,
        operation: str,
        params: Mapping[str, object],
        secrets: Mapping[str, object] | None = None,
        retry_seconds: int | None = None,
        kubeconfig: str = "",
    ) -> Answer:
        settings = self.settings
        seconds = settings.api_timeout if retry_seconds is None else retry_seconds
        # The one finds out which cluster it is, and the other waits for an API that may be down.
        cluster = "" if operation in ("read_first", "wait") or kubeconfig else self.cluster_id
        if route == CONTROLLER:
            if cluster and not self._cluster_checked:
                require_cluster(self.kubectl(seconds), cluster)
                self._cluster_checked = True
            result: Answer = perform(self.kubectl(seconds), operation, {**params, **(secrets or {})})
            self.notes += result.get("notes") or []
            return result
        if route != (self.delegate or self.name):
            raise NodenameError(f"kubectl is to run on {route}, but the task runs on {self.delegate or self.name}.")
        kubeconfigs = [kubeconfig] if kubeconfig else ADMIN_KUBECONFIGS
        given = {"operation": operation, "params": params, "secrets": secrets or {}, "kubeconfigs": kubeconfigs}
        return self.module("cluster_api", cluster=cluster, retry_seconds=seconds, bin_dir=settings.bin_dir, **given)

    def outcome(self, diffs: list[dict[str, str]]) -> Result:
        return {"changed": bool(diffs), **({"diff": diffs} if self.diff else {})}
