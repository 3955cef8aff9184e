"""A TCP load balancer for API servers."""

import http.client
import random
import socket
import socketserver
import ssl
import threading
import time
from contextlib import suppress

CHECK_INTERVAL = 0.5


class Balancer(socketserver.ThreadingTCPServer):
    """Sends each connection to a ready backend. When none is ready, any that accepts it will do."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, host, port, backends):
        super().__init__((host, port), _Relay)
        self._port = port
        self._ready = dict.fromkeys(backends, False)
        for backend in backends:
            threading.Thread(target=self._watch, args=(backend,), daemon=True).start()

    def connect(self):
        candidates = [backend for backend, ready in self._ready.items() if ready] or list(self._ready)
        for backend in random.sample(candidates, len(candidates)):
            with suppress(OSError):
                return socket.create_connection((backend, self._port), timeout=2)
        return None

    def _watch(self, backend):
        # Like a cloud's health check, this one does not know the cluster's CA.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        connection = http.client.HTTPSConnection(backend, self._port, timeout=5, context=context)
        while True:
            try:
                connection.request("GET", "/readyz")
                self._ready[backend] = connection.getresponse().read() == b"ok"
            except (OSError, http.client.HTTPException):
                self._ready[backend] = False
                connection.close()
            time.sleep(CHECK_INTERVAL)


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        backend = self.server.connect()
        if backend is None:
            return
        with backend:
            backend.settimeout(None)
            answers = threading.Thread(target=_copy, args=(backend, self.request), daemon=True)
            answers.start()
            _copy(self.request, backend)
            answers.join()


def _copy(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)
