"""What the cluster's API said, or why it said nothing."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Mapping

from ...module_utils._core.errors import NodenameError
from ...module_utils._kube.match import NodeIndex
from ...module_utils._kube.nodes import Node

# The route of a kubectl that runs on the controller. Any other is an inventory host.
CONTROLLER = ""


def through_host(route: str | None) -> bool:
    """Whether kubectl runs on an inventory host. None is no route at all."""
    return route not in (None, CONTROLLER)


@dataclass
class Cluster:
    """`route` is None if nothing answered. `failures` holds the routes that should have, and why they did not."""

    route: str | None = None
    nodes: list[Node] = field(default_factory=list)
    parts: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def live(self) -> bool:
        return self.route is not None

    @cached_property
    def index(self) -> NodeIndex:
        return NodeIndex(self.nodes)

    @cached_property
    def by_instance(self) -> dict[str | None, list[Node]]:
        found: dict[str | None, list[Node]] = {}
        for node in self.nodes:
            if node["instance_id"]:
                found.setdefault(node["instance_id"], []).append(node)
        return found

    @cached_property
    def by_address(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for node in self.nodes:
            for address in node["addresses"]:
                found.setdefault(address, []).append(node)
        return found

    def node(self, name: str | None) -> Node | None:
        return self.index.by_name.get(name or "")

    def part(self, name: str) -> Any:
        """None if the cluster has no such thing."""
        if name in self.errors:
            raise NodenameError(self.errors[name])
        return self.parts.get(name)

    @property
    def reasons(self) -> str:
        tried = " ".join(f"Through {route or 'the controller'}: {why}" for route, why in self.failures.items())
        return " ".join(tried.split())

    @property
    def silence(self) -> str:
        """Why there is no answer."""
        if self.failures:
            return f"The Kubernetes API did not answer. {self.reasons}"
        return (
            "There is no way to the Kubernetes API: no host in kube_control_plane has an admin kubeconfig. "
            "Add one to the inventory, or set nodename_kubeconfig."
        )

    def require(self) -> None:
        if not self.live:
            raise NodenameError(self.silence)


def source_of(config_map: Mapping[str, object]) -> str:
    return f"the ConfigMap kube-system/{config_map['name']}"
