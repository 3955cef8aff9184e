"""Put Kubernetes' programs on a host, for the playbooks and for nodename-boot alike."""

from __future__ import annotations

from .._core.remote import remote
from .._core.results import Result
from .._host.disk import Disk
from . import binaries, packages
from .origins import Opener, Origin, revealed


@remote("host_programs", secrets=["secret_url"])
def install(opener: Opener, origin: Origin, secret_url: str, folder: str, root: str = "/") -> Result:
    """`folder` is for binaries."""
    origin, disk = revealed(origin, secret_url), Disk(root)
    if origin["way"] == "binary":
        return {"changed": binaries.install(opener, disk, origin, folder)}
    if origin["way"] == "apt":
        return {"changed": packages.with_apt(opener, disk, origin)}
    return {"changed": packages.with_dnf(disk, origin)}
