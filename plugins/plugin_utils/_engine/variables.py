"""The variables that carry data between tasks. A task registers what its step returns, and `Context.read` reads it.

Large values are JSON text, which Ansible neither copies nor templates item by item.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, TypedDict, TypeVar

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Variable(Generic[T_co]):
    """It is empty until its task has run, and has none of the keys of its `shape` if that was skipped."""

    name: str
    shape: type[T_co]


class Inspected(TypedDict, total=False):
    """A `Host` as text, and its settings that are misspelt."""

    host: str
    misspelt: list[str]


class Resolved(TypedDict, total=False):
    """What has been decided for a host. Tasks for the API are delegated to `via`.

    `plan` has the plan's booleans and numbers, and `hooks` the user's task files.
    """

    host: str
    work: str
    check: bool
    name: str
    source: str
    flags: list[str]
    pins: dict[str, object]
    machine: list[str]
    control_plane: bool
    via: str
    throttle: int
    escalate: bool
    hooks: dict[str, str]
    plan: dict[str, int]
    whole_plan: str
    known: str
    decision: str
    # In place of the rest, for a host that the run goes on without.
    left_out: str
    missed: bool


class Access(TypedDict):
    """How the controller's kubectl reaches the cluster."""

    kubectl: str
    kubeconfig: str
    context: str


class Routes(TypedDict, total=False):
    """Where to try kubectl. A reading with the same `key` has `expected` to find the cluster that it found before."""

    routes: list[str]
    failures: dict[str, str]
    # Whether there is no use in waiting for an API that does not answer.
    outage: bool
    access: Access
    key: str
    expected: str


class Reading(TypedDict, total=False):
    """What one route has said. `id` is the cluster's. `cluster` and `hosts` refer to JSON text that is set aside."""

    answered: bool
    id: str
    cluster: str
    hosts: str
    to_read: list[str]
    failures: dict[str, str]
    refusals: dict[str, str]


class Held(TypedDict, total=False):
    held: bool


INSPECTED = Variable("__resolve_host", Inspected)
RESOLVED = Variable("__resolve_node", Resolved)
ROUTES = Variable("__resolve_routes", Routes)
READINGS = Variable("__resolve_cluster", Reading)
HOST_HELD = Variable("__resolve_lock", Held)
LEASE_HELD = Variable("__resolve_lease", Held)
