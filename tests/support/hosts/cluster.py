"""An inventory of test hosts around one API server."""

import contextlib
import json
import shutil
import threading
from pathlib import Path

from tests.support import layouts
from tests.support.hosts import kubectl, objects
from tests.support.hosts.agent import Agent
from tests.support.hosts.background import Background
from tests.support.hosts.credentials import kubeconfig
from tests.support.hosts.host import Host
from tests.support.hosts.kubeadm import ADMIN_KUBECONFIG, APISERVER_MANIFEST, PKI, Kubeadm
from tests.support.hosts.kubelet import UNIT, UNIT_TEXT, Kubelet
from tests.support.hosts.recorder import Recorder
from tests.support.hosts.relay import Relay
from tests.support.hosts.servers import Calls, Mirror, Server
from tests.support.kubernetes import NEW
from tests.support.metadata import MetadataServer

REAL_KUBEADM = "/opt/test/kubeadm"


def _only_makes_files(args):
    return "--dry-run" in args or args[0] in ("certs", "config", "kubeconfig") or args[:3] == ["init", "phase", "certs"]


@contextlib.contextmanager
def open_cluster(folder, api):
    cluster = Cluster(folder, api)
    with contextlib.ExitStack() as stack:
        stack.callback(objects.remove_cluster, api)
        for server in (cluster.metadata, cluster.calls, cluster.mirror):
            stack.enter_context(server)
        stack.callback(cluster.stop)
        yield cluster


class Cluster:
    """`vars` are the inventory's variables for all hosts, and `commands` is what the hosts were told to change."""

    def __init__(self, folder, api):
        self.folder, self.api = folder, api
        self.hosts, self.commands, self._runs = {}, Recorder(), []
        self._relays, self._relay_lock, self._open = {}, threading.Lock(), contextlib.ExitStack()
        self.metadata, self.calls, self.mirror = MetadataServer({}), Server(Calls, self), Server(Mirror, self)
        self.vars = {
            "ansible_connection": "local",
            "ansible_become": False,
            "kube_version": NEW,
            # The controller has no kubectl, and so no way to a cluster of the user's.
            "nodename_kubectl": str(folder / "no-kubectl"),
        }

    def add(self, name, control_plane=False, programs=NEW, successor_of=None, **variables):
        """A host that has not joined, with its `kubelet`. `programs` is their version, or None to have none."""
        host = Host(self.folder / "hosts" / name, name, len(self.hosts) + 1, control_plane, variables)
        if successor_of:
            host.take_address_of(successor_of)
        host.kubelet = Kubelet(host, self.api)
        host.create(self.api.bin / "kubectl", self.calls.port)
        if programs:
            host.install_programs(programs)
        self.hosts[name], self.metadata.instances[name] = host, host.instance
        return host

    def add_joined(self, name, control_plane=False, version=NEW, node=None, **variables):
        """A host that is in the cluster as `node`, by default its EC2 name. The first one founds the cluster."""
        host = self.add(name, control_plane, version, **variables)
        if not self.api.find(f"{objects.PUBLIC}/configmaps/cluster-info"):
            objects.publish_cluster(self.api, version)
        host.write(UNIT, UNIT_TEXT)
        flags = {"hostname-override": node or host.ec2_name, "provider-id": host.provider_id}
        Kubeadm(host.kubelet).enter(flags["hostname-override"], flags, control_plane)
        return host

    def add_server(self, name, program):
        """A server of k3s or RKE2, which is only a way to the API."""
        host = self.add(name, control_plane=True)
        host.remove("/usr/local/bin/kubeadm")
        for path, text in layouts.supervisor(program, "server").items():
            host.write(path, text)
        host.write(f"/etc/rancher/{program}/{program}.yaml", kubeconfig(self.api, {"token": self.api.token}), 0o600)
        return host

    def add_agent(self, name, program, node):
        """An agent that has joined as `node`. It takes the place of the host's `kubelet`."""
        host = self.add(name, programs=None)
        host.kubelet = Agent(host, self.api, program)
        host.kubelet.install(node)
        host.kubelet.start()
        return host

    def lend_kubeadm(self, host):
        """Let the real kubeadm make the host's certificates and files. A control plane gets its whole set."""
        shutil.copy(self.api.bin / "kubeadm", host.path(REAL_KUBEADM))
        if host.control_plane:
            host.write(APISERVER_MANIFEST, host.read(APISERVER_MANIFEST).replace("localhost", "127.0.0.1"))
            admin = host.read(ADMIN_KUBECONFIG)
            for path in (ADMIN_KUBECONFIG, f"{PKI}/ca.crt"):
                host.remove(path)
            options = f"--apiserver-advertise-address={host.address} --kubernetes-version={NEW}"
            for phase in ("certs all", "kubeconfig scheduler", "kubeconfig controller-manager"):
                done = host.python(f"import os; exit(os.system('{REAL_KUBEADM} init phase {phase} {options}') > 0)")
                assert done.returncode == 0, done.stderr
            host.write(ADMIN_KUBECONFIG, admin, 0o600)

    def add_pod(self, name, node, labels=None):
        objects.create_pod(self.api, name, node, labels or {})

    def start(self, playbook, *args, env=None, **variables):
        """Start one of the collection's playbooks, by its short name, or any other by its Path."""
        run = self.folder / "runs" / str(len(self._runs))
        run.mkdir(parents=True)
        (run / "inventory.json").write_text(json.dumps(self._inventory()))
        name = f"nodename.kube.{playbook}" if isinstance(playbook, str) else playbook
        argv = ["ansible-playbook", name, "-i", run / "inventory.json"]
        env = {
            "ANSIBLE_CALLBACK_PLUGINS": Path(__file__).parent / "callback_plugins",
            "ANSIBLE_LOCAL_TEMP": run,
            "TEST_PAYLOAD_CACHE": self.folder / "runs" / "payloads",
            **(env or {}),
        }
        self._runs.append(Background([*argv, "-e", json.dumps(variables), *args], env, run / "output"))
        return self._runs[-1]

    def play(self, playbook, *args, **variables):
        return self.start(playbook, *args, **variables).wait()

    def nodes(self):
        return {node["metadata"]["name"]: node for node in self.api.request("GET", "/api/v1/nodes")["items"]}

    def pods(self):
        """The names of the pods in `default`."""
        return self._names("/api/v1/namespaces/default/pods")

    def tokens(self):
        return self._names(f"{objects.SYSTEM}/secrets?fieldSelector=type=bootstrap.kubernetes.io/token")

    def passwords(self):
        """The names that have a node password."""
        names = self._names(f"{objects.SYSTEM}/secrets")
        return [name.partition(".node-password.")[0] for name in names if ".node-password." in name]

    def version(self):
        """The version in kubeadm's ConfigMap."""
        return objects.cluster_version(self.api)

    def assert_in_service(self, host, name, version=NEW):
        """The host's kubelet runs as the Node `name`, which takes pods, and no work on either is left over."""
        node = self.nodes()[name]
        assert host.kubelet.pid
        assert host.kubelet.identity == host.kubelet.flags["hostname-override"] == name
        assert node["spec"]["providerID"] == host.provider_id
        assert node["status"]["nodeInfo"]["kubeletVersion"] == version
        assert [(each["type"], each["status"]) for each in node["status"]["conditions"]] == [("Ready", "True")]
        assert not node["spec"].get("unschedulable")
        assert [key for key in node["metadata"].get("annotations", {}) if key.startswith("nodename.kube/")] in (
            [],
            [kubectl.ACCOUNT],
        )
        assert host.unfinished() == []

    def call(self, host, program, version, args, stdin, record):
        """A stand-in's output, or a list of more arguments where the real program is to run."""
        if program == "kubelet" or (program in ("kubeadm", "kubectl") and args[0] == "version"):
            return version
        if program == "kubeadm" and host.has(REAL_KUBEADM) and _only_makes_files(args):
            if args[:2] in (["certs", "renew"], ["kubeconfig", "user"]):
                record(" ".join(word for word in args if not word.startswith("-")))
            return []
        if program == "kubeadm":
            return Kubeadm(host.kubelet).call(args, record)
        if program == "systemctl":
            return host.kubelet.systemctl(args, record)
        if program == "journalctl":
            return "-- No entries --"
        if words := kubectl.describe_call(args, stdin):
            record(self._short(words))
        if "proxy" not in args or any(
            arg.startswith("--server=") and arg != f"--server={self.api.url}" for arg in args
        ):
            return []
        self._relay(host).forget_drains()
        return [f"--server={self._relay(host).url}"]

    def stop(self):
        for run in self._runs:
            run.kill()
        for host in self.hosts.values():
            host.kill_processes()
        self.commands.mend()
        self._open.close()

    def _short(self, words):
        names = {each.ec2_name: each.name for each in self.hosts.values()}
        return " ".join(names.get(word, word) for word in words.split())

    def _relay(self, host):
        def record(words, is_gone):
            self.commands.record(f"{host.name} kubectl {self._short(words)}", is_gone)

        with self._relay_lock:
            if host.name not in self._relays:
                self._relays[host.name] = self._open.enter_context(Relay(self.api, record))
            return self._relays[host.name]

    def _names(self, path):
        return [item["metadata"]["name"] for item in self.api.request("GET", path)["items"]]

    def _inventory(self):
        groups = {"kube_control_plane": {"hosts": {}}, "kube_node": {"hosts": {}}}
        for name, host in self.hosts.items():
            groups["kube_control_plane" if host.control_plane else "kube_node"]["hosts"][name] = {
                "ansible_python_interpreter": str(host.interpreter),
                "nodename_imds_endpoint": self.metadata.endpoint(name),
                "nodename_binary_url": f"http://127.0.0.1:{self.mirror.port}/{name}",
                **host.vars,
            }
        return {"all": {"vars": self.vars, "children": groups}}
