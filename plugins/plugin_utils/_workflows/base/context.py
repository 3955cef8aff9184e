"""What a step sees of the task that runs it."""

from __future__ import annotations

import json
import os
import stat
from functools import cached_property
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.secrets import hidden
from ....module_utils._host.disk import Disk
from ....module_utils._host.lock import Request
from ....module_utils._kube.kubectl import Kubectl
from ....module_utils._kube.operations import perform
from ..._model.cluster import CONTROLLER
from ..._model.host import Host
from ..._model.inventory import Variables, read_settings
from ..._model.settings import Settings
from ..._naming.fleet import Decision
from . import runs


class ModuleFailed(NodenameError):
    def __init__(self, result: Mapping[str, Any]) -> None:
        said = " ".join(str(result.get(key) or "") for key in ("msg", "module_stderr")).strip()
        super().__init__(hidden(said) or "the module failed without a message.")
        self.result = result


class Lock(NamedTuple):
    """`variable` is registered by the task that takes it."""

    title: str
    variable: str
    more_seconds: int = 0
    finishing: str = ""


HOST_LOCK = Lock("the host", "__resolve_lock")


class Step:
    """`execute` runs a module on the task's host, or on the one that it is delegated to."""

    def __init__(
        self,
        args: Mapping[str, Any],
        task_vars: Mapping[str, Any],
        template: Callable[[Any], Any],
        execute: Callable[[str, dict[str, Any]], dict[str, Any]],
        check: bool,
        diff: bool,
    ) -> None:
        self.args, self.task_vars, self.check, self.diff = args, task_vars, check, diff
        self.variables = Variables(task_vars, template)
        self.name = str(task_vars["inventory_hostname"])
        self.notes: list[str] = []
        self._execute = execute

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

    @property
    def groups(self) -> Mapping[str, list[str]]:
        return dict(self.task_vars["groups"])

    @property
    def batch(self) -> list[str]:
        return [str(name) for name in self.task_vars["ansible_play_batch"]]

    def inventory(self, host: str) -> Variables:
        """Without the play's and the roles' variables."""
        return Variables(self.task_vars["hostvars"][host])

    def module(self, module: str, **args: Any) -> dict[str, Any]:
        result = self._execute(f"nodename.kube.{module}", {key: arg for key, arg in args.items() if arg is not None})
        if result.get("failed"):
            raise ModuleFailed(result)
        self.notes += result.get("notes") or []
        return result

    @property
    def work(self) -> str:
        """What the run is for, as its locks name it."""
        return str(self.task_vars.get("__resolve_node", {}).get("work") or self.variables.get("__resolve_purpose"))

    def with_lock(self, call: Callable[[Request], dict[str, Any]], lock: Lock) -> dict[str, Any]:
        """Call with this run's request for a lock, and again for as long as its holder is a run that is over."""
        held = bool(self.task_vars.get(lock.variable, {}).get("held"))
        seconds = runs.lifetime(self.settings) + lock.more_seconds
        request = Request(run=runs.this_run(self.work), seconds=seconds, replace="", held=held)
        while "busy" in (result := call(request)):
            runs.require_over(result["busy"], self.settings, lock.title, lock.finishing)
            request["replace"] = str(result["busy"]["id"])
        return result

    def change_host(self, module: str, **args: Any) -> dict[str, Any]:
        """Run a module under the host's lock. A folder has none, and check mode takes none."""
        if self.settings.sandbox or self.check:
            return self.module(module, **args)
        return self.with_lock(lambda request: self.module(module, lock=request, **args), HOST_LOCK)

    def kubeadm(self, operation: str, secrets: Mapping[str, Any] | None = None, **params: Any) -> dict[str, Any]:
        given = {"operation": operation, "params": params, "secrets": secrets or {}, "bin_dir": self.settings.bin_dir}
        return {"changed": bool(self.change_host("host_kubeadm", **given).get("changed"))}

    def serve(self, operation: str, secrets: Mapping[str, Any] | None = None, **params: Any) -> dict[str, Any]:
        """As `kubeadm`, on the control plane that the task is delegated to. That host is not changed or locked."""
        given = {"operation": operation, "params": params, "secrets": secrets or {}, "bin_dir": self.settings.bin_dir}
        return {"changed": bool(self.module("host_kubeadm", **given).get("changed"))}

    def api(
        self,
        route: str | None,
        operation: str,
        params: Mapping[str, Any],
        secrets: Mapping[str, Any] | None = None,
        patience: int | None = None,
        kubeconfig: str = "",
    ) -> dict[str, Any]:
        """The task must be delegated to `route`, unless that is the controller."""
        settings = self.settings
        patience = settings.api_timeout if patience is None else patience
        if route != CONTROLLER:
            given = {"operation": operation, "params": params, "secrets": secrets or {}, "kubeconfig": kubeconfig}
            return self.module("cluster_api", patience=patience, bin_dir=settings.bin_dir, **given)
        binary, config = map(os.path.expanduser, (settings.kubectl, settings.kubeconfig))
        kubectl = Kubectl(binary, config, settings.kube_context, patience=patience)
        result = perform(kubectl, operation, {**params, **(secrets or {})})
        self.notes += result.get("notes") or []
        return result

    def outcome(self, diffs: list[dict[str, str]]) -> dict[str, Any]:
        return {"changed": bool(diffs), **({"diff": diffs} if self.diff else {})}


def diff(title: str, before: str, after: str) -> dict[str, str]:
    return {"before_header": title, "after_header": title, "before": hidden(before), "after": hidden(after)}


def write_on_controller(path: Path, text: str) -> None:
    """A new file gets the user's umask."""
    mask = os.umask(0o077)
    os.umask(mask)
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o666 & ~mask
    Disk().write({str(path.absolute()): text}, {str(path.absolute()): mode})
