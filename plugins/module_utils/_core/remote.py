"""Functions that the controller calls by reference, and that an Ansible module runs on a host."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple, Sequence, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


class Remote(NamedTuple):
    """`secrets` are the parameters that must not be logged."""

    function: Callable[..., Any]
    module: str
    secrets: Sequence[str]

    @property
    def given(self) -> str:
        """The name of its first parameter, if the module supplies that."""
        first = "".join(self.function.__code__.co_varnames[: min(1, self.function.__code__.co_argcount)])
        return first if first in ("api", "disk", "kubectl", "opener", "self") else ""


REMOTE: dict[str, Remote] = {}


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


def remote(module: str, secrets: Sequence[str] = ()) -> Callable[[F], F]:
    """Let `module`, which has to import the function, run it. Its arguments and its result travel as JSON."""

    def declare(function: F) -> F:
        REMOTE[name_of(function)] = Remote(function, module, secrets)
        return function

    return declare


on_cluster = remote("cluster_api")
