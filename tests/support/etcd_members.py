"""Real etcd members on loopback addresses, with the certificates and the static pod that kubeadm would give them."""

import subprocess

from tests.cluster.lab.waiting import eventually
from tests.support import etcd
from tests.support.apiserver import free_ports


class Members:
    """Use as a context manager. `folder` stands for the root of the first member's host."""

    def __init__(self, folder, count):
        self.folder, self.bin, self._processes = folder, etcd.binaries(), {}
        self.hosts = {f"cp{number}": f"127.0.0.{number}" for number in range(1, count + 1)}
        self.port, peer_port = free_ports(2)
        self.peers = {name: f"http://{host}:{peer_port}" for name, host in self.hosts.items()}
        self.initial = ",".join(f"{name}={url}" for name, url in self.peers.items())
        self.pki, self.manifest = folder / "etc/kubernetes/pki", folder / "etc/kubernetes/manifests/etcd.yaml"
        self._certificate, self._key = (self.pki / f"etcd/healthcheck-client.{ending}" for ending in ("crt", "key"))

    def __enter__(self):
        for folder in (self.pki / "etcd", self.manifest.parent):
            folder.mkdir(parents=True)
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=etcd -addext"
        names = "subjectAltName=" + ",".join(f"IP:{host}" for host in self.hosts.values())
        files = ["-keyout", self._key, "-out", self._certificate]
        subprocess.run([*command.split(), names, *files], capture_output=True, check=True)
        (self.pki / "etcd/ca.crt").symlink_to(self._certificate)
        return self

    def __exit__(self, *_):
        self.stop(*self._processes)

    def data(self, name="cp1"):
        return self.folder / "var/lib" / ("etcd" if name == "cp1" else name)

    def start(self, more=lambda host: []):
        """Start all, and wait for a quorum. `more` gives further flags for a member's address."""
        for name, host in self.hosts.items():
            flags = [
                *(f"--name={name}", f"--data-dir={self.data(name)}", f"--initial-cluster={self.initial}"),
                *(f"--{each}-client-urls=https://{host}:{self.port}" for each in ("listen", "advertise")),
                *(f"--{each}-peer-urls={self.peers[name]}" for each in ("listen", "initial-advertise")),
                *(f"--cert-file={self._certificate}", f"--key-file={self._key}", "--unsafe-no-fsync"),
                *more(host),
            ]
            if name == "cp1":
                self.manifest.write_text("".join(f"    - {each}\n" for each in flags))
            with (self.folder / f"{name}.log").open("a") as log:
                self._processes[name] = subprocess.Popen([self.bin / "etcd", *flags], stdout=log, stderr=log)
        for name in self.hosts:
            eventually(lambda name=name: self.etcdctl("endpoint", "health", member=name), 60, interval=0.1)

    def stop(self, *names):
        for name in names:
            self._processes[name].kill()
            self._processes.pop(name).wait()

    def etcdctl(self, *args, member="cp1"):
        access = [f"--endpoints=https://{self.hosts[member]}:{self.port}", f"--cacert={self._certificate}"]
        argv = [self.bin / "etcdctl", *access, *args]
        done = subprocess.run(argv, env={}, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout
