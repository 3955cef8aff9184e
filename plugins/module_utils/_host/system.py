"""The kind of operating system that a host has."""

from __future__ import annotations

import re

from .._core.files import Files

_RPM_SYSTEMS = re.compile(r"^ID(?:_LIKE)?=.*(?:rhel|fedora|centos|amzn|suse)", re.MULTILINE)


def uses_rpm(files: Files) -> bool:
    return bool(_RPM_SYSTEMS.search(files.read("/etc/os-release") or ""))
