"""A stop on the way to the API server, where a test sees each change and can hold it up or refuse it."""

import json
import select
import threading
from http.server import BaseHTTPRequestHandler

from tests.support.hosts import kubectl
from tests.support.hosts.recorder import Failed
from tests.support.hosts.servers import Server


class _Forward(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def forward(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {
            key: self.headers[key] for key in ("Authorization", "Content-Type", "User-Agent") if key in self.headers
        }
        try:
            self.server.note(self.command, self.path, json.loads(data or "null"), self._is_gone)
            code, text = self.server.api.exchange(self.command, self.path, data or None, headers)
        except Failed as failure:
            code, text = 400, json.dumps({"kind": "Status", "reason": "BadRequest", "message": str(failure)})
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    def _is_gone(self):
        return bool(select.select([self.connection], [], [], 0)[0])


class Relay(Server):
    """Use as a context manager. `record(words, is_gone)` hears of each change before it is made, and may raise Failed.

    All evictions from one Node count as one "drain NODE", and share its fate, until `forget_drains`.
    """

    def __init__(self, api, record):
        super().__init__(_Forward, None)
        self.api, self.url, self._record = api, f"https://127.0.0.1:{self.port}", record
        self._tls, self._drains = api.serving_context(), {}

    def finish_request(self, request, client_address):
        with self._tls.wrap_socket(request, server_side=True, do_handshake_on_connect=False) as secured:
            super().finish_request(secured, client_address)

    def forget_drains(self):
        self._drains = {}

    def note(self, method, path, body, is_gone):
        if pod := kubectl.pod_of(method, path):
            if found := self.api.find(pod):
                self._note_drain(found["spec"]["nodeName"], is_gone)
        elif words := kubectl.describe_request(method, path, body):
            self._record(words, is_gone)

    def _note_drain(self, node, is_gone):
        lock, outcome = self._drains.setdefault(node, (threading.Lock(), []))
        with lock:
            if not outcome:
                try:
                    outcome.append(self._record(f"drain {node}", is_gone))
                except Failed as failure:
                    outcome.append(failure)
        if isinstance(outcome[0], Failed):
            raise outcome[0]
