"""Calls to a host and to the cluster. Each passes a function that is marked `remote`, and its arguments."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import Any, Callable, Concatenate, Mapping, ParamSpec, Protocol, TypeVar, overload

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.remote import REMOTE, name_of
from ...module_utils._core.secrets import hidden
from ...module_utils._host.disk import Disk
from ...module_utils._host.lock import Request
from ...module_utils._kube.kubectl import Kubectl

P = ParamSpec("P")
R = TypeVar("R")
# What a module supplies: the host's disk, kubeadm, or a client for URLs.
Given = TypeVar("Given", bound="Disk | Callable[..., Any] | HoldsLock")


class HoldsLock(Protocol):
    lock: int


class ModuleFailed(NodenameError):
    def __init__(self, result: Mapping[str, Any]) -> None:
        said = " ".join(str(result.get(key) or "") for key in ("msg", "module_stderr")).strip()
        super().__init__(hidden(said) or "the module failed without a message.")
        self.result = result


class ConnectionFailed(Exception):
    """Ansible could not run a module. If no step handles this, Ansible gets its own error back."""

    def __init__(self, cause: Exception, unreachable: bool) -> None:
        super().__init__(str(cause))
        self.cause, self.unreachable = cause, unreachable


def packed(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """The module that runs a function, and its options for this call."""
    found = REMOTE[name_of(function)]
    arguments = inspect.signature(function).bind(*([None] if found.given else []), *args, **kwargs).arguments
    params = {name: value for name, value in arguments.items() if name not in (found.given, *found.secrets)}
    secrets = {name: value for name, value in arguments.items() if name in found.secrets}
    return found.module, {"operation": name_of(function), "params": params, "secrets": secrets}


class ClusterCalls(Protocol):
    """Runs a function on the cluster, by one route."""

    def __call__(self, function: Callable[Concatenate[Kubectl, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...


@dataclass
class HostCalls:
    """Runs functions on the host of the task. `locked` makes a call under the run's lock, or none in check mode."""

    execute: Callable[[str, Mapping[str, Any]], Any]
    locked: Callable[[Callable[[Request | None], Any]], Any]

    @overload
    def run(self, function: Callable[Concatenate[Given, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...

    @overload
    def run(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...

    def run(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Without the host's lock."""
        return self.execute(*packed(function, args, kwargs))

    def change(
        self, function: Callable[Concatenate[Given, P], Mapping[str, Any]], /, *args: P.args, **kwargs: P.kwargs
    ) -> dict[str, Any]:
        """Under the host's lock. Returns a task's result."""
        module, options = packed(function, args, kwargs)
        done = self.locked(lambda request: self.execute(module, {**options, **({"lock": request} if request else {})}))
        return {"changed": done is None or bool(done.get("changed"))}
