"""A real etcd and kube-apiserver on loopback ports, without root. No controller or kubelet acts on its objects."""

import http.client
import json
import secrets
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from tests.support.kubernetes import NEW, binaries, require

START_TIMEOUT = 180


def node_object(name, provider_id=None, addresses=(), labels=None, ready=True, kubelet_version=NEW, **more):
    """An API Node. An address is an InternalIP or a (type, address) pair.

    `more` may hold `annotations`, `unschedulable`, `taints`, `machine_id`, and `metadata`, `spec` or `status`
    to merge into those parts.
    """
    pairs = [("InternalIP", address) if isinstance(address, str) else address for address in addresses]
    node = {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": name,
            "labels": {"kubernetes.io/hostname": name, **(labels or {})},
            "annotations": more.pop("annotations", {}),
        },
        "spec": {key: more.pop(key) for key in ("unschedulable", "taints") if key in more},
        "status": {
            "addresses": [{"type": kind, "address": address} for kind, address in pairs],
            "conditions": [{"type": "Ready", "status": str(ready)}],
            "nodeInfo": {"kubeletVersion": kubelet_version, "machineID": more.pop("machine_id", "")},
        },
    }
    if provider_id:
        node["spec"]["providerID"] = provider_id
    for part, values in more.items():
        node[part].update(values)
    return node


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


class ApiServer:
    """Use as a context manager. Its files and logs go into `folder`."""

    def __init__(self, folder, version=NEW):
        self.folder = Path(folder)
        self.bin = binaries(version)
        for program in ("etcd", "openssl"):
            require(shutil.which(program), f"{program} is not on PATH")
        self.kubeconfig = self.folder / "kubeconfig"
        self.token = secrets.token_hex(16)
        self.port, self._etcd_port, self._peer_port = free_ports(3)
        self.url = f"https://127.0.0.1:{self.port}"
        self._certificate = self.folder / "tls.crt"
        self._key = self.folder / "tls.key"
        self._processes = {}
        # For what lasts until the server is cleared or ends.
        self.cleanup = ExitStack()

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self._write_credentials()
        try:
            self._start_etcd()
            self.start_api()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.cleanup.close()
        self.stop_api()
        self._stop("etcd")

    def start_api(self):
        """Start the API server unless it runs, and wait until it is ready."""
        if "api" in self._processes:
            return
        self._start(
            "api",
            self.bin / "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={self.port}",
            f"--tls-cert-file={self._certificate}",
            f"--tls-private-key-file={self._key}",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--enable-bootstrap-token-auth",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self._certificate}",
            f"--service-account-signing-key-file={self._key}",
            "--service-cluster-ip-range=10.96.0.0/16",
            # Without controllers, nothing would create service accounts or lift the not-ready taint.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        )
        deadline = time.monotonic() + START_TIMEOUT
        while not self._ready():
            for name, process in self._processes.items():
                assert process.poll() is None, f"{name} stopped:\n{self._log(name)}"
            assert time.monotonic() < deadline, f"The API server is not ready:\n{self._log('api')}"
            time.sleep(0.2)

    def stop_api(self):
        """Kill the API server. etcd keeps the objects for `start_api`."""
        self._stop("api")

    def write_kubeconfig(self, path, server=None, token=None):
        """Write a kubeconfig, by default the administrator's for this server."""
        cluster = {"server": server or self.url, "certificate-authority": str(self._certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token or self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        path.write_text(json.dumps(config))
        return path

    def kubectl(self, *args, stdin=None):
        argv = [self.bin / "kubectl", f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'cache'}", *args]
        done = subprocess.run(argv, input=stdin or "", capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def request(self, method, path, body=None):
        """Call the API as its administrator. A PATCH is a merge patch."""
        status, text = self._send(method, path, body)
        assert status < 300, f"{method} {path}: {status} {text}"
        return json.loads(text)

    def find(self, path):
        """The object at `path`, or None."""
        status, text = self._send("GET", path)
        assert status in (200, 404), f"GET {path}: {status} {text}"
        return json.loads(text) if status == 200 else None

    def put(self, collection, body):
        """Create the object in `collection`, or merge it into the one of its name."""
        path = f"{collection}/{body['metadata']['name']}"
        return self.request("PATCH", path, body) if self.find(path) else self.request("POST", collection, body)

    def accepts(self, token):
        return self._send("GET", "/api", token=token)[0] == 200

    @property
    def authority(self):
        """The certificate that clients are to trust, as PEM."""
        return self._certificate.read_text()

    def create_node(self, name, provider_id=None, addresses=(), labels=None, ready=True, kubelet_version=NEW, **more):
        """Create the Node that `node_object` describes."""
        node = node_object(name, provider_id, addresses, labels, ready, kubelet_version, **more)
        return self.request("POST", "/api/v1/nodes", node)

    def node_requests(self):
        """How many times Nodes were listed or fetched since the API server started."""
        lines = self._send("GET", "/metrics")[1].splitlines()
        counters = [line for line in lines if line.startswith("apiserver_request_total{") and '"nodes"' in line]
        return sum(int(line.split()[-1]) for line in counters if 'verb="LIST"' in line or 'verb="GET"' in line)

    def clear(self):
        """Remove all Nodes and their records, and the pods and disruption budgets in `default`."""
        self.cleanup.close()
        self.start_api()
        self.request("DELETE", "/apis/policy/v1/namespaces/default/poddisruptionbudgets")
        self.request("DELETE", "/api/v1/namespaces/default/pods", {"gracePeriodSeconds": 0})
        self.request("DELETE", "/api/v1/nodes")
        removed = "/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name=nodename-kube-removed"
        self.request("DELETE", removed)

    def _write_credentials(self):
        command = "openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=test"
        command += " -addext subjectAltName=IP:127.0.0.1,DNS:localhost"
        files = ["-keyout", self._key, "-out", self._certificate]
        subprocess.run([*command.split(), *files], capture_output=True, check=True)
        self._tls = ssl.create_default_context(cafile=self._certificate)
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        self.write_kubeconfig(self.kubeconfig)

    def _start_etcd(self):
        client, peer = (f"http://127.0.0.1:{port}" for port in (self._etcd_port, self._peer_port))
        self._start(
            "etcd",
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        )

    def _start(self, name, *argv):
        with (self.folder / f"{name}.log").open("a") as log:
            self._processes[name] = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _stop(self, name):
        process = self._processes.pop(name, None)
        if process:
            process.kill()
            process.wait()

    def _log(self, name):
        return (self.folder / f"{name}.log").read_text()[-3000:]

    def _ready(self):
        try:
            return all(self._send("GET", path)[0] == 200 for path in ("/readyz", "/api/v1/namespaces/default"))
        except OSError:
            return False

    def _send(self, method, path, body=None, token=None):
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {token or self.token}", "Content-Type": content_type}
        return self.exchange(method, path, None if body is None else json.dumps(body), headers)

    def serving_context(self):
        """For a server that the same kubeconfigs are to trust."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._certificate, self._key)
        return context

    def exchange(self, method, path, data, headers):
        """The status and the text of the answer to a request, which is sent as it is given."""
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self._tls, timeout=120)
        try:
            connection.request(method, path, data, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()
