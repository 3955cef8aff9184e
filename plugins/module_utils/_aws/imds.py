"""Reads an instance's names from the EC2 instance metadata service (IMDS)."""

from __future__ import annotations

import contextlib
import http.client
import itertools
import json
import os
import re
import socket
import time
from typing import Any, Callable, Iterator, Mapping
from urllib.parse import urlsplit

from .._core.errors import NodenameError, shown
from .._core.names import Ec2Names, canonical_ipv6, ec2_hostnames
from .._core.remote import remote
from .._core.wait import retry

DEFAULT_TIMEOUT = 1.5
DEFAULT_RETRIES = 3
MAX_TIMEOUT = 300
MAX_RETRIES = 20
MAX_BODY_BYTES = 16384

_ENDPOINTS = {"ipv4": "http://169.254.169.254", "ipv6": "http://[fd00:ec2::254]"}
_ENDPOINT = re.compile(r"http://(?:\[[0-9a-fA-F:.]+\]|[\w-]{1,63}(?:\.[\w-]{1,63})*\.?)(?::\d+)?(?:/[\w./~%-]*)?", re.A)
_TOKEN = "/latest/api/token"
_DOCUMENT = "/latest/dynamic/instance-identity/document"
_HOSTNAME = "/latest/meta-data/local-hostname"
_INSTANCE_TYPE = "/latest/meta-data/instance-type"

_NOT_EC2 = "If this is not an EC2 host, set nodename_ec2: false."
_TURNED_OFF = f"IMDS may be turned off for the instance (HttpEndpoint) or blocked by a firewall. {_NOT_EC2}"
_HOP_LIMIT = "Inside a container, the instance's hop limit (HttpPutResponseHopLimit) must be at least 2."
_NOT_IMDS = f"Check that the endpoint is a metadata service. {_NOT_EC2}"
_BUSY = "The service is busy or still starting. Try again, or raise retries."


def read_hostnames(
    endpoint: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    retries: int = DEFAULT_RETRIES,
    environ: Mapping[str, str] = os.environ,
) -> Ec2Names:
    """The `ec2_hostnames` fact."""
    return read_instance(endpoint, timeout, retries, environ)[0]


def read_instance(
    endpoint: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    retries: int = DEFAULT_RETRIES,
    environ: Mapping[str, str] = os.environ,
) -> tuple[Ec2Names, str]:
    """The instance's names and its account, from three requests on one connection."""
    with _session(endpoint, timeout, retries, environ) as client:
        document = client.get(_DOCUMENT)
        identity = _identity(document)
        return ec2_hostnames(client.get(_HOSTNAME), *identity), str(json.loads(document).get("accountId") or "")


@remote("host_placement")
def read_placement(endpoint: str | None = None, environ: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The instance's `region`, `zone` and `instance_type`."""
    with _session(endpoint, DEFAULT_TIMEOUT, DEFAULT_RETRIES, environ) as client:
        document = client.get(_DOCUMENT)
        _, region, zone, *_ = _identity(document)
        instance_type = json.loads(document).get("instanceType") or client.get(_INSTANCE_TYPE)
        return {"region": region, "zone": zone, "instance_type": str(instance_type).strip()}


@contextlib.contextmanager
def _session(endpoint: str | None, timeout: float, retries: int, environ: Mapping[str, str]) -> Iterator[_Client]:
    if not 0 < timeout <= MAX_TIMEOUT:
        raise NodenameError(f"The timeout {shown(timeout)} must be above 0 and at most {MAX_TIMEOUT} seconds.")
    if not 0 <= retries <= MAX_RETRIES:
        raise NodenameError(f"The number of retries, {shown(retries)}, must be from 0 to {MAX_RETRIES}.")
    url = choose_endpoint(endpoint, environ)
    try:
        if _is_true(environ, "AWS_EC2_METADATA_DISABLED"):
            raise NodenameError(f"AWS_EC2_METADATA_DISABLED is true. Unset it. {_NOT_EC2}")
        allow_v1 = not _is_true(environ, "AWS_EC2_METADATA_V1_DISABLED")
        with contextlib.closing(_Connection(url, timeout, time_limit(timeout, retries))) as connection:
            yield _Client(connection, retries, allow_v1)
    except NodenameError as error:
        raise NodenameError(f"Cannot read EC2 metadata from {url}: {error}") from None


def choose_endpoint(endpoint: str | None, environ: Mapping[str, str]) -> str:
    """The option, else the environment's endpoint, else AWS's address for the endpoint mode."""
    url = (endpoint or "").strip() or environ.get("AWS_EC2_METADATA_SERVICE_ENDPOINT", "").strip()
    if url:
        return _valid_endpoint(url)
    mode = environ.get("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "").strip() or "ipv4"
    if mode.lower() not in _ENDPOINTS:
        raise NodenameError(f"AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE is {shown(mode)}. Set it to IPv4 or IPv6.")
    return _ENDPOINTS[mode.lower()]


def time_limit(timeout: float, retries: int) -> float:
    """Seconds for a whole reading: an unanswered token request, then every try of one item."""
    return timeout * (retries + 2) + sum(map(_pause, range(retries)))


def _pause(number: int) -> float:
    return min(0.1 * 2.0**number, 2.0)


def _is_true(environ: Mapping[str, str], name: str) -> bool:
    return environ.get(name, "").strip().lower() == "true"


def _valid_endpoint(url: str) -> str:
    if "@" in url:
        raise NodenameError("The metadata endpoint holds a user name or password, which IMDS does not take. Remove it.")
    with contextlib.suppress(ValueError):
        if _ENDPOINT.fullmatch(url) and urlsplit(url).port != 0:
            return url.rstrip("/")
    raise NodenameError(f"The metadata endpoint {shown(url)} is malformed: expected http://HOST[:PORT][/PATH].")


def _identity(text: str) -> tuple[str, str, str, str | None, str | None]:
    """The instance id, region, zone, private address and IPv6 address in an identity document."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise NodenameError(f"the identity document is not a JSON object. {_NOT_IMDS}")
    for key in ("instanceId", "region", "availabilityZone"):
        if not document.get(key) or not isinstance(document[key], str):
            raise NodenameError(f"the identity document has no {key}. {_NOT_IMDS}")
    # privateIp is deprecated, and on an IPv6-only instance it holds the IPv6 address.
    address = document.get("privateIPv4Address") or document.get("privateIp")
    ipv6 = canonical_ipv6(document.get("primaryIPv6Address")) or canonical_ipv6(document.get("privateIp"))
    place = document["instanceId"], document["region"], document["availabilityZone"]
    return (*place, str(address) if address else None, ipv6)


class _Transient(NodenameError):
    """A failure that another try may not meet."""


class _Unanswered(_Transient):
    """The service took the connection, but its answer did not arrive in time."""


class _TimedSocket(socket.socket):
    """A socket whose reads share one deadline. A plain timeout starts again with every byte."""

    time_left: Callable[[], float]

    def recv_into(self, *args: Any, **kwargs: Any) -> int:
        self.settimeout(self.time_left())
        return super().recv_into(*args, **kwargs)


class _Connection:
    """HTTP requests, bounded in time and size. http.client uses no proxy and follows no redirect."""

    def __init__(self, url: str, timeout: float, limit: float) -> None:
        parts = urlsplit(url)
        self._http = http.client.HTTPConnection(parts.netloc)
        self._prefix = parts.path
        self._timeout = timeout
        self._deadline = self._request_deadline = time.monotonic() + limit

    def close(self) -> None:
        self._http.close()

    def has_time_for(self, seconds: float) -> bool:
        return time.monotonic() + seconds < self._deadline

    def request(self, method: str, path: str, headers: dict[str, str]) -> tuple[int, str]:
        """The status and the body. No error quotes what was received, as it could hold a token."""
        self._request_deadline = min(time.monotonic() + self._timeout, self._deadline)
        if self._http.sock is None:
            self._connect()
        try:
            self._http.request(method, self._prefix + path, headers=headers)
            with self._http.getresponse() as response:
                return response.status, _body(response, path)
        except (OSError, http.client.HTTPException) as error:
            self.close()
            raise self._failure(error, f"{method} {path}") from None

    def _connect(self) -> None:
        try:
            plain = socket.create_connection((self._http.host, self._http.port), self._time_left())
        except OSError as error:
            raise _Transient(f"no connection ({error.strerror or error}). {_TURNED_OFF}") from None
        timed = _TimedSocket(fileno=plain.detach())
        timed.time_left = self._time_left
        timed.settimeout(self._timeout)
        self._http.sock = timed

    def _time_left(self) -> float:
        seconds = self._request_deadline - time.monotonic()
        if seconds <= 0:
            raise socket.timeout("timed out")
        return seconds

    def _failure(self, error: Exception, request: str) -> NodenameError:
        if isinstance(error, socket.timeout):
            return _Unanswered(f"{request} timed out after {self._timeout:g} s. {_HOP_LIMIT} {_TURNED_OFF}")
        if isinstance(error, (OSError, http.client.IncompleteRead)):
            return _Transient(f"the answer to {request} was cut off. {_TURNED_OFF}")
        return NodenameError(f"the answer to {request} is not HTTP. {_NOT_IMDS}")


def _body(response: http.client.HTTPResponse, path: str) -> str:
    body = response.read(MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        raise NodenameError(f"{path} is larger than {MAX_BODY_BYTES} bytes. {_NOT_IMDS}")
    if response.length:
        raise http.client.IncompleteRead(b"")
    return body.decode("utf-8", "replace")


class _Client:
    """The IMDS protocol: tokens, the fall-back to IMDSv1, and retries."""

    def __init__(self, connection: _Connection, retries: int, allow_v1: bool) -> None:
        self._connection = connection
        self._retries = retries
        self._allow_v1 = allow_v1
        # None until a token has been asked for; empty under IMDSv1.
        self._headers: dict[str, str] | None = None
        self._unauthorised = ""

    def get(self, path: str) -> str:
        pauses = itertools.takewhile(self._connection.has_time_for, map(_pause, range(self._retries)))
        return retry(lambda: self._get_once(path), lambda error: isinstance(error, _Transient), pauses)

    def _get_once(self, path: str) -> str:
        if self._headers is None:
            self._headers = self._authorise()
        status, body = self._connection.request("GET", path, self._headers)
        if status == 401:
            self._headers = None
            raise _Transient(f"GET {path} gave HTTP 401, {self._unauthorised}")
        if status != 200:
            raise _refusal(f"GET {path}", status)
        return body

    def _authorise(self) -> dict[str, str]:
        try:
            status, token = self._connection.request("PUT", _TOKEN, {"X-aws-ec2-metadata-token-ttl-seconds": "300"})
        except _Unanswered:
            return self._without_token(f"the token request timed out. {_HOP_LIMIT}")
        if status in (403, 404, 405):
            return self._without_token(f"the token request gave HTTP {status}. {_TURNED_OFF}")
        if status != 200:
            raise _refusal(f"PUT {_TOKEN}", status)
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise NodenameError(f"the answer to PUT {_TOKEN} is not a token. {_NOT_IMDS}")
        self._unauthorised = "although it carried a new token. Check for a metadata proxy that drops headers."
        return {"X-aws-ec2-metadata-token": token.strip()}

    def _without_token(self, reason: str) -> dict[str, str]:
        if not self._allow_v1:
            raise _Transient(f"AWS_EC2_METADATA_V1_DISABLED is true, and {reason}")
        self._unauthorised = f"so IMDSv2 is required, but {reason}"
        return {}


def _refusal(request: str, status: int) -> NodenameError:
    happened = f"{request} gave HTTP {status}."
    if status == 429 or status >= 500:
        return _Transient(f"{happened} {_BUSY}")
    return NodenameError(f"{happened} {_TURNED_OFF if status == 403 else _NOT_IMDS}")
