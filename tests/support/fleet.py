"""Sandbox hosts and a made-up cluster, in the shapes that the controller's rules take."""

import json
import sys

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import summarise
from ansible_collections.nodename.kube.plugins.plugin_utils._components import programs_plan
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import CONTROLLER, Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._model.host import Host
from ansible_collections.nodename.kube.plugins.plugin_utils._model.inventory import Variables, read_known, read_pins
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.fleet import Fleet, decide_names
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.rename import rename_plan
from tests.support.apiserver import free_ports, node_object
from tests.support.kubernetes import OLD


def cluster(*nodes, **parts):
    """A cluster that answered with these API Nodes."""
    return Cluster(CONTROLLER, [summarise(node) for node in nodes], parts)


class World:
    """Hosts cp1, cp2, w1 and w2, named as in the inventory, and their cluster."""

    def __init__(self, sandbox):
        self.sandbox, self.nodes, self.apiservers, self.failures = sandbox, {}, {}, {}
        self.endpoint = {"endpoint": "api.example.com:6443", "names": ["api.example.com"]}
        sandbox.vars["nodename_strategy"] = "inventory"
        for name in ("cp1", "cp2", "w1", "w2"):
            host = sandbox.add(name, "kube_control_plane" if name.startswith("cp") else "kube_node")
            host.write(paths.RUNTIME_SOCKETS[0], "")

    def __getitem__(self, name):
        return self.sandbox.hosts[name]

    def join(self, *names, version=OLD, **more):
        for name in names or self.sandbox.hosts:
            host, labels = self[name].join(name).run_kubelet(f"--hostname-override={name}"), {}
            host.write(paths.KUBEADM_FLAGS, f"KUBELET_KUBEADM_ARGS=--hostname-override={name} --max-pods=77\n")
            if name.startswith("cp"):
                address = f"{host.instance.private_ipv4}:6443"
                host.write(
                    paths.APISERVER_MANIFEST,
                    f"kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint: {address}",
                )
                labels["node-role.kubernetes.io/control-plane"], self.apiservers[name] = "", version
            self.nodes[name] = node_object(name, host.provider_id, labels=labels, kubelet_version=version, **more)
        return self

    def fleet(self, names):
        hosts = {name: self[name].inspect() for name in names or self.sandbox.hosts}
        for host in hosts.values():
            del host.settings.values["nodename_root"]  # planned as real hosts; nothing is run
            held = self.nodes.get(host.name, {}).get("status", {}).get("nodeInfo", {}).get("kubeletVersion", OLD)
            if host.snapshot["certificate"] or host.has(paths.RENAME_RECORD):
                tools = programs_plan.TOOLS
                host.snapshot["tools"] = {tool: {"path": f"/usr/bin/{tool}", "version": held} for tool in tools}
        found = Cluster(failures=self.failures)
        if self.apiservers and not self.failures:
            parts = {"version": min(self.apiservers.values()), "apiservers": self.apiservers, "endpoint": self.endpoint}
            found = Cluster("cp1", [summarise(node) for node in self.nodes.values()], parts)
        return Fleet(hosts, found, ["cp1", "cp2"])

    def plan(self, module, *names):
        fleet = self.fleet(names)
        if module is rename_plan:
            module.plan_fleet(fleet, {}, check_mode=False)
        else:
            decide_names(fleet, {})
            module.plan_fleet(fleet)
        fleet.stop_on_problems()
        return {name: {**vars(decision), **vars(fleet.plans[name])} for name, decision in fleet.decisions.items()}

    def refuses(self, module, *names, because):
        with pytest.raises(NodenameError, match=because):
            self.plan(module, *names)


def dead_host(name, **variables):
    """An unreachable host with these inventory variables."""
    given = Variables(variables)
    known, pins = read_known(given), read_pins(given, given)
    return Host(
        name, Settings(variables), pins=pins, known=known, error="it is unreachable: refused.", unreachable=True
    )


def refused_connection():
    """Inventory variables for an SSH connection to a closed loopback port."""
    return {
        "ansible_connection": "ssh",
        "ansible_host": "127.0.0.1",
        "ansible_port": free_ports(1)[0],
        "ansible_ssh_args": "-F /dev/null",
    }


def playbook(sandbox, *plays):
    """Write a playbook. A play that is text is the name of a playbook to import."""
    entries = [
        {"import_playbook": play} if isinstance(play, str) else {"hosts": "all", "gather_facts": False, **play}
        for play in plays
    ]
    path = sandbox.folder / "play.yml"
    path.write_text(json.dumps(entries))
    return path


def through(api):
    """The settings that let a sandbox reach the API server."""
    return {"nodename_kubeconfig": str(api.kubeconfig), "nodename_kubectl": str(api.bin / "kubectl")}


def count_executions(sandbox):
    """Make the hosts note each start of their Python. Returns a function that counts the starts."""
    log, wrapper = sandbox.folder / "executions", sandbox.folder / "counting-python"
    log.touch()
    wrapper.write_text(f'#!/bin/sh\necho >> "{log}"\nexec "{sys.executable}" "$@"\n')
    wrapper.chmod(0o755)
    for host in sandbox.hosts.values():
        host.vars["ansible_python_interpreter"] = str(wrapper)
    return lambda: len(log.read_text())
