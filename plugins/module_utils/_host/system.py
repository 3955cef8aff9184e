"""The kind of operating system that a host has."""

from __future__ import annotations

import re

from .._core.files import Files
from .disk import Disk

_RPM_SYSTEMS = re.compile(r"^ID(?:_LIKE)?=.*(?:rhel|fedora|centos|amzn|suse)", re.MULTILINE)


def uses_rpm(files: Files) -> bool:
    return bool(_RPM_SYSTEMS.search(files.read("/etc/os-release") or ""))


def has_cgroup_v1(disk: Disk) -> bool:
    """As for the kubelet, a hybrid of both versions counts as v1."""
    return disk.exists("/sys/fs/cgroup/memory") and not disk.exists("/sys/fs/cgroup/cgroup.controllers")
