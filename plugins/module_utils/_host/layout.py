"""Work out which installer set up the kubelet, and so where it reads its settings."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._core.errors import NodenameError, shown
from .._core.files import FileCopies, Files
from .._core.paths import (
    AL2_CONFIG,
    EXTRA_ARGS_DEB,
    EXTRA_ARGS_RPM,
    KUBEADM_FLAGS,
    KUBELET_KUBECONFIG,
    KUBERNETES,
    KUBESPRAY_ENV,
    NODEADM_ENV,
)
from .._systemd.units import Service, load_service
from .kubelet_unit import USUAL, kubelet_service

# Each installer's unit, cut down to what decides the flags. It stands in where no unit is installed yet.
_STOCK_UNITS = {
    "kubeadm": f"""[Service]
EnvironmentFile={KUBEADM_FLAGS}
{{extra_args_files}}
ExecStart=kubelet --kubeconfig={KUBELET_KUBECONFIG} --config=/var/lib/kubelet/config.yaml \\
  $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS""",
    "kubespray": f"""[Service]
EnvironmentFile={KUBESPRAY_ENV}
ExecStart=kubelet --config={KUBERNETES}/kubelet-config.yaml \\
  $KUBELET_HOSTNAME $KUBELET_ARGS $KUBELET_CLOUDPROVIDER""",
    "nodeadm": f"""[Service]
EnvironmentFile={NODEADM_ENV}
ExecStart=kubelet $NODEADM_KUBELET_ARGS""",
    "al2": f"""[Service]
ExecStart=kubelet --config={AL2_CONFIG} --kubeconfig=/var/lib/kubelet/kubeconfig \\
  $KUBELET_ARGS $KUBELET_EXTRA_ARGS""",
}
_RPM_SYSTEMS = re.compile(r"^ID(?:_LIKE)?=.*(?:rhel|fedora|centos|amzn|suse)", re.MULTILINE)


class Layout(NamedTuple):
    """`name` is kubeadm, kubespray, eks, k3s or other. `installed` says whether the host has a kubelet unit."""

    name: str
    service: Service
    installed: bool
    base: str = ""

    def reload(self, files: Files) -> Service:
        return load_service("kubelet", files, self.base)

    def config_files(self, files: FileCopies) -> list[str]:
        """The kubelet's config file and drop-ins that exist, weakest first. Drop-ins count in subfolders too."""
        main, folder = self.service.option("config"), self.service.option("config-dir")
        below = [path for path in files.texts if path.endswith(".conf")] + list(files.unreadable)
        drop_ins = [path for path in below if folder and f"{path}/".startswith(f"{folder.rstrip('/')}/")]
        paths = [main, *sorted(drop_ins, key=lambda path: path.split("/"))]
        return [path for path in paths if files.read(path) is not None]


def uses_rpm(files: Files) -> bool:
    return bool(_RPM_SYSTEMS.search(files.read("/etc/os-release") or ""))


def _from_unit(service: Service) -> str | None:
    if "NODEADM_KUBELET_ARGS" in service.variables or service.option("config") == AL2_CONFIG:
        return "eks"
    if "KUBELET_KUBEADM_ARGS" in service.variables:
        return "kubeadm"
    if any(path.endswith("/kubelet.env") for path in service.environment_files):
        return "kubespray"
    return None


def _stock(wanted: str, files: Files) -> tuple[str, str]:
    """The layout's name and unit, for a host without a unit."""
    traces = (("kubespray", KUBESPRAY_ENV), ("eks", NODEADM_ENV), ("eks", AL2_CONFIG))
    found = {name: path for name, path in traces if files.read(path) is not None}
    name = wanted if wanted != "auto" else next(iter(found), "kubeadm")
    if name == "eks":
        return name, _STOCK_UNITS["nodeadm" if files.read(NODEADM_ENV) is not None else "al2"]
    existing = [path for path in (EXTRA_ARGS_DEB, EXTRA_ARGS_RPM) if files.read(path) is not None]
    usual = EXTRA_ARGS_RPM if uses_rpm(files) else EXTRA_ARGS_DEB
    path = existing[0] if len(existing) == 1 else usual
    return name, _STOCK_UNITS[name].format(extra_args_files=f"EnvironmentFile={path}")


def find_layout(files: Files, wanted: str = "auto", k3s: bool = False, unit: str = USUAL) -> Layout:
    """`unit` starts the host's kubelet. It is empty for a kubelet that runs without one."""
    if unit != USUAL:
        return Layout("other", kubelet_service(unit, files) if unit else Service([], "", {}, []), installed=True)
    service = load_service("kubelet", files)
    if not service.command:
        if k3s:
            return Layout("k3s", service, installed=True)
        name, base = _stock(wanted, files)
        return Layout(name, load_service("kubelet", files, base), installed=False, base=base)
    found = _from_unit(service)
    if found is None and wanted == "auto":
        raise NodenameError(
            f"unknown kubelet layout: {service.command_file} runs {shown(' '.join(service.command))} with the "
            f"environment files {service.environment_files}, which is not how kubeadm, kubespray or EKS start it. "
            "Install kubeadm's drop-in, or set nodename_layout to the one that this unit follows."
        )
    if found and wanted not in ("auto", found):
        raise NodenameError(
            f"nodename_layout is {shown(wanted)}, but {service.command_file} starts the kubelet the {found} way. "
            f"Set it to auto or {found}."
        )
    return Layout(found or wanted, service, installed=True)
