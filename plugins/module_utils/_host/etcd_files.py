"""The files of the etcd that kubeadm runs: the flags in its static pod, and what lies in its data folder."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
import time
from typing import Collection, Sequence

from .._core import paths
from .._core.errors import NodenameError
from .disk import Disk, cannot_write
from .writer import current_text

# Where the steps of docs/etcd.md keep the data that a restore replaces.
REPLACED = "/var/lib/etcd-replaced"
# What a restore may have left in the data folder.
_LEFTOVERS = ("member.old", "restored")


def flag(manifest: str, name: str) -> str:
    """Its last value, or "" if it has none."""
    return "".join(re.findall(rf"""(?m)^[^#\n]*--{name}=([^\s"']*)""", manifest)[-1:])


def data_folder(disk: Disk) -> str:
    """Empty on a host without etcd."""
    folder = flag(current_text(disk, paths.ETCD_MANIFEST) or "", "data-dir").rstrip("/")
    return folder if folder.startswith("/") else ""


def strays(disk: Disk) -> list[str]:
    """What a reset would leave in the data folder. None are seen without root."""
    with contextlib.suppress(NodenameError, OSError):
        if folder := data_folder(disk):
            names = set(os.listdir(disk.locate(folder))) - {"member", *_LEFTOVERS}
            return [f"{folder}/{name}" for name in sorted(names)]
    return []


def require_no_strays(found: Sequence[str], ignored_checks: Collection[str]) -> None:
    """A control plane's join demands an empty data folder, unless kubeadm is told to ignore that check."""
    check = "DirAvailable-" + os.path.dirname(found[0]).replace("/", "-") if found else ""
    if found and not {"all", check.lower()} & {each.lower() for each in ignored_checks}:
        raise NodenameError(
            f"etcd's data folder also holds {', '.join(found)}, and kubeadm joins a control plane only if that folder "
            "is empty. Move everything but member out of it."
        )


def _leftovers(disk: Disk) -> list[str]:
    folder = data_folder(disk)
    found = [disk.locate(folder) + f"/{name}" for name in _LEFTOVERS] if folder else []
    return list(filter(os.path.lexists, found))


def move_leftovers(disk: Disk) -> None:
    """Out of the way of the next join, to where a restore keeps what it replaces."""
    if leftovers := _leftovers(disk):
        try:
            os.makedirs(disk.locate(REPLACED), mode=0o700, exist_ok=True)
            kept = tempfile.mkdtemp(prefix=time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime()), dir=disk.locate(REPLACED))
            for path in leftovers:
                shutil.move(path, kept)
        except OSError as error:
            raise cannot_write(REPLACED, OSError(error.errno, error.strerror or str(error))) from None


def delete_replaced(disk: Disk) -> None:
    """Those copies hold all the cluster's Secrets."""
    for path in (*_leftovers(disk), disk.locate(REPLACED)):
        if os.path.isdir(path):
            shutil.rmtree(os.path.realpath(path))
