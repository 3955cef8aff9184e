"""Keep the kubelet, k3s or RKE2 from starting under a name that is not the host's."""

from __future__ import annotations

import os
import posixpath

from ...module_utils._core.programs import run
from ...module_utils._host.disk import Disk
from .._installers.registry import STOCK_UNITS

# A copy stays held through a reboot at which nothing tells that it is one.
LASTING, UNTIL_REBOOT = "/etc/systemd/system", "/run/systemd/system"
_NAME = "nodename-boot-hold.conf"


def systemctl(disk: Disk, *args: str) -> str:
    """A folder has no systemd, and neither has an image that is built in a chroot."""
    return run(["systemctl", *args], check=False) if not disk.root and os.path.isdir(UNTIL_REBOOT) else ""


def path_for(folder: str, unit: str) -> str:
    return f"{folder}/{unit}.service.d/{_NAME}"


def place(disk: Disk, folder: str, units: list[str]) -> None:
    note = "# nodename-boot holds this unit back. `journalctl -u nodename-boot` says why."
    files = [path_for(folder, unit) for unit in units]
    missing = {path: f"{note}\n[Unit]\nConditionPathExists=!{path}\n" for path in files if not disk.exists(path)}
    if missing:
        disk.write(missing)
        systemctl(disk, "daemon-reload")


def place_on_all(disk: Disk, unit: str) -> None:
    """For a host without a name, on which any installer may yet start."""
    if not disk.root:
        place(disk, UNTIL_REBOOT, list(filter(None, {unit, *STOCK_UNITS})))


def held(disk: Disk) -> list[str]:
    folders = [each for folder in (LASTING, UNTIL_REBOOT) for each in disk.glob(f"{folder}/*.service.d")]
    return [f"{folder}/{_NAME}" for folder in folders if disk.exists(f"{folder}/{_NAME}")]


def lift(disk: Disk) -> None:
    """A unit that is enabled has missed its start."""
    holds = held(disk)
    for path in holds:
        disk.remove(path)
    if holds:
        systemctl(disk, "daemon-reload")
    for unit in {posixpath.basename(posixpath.dirname(path))[: -len(".d")] for path in holds}:
        if systemctl(disk, "is-enabled", unit).strip() == "enabled":
            systemctl(disk, "start", "--no-block", unit)
