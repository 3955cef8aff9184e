"""A stand-in for the EC2 instance metadata service. One server can play many instances."""

from __future__ import annotations

import contextlib
import json
import secrets
import socket
import socketserver
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

TOKEN = "/latest/api/token"
DOCUMENT = "/latest/dynamic/instance-identity/document"
HOSTNAME = "/latest/meta-data/local-hostname"
ROLES = "/latest/meta-data/iam/security-credentials/"
# cloud-init asks under a date. In a container it does not know that it is on EC2, and so sends no token.
DATED = "/2009-04-04/"


@dataclass
class Instance:
    local_hostname: str | None
    instance_id: str
    private_ipv4: str | None
    region: str = "eu-west-1"
    zone: str = "eu-west-1a"
    user_data: str | None = None

    def item(self, path):
        """The text of a metadata item, or None where the instance has none."""
        document = {
            "accountId": "123456789012",
            "availabilityZone": self.zone,
            "instanceId": self.instance_id,
            "privateIp": self.private_ipv4,
            "region": self.region,
        }
        items = {DOCUMENT: json.dumps(document), HOSTNAME: self.local_hostname}
        return {**items, **({} if self.user_data is None else self._at_launch())}.get(path)

    def _at_launch(self):
        """What cloud-init reads, and the dummy credentials of the instance's role."""
        known = {
            "instance-id": self.instance_id,
            "local-hostname": self.local_hostname,
            "local-ipv4": self.private_ipv4,
        }
        keys = dict.fromkeys(("AccessKeyId", "SecretAccessKey", "Token"), "testing")
        return {
            f"{DATED}user-data": self.user_data,
            f"{DATED}meta-data/": "\n".join(known),
            **{f"{DATED}meta-data/{key}": value for key, value in known.items()},
            "/latest/meta-data/instance-type": "m7i.large",
            ROLES: "worker",
            f"{ROLES}worker": json.dumps({"Code": "Success", **keys, "Expiration": "2099-01-01T00:00:00Z"}),
        }


@dataclass
class Request:
    method: str
    path: str
    key: str | None
    token: str | None


class MetadataServer:
    """Serves `instances` while it is open.

    A request is for the instance whose key is the first path segment, else the one whose address it comes from,
    else the only one. `mode` is "v2" (a token is required), "optional", or "v1" (there is no token service).
    """

    def __init__(self, instances: dict[str, Instance], host="127.0.0.1", port=0, mode="v2"):
        self.instances = instances
        self.mode = mode
        self.requests: list[Request] = []
        self.connections = 0
        self.tokens: dict[str, str] = {}
        self._address = (host, port)
        self._faults = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def __enter__(self):
        self._server = _Server(self._address, self)
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    @property
    def port(self):
        return self._server.server_address[1]

    def endpoint(self, key=None):
        """The URL of one instance's metadata, or with no key the server's own."""
        host = f"[{self._address[0]}]" if ":" in self._address[0] else self._address[0]
        return f"http://{host}:{self.port}" + (f"/{key}" if key else "")

    def fail(self, path, *faults):
        """Answer the next requests for `path` with these faults, one each, and later ones as usual.

        A fault is an HTTP status, bytes to send as the body, or one of: "silent", "hang_up", "cut_off", "drip",
        "drip_headers", "endless", "not_http", "expire" (forget every token) and "close" (answer, then disconnect).
        """
        self._faults.setdefault(path, []).extend(faults)

    def _route(self, target, client):
        prefix, _, rest = target[1:].partition("/")
        if prefix in self.instances:
            return prefix, f"/{rest}"
        keys = [key for key, instance in self.instances.items() if instance.private_ipv4 == client]
        keys = keys or list(self.instances)
        return (keys[0] if len(keys) == 1 else None), target

    def _record(self, request):
        """Note a request, and return the fault that awaits it."""
        with self._lock:
            self.requests.append(request)
            faults = self._faults.get(request.path)
            return faults.pop(0) if faults else None

    def _answer(self, request, headers):
        if request.key is None:
            return 404, ""
        if request.method == "PUT":
            return self._issue_token(request, headers)
        needs_token = (self.mode == "v2" and not request.path.startswith(DATED)) or request.token is not None
        if needs_token and self.tokens.get(request.token) != request.key:
            return 401, ""
        text = self.instances[request.key].item(request.path)
        return (404, "") if text is None else (200, text)

    def _issue_token(self, request, headers):
        if self.mode == "v1" or request.path != TOKEN:
            return 404, ""
        if "X-Forwarded-For" in headers:
            return 403, ""
        lifetime = headers.get("X-aws-ec2-metadata-token-ttl-seconds", "")
        if not lifetime.isdigit() or not 1 <= int(lifetime) <= 21600:
            return 400, ""
        token = secrets.token_urlsafe(32)
        self.tokens[token] = request.key
        return 200, token


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, address, owner):
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.owner = owner
        super().__init__(address, _Handler)

    def process_request(self, request, client_address):
        self.owner.connections += 1
        super().process_request(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        owner = self.server.owner
        key, path = owner._route(self.path, self.client_address[0])
        request = Request(self.command, path, key, self.headers.get("X-aws-ec2-metadata-token"))
        fault = owner._record(request)
        if fault == "expire":
            owner.tokens.clear()
        if fault in (None, "expire", "close"):
            status, text = owner._answer(request, self.headers)
            self._send(status, text.encode(), close=fault == "close")
        elif isinstance(fault, int):
            self._send(fault, b"")
        elif isinstance(fault, bytes):
            self._send(200, fault)
        else:
            self._misbehave(fault, owner._stopping)

    do_PUT = do_GET

    def _send(self, status, body, close=False):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if close:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def _misbehave(self, fault, stopping):
        promise = b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n"
        opening, repeated = {
            "hang_up": (b"", None),
            "not_http": (b"SSH-2.0-example\r\n", None),
            "cut_off": (promise + b"ip-10-", None),
            "silent": (b"", b""),
            "drip": (promise, b"x"),
            "drip_headers": (b"HTTP/1.1 200 OK\r\nServer: ", b"x"),
            "endless": (b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n", b"x" * 100_000),
        }[fault]
        self.close_connection = True
        self.wfile.write(opening)
        while repeated is not None and not stopping.wait(0.02):
            self.wfile.write(repeated)
