"""One `kubectl proxy` on a socket in a private folder, and HTTP to it."""

from __future__ import annotations

import contextlib
import http.client
import os
import re
import select
import signal
import socket
import subprocess
import tempfile
import weakref
from typing import IO, NamedTuple, Sequence, cast

from .._core.threads import stoppable

# All that shapes the proxy is spelled out, since a kuberc may hold other defaults. The filter guards a port against
# browsers, which cannot reach a socket.
_FLAGS = ("--api-prefix=/", "--port=8001", "--www=", "--disable-filter=true")
# The shell has a session of its own, so it survives whatever kills this process, and then finds its input closed.
_KEEPER = """
folder=$1; shift
"$@" </dev/null &
exec >/dev/null 2>&1
trap '' TERM
read -r _
kill -s TERM 0; kill -s CONT 0; wait
command -p rm -rf -- "$folder"
kill -s KILL 0
"""
# A socket's path has room for about 100 bytes.
_LONGEST_PARENT = 70
_STOP_SECONDS = 5
_LOG_BYTES = 4096
_LOGGED_BY_KUBECTL = re.compile(r"^[IWE]\d{4} \d\d:.*\n?", re.MULTILINE)


class Reply(NamedTuple):
    code: int
    body: bytes


class _Connection(http.client.HTTPConnection):
    def __init__(self, path: str) -> None:
        super().__init__("localhost")
        self.sock = socket.socket(socket.AF_UNIX)
        try:
            self.sock.connect(path)
        except OSError:
            self.close()
            raise


def _readable(stream: IO[bytes], seconds: float) -> bool:
    watch = select.poll()
    watch.register(stream, select.POLLIN)
    return bool(watch.poll(seconds * 1000))


def _stop(keeper: subprocess.Popen[bytes], idle: list[_Connection]) -> None:
    while idle:
        idle.pop().close()
    with keeper, contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(keeper.pid, signal.SIGTERM)
        cast("IO[bytes]", keeper.stdin).close()
        try:
            keeper.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(keeper.pid, signal.SIGKILL)


class Proxy:
    """Starts `command`, which ends in `proxy` or its flags. Any number of threads may send at once."""

    def __init__(self, command: Sequence[str]) -> None:
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_PARENT
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="nodename-", dir=None if short else "/tmp"))
            self._log = stack.enter_context(tempfile.TemporaryFile("ab+", dir=folder))
            self._socket = os.path.join(folder, "api")
            argv = ["/bin/sh", "-c", _KEEPER, "sh", folder, *command, *_FLAGS, f"--unix-socket={self._socket}"]
            pipe = subprocess.PIPE
            keeper = subprocess.Popen(argv, 0, stdin=pipe, stdout=pipe, stderr=self._log, start_new_session=True)
            self._output = cast("IO[bytes]", keeper.stdout)
            self._idle: list[_Connection] = []
            stack.callback(_stop, keeper, self._idle)
            self.close = weakref.finalize(self, stack.pop_all().close)
        # Whether the API has accepted its credentials.
        self.accepted = False

    def serves(self, timeout: float) -> bool:
        """Wait until it listens. False if it ended or hangs instead."""
        while _readable(self._output, timeout) and (line := self._output.readline()):
            if b"Starting to serve" in line:
                return True
        return False

    @property
    def alive(self) -> bool:
        """A cleaner of temporary files may take the socket from a long run."""
        if not self.close.alive or not os.path.exists(self._socket):
            return False
        return not _readable(self._output, 0) or bool(self._output.read(_LOG_BYTES))

    def said(self) -> str:
        """The last complaints of kubectl and its credential plugin, without its log of requests."""
        with contextlib.suppress(OSError, ValueError):
            size = os.fstat(self._log.fileno()).st_size
            text = os.pread(self._log.fileno(), _LOG_BYTES, max(0, size - _LOG_BYTES)).decode("utf-8", "replace")
            return "\n".join(dict.fromkeys(_LOGGED_BY_KUBECTL.sub("", text).splitlines()))
        return ""

    def send(self, method: str, path: str, body: bytes | None, content_type: str, timeout: float) -> Reply:
        """Raises OSError if there is no whole answer."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = _Connection(self._socket)
        line = connection.sock
        try:
            line.settimeout(timeout)
            with stoppable(lambda: line.shutdown(socket.SHUT_RDWR)):
                # Where no encoding is named, kubectl asks for gzip and unpacks it.
                connection.putrequest(method, path, skip_accept_encoding=True)
                connection.putheader("Accept", "application/json, */*")
                connection.putheader("User-Agent", "nodename.kube")
                if body is not None:
                    connection.putheader("Content-Type", content_type)
                    connection.putheader("Content-Length", str(len(body)))
                connection.endheaders(body)
                response = connection.getresponse()
                reply = Reply(response.status, response.read())
        except BaseException as error:
            connection.close()
            if isinstance(error, http.client.HTTPException):
                raise OSError("the answer was cut short") from None
            raise
        if not response.will_close:
            self._idle.append(connection)
        return reply
