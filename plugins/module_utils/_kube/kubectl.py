"""The Kubernetes API through kubectl, which reads the kubeconfig and holds the credentials."""

from __future__ import annotations

import copy
import json
import os
import time
from typing import Callable, Iterable, TypeVar
from urllib.parse import quote

from .._core import threads, wait
from .._core.errors import shown
from .api import JSON, MERGE_PATCH, TRANSIENT, Api, ApiError
from .failures import answered_reason, failure
from .nodes import ApiObject
from .proxy import Proxy, Reply
from .session import PROCESS_TIMEOUT, Session

REQUEST_TIMEOUT = 30.0
SINGLE_ATTEMPT_TIMEOUT = 3600.0
RETRY_DELAY = 1.0
# A restarted API server refuses everyone until it has loaded its roles. A refusal that lasts longer is meant.
FORBIDDEN_SECONDS = 15.0
_READY_TIMEOUT = 10.0
_UNANSWERED = frozenset({"Unreachable", "Untrusted"})
_ESCAPED_BY_GO = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&\u2028\u2029"}

T = TypeVar("T")
R = TypeVar("R")


def _encoded(body: object) -> bytes:
    """As Go spells it, since the API compares the `test` of a JSON patch byte by byte."""
    return json.dumps(body, ensure_ascii=False).translate(_ESCAPED_BY_GO).encode("utf-8", "replace")


def _object(reply: Reply) -> ApiObject | None:
    try:
        found = json.loads(reply.body)
    except ValueError:
        return None
    return found if isinstance(found, dict) else None


class Kubectl(Api):
    """One cluster, through one `kubectl proxy` that starts with the first request. Threads may share it.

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
        command = [str(binary)]
        if kubeconfig:
            command.append(f"--kubeconfig={kubeconfig}")
        if context:
            command.append(f"--context={context}")
        self._session = Session(command, servers)
        self._retry_seconds = retry_seconds

    def __enter__(self) -> Kubectl:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()

    def retrying(self, seconds: float) -> Kubectl:
        """The same proxy, with another `retry_seconds`."""
        other = copy.copy(self)
        other._retry_seconds, other.memory = seconds, self.memory
        return other

    def request(
        self, method: str, path: str, body: object = None, content_type: str = JSON, retry: bool = True
    ) -> ApiObject:
        data = None if body is None else _encoded(body)
        answer = _object(self._persist(lambda server: self._ask(server, method, path, data, content_type), retry))
        if answer is None:
            raise ApiError(f"The answer to {shown(path)} is not a JSON object. Check the kubeconfig's server address.")
        return answer

    def patch(self, path: str, change: object, content_type: str = MERGE_PATCH) -> ApiObject:
        """The API records when each writer last wrote. A cordon has a writer of its own, so its time stays known."""
        cordons = isinstance(change, dict) and (change.get("spec") or {}).get("unschedulable")
        return super().patch(f"{path}?fieldManager=nodename.kube-cordon" if cordons else path, change, content_type)

    def require_ready(self, server: str) -> None:
        self._ask(server, "GET", "/readyz", timeout=_READY_TIMEOUT)

    def at_once(self, work: Callable[[T], R], items: Iterable[T], limit: int) -> list[R]:
        return threads.at_once(work, items, limit)

    def run(self, *args: str, stdin: str | None = None, timeout: float | None = None, retry: bool = True) -> str:
        """For what is more than a request, such as `apply`. `timeout` limits each attempt, in seconds."""
        session, limit = self._session, timeout or PROCESS_TIMEOUT
        if not retry:
            return session.run(session.servers[0], args, stdin or "", limit)
        flagged = [f"--request-timeout={timeout or REQUEST_TIMEOUT:g}s", *args]
        return self._persist(lambda server: session.run(server, flagged, stdin or "", limit), retry)

    def _persist(self, attempt: Callable[[str], T], retry: bool) -> T:
        if not retry:
            return self._try_servers(attempt, _UNANSWERED)
        forbidden_since: float | None = None

        def passing(error: Exception) -> bool:
            nonlocal forbidden_since
            reason, now = error.reason if isinstance(error, ApiError) else "", time.monotonic()
            if reason != "Forbidden":
                forbidden_since = None
                return reason in TRANSIENT
            forbidden_since = now if forbidden_since is None else forbidden_since
            return now - forbidden_since < FORBIDDEN_SECONDS

        pauses = wait.every(RETRY_DELAY, self._retry_seconds)
        return wait.retry(lambda: self._try_servers(attempt, TRANSIENT | _UNANSWERED), passing, pauses)

    def _try_servers(self, attempt: Callable[[str], T], next_after: frozenset[str]) -> T:
        failures = []
        for server in self._session.servers:
            try:
                outcome = attempt(server)
            except ApiError as error:
                if error.reason not in next_after:
                    self._session.prefer(server)
                    raise
                failures.append(error)
            else:
                self._session.prefer(server)
                return outcome
        # What a live server said tells more than another's silence, and silence is worth waiting out.
        raise min(failures, key=lambda error: (error.reason == "Untrusted", error.reason == "Unreachable"))

    def _ask(
        self,
        server: str,
        method: str,
        path: str,
        body: bytes | None = None,
        content_type: str = JSON,
        timeout: float = REQUEST_TIMEOUT,
    ) -> Reply:
        what = f"{method} {path.partition('?')[0]}"

        def through(proxy: Proxy) -> Reply:
            whole = quote(self._session.path_of(server) + path, safe="/%?&=+:@,")
            try:
                reply = proxy.send(method, whole, body, content_type, timeout)
            except OSError as error:
                raise failure(what, f"kubectl proxy gave no answer: {error}.", "Unreachable") from None
            if not 200 <= reply.code < 300:
                raise self._refusal(server, proxy, what, reply)
            proxy.accepted = True
            return reply

        first = self._session.proxy(server)
        try:
            return through(first)
        except ApiError as error:
            if error.reason != "Unauthorized" or not first.accepted:
                raise
        # The credentials have lapsed, and the kubeconfig or its plugin may have new ones.
        return through(self._session.proxy(server, instead_of=first))

    def _refusal(self, server: str, proxy: Proxy, what: str, reply: Reply) -> ApiError:
        found, text = _object(reply) or {}, reply.body.decode("utf-8", "replace")
        status = found if found.get("kind") == "Status" else {}
        reason, said = answered_reason(reply.code, status, text), status.get("message") or text or f"HTTP {reply.code}"
        target = self._session.target
        if reason == "Unauthorized" and not status:
            said = f"{proxy.said()} {said}"
        elif reason == "Unreachable" and target and not target.cluster and ":8080" in said:
            reason = "NoKubeconfig"
        elif reason == "NotFound" and not (status.get("details") or {}).get("name") and self._is_other(server, what):
            reason, said = "NotKubernetes", "The server is not a Kubernetes API."
        return failure(what, said, reason)

    def _is_other(self, server: str, missing: str) -> bool:
        """A 404 that names no object may come from any web server."""
        return missing == "GET /version" or "gitVersion" not in (_object(self._ask(server, "GET", "/version")) or {})
