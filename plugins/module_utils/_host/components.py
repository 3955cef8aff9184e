"""The control plane's static pods as they really run: their processes, their health and the certificates they serve."""

from __future__ import annotations

import contextlib
import http.client
import os
import re
import socket
import ssl
import time
from typing import NamedTuple
from urllib.parse import urlsplit

from .._core import command_line, paths
from .._core.errors import NodenameError
from .._core.remote import remote
from . import proc
from .certificate import validity
from .disk import Disk
from .snapshot_types import Component
from .writer import current_text

ETCD, APISERVER = "etcd", "kube-apiserver"
# In the order of their need for each other, with the credentials that each is restarted for. etcd reads its own anew
# for every connection, so it is judged only by what it serves.
CREDENTIALS = {
    ETCD: (),
    APISERVER: tuple(
        f"{paths.PKI}/{name}.crt"
        for name in ("apiserver", "apiserver-kubelet-client", "apiserver-etcd-client", "front-proxy-client")
    ),
    "kube-controller-manager": (f"{paths.KUBERNETES}/controller-manager.conf",),
    "kube-scheduler": (f"{paths.KUBERNETES}/scheduler.conf",),
}
_PORTS = {APISERVER: "6443", "kube-controller-manager": "10257", "kube-scheduler": "10259"}
_CERTIFICATE_FLAGS = {ETCD: "cert-file", APISERVER: "tls-cert-file"}
_LOOPBACK = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}
_SECONDS = 3


class Running(NamedTuple):
    name: str
    pid: int
    started: float
    args: list[str]

    def flag(self, name: str) -> str:
        return "".join(command_line.values(self.args, name)[-1:])


def manifest_of(name: str) -> str:
    return f"{paths.MANIFESTS}/{name}.yaml"


def running(disk: Disk, name: str) -> Running | None:
    found = [Running(name, *each) for each in proc.in_static_pod(disk, name)]
    if len(found) > 1:  # such as a second etcd for events
        manifest = current_text(disk, manifest_of(name)) or ""
        found = [each for each in found if all(arg in manifest for arg in each.args)]
    if len(found) > 1:
        raise NodenameError(f"several static pods run {name}, and nothing tells which is kubeadm's. Stop the others.")
    return next(iter(found), None)


def _url(process: Running, etcd_flag: str) -> tuple[str, str, int]:
    """The scheme, host and port at which it listens."""
    if process.name == ETCD:
        url = urlsplit(process.flag(etcd_flag).partition(",")[0])
        scheme, host, port = url.scheme, url.hostname or "", url.port or 0
    else:
        scheme, host, port = (
            "https",
            process.flag("bind-address"),
            int(process.flag("secure-port") or _PORTS[process.name]),
        )
    return scheme, _LOOPBACK.get(host, host), port


def _unverified() -> ssl.SSLContext:
    """Nothing is sent that a stranger may not see, and an expired certificate has to be seen too."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def is_healthy(disk: Disk, process: Running) -> bool:
    """It asks as the kubelet's probes do. Only a pod without such probes may refuse strangers."""
    scheme, host, port = _url(process, "listen-metrics-urls")
    path = {ETCD: "/health?exclude=NOSPACE", APISERVER: "/readyz"}.get(process.name, "/healthz")
    connection = (
        http.client.HTTPSConnection(host, port, timeout=_SECONDS, context=_unverified())
        if scheme == "https"
        else http.client.HTTPConnection(host, port, timeout=_SECONDS)
    )
    try:
        with contextlib.closing(connection):
            connection.request("GET", path)
            status = connection.getresponse().status
    except (OSError, http.client.HTTPException):
        return False
    probed = "httpGet" in (current_text(disk, manifest_of(process.name)) or "")
    return status == http.client.OK or (status == http.client.UNAUTHORIZED and not probed)


def served(process: Running) -> str:
    """The certificate that it shows to a new client, or "" if it shows none of kubeadm's."""
    if process.name not in _CERTIFICATE_FLAGS:
        return ""
    address = _url(process, "listen-client-urls")[1:]
    with contextlib.suppress(OSError), _unverified().wrap_socket(socket.create_connection(address, _SECONDS)) as secure:
        return ssl.DER_cert_to_PEM_cert(secure.getpeercert(binary_form=True) or b"")
    return ""


def serves_other(disk: Disk, process: Running, shown: str) -> bool:
    """Whether the certificate that it has `shown` is not the one in its file."""
    held = current_text(disk, process.flag(_CERTIFICATE_FLAGS[process.name])) if shown else None
    return held is not None and re.sub(r"\s", "", shown) not in re.sub(r"\s", "", held)


def state(disk: Disk, name: str) -> Component:
    process = running(disk, name)
    if not process:
        return Component(running=False, stale=False, expired=False)
    shown, files = served(process), map(disk.locate, filter(disk.exists, CREDENTIALS[name]))
    # A time that lies ahead would be newer than every restart.
    older = any(process.started < os.path.getmtime(file) <= time.time() for file in files)
    expired = bool(shown) and validity(shown)[1] < time.time()
    return Component(running=True, stale=older or serves_other(disk, process, shown), expired=expired)


@remote("host_files")
def look(disk: Disk) -> dict[str, Component]:
    """Those that the host has a manifest for."""
    return {name: state(disk, name) for name in CREDENTIALS if disk.exists(manifest_of(name))}
