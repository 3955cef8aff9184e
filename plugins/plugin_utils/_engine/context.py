"""What a step sees of the task that runs it."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
from functools import cached_property
from typing import Any, Callable, Mapping, NamedTuple, Protocol, TypeVar, cast

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.results import Result
from ...module_utils._host.lock import Busy, Request
from ...module_utils._kube.identity import require_cluster
from ...module_utils._kube.kubectl import Kubectl
from .._installers.registry import ADMIN_KUBECONFIGS
from .._model import near_miss
from .._model.cluster import CONTROLLER
from .._model.decision import Decision, Plan
from .._model.host import Host
from .._model.inventory import Variables, read_settings
from .._model.settings import Settings
from .._model.values import plain
from . import runs
from .calls import ClusterCalls, HostCalls, ModuleFailed, packed
from .variables import HOST_HELD, INSPECTED, READINGS, RESOLVED, ROUTES, Access, Held, Variable
from .workflow import ApiPolicy, Workflow

P = TypeVar("P", bound=Plan)
T = TypeVar("T")


class Runner(Protocol):
    """What Ansible does for a step."""

    def execute(self, module: str, args: Mapping[str, object]) -> Mapping[str, Any]:
        """Run a module on the task's host, or on the one that it is delegated to."""

    def variables(self, variables: Mapping[str, object], templated: bool) -> Variables:
        """A task's variables have yet to be templated. Those in `hostvars` are `templated` when they are read."""

    def show(self, text: str) -> None:
        """Print text as it is. A task's result would be printed as JSON, with its newlines escaped."""

    def match_hosts(self, pattern: str) -> tuple[list[str], dict[str, bool]]:
        """The hosts that a pattern chooses, and for each of its parts whether that matches any."""

    def is_from_inventory(self, name: str) -> bool:
        """Whether the variable's value is the inventory's, and not one that was given for this run."""

    def set_aside(self, text: str) -> str:
        """Keep text for this run's later steps, and give a reference to it. No callback sees it in a result."""

    def kept(self, reference: str) -> str:
        """The text that was set aside."""

    def given(self) -> tuple[list[str], set[str]]:
        """The options of ansible-playbook that another playbook would need too, and the names set with -e."""

    def can_ask(self) -> bool:
        """Whether the run has a terminal at which a question can be answered."""

    def paint(self, text: str, tone: str) -> str:
        """Colour text for a severity, or for "ok"."""


class Lock(NamedTuple):
    """`variable` is registered by the task that takes it. Work of the kind `finishing` was left for this run."""

    title: str
    variable: Variable[Held]
    more_seconds: int = 0
    finishing: str = ""


HOST_LOCK = Lock("the host", HOST_HELD)


def access_of(settings: Settings) -> Access:
    kubectl, kubeconfig = map(os.path.expanduser, (settings.kubectl, settings.kubeconfig))
    return Access(kubectl=kubectl, kubeconfig=kubeconfig, context=settings.kube_context)


@dataclasses.dataclass
class Context:
    """Only this reads `task_vars`. `delegate` is the task's delegate_to, and `notes` become warnings."""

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

    @property
    def play_hosts(self) -> list[str]:
        """Those of all the play's batches."""
        return [str(name) for name in self.task_vars["ansible_play_hosts_all"]]

    @property
    def inventory_sources(self) -> list[str]:
        return [str(source) for source in self.task_vars["ansible_inventory_sources"]]

    @property
    def misspelt(self) -> list[str]:
        """A sentence on each variable that is almost a setting."""
        return near_miss.problems(self.task_vars)

    def unevaluated(self, name: str) -> object:
        """A variable of the user's, as it was given."""
        return self.task_vars.get(name)

    def read(self, variable: Variable[T], host: str = "") -> T:
        """The task's own, or another host's."""
        return cast(T, (self.task_vars["hostvars"][host] if host else self.task_vars).get(variable.name, {}))

    def turns(self, variable: Variable[T]) -> list[T]:
        """What a loop has registered."""
        return list(self.task_vars.get(variable.name, {}).get("results", []))

    def turn_before(self, variable: Variable[T]) -> T:
        """Within a loop. From ansible-core 2.21 on, the variable is then an expression, which has to be evaluated."""
        before = self.variables.get(variable.name)
        return cast(T, before if isinstance(before, dict) else {})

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
        host = Host.loads(self.read(INSPECTED)["host"])
        if host.error:
            raise NodenameError(host.error)
        host.settings = self.settings
        host.known = json.loads(self.read(RESOLVED)["known"])
        return host

    @cached_property
    def decision(self) -> Decision:
        return Decision(**json.loads(self.read(RESOLVED)["decision"]))

    def plan(self, kind: type[P]) -> P:
        """The host's plan, as its own class or as one that it derives from."""
        held = json.loads(self.read(RESOLVED)["whole_plan"])
        return kind(**{each.name: held[each.name] for each in dataclasses.fields(kind)})

    @property
    def work(self) -> str:
        """The workflow that last decided for the host, as the run's locks name it."""
        return str(self.read(RESOLVED).get("work") or self.workflow.name)

    def _execute(self, module: str, options: Mapping[str, Any]) -> Any:
        if not self.may_connect:
            raise NodenameError(f"a step that runs on the controller alone may not call {module}.")
        result = self.runner.execute(f"nodename.kube.{module}", options)
        if result.get("failed"):
            raise ModuleFailed(result)
        if "busy" in result:
            raise Busy(plain(result["busy"]))
        return self._noted(plain(result["value"]))

    def _noted(self, value: T) -> T:
        self.notes += value.get("notes") or [] if isinstance(value, dict) else []
        return value

    def with_lock(self, call: Callable[[Request], T], lock: Lock) -> T:
        """Call with this run's request for a lock, and again for as long as its holder is a run that is over."""
        held, seconds = bool(self.read(lock.variable).get("held")), runs.lifetime(self.settings) + lock.more_seconds
        request = Request(run=runs.this_run(self.work), seconds=seconds, replace="", held=held)
        while True:
            try:
                return call(request)
            except Busy as busy:
                runs.require_over(busy.holder, self.settings, lock.title, lock.finishing)
                request["replace"] = busy.holder["id"]

    def _locked(self, call: Callable[[Request | None], T]) -> T | None:
        """A folder has no lock."""
        return None if self.check else call(None) if self.settings.sandbox else self.with_lock(call, HOST_LOCK)

    @property
    def machine(self) -> HostCalls:
        """The task's host, or the one that it is delegated to."""
        return HostCalls(
            lambda module, options: self._execute(module, {**options, "bin_dir": self.settings.bin_dir}), self._locked
        )

    @cached_property
    def _kubectl(self) -> Kubectl:
        """As the run found the cluster. A workflow that finds no routes must not take those of an earlier playbook."""
        found = None if self.workflow.api is ApiPolicy.CONTROLLER else self.read(ROUTES).get("access")
        access = found or access_of(self.settings)
        return self.cleanup.enter_context(Kubectl(access["kubectl"], access["kubeconfig"], access["context"]))

    def kubectl(self, retry_seconds: int) -> Kubectl:
        """The controller's own, with one proxy for the whole step."""
        return self._kubectl.retrying(retry_seconds)

    @cached_property
    def cluster_id(self) -> str:
        """That of the cluster which the run has read, or "" if none answered."""
        return next((str(turn["id"]) for turn in self.turns(READINGS) if "id" in turn), "")

    @property
    def api(self) -> ClusterCalls:
        """The cluster, by the host's own route."""
        return self.api_by(self.decision.route)

    def api_by(
        self, route: str | None, retry_seconds: int | None = None, kubeconfig: str = "", any_cluster: bool = False
    ) -> ClusterCalls:
        """Each call first makes sure that it has reached the run's cluster, unless it is for `any_cluster`.

        A host's own `kubeconfig` leads to its own cluster.
        """

        def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            seconds = self.settings.api_timeout if retry_seconds is None else retry_seconds
            cluster = "" if any_cluster or kubeconfig else self.cluster_id
            if route == CONTROLLER:
                if cluster and not self._cluster_checked:
                    require_cluster(self.kubectl(seconds), cluster)
                    self._cluster_checked = True
                return self._noted(function(self.kubectl(seconds), *args, **kwargs))
            if route != (self.delegate or self.name):
                raise NodenameError(f"kubectl is to run on {route}, but the task runs on {self.delegate or self.name}.")
            module, options = packed(function, args, kwargs)
            options.update(kubeconfigs=[kubeconfig] if kubeconfig else ADMIN_KUBECONFIGS, cluster=cluster)
            return self.machine.execute(module, {**options, "retry_seconds": seconds})

        return call

    def outcome(self, diffs: list[dict[str, str]]) -> Result:
        return {"changed": bool(diffs), **({"diff": diffs} if self.diff else {})}
