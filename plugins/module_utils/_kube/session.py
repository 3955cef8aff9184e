"""The kubectl processes of one run. All of them lead to the cluster that the first one led to."""

from __future__ import annotations

import contextlib
import json
import subprocess
import threading
from typing import Iterable, NamedTuple, Sequence
from urllib.parse import urlsplit

from .._core.errors import shown
from .api import ApiError
from .failures import failure, printed_reason
from .nodes import ApiObject
from .proxy import Proxy

PROCESS_TIMEOUT = 90.0
# kubectl 1.22 cannot add a server's path to requests, so that is done here for every version.
_NO_SERVER_PATH = "--append-server-path=false"


class Destination(NamedTuple):
    """What the kubeconfig says. It is empty if there is none, as in a pod that uses its service account."""

    context: str
    cluster: ApiObject


class Session:
    """`servers` are in the order in which to try them, and "" is the kubeconfig's own. Each has at most one proxy."""

    def __init__(self, command: Sequence[str], servers: Iterable[str]) -> None:
        self.servers = list(dict.fromkeys(["", *servers]))
        self.target: Destination | None = None
        self._command = list(command)
        self._proxies: dict[str, Proxy] = {}
        self._lock = threading.Lock()

    def prefer(self, server: str) -> None:
        self.servers = sorted(self.servers, key=lambda other: other != server)

    def path_of(self, server: str) -> str:
        """What comes before every path, as with Rancher."""
        url = server or (self.target.cluster.get("server", "") if self.target else "")
        return str(urlsplit(url if "//" in url else f"//{url}").path.rstrip("/"))

    def run(self, server: str, args: Sequence[str], stdin: str = "", timeout: float = PROCESS_TIMEOUT) -> str:
        argv = [*self._argv(server), *args]
        what = " ".join(["kubectl", *[arg for arg in args if not arg.startswith("--request-timeout")][:3]])
        try:
            done = subprocess.run(
                argv, input=stdin, capture_output=True, encoding="utf-8", errors="replace", timeout=timeout, check=False
            )
        except OSError as error:
            remedy = "Install kubectl, or give its path."
            raise ApiError(f"Cannot run {shown(argv[0])}: {error.strerror}. {remedy}", "NoKubectl") from None
        except subprocess.TimeoutExpired as error:
            # What is captured before a timeout is bytes even in text mode.
            stderr = (error.stderr or b"").decode("utf-8", "replace")
            raise failure(what, f"{stderr}No result after {timeout:g} seconds.", "Unreachable") from None
        if done.returncode:
            raise failure(what, done.stderr or f"Exit status {done.returncode}.", printed_reason(done.stderr))
        return done.stdout

    def proxy(self, server: str, instead_of: Proxy | None = None) -> Proxy:
        """The server's proxy, started if need be."""
        with self._lock:
            held = self._proxies.get(server)
            if held and held is not instead_of and held.alive:
                return held
            if held:
                held.close()
            self._proxies[server] = self._start(server, [_NO_SERVER_PATH])
            return self._proxies[server]

    def close(self) -> None:
        with self._lock:
            while self._proxies:
                self._proxies.popitem()[1].close()

    def _argv(self, server: str) -> list[str]:
        context = [f"--context={self.target.context}"] if self.target and self.target.context else []
        return [*self._command, *context, *([f"--server={server}"] if server else [])]

    def _start(self, server: str, flags: Sequence[str]) -> Proxy:
        try:
            proxy = Proxy([*self._argv(server), "proxy", *flags])
        except OSError as error:
            raise ApiError(f"Cannot start kubectl proxy: {error}. Set TMPDIR to a folder with room.") from None
        with contextlib.ExitStack() as stack:
            stack.callback(proxy.close)
            target = self._read_target()
            if proxy.serves(PROCESS_TIMEOUT):
                self._hold_to(target)
                stack.pop_all()
                return proxy
            said = proxy.said()
        if flags and "unknown flag" in said:
            return self._start(server, [])
        raise failure("kubectl proxy", said or "It did not start.", printed_reason(said))

    def _read_target(self) -> Destination:
        try:
            config = json.loads(self.run("", ["config", "view", "--minify", "--raw", "--output=json"]))
            return Destination(config["current-context"], config["clusters"][0]["cluster"])
        except ApiError as error:
            if "current-context must exist" not in error.said:
                raise
            return Destination("", {})
        except (ValueError, LookupError, TypeError):
            raise ApiError(f"{shown(self._command[0])} does not print a kubeconfig. Give kubectl's path.") from None

    def _hold_to(self, target: Destination) -> None:
        keys = ("server", "certificate-authority", "certificate-authority-data")
        self.target = self.target or target
        if any(target.cluster.get(key) != self.target.cluster.get(key) for key in keys):
            raise ApiError(
                "The kubeconfig has changed during the run, and may now lead to another cluster. Run again.",
                "OtherCluster",
            )
