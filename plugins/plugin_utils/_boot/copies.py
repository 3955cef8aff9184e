"""Tell that a joined host is a copy of another instance, without asking the cluster."""

from __future__ import annotations

import contextlib

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.provider_id import is_instance_id, parse_provider_id
from ...module_utils._host.disk import Disk
from ...module_utils._host.writer import current_text
from .._installers.registry import known_layout
from .._model.cluster import Cluster
from .._model.host import Host
from .._naming.ownership import ownership

# Nitro instances show their id here, whether or not the metadata service answers.
_ASSET_TAG = "/sys/devices/virtual/dmi/id/board_asset_tag"


def firmware_instance_id(disk: Disk) -> str | None:
    with contextlib.suppress(OSError, ValueError):
        tag = (disk.read(_ASSET_TAG) or "").strip()
        return tag if is_instance_id(tag) else None
    return None


def _in_provider_id(host: Host) -> str | None:
    with contextlib.suppress(NodenameError):
        return parse_provider_id(known_layout(host).provider_id())["instance_id"]
    return None


def problem(host: Host, disk: Disk) -> str:
    """Empty unless the host has joined with credentials that were made on another instance."""
    if not (host.joined and host.instance_id):
        return ""
    layout, given = known_layout(host), _in_provider_id(host)
    original = given or (current_text(disk, paths.BOOT_INSTANCE) or "").strip()
    if original in ("", host.instance_id):
        return ""
    if not host.certificate_file and host.ec2 and layout.installer.required_name(host, layout.service):
        return ""  # it signs in as the instance that it is now
    claim = ownership(host, Cluster()).claim
    trace = "remove the providerID from its kubelet's settings" if given else f"delete {paths.BOOT_INSTANCE}"
    return (
        f"this is {host.instance_id}, but it holds the identity of {original}"
        f"{f', whose Node is {shown(claim.name)}' if claim else ''}, so its kubelet is kept from starting. "
        f"Build the image with nodename_seal from a host that has not joined. To use this copy, "
        f"{layout.installer.reset_of_copy(host)}. If it has taken that instance's place for good, {trace}."
    )


def remember(host: Host, disk: Disk) -> None:
    """Where no providerID tells which instance has joined, a file has to."""
    needed = host.joined and not _in_provider_id(host) and known_layout(host).installer.supervises
    if not needed:
        disk.remove(paths.BOOT_INSTANCE)
    elif host.instance_id and not disk.exists(paths.BOOT_INSTANCE):
        disk.write({paths.BOOT_INSTANCE: f"{host.instance_id}\n"})
