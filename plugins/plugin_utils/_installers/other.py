"""A kubelet that no known installer starts: a plain unit, a snap, or no unit at all. It is read and never written."""

from __future__ import annotations

from ...module_utils._core.errors import NodenameError
from ...module_utils._host.kubelet_unit import USUAL
from ...module_utils._systemd.units import Service
from .._model.host import Host
from .base import Installer


def _started_by(host: Host) -> str:
    unit = host.snapshot["unit"]
    return f"the kubelet of {unit}.service" if unit else "a kubelet that systemd does not start"


class Other(Installer):
    name = "other"
    selectable = False

    def next_start(self, service: Service) -> Service | None:
        return service if service.command else None

    def require_writable(self, host: Host, service: Service) -> None:
        if host.snapshot["unit"] == USUAL:
            place = next(iter(service.environment_files[-1:]), service.command_file)
            raise NodenameError(
                f"unknown kubelet layout: {service.command_file} does not start the kubelet as kubeadm, kubespray or "
                f"EKS do, so the tool that wrote it may undo a change. Set --hostname-override yourself in {place}, "
                "or set nodename_layout to the one that this unit follows."
            )
        raise NodenameError(
            f"it runs {_started_by(host)}, which reads none of kubelet.service's files. Set "
            f"--hostname-override yourself in {service.command_file or 'its arguments'}, or use --limit."
        )

    def fix(self, host: Host, component: str) -> str:
        return f"correct it where {_started_by(host)} has its settings"
