"""Sandbox hosts and a made-up cluster, in the shapes that the controller's rules take."""

import json
import sys

from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import summarise
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import CONTROLLER, Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._model.host import Host
from ansible_collections.nodename.kube.plugins.plugin_utils._model.inventory import Variables, read_known, read_pins
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from tests.support.apiserver import free_ports


def cluster(*nodes, **parts):
    """A cluster that answered with these API Nodes."""
    return Cluster(CONTROLLER, [summarise(node) for node in nodes], parts)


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
