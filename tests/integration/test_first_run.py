"""docs/first-run.md: its commands, on its inventory, print its output."""

import json
import re
import shlex

import yaml

from tests.support import ansible
from tests.support.ansible import ROOT

PAGE = ROOT / "docs/first-run.md"
EXAMPLE = ROOT / "docs/examples/first-run"
INVENTORY = (EXAMPLE / "inventory.yml").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE.read_text(), re.MULTILINE | re.DOTALL)


def commands():
    """Each playbook command on the page, with the parts of its output. Three dots stand for what is left out."""
    found = re.findall(
        r"^```sh\n(ansible-playbook .*)\n```\n\n```text\n((?s:.*?))^```$", PAGE.read_text(), re.MULTILINE
    )
    return [(shlex.split(command), output.split("...")) for command, output in found]


def flat(text):
    """Ansible wraps and pads its lines to the terminal's width."""
    return " ".join(text.split())


def add_hosts(cluster):
    """The example's hosts as test hosts. Returns an inventory that says only how to reach them."""
    reach = {}
    for group, members in yaml.safe_load(INVENTORY)["all"]["children"].items():
        for name, variables in members["hosts"].items():
            host = cluster.add(name, control_plane=group == "kube_control_plane")
            assert host.address == variables["ansible_host"]
            reach[name] = {
                "ansible_connection": "local",
                "ansible_become": False,
                "ansible_python_interpreter": str(host.interpreter),
                "nodename_imds_endpoint": cluster.metadata.endpoint(name),
                "nodename_kubectl": cluster.vars["nodename_kubectl"],
            }
    path = cluster.folder / "reach.json"
    path.write_text(json.dumps({"all": {"hosts": reach}}))
    return path


def test_the_first_run_prints_what_the_page_shows(cluster):
    assert blocks("yaml")[0] == INVENTORY.removeprefix("---\n")
    assert [argv[-1].rpartition(".")[2] for argv, _ in commands()] == ["names", "audit", "install", "audit"]
    assert len(blocks("text")) == len(commands())
    reach = add_hosts(cluster)

    for argv, parts in commands():
        run = ansible.run(*argv, "-i", reach, cwd=EXAMPLE).ok()
        assert re.search(".*".join(re.escape(flat(part)) for part in parts), flat(run.output)), run.output

    for name, host in cluster.hosts.items():
        cluster.assert_in_service(host, "gpu-1" if name == "worker-2" else host.ec2_name)
