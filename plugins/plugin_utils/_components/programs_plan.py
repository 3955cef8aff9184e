"""Plan where kubeadm, the kubelet and kubectl come from."""

from __future__ import annotations

import posixpath
import re
from typing import Sequence

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.paths import TOOLS
from ...module_utils._kubeadm.origins import Origin
from .._installers.registry import layout_of
from .._model.host import Host
from .._model.versions import minor

_PACKAGE_FOLDERS = ("/usr/bin", "/bin")
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64le", "s390x": "s390x"}
_UNIT = "/etc/systemd/system/kubelet.service"
_FIRST_PACKAGED_MINOR = 24
_SUSE = re.compile(r"^ID(?:_LIKE)?=.*(?:suse|\bsle[sd])", re.MULTILINE)


def lacking(host: Host, version: str, tools: Sequence[str] = TOOLS) -> str:
    """The programs that are not at the version, in words. Any kubectl within one minor version will do."""

    def fits(tool: str) -> bool:
        held = host.tool(tool)
        return held == version or (tool == "kubectl" and bool(held) and abs(minor(held) - minor(version)) <= 1)

    return ", ".join(f"{tool} is {host.tool(tool) or 'not installed'}" for tool in tools if not fits(tool))


def _folder_in_use(host: Host) -> str:
    service = layout_of(host).service
    return posixpath.dirname(service.command[0] if layout_of(host).installed else host.tool("kubelet", "path"))


def _check_packages(host: Host, version: str) -> None:
    if minor(version) < _FIRST_PACKAGED_MINOR:
        raise NodenameError(
            f"kube_version is {version}, and Kubernetes' package repositories start at 1.{_FIRST_PACKAGED_MINOR}. "
            "Set nodename_kube_source=binary."
        )
    if _SUSE.search(host.files.read("/etc/os-release") or ""):
        raise NodenameError(
            "it runs SUSE, which has zypper, and the source package works only with apt and dnf. "
            f"Set nodename_kube_source=binary, or install {version} yourself and set it to preinstalled."
        )


def source(host: Host, version: str) -> str:
    """Where it is not set, programs at the right version stay and others come as packages."""
    chosen = host.settings.source or ("package" if lacking(host, version) else "preinstalled")
    folder, bin_dir = _folder_in_use(host), host.settings.bin_dir
    if chosen == "preinstalled" and lacking(host, version):
        raise NodenameError(
            f"nodename_kube_source is preinstalled and kube_version is {version}, but {lacking(host, version)}. "
            "Install that version, or set the source to package or binary."
        )
    if chosen == "package":
        _check_packages(host, version)
    if chosen == "package" and folder and folder not in _PACKAGE_FOLDERS:
        raise NodenameError(
            f"its kubelet is in {folder}, where no package replaces it. Set nodename_kube_source=binary."
        )
    if chosen == "binary" and layout_of(host).installed and bin_dir not in ("", folder):
        raise NodenameError(
            f"bin_dir is {shown(bin_dir)}, but its unit starts the kubelet in {folder}. Set it to that."
        )
    if chosen == "binary" and host.snapshot["machine"] not in _ARCHITECTURES:
        machine = shown(host.snapshot["machine"])
        raise NodenameError(f"Kubernetes has no binaries for {machine}. Preinstall the programs.")
    return chosen


def binary_folder(host: Host) -> str:
    return host.settings.bin_dir or _folder_in_use(host) or "/usr/local/bin"


def origin(host: Host, version: str, chosen: str, names: Sequence[str] = TOOLS) -> Origin:
    """Where the host finds the programs, if the `chosen` source is package or binary."""
    settings, machine = host.settings, host.snapshot["machine"]
    if chosen == "binary":
        way, url = chosen, f"{settings.binary_url}/release/{version}/bin/linux/{_ARCHITECTURES[machine]}"
    else:
        way, url = "dnf" if host.snapshot["rpm"] else "apt", f"{settings.package_url}/v1.{minor(version)}"
    return Origin(way=way, url=url, version=version, machine=machine, names=list(names))


def differing(host: Host, version: str, names: Sequence[str] = TOOLS) -> list[str]:
    return [name for name in names if host.tool(name) != version]


def units(host: Host) -> dict[str, str]:
    """A unit that works as the packages' does, for a kubelet that came without one."""
    if layout_of(host).installed:
        return {}
    kubelet = host.tool("kubelet", "path")
    extra = next(path for path in layout_of(host).service.environment_files if path != paths.KUBEADM_FLAGS)
    return {
        _UNIT: f"""# Written by nodename.kube.
[Unit]
Description=Kubernetes node agent
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig={paths.KUBERNETES}/bootstrap-kubelet.conf \
--kubeconfig={paths.KUBELET_KUBECONFIG}"
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-{paths.KUBEADM_FLAGS}
EnvironmentFile=-{extra}
ExecStart={kubelet} $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
Restart=always
RestartSec=5

[Install]
WantedBy=multi-user.target
"""
    }
