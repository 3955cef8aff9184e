"""How a host leaves its cluster and joins it again. The acts themselves are the guard's."""

from __future__ import annotations

from typing import Mapping

from ...module_utils._core.errors import NodenameError
from ...module_utils._host.agent import Agent
from .._model.host import Host


class Membership:
    """This is kubeadm's way."""

    # How the labels and annotations start that the installer writes on each Node itself.
    own_keys: tuple[str, ...] = ()
    # What may hold no name after a join.
    optional_components: tuple[str, ...] = ()
    # For a plan.
    leaving = "stop the kubelet and drop the old identity with kubeadm reset"

    def agent(self, host: Host, workflow: str) -> Agent | None:
        """What is stopped when the host leaves, or None if kubeadm resets it. Refuses if neither works."""
        return None

    def require_can_leave(self, host: Host, workflow: str) -> None:
        if not host.tool("kubeadm"):
            raise NodenameError(f"{host.name} has no kubeadm to reset it with. Install it.")

    def password_secret(self, name: str) -> str:
        """The Secret in kube-system that keeps other machines from a name, if there is such a thing."""
        return ""

    def has_cloud_controller(self, labels: Mapping[str, str], provider_id: str) -> bool:
        """Whether a Node shows that the installer's own cloud controller has set it up."""
        return False
