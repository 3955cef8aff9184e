"""What each playbook and role needs to know before it starts."""

from __future__ import annotations

from typing import NamedTuple

from ..._components.programs_plan import TOOLS
from ..configure.configure_plan import ROLES
from .context import Step

_SHARED = ("kubelet_config", "kube_proxy", "kube_proxy_config")


class Purpose(NamedTuple):
    """`parts` are read from the cluster, and `roles` will write. One that `operates` runs kubeadm."""

    name: str
    parts: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    operates: bool = False

    @property
    def needs_cluster(self) -> bool:
        return self.operates or self.name in ("maintenance", "drain")

    @property
    def changes_hosts(self) -> bool:
        return bool(self.roles) or self.name == "maintenance"

    def tools(self, version_given: bool) -> tuple[str, ...]:
        return TOOLS if self.operates else ("kubeadm",) if "kubeadm" in self.roles and not version_given else ()


_PURPOSES = (
    Purpose("names"),
    Purpose("maintenance"),
    Purpose("drain"),
    Purpose("audit", (*_SHARED, "dns", "version", "apiservers")),
    Purpose("kubelet", ("kubelet_config",), ("kubelet",)),
    Purpose("kubeadm", (), ("kubeadm",)),
    Purpose("kube_proxy", ("kube_proxy", "kube_proxy_config"), ("kube_proxy",)),
    Purpose("configure", _SHARED, ROLES),
    Purpose("install", (*_SHARED, "version", "kubeadm_config"), ROLES, operates=True),
    Purpose("upgrade", (*_SHARED, "version", "dns", "apiservers", "kubeadm_config"), ROLES, operates=True),
    Purpose("rename", ("version", "endpoint", "kubeadm_config"), ROLES, operates=True),
)


def purpose_of(step: Step) -> Purpose:
    name = step.variables.get("__resolve_purpose") or "names"
    return next(purpose for purpose in _PURPOSES if purpose.name == name)
