"""Requests to the etcd that kubeadm runs, through its JSON gateway and with this control plane's certificates."""

from __future__ import annotations

import json
import re
import ssl
import urllib.request
from http.client import HTTPException
from typing import IO, Any

from .._core import paths
from .._core.errors import NodenameError
from .._host.disk import Disk
from .._host.writer import current_text

# What a request may fail with.
FAILURES = (OSError, ValueError, HTTPException)


def local_url() -> str:
    found = re.search(r"--advertise-client-urls=([^\s,]+)", current_text(Disk(), paths.ETCD_MANIFEST) or "")
    if not found:
        raise NodenameError(f"{paths.ETCD_MANIFEST} is missing on the control plane that serves this run.")
    return found[1]


def request(url: str, body: object = None) -> IO[bytes]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(f"{paths.PKI}/etcd/ca.crt")
    context.load_cert_chain(*(f"{paths.PKI}/etcd/healthcheck-client.{ending}" for ending in ("crt", "key")))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    answer: IO[bytes] = opener.open(url, None if body is None else json.dumps(body).encode(), timeout=10)
    return answer


def call(url: str, body: object = None) -> Any:
    with request(url, body) as answer:
        return json.load(answer)
