"""The loopback servers that test hosts call: one for the stand-in programs, and a download mirror."""

import contextlib
import hashlib
import marshal
import select
import socketserver
import ssl
import threading
from http.server import BaseHTTPRequestHandler

from tests.support.hosts.host import stand_in
from tests.support.hosts.recorder import Failed
from tests.support.kubernetes import NEW, OLD


class Server(socketserver.ThreadingTCPServer):
    """Use as a context manager. A handler's exception fails the test when it closes."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler, cluster):
        super().__init__(("127.0.0.1", 0), handler)
        self.cluster, self.port, self.errors = cluster, self.server_address[1], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]

    def finish_request(self, request, client_address):
        try:
            with contextlib.suppress(ConnectionError, EOFError, ssl.SSLError):  # the caller was killed
                super().finish_request(request, client_address)
        except Exception as error:
            self.errors.append(error)


class Calls(socketserver.StreamRequestHandler):
    """Answers `inside/stand_in.py` with a status and an output, or with more arguments for the real program."""

    def handle(self):
        name, program, version, args, stdin = marshal.load(self.rfile)
        cluster = self.server.cluster

        def record(words):
            cluster.commands.record(f"{name} {program} {words}", self._is_gone)

        try:
            output = cluster.call(cluster.hosts[name], program, version, args, stdin, record)
            answer = output if isinstance(output, list) else (0, output)
        except Failed as failure:
            answer = (1, str(failure))
        self.wfile.write(marshal.dumps(answer))

    def _is_gone(self):
        return bool(select.select([self.connection], [], [], 0)[0])


class Mirror(BaseHTTPRequestHandler):
    """Serves /HOST/release/VERSION/bin/linux/ARCH/PROGRAM, for the versions OLD and NEW.

    A download is recorded at its checksum, which is fetched even where the program is already in place.
    """

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.send_response(200 if self.path.split("/")[3] in (OLD, NEW) else 404)
        self.end_headers()

    def do_GET(self):
        _, host, _, version, *_, file = self.path.split("/")
        if version not in (OLD, NEW):
            self.send_error(404)
            return
        program, _, checksum = file.partition(".")
        body = stand_in(program, version).encode()
        if checksum:
            body = hashlib.sha256(body).hexdigest().encode()
            try:
                self.server.cluster.commands.record(f"{host} download {program}")
            except Failed as failure:
                self.send_error(503, str(failure))
                return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
