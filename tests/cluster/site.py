"""A lab as its administrator sees it: an inventory, the playbooks, and kubectl."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import yaml

from tests.cluster.lab import OVERRIDES, eventually
from tests.cluster.lab.images import BUSYBOX_IMAGE
from tests.support import ansible


class Site:
    """`hosts` maps the hosts in the inventory to their variables."""

    def __init__(self, lab, folder, hosts, **variables):
        self.lab, self.folder, self.hosts = lab, Path(folder), hosts
        self.control_planes = {host for host in lab.hosts if host.startswith("cp")}
        self.vars = {
            "nodename_imds_endpoint": lab.imds_endpoint,
            "nodename_binary_url": lab.binary_url,
            "nodename_package_url": lab.package_url,
            "nodename_kubeadm_overrides": OVERRIDES,
            **variables,
        }

    def inventory(self):
        groups = {"kube_control_plane": {"hosts": {}}, "kube_node": {"hosts": {}}}
        for host, variables in self.hosts.items():
            group = groups["kube_control_plane" if host in self.control_planes else "kube_node"]
            group["hosts"][host] = {**self.lab.connection_vars(host), **variables}
        path = self.folder / "inventory.json"
        path.write_text(json.dumps({"all": {"vars": self.vars, "children": groups}}))
        return path

    def _argv(self, name, args, variables):
        playbook = name if isinstance(name, Path) else f"nodename.kube.{name}"
        return ["ansible-playbook", str(playbook), "-i", str(self.inventory()), "-e", json.dumps(variables), *args]

    def play(self, name, *args, env=None, **variables):
        """Run one of the collection's playbooks by its short name, or any other by its Path."""
        run = ansible.run(*self._argv(name, args, variables), env=env)
        with (self.folder / "ansible.log").open("a") as log:
            log.write(run.output)
        return run

    def kill(self, name, *args, when, ctrl_c=False, **variables):
        """Start a playbook, and kill it with all its children as soon as `when(output so far)` holds."""
        path = self.folder / "killed.log"
        with path.open("w") as log:
            process = subprocess.Popen(
                self._argv(name, args, variables),
                env=ansible.environment({"PYTHONUNBUFFERED": "1"}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        try:
            while not when(path.read_text()):
                assert process.poll() is None, f"the playbook ended too soon:\n{path.read_text()}"
                time.sleep(0.1)
            if ctrl_c:
                os.killpg(process.pid, signal.SIGINT)
                process.wait(60)
        finally:
            if process.poll() is None:
                _kill_tree(process.pid)
            process.wait()

    def audit(self, *args, **variables):
        """The run, and the codes found by host. Those of no host are under ""."""
        path = self.folder / "report.json"
        path.unlink(missing_ok=True)
        run = self.play("audit", *args, nodename_report=str(path), **variables)
        assert path.exists(), run.output
        report = json.loads(path.read_text())
        found = {"": report["findings"], **{host: row["findings"] for host, row in report["hosts"].items()}}
        return run, {host: {each["code"] for each in findings} for host, findings in found.items() if findings}

    def get(self, *args):
        return eventually(lambda: json.loads(self.lab.kubectl("get", *args, "--output=json")), 90)

    def version(self):
        return json.loads(self.lab.kubectl("get", "--raw=/version"))["gitVersion"]

    def nodes(self):
        return {node["metadata"]["name"]: node for node in self.get("nodes")["items"]}

    def apply(self, *objects):
        self.lab.kubectl("apply", "--filename=-", stdin=yaml.safe_dump_all(objects))

    def rolled_out(self, *what):
        eventually(lambda: self.lab.kubectl("rollout", "status", "--timeout=60s", *what), 240)

    def output(self, host, command):
        return self.lab.run(host, command).stdout.strip()

    def kubelet_pid(self, host):
        return self.output(host, "systemctl show kubelet --property=MainPID --value")


def _kill_tree(pid):
    """Ansible's workers have sessions of their own. SSH's shared connections are no children, and stay."""
    os.kill(pid, signal.SIGSTOP)
    for child in subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True, check=False).stdout.split():
        try:
            _kill_tree(int(child))
        except ProcessLookupError:
            continue
    os.kill(pid, signal.SIGKILL)


def is_ready(node):
    return any(each["type"] == "Ready" and each["status"] == "True" for each in node["status"].get("conditions", []))


def cordoned(nodes):
    return {name for name, node in nodes.items() if node["spec"].get("unschedulable")}


def web(name, replicas, **pod):
    """A Deployment of web servers that stay up for a moment after they are told to stop, as real ones do."""
    container = {
        "name": "web",
        "image": BUSYBOX_IMAGE,
        "command": ["httpd", "-f", "-p", "8080", "-h", "/www"],
        "readinessProbe": {"httpGet": {"path": "/health", "port": 8080}, "periodSeconds": 1, "timeoutSeconds": 5},
    }
    spread = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}
    spec = {
        "terminationGracePeriodSeconds": 10,
        "topologySpreadConstraints": [{**spread, "labelSelector": {"matchLabels": {"app": name}}}],
        "containers": [container],
        **pod,
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": spec},
        },
    }


def budget(name, available):
    spec = {"minAvailable": available, "selector": {"matchLabels": {"app": name}}}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec}


@contextlib.contextmanager
def undrainable(site, node):
    """Run a pod on the Node that a disruption budget protects. It is bound by a label, and not to the Node's name."""
    site.lab.kubectl("label", "node", node, "stubborn=here", "--overwrite")
    site.apply(web("stubborn", 1, nodeSelector={"stubborn": "here"}), budget("stubborn", 1))
    site.rolled_out("deployment/stubborn")
    try:
        yield
    finally:
        site.lab.kubectl("delete", "deployment/stubborn", "poddisruptionbudget/stubborn")
        site.lab.kubectl("label", "node", node, "stubborn-")
