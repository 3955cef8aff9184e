"""Inventories as editors save them and people type them."""

import json
import sys

import pytest

from tests.support import ansible
from tests.support.steps import flags

BOM = "\ufeff"
INI = "# hosts\n\n[kube_node]\n42 kube_node_name=' Pin.Example. '  # note\n7 nodename_strategy=inventory\n"
YAML = """# hosts
kube_node:
  hosts:
    "42": {kube_node_name: ' Pin.Example. '}  # note

    "7":
      kube_node_name: 7
"""


def play(sandbox, name, file, text):
    """The hosts 42 and 7, with all but the file's variables given by -e."""
    for host in ("42", "7"):
        sandbox.add(host)
    (sandbox.folder / file).write_bytes(text.encode())
    given = {
        **sandbox.vars,
        "ansible_connection": "local",
        "ansible_python_interpreter": sys.executable,
        "nodename_root": f"{sandbox.folder}/hosts/{{{{ inventory_hostname }}}}",
        "nodename_imds_endpoint": f"{sandbox.metadata.endpoint()}/{{{{ inventory_hostname }}}}",
    }
    return ansible.playbook(f"nodename.kube.{name}", "-i", sandbox.folder / file, "-e", json.dumps(given))


@pytest.mark.parametrize(("file", "text"), [("hosts.ini", INI), ("hosts.yml", YAML)], ids=["ini", "yaml"])
def test_saved_on_windows_with_names_of_digits(sandbox, file, text):
    play(sandbox, "configure", file, BOM + text.replace("\n", "\r\n")).ok()
    assert [flags(host, "hostname-override") for host in sandbox.hosts.values()] == [["pin.example"], ["7"]]
    assert 'name: "7"' in sandbox.hosts["7"].read("/etc/kubernetes/kubeadm-join.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("42 kube_node_name=pin\n[kube_node]\n42\n", "A byte-order mark hides the inventory's line for '42'"),
        ("[kube_node]\n42\n", "hosts.ini, which starts with a byte-order mark"),
    ],
    ids=["host", "group"],
)
def test_a_mark_that_spoils_the_first_line_is_named(sandbox, text, message):
    play(sandbox, "names", "hosts.ini", BOM + text).fails(message)
