"""k3s and RKE2, which run the kubelet themselves. Only their certificate is read."""

from __future__ import annotations

from ...module_utils._core.errors import NodenameError
from ...module_utils._systemd.units import Service
from .._model.host import Host
from .base import Installer

CERTIFICATES = tuple(f"/var/lib/rancher/{program}/agent/client-kubelet.crt" for program in ("k3s", "rke2"))


class K3s(Installer):
    name = "k3s"
    selectable = False
    certificates = CERTIFICATES
    admin_kubeconfigs = ("/etc/rancher/k3s/k3s.yaml",)

    def next_start(self, service: Service) -> None:
        return None

    def require_writable(self, host: Host, service: Service) -> None:
        raise NodenameError("it runs k3s, whose settings are not written here. Set node-name in its config.yaml.")

    def instead_of(self, workflow: str) -> str:
        return "Use k3s's own installer, after nodename.kube.drain."
