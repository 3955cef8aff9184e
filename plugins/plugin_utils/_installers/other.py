"""A kubelet under another unit than kubelet.service, from a snap, or outside systemd. It is read and never written."""

from __future__ import annotations

from ...module_utils._core.errors import NodenameError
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
        raise NodenameError(
            f"it runs {_started_by(host)}, which reads none of kubelet.service's files. Set "
            f"--hostname-override yourself in {service.command_file or 'its arguments'}, or use --limit."
        )

    def fix(self, host: Host, component: str) -> str:
        return f"correct it where {_started_by(host)} has its settings"
