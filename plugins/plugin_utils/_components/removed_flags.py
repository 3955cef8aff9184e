"""Kubelet flags that later versions no longer take. A kubelet that is given one does not start."""

from __future__ import annotations

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._systemd.units import Given, Service
from .._model.versions import minor

_CADVISOR = (
    *("application-metrics-count-limit", "boot-id-file", "container-hints", "containerd", "containerd-namespace"),
    *("enable-load-reader", "event-storage-age-limit", "event-storage-event-limit", "global-housekeeping-interval"),
    *("log-cadvisor-usage", "machine-id-file"),
    *(f"storage-driver-{part}" for part in ("buffer-duration", "db", "host", "password", "secure", "table", "user")),
)
_BY_MINOR = {
    27: ("container-runtime", "master-service-namespace"),
    31: ("keep-terminated-pod-volumes", "iptables-masquerade-bit", "iptables-drop-bit"),
    32: ("runonce",),
    34: ("cloud-config", "register-schedulable"),
    35: ("pod-infra-container-image",),
    37: _CADVISOR,
}
REMOVED_IN = {flag: version for version, flags in _BY_MINOR.items() for flag in flags}


def _stops(flag: Given, target: int) -> bool:
    cleared = (flag.name, flag.file, target) == ("pod-infra-container-image", paths.KUBEADM_FLAGS, 35)
    harmless = (flag.name, flag.value.lower()) == ("runonce", "false")
    return target >= REMOVED_IN.get(flag.name, target + 1) and not cleared and not harmless


def check(service: Service, target: str) -> None:
    found = [
        f"--{flag.name} in {flag.file} (removed in 1.{REMOVED_IN[flag.name]})"
        for flag in service.flags()
        if _stops(flag, minor(target))
    ]
    if found:
        raise NodenameError(f"the kubelet {target} would not start with {', '.join(found)}. Take that out first.")
