"""The one adapter to kubectl, and through it to the Kubernetes API."""

from __future__ import annotations

import copy
import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from urllib.parse import urlencode

from .._core import wait
from .._core.errors import NodenameError, shown
from .._core.programs import ProgramGroup
from .._core.secrets import hostnames
from .._core.wait import every
from .nodes import ApiObject, Node, summarise

# Each page costs one start of kubectl, and several times its size in memory once parsed.
PAGE_SIZE = 1000
REQUEST_TIMEOUT = 30.0
PROCESS_TIMEOUT = 90.0
SINGLE_ATTEMPT_TIMEOUT = 3600.0
RETRY_DELAY = 1.0
# A restarted API server refuses everyone until it has loaded its roles. A refusal that lasts longer is meant.
FORBIDDEN_SECONDS = 15.0
STDERR_LENGTH = 1500

TRANSIENT = frozenset(
    {"Unreachable", "Forbidden", "TooManyRequests", "InternalError", "ServiceUnavailable", "Timeout", "ServerTimeout"}
)
REMEDIES = {
    "NoKubeconfig": "kubectl has no kubeconfig or no current context, so it tried localhost:8080. "
    "Give a kubeconfig and context, or set KUBECONFIG.",
    "Unreachable": "Check that the API server is running and can be reached from here.",
    "Untrusted": "Check the kubeconfig's server address and certificate authority.",
    "Unauthorized": "Check the kubeconfig's credentials.",
    "Forbidden": "Use a kubeconfig whose user may do this.",
    "Expired": "The list took too long to read. Run again.",
}

_SERVER_REASON = re.compile(r"^Error from server \((\w+)\)", re.MULTILINE)
# For failures that kubectl reports without the server's reason. The first that fits decides.
_SYMPTOMS = (
    ("NoKubeconfig", r"localhost:8080\b"),
    ("Untrusted", r"x509: "),
    ("Unauthorized", r"You must be logged in|getting credentials"),
    ("ServiceUnavailable", r"etcdserver: (leader changed|no leader|request timed out|too many)|currently unable to"),
    ("InternalError", r"an error on the server \("),
    ("TooManyRequests", r"has received too many requests"),
    (
        "Unreachable",
        r"Unable to connect to the server|connection to the server .* was refused|connection (refused|reset|lost)"
        r"|\bEOF\b|i/o timeout|handshake timeout|Client\.Timeout|deadline exceeded|no route to host|broken pipe"
        r"|GOAWAY|stream error|unexpected error when reading response body",
    ),
    ("AlreadyExists", r"already exists"),
    ("Forbidden", r" is forbidden: "),
)
_OBJECT_NOT_FOUND = re.compile(r'" not found$', re.MULTILINE)
_TOKEN = re.compile(r"(?<=Bearer )\S+|(?<=--token=)\S+|(?<![\w.-])([a-z0-9]{6}\.[a-z0-9]{16})(?![\w-]|\.\w)")

T = TypeVar("T")
R = TypeVar("R")


class ApiError(NodenameError):
    """kubectl failed. `reason` is the API's own, such as NotFound, a key of `REMEDIES`, or Unknown."""

    def __init__(self, message: str, stderr: str = "", reason: str = "Unknown") -> None:
        super().__init__(message)
        self.stderr = stderr
        self.reason = reason


class Kubectl:
    """kubectl for one cluster.

    `servers` are API server URLs to try when the kubeconfig's own does not answer. `retry_seconds` is the number of
    seconds for which transient failures are retried.
    """

    def __init__(
        self,
        binary: str = "kubectl",
        kubeconfig: str | os.PathLike[str] | None = None,
        context: str | None = None,
        servers: Iterable[str] = (),
        retry_seconds: float = 0.0,
    ) -> None:
        self._command = [str(binary)]
        if kubeconfig:
            self._command.append(f"--kubeconfig={kubeconfig}")
        if context:
            self._command.append(f"--context={context}")
        # None is the kubeconfig's own. The one that answered last comes first.
        self._servers: list[str | None] = [None, *dict.fromkeys(servers)]
        self._retry_seconds = retry_seconds
        self._programs = ProgramGroup()

    def run(self, *args: str, stdin: str | None = None, timeout: float | None = None, retry: bool = True) -> str:
        """Run kubectl and return what it printed. `timeout` limits each attempt, in seconds.

        With `retry` false there is one attempt and no limit on single requests, as `kubectl drain` needs.
        """
        if not retry:
            return self._attempt(self._servers[0], [], args, stdin, timeout or SINGLE_ATTEMPT_TIMEOUT)
        forbidden_since: float | None = None

        def passing(error: Exception) -> bool:
            nonlocal forbidden_since
            reason, now = error.reason if isinstance(error, ApiError) else "", time.monotonic()
            if reason != "Forbidden":
                forbidden_since = None
                return reason in TRANSIENT
            forbidden_since = now if forbidden_since is None else forbidden_since
            return now - forbidden_since < FORBIDDEN_SECONDS

        pauses = every(RETRY_DELAY, self._retry_seconds)
        return wait.retry(lambda: self._try_servers(args, stdin, timeout), passing, pauses)

    def get(self, path: str) -> ApiObject | None:
        """The object at an API path, or None if the API says that there is none."""
        try:
            return self._read(path)
        except ApiError as error:
            if error.reason == "NotFound" and (_OBJECT_NOT_FOUND.search(error.stderr) or self._is_kubernetes()):
                return None
            raise

    def items(self, path: str, **query: object) -> Iterator[ApiObject]:
        """Every item of a list, a page at a time. A list that cannot be finished raises."""
        query = {"limit": PAGE_SIZE, **query}
        while True:
            page = self._read(f"{path}?{urlencode(query)}")
            if "items" not in page:
                raise ApiError(f"The answer to {shown(path)} is not a list. Check the kubeconfig's server address.")
            query["continue"] = (page.get("metadata") or {}).get("continue")
            yield from page.pop("items") or ()
            if not query["continue"]:
                return

    def nodes(self) -> list[Node]:
        return [summarise(node) for node in self.items("/api/v1/nodes")]

    def at_once(self, work: Callable[[Kubectl, T], R], items: Iterable[T], limit: int) -> list[R]:
        """Work on up to `limit` items at a time, starting in the order given. An interrupt stops all of them."""
        programs = ProgramGroup()

        def in_thread(item: T) -> R:
            # A Kubectl reorders its servers as it goes, so threads cannot share one.
            own = copy.copy(self)
            own._servers, own._programs = list(self._servers), programs
            return work(own, item)

        with ThreadPoolExecutor(limit) as pool:
            try:
                return list(pool.map(in_thread, items))
            finally:
                programs.stop()

    def _is_kubernetes(self) -> bool:
        """kubectl words a 404 for an unknown kind of resource and one from any other web server alike."""
        return "gitVersion" in self._read("/version")

    def _read(self, path: str) -> ApiObject:
        try:
            answer = json.loads(self.run("get", "--raw", path))
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise ApiError(f"The answer to {shown(path)} is not a JSON object. Check the kubeconfig's server address.")
        return answer

    def _try_servers(self, args: tuple[str, ...], stdin: str | None, timeout: float | None) -> str:
        flags = [f"--request-timeout={timeout or REQUEST_TIMEOUT:g}s"]
        failures = []
        for server in tuple(self._servers):
            try:
                output = self._attempt(server, flags, args, stdin, timeout or PROCESS_TIMEOUT)
            except ApiError as error:
                if error.reason not in TRANSIENT and error.reason != "Untrusted":
                    self._prefer(server)
                    raise
                failures.append(error)
            else:
                self._prefer(server)
                return output
        # What a live server said tells more than another's silence, and silence is worth waiting out.
        raise min(failures, key=lambda error: (error.reason == "Untrusted", error.reason == "Unreachable"))

    def _prefer(self, server: str | None) -> None:
        self._servers.sort(key=lambda other: other != server)

    def _attempt(
        self, server: str | None, flags: list[str], args: tuple[str, ...], stdin: str | None, timeout: float
    ) -> str:
        argv = [*self._command, *([f"--server={server}"] if server else []), *flags, *args]
        try:
            done = self._programs.run(argv, stdin or "", timeout)
        except OSError as error:
            raise ApiError(
                f"Cannot run {shown(argv[0])}: {error.strerror}. Install kubectl, or give its path.", reason="NoKubectl"
            ) from None
        except subprocess.TimeoutExpired as error:
            # What is captured before a timeout is bytes even in text mode.
            stderr = (error.stderr or b"").decode("utf-8", "replace")
            raise _failure(args, f"{stderr}No result after {timeout:g} seconds.", "Unreachable") from None
        if done.returncode:
            stderr = done.stderr or f"Exit status {done.returncode}."
            raise _failure(args, stderr, failure_reason(stderr))
        return done.stdout


def failure_reason(stderr: str) -> str:
    """Why kubectl failed, from what it printed."""
    stated = _SERVER_REASON.search(stderr)
    if stated:
        return stated.group(1)
    return next((reason for reason, symptom in _SYMPTOMS if re.search(symptom, stderr)), "Unknown")


def _without_tokens(text: str, names: set[str]) -> str:
    return _TOKEN.sub(lambda match: match[1] if match[1] in names else "***", text)


def _failure(args: tuple[str, ...], stderr: str, reason: str) -> ApiError:
    names = hostnames(" ".join(args)) | hostnames(stderr)
    stderr = _without_tokens(stderr, names).strip()
    command = shown(_without_tokens(" ".join(["kubectl", *args[:3]]), names))
    said = " ".join(stderr.split())
    if len(said) > STDERR_LENGTH:
        said = f"...{said[-STDERR_LENGTH:]}"
    return ApiError(f"{command} failed: {said}\n{REMEDIES.get(reason, '')}".strip(), stderr, reason)
