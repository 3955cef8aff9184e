"""Requests to the etcd that kubeadm runs, through its JSON gateway and with this control plane's certificates."""

from __future__ import annotations

import contextlib
import json
import ssl
import urllib.request
from http.client import HTTPException
from typing import IO, Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

from .._core import paths
from .._core.errors import NodenameError
from .._host.disk import Disk
from .._host.etcd_files import flag
from .._host.writer import current_text

# What a request may fail with.
FAILURES = (OSError, ValueError, HTTPException)
# With this flag, the advertised URLs speak only gRPC.
HTTP_URLS = "listen-client-http-urls"
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_SHOWN_BYTES = 500


class Refused(OSError):
    """etcd has answered with an error."""


def moved(url: str, host: str) -> str:
    """The same scheme and port on another host."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}:{parts.port}"


def url_in(manifest: str) -> str:
    """Where the etcd of a static pod speaks HTTP."""
    if flag(manifest, "enable-grpc-gateway").lower() in ("false", "f", "0"):
        raise NodenameError(
            f"{paths.ETCD_MANIFEST} turns off etcd's JSON gateway, which snapshots and changes of members need. Take "
            "--enable-grpc-gateway out of it, and out of etcd.local.extraArgs in the ConfigMap kubeadm-config."
        )
    given = flag(manifest, HTTP_URLS) or flag(manifest, "advertise-client-urls")
    for url in [each for each in given.split(",") if each.startswith("http")]:
        loopback = _LOOPBACK_OF.get(urlsplit(url).hostname or "")
        return moved(url, loopback) if loopback else url
    raise NodenameError(f"{paths.ETCD_MANIFEST} gives etcd no client URL that speaks HTTP. Add one.")


def local_url() -> str:
    manifest = current_text(Disk(), paths.ETCD_MANIFEST)
    if manifest is None:
        raise NodenameError(f"{paths.ETCD_MANIFEST} is missing on the control plane that serves this run.")
    return url_in(manifest)


def _reason(body: str) -> str:
    """/health gives a `reason`, and the gateway a `message`."""
    with contextlib.suppress(ValueError, AttributeError):
        said = json.loads(body)
        body = str(said.get("reason") or said.get("message") or body)
    return " ".join(body.split())


def request(url: str, body: object = None) -> IO[bytes]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(f"{paths.PKI}/etcd/ca.crt")
    context.load_cert_chain(*(f"{paths.PKI}/etcd/healthcheck-client.{ending}" for ending in ("crt", "key")))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    try:
        answer: IO[bytes] = opener.open(url, None if body is None else json.dumps(body).encode(), timeout=10)
    except HTTPError as error:
        with error:
            raise Refused(f"{_reason(error.read(_SHOWN_BYTES).decode(errors='replace'))} (HTTP {error.code})") from None
    return answer


def call(url: str, body: object = None) -> Any:
    with request(url, body) as answer:
        return json.load(answer)
