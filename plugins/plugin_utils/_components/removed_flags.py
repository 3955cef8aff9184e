"""Kubelet flags that later versions no longer take. A kubelet that is given one does not start."""

from __future__ import annotations

from typing import Callable, Sequence

from ...module_utils._core import paths
from ...module_utils._systemd.units import Given
from .._model.versions import minor

_CADVISOR = (
    *("application-metrics-count-limit", "boot-id-file", "container-hints", "containerd", "containerd-namespace"),
    *("enable-load-reader", "event-storage-age-limit", "event-storage-event-limit", "global-housekeeping-interval"),
    *("log-cadvisor-usage", "machine-id-file"),
    *(f"storage-driver-{part}" for part in ("buffer-duration", "db", "host", "password", "secure", "table", "user")),
)
_DOCKERSHIM = (
    *("network-plugin", "network-plugin-mtu", "cni-bin-dir", "cni-cache-dir", "cni-conf-dir", "non-masquerade-cidr"),
    *("docker", "image-pull-progress-deadline"),
    *(f"docker-{part}" for part in ("endpoint", "env-metadata-whitelist", "only", "root")),
    *(f"docker-{part}" for part in ("tls", "tls-ca", "tls-cert", "tls-key")),
)
_KLOG = (
    *("logtostderr", "alsologtostderr", "log-dir", "log-file", "log-file-max-size", "log-backtrace-at"),
    *("add-dir-header", "one-output", "skip-headers", "skip-log-headers", "stderrthreshold"),
)
_BY_MINOR = {
    23: ("seccomp-profile-root", "experimental-bootstrap-kubeconfig"),
    24: (
        *_DOCKERSHIM,
        *("dynamic-config-dir", "experimental-check-node-capabilities-before-mount"),
        *("experimental-logging-sanitization", "really-crash-for-testing"),
    ),
    25: ("experimental-kernel-memcg-notification",),
    26: _KLOG,
    27: ("container-runtime", "master-service-namespace"),
    30: ("azure-container-registry-config",),
    31: ("keep-terminated-pod-volumes", "iptables-masquerade-bit", "iptables-drop-bit"),
    32: ("runonce",),
    34: ("cloud-config", "register-schedulable"),
    35: ("pod-infra-container-image",),
    37: _CADVISOR,
}
REMOVED_IN = {flag: version for version, flags in _BY_MINOR.items() for flag in flags}
_PROVIDERS_REMOVED_IN = {"openstack": 26, "aws": 27, "azure": 30, "vsphere": 30, "gce": 31}
# From 1.29, the providers that are left work only with this feature gate switched off.
PROVIDERS_GATE, _GATED_FROM = "DisableCloudProviders", 29


def _stops(flag: Given, target: int) -> bool:
    cleared = (flag.name, flag.file, target) == ("pod-infra-container-image", paths.KUBEADM_FLAGS, 35)
    harmless = (flag.name, flag.value.lower()) == ("runonce", "false")
    return target >= REMOVED_IN.get(flag.name, target + 1) and not cleared and not harmless


def _provider_fault(provider: str, version: str, keeps_providers: Callable[[], bool]) -> str:
    if provider in ("", "external"):
        return ""
    if provider not in _PROVIDERS_REMOVED_IN:
        return "no such provider"
    if not version or minor(version) >= _PROVIDERS_REMOVED_IN[provider]:
        return f"removed in 1.{_PROVIDERS_REMOVED_IN[provider]}"
    gated = minor(version) >= _GATED_FROM and not keeps_providers()
    return f"needs the feature gate {PROVIDERS_GATE}=false" if gated else ""


def problem(flags: Sequence[Given], version: str, keeps_providers: Callable[[], bool]) -> str:
    """Of a kubelet whose `version` is unknown, and so empty, only the cloud provider is judged."""
    stopping = [flag for flag in flags if version and _stops(flag, minor(version))]
    found = [f"--{flag.name} in {flag.file} (removed in 1.{REMOVED_IN[flag.name]})" for flag in stopping]
    remedy = "Take that out first."
    for flag in [flag for flag in flags if flag.name == "cloud-provider"][-1:]:
        if fault := _provider_fault(flag.value, version, keeps_providers):
            found.append(f"--cloud-provider={flag.value} in {flag.file} ({fault})")
            remedy += " If the cluster runs a cloud controller manager, set nodename_cloud_provider=external."
    kubelet = f"the kubelet {version}" if version else "a current kubelet"
    return f"{kubelet} would not start with {', '.join(found)}. {remedy}" if found else ""
