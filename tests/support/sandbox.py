"""An inventory of hosts that are folders, with a metadata server of their own."""

import datetime
import json
import sys
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from ansible_collections.nodename.kube.plugins.module_utils._core.names import ec2_hostnames
from ansible_collections.nodename.kube.plugins.module_utils._host.snapshot import take
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import probe
from ansible_collections.nodename.kube.plugins.plugin_utils._model.host import Host
from ansible_collections.nodename.kube.plugins.plugin_utils._model.inventory import PINS
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from tests.support import ansible
from tests.support.metadata import Instance

CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem"


def certificate(common_name, days=None):
    """A certificate followed by its key, as the kubelet keeps them. `days` are its start and end, counted from now."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name, _validate=False)])
    start, end = datetime.datetime(2024, 1, 1), datetime.datetime(2044, 1, 1)
    if days:
        now = datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None)
        start, end = (now + datetime.timedelta(each) for each in days)
    signed = x509.CertificateBuilder(subject, subject, key.public_key(), 1, start, end).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    return (signed.public_bytes(pem) + private).decode()


class SandboxHost:
    """Host number n is 10.0.0.n in eu-west-1, under the DHCP domains corp.example.com and lab.example.net."""

    def __init__(self, sandbox, name, number, group, variables):
        self.sandbox, self.name, self.group, self.vars = sandbox, name, group, variables
        self.root = sandbox.folder / "hosts" / name
        self.root.mkdir(parents=True)
        address = f"10.0.{number // 256}.{number % 256}"
        self.short = "ip-" + address.replace(".", "-")
        self.ec2_name = f"{self.short}.eu-west-1.compute.internal"
        self.instance = Instance(f"{self.short}.corp.example.com lab.example.net", f"i-{number:017x}", address)
        self.provider_id = f"aws:///eu-west-1a/{self.instance.instance_id}"

    def path(self, path):
        return self.root / path.lstrip("/")

    def read(self, path):
        return self.path(path).read_bytes().decode()

    def write(self, path, text):
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).write_bytes(text.encode())
        return self

    def files(self):
        """Every file's content, by its path on the host."""
        return {f"/{path.relative_to(self.root)}": path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def join(self, name):
        """Leave what a kubelet that registered as `name` would."""
        self.write(CERTIFICATE, certificate(f"system:node:{name}"))
        return self.write("/etc/kubernetes/kubelet.conf", f"users:\n- user:\n    client-certificate: {CERTIFICATE}\n")

    def join_supervised(self, name, data_dir="/var/lib/rancher/k3s"):
        """Leave what k3s or RKE2 would."""
        return self.write(f"{data_dir}/agent/client-kubelet.crt", certificate(f"system:node:{name}"))

    def run_kubelet(self, *flags):
        """Show a kubelet process with these flags in the host's /proc."""
        self.write("/proc/42/stat", "42 (kubelet) S 1 42 42\n")
        return self.write("/proc/42/cmdline", "\0".join(["/usr/bin/kubelet", *flags, ""]))

    def inspect(self):
        """The host as the controller would see it, without running Ansible."""
        values = {"nodename_root": str(self.root), **self.sandbox.vars, **self.vars}
        settings, instance = Settings(values), self.instance
        snapshot = take(str(self.root), probe(settings, dates=True), [], "")
        if settings.ec2:
            snapshot["ec2"] = ec2_hostnames(
                instance.local_hostname, instance.instance_id, instance.region, instance.zone, instance.private_ipv4
            )
        pins = {pin: values[pin] for pin in PINS if pin in values}
        return Host(self.name, settings, self.group == "kube_control_plane", pins, snapshot=snapshot)


class Sandbox:
    """`vars` are the inventory's variables for all hosts."""

    def __init__(self, folder, metadata):
        self.folder, self.metadata = Path(folder), metadata
        self.hosts = {}
        self.vars = {"kube_version": "1.34.3"}
        # The groups that hold other groups.
        self.parents = {}

    def add(self, name, group="kube_node", **variables):
        host = self.hosts[name] = SandboxHost(self, name, len(self.hosts) + 1, group, variables)
        self.metadata.instances[name] = host.instance
        return host

    def inventory(self):
        groups = {}
        for name, host in self.hosts.items():
            groups.setdefault(host.group, {"hosts": {}})["hosts"][name] = {
                "ansible_connection": "local",
                "ansible_python_interpreter": sys.executable,
                "nodename_root": str(host.root),
                "nodename_imds_endpoint": self.metadata.endpoint(name),
                **host.vars,
            }
        groups.update({parent: {"children": dict.fromkeys(inside)} for parent, inside in self.parents.items()})
        path = self.folder / "inventory.json"
        path.write_text(json.dumps({"all": {"vars": self.vars, "children": groups}}))
        return path

    def play(self, name, *args, env=None, **variables):
        """Run one of the collection's playbooks by its short name, or any other by its Path."""
        playbook = name if isinstance(name, Path) else f"nodename.kube.{name}"
        return ansible.playbook(playbook, "-i", self.inventory(), "-e", json.dumps(variables), *args, env=env)

    def report(self, name, *args, **variables):
        """The run, and the report that it wrote."""
        path = self.folder / "report.json"
        path.unlink(missing_ok=True)
        run = self.play(name, *args, nodename_report=str(path), **variables)
        assert path.exists(), run.output
        return run, json.loads(path.read_text())

    def files(self):
        return {name: host.files() for name, host in self.hosts.items()}
