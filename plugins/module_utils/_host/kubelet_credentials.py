"""Give a kubelet a new client certificate, laid out as its own rotation would leave it."""

from __future__ import annotations

import base64
import contextlib
import os
import re
import time

from .._core.errors import NodenameError
from .._core.remote import remote
from .._core.results import Result
from .certificate import public_key_hash
from .disk import Disk
from .writer import current_text, write_and_restart

CURRENT = "kubelet-client-current.pem"
_CREDENTIAL = re.compile(r"""(["']?)client-(certificate|key)(?:-data)?\1: *(["']?)[^\s"',]*\3""")
_AUTHORITY = "certificate-authority"


def _embedded(kubeconfig: str, key: str) -> str:
    found = re.search(rf"""{key}-data["']?: *["']?([\w+/=]+)""", kubeconfig)
    return base64.b64decode(found[1]).decode() if found else ""


def pointing_at(kubeconfig: str, path: str) -> str:
    """The same kubeconfig, with its certificate and its key in that file."""
    return _CREDENTIAL.sub(
        lambda found: f"{found[1]}client-{found[2]}{found[1]}: {found[3]}{path}{found[3]}", kubeconfig
    )


def _link(disk: Disk, folder: str, name: str) -> None:
    """The kubelet refuses to rotate a certificate that is no link."""
    staged = f"{disk.locate(folder)}/.{CURRENT}.nodename"
    with contextlib.suppress(FileNotFoundError):
        os.unlink(staged)
    os.symlink(f"{folder}/{name}", staged)
    os.replace(staged, f"{disk.locate(folder)}/{CURRENT}")


@remote("host_files", secrets=["issued"])
def install(disk: Disk, issued: str, kubeconfig: str, folder: str, healthz_port: int, timeout: int) -> Result:
    """`issued` is a kubeconfig. The one at the path `kubeconfig` keeps its server, unless it is lost too."""
    old = current_text(disk, kubeconfig)
    own = old if old and _CREDENTIAL.search(old) else issued
    trusted = re.findall(r"-----BEGIN[^-]*-----[^-]*-----END[^-]*-----", _embedded(own, _AUTHORITY))
    if trusted and public_key_hash(_embedded(issued, _AUTHORITY)) not in map(public_key_hash, trusted):
        raise NodenameError(f"{kubeconfig} trusts the authority of another cluster. Correct the inventory.")
    name = time.strftime("kubelet-client-%Y-%m-%d-%H-%M-%S.pem")
    pem = _embedded(issued, "client-certificate") + _embedded(issued, "client-key")
    disk.write({f"{folder}/{name}": pem}, {f"{folder}/{name}": 0o600})
    _link(disk, folder, name)
    write_and_restart(
        disk, {kubeconfig: pointing_at(own, f"{folder}/{CURRENT}")}, {kubeconfig: old}, healthz_port, timeout
    )
    os.chmod(disk.locate(kubeconfig), 0o600)
    return {"changed": True}
