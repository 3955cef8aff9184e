"""The examples for k3s and RKE2 before stand-ins for their installers, and Nodes whose providerID is no instance's."""

import json
import os
import re
import sys

import pytest

from tests.support import ansible, layouts
from tests.support.event_loop import cordoned
from tests.support.event_queue import EventQueue, spot
from tests.support.fleet import through
from tests.support.moto_server import MotoServer

EXAMPLES = ansible.ROOT / "docs/examples"
SEEN = "{{ [extra_service_envs | default(0), rke2_node_name | default(0), host_rke2_config | default(0)] | to_json }}"


def run_example(sandbox, commented):
    """Run the command in a file's comment. Returns what each host's installer would read, and the hosts."""
    hosts = [sandbox.add(name) for name in ("control-1", "worker-1", "worker-2")]
    save = [{"ansible.builtin.copy": {"content": SEEN, "dest": f"{sandbox.folder}/{{{{ inventory_hostname }}}}.json"}}]
    stand_ins = {
        "ansible_collections/k3s/orchestration/playbooks/site.yml": [{"hosts": "k3s_cluster", "tasks": save}],
        "ansible_collections/rancherfederal/rke2_ansible/roles/rke2/tasks/main.yml": save,
        "lablabs.rke2/tasks/main.yml": save,
        "lablabs.rke2/defaults/main.yml": {"rke2_node_name": "{{ inventory_hostname }}"},
    }
    for path, data in stand_ins.items():
        (sandbox.folder / path).parent.mkdir(parents=True)
        (sandbox.folder / path).write_text(json.dumps(data))
    variables = {
        "ansible_connection": "local",
        "ansible_become": False,
        "ansible_python_interpreter": sys.executable,
        "nodename_root": f"{sandbox.folder}/hosts/{{{{ inventory_hostname }}}}",
        "nodename_imds_endpoint": sandbox.metadata.endpoint("{{ inventory_hostname }}"),
    }
    env = {
        "ANSIBLE_COLLECTIONS_PATH": f"{ansible.ROOT / '.collections'}{os.pathsep}{sandbox.folder}",
        "ANSIBLE_ROLES_PATH": sandbox.folder,
        "ANSIBLE_GATHERING": "explicit",
    }
    path = EXAMPLES / commented
    command = re.search("# (ansible-playbook .*)", path.read_text())[1].split()
    run = ansible.run(*command, "-e", json.dumps(variables), env=env, cwd=path.parent).ok()
    assert "[WARNING]" not in run.output, run.output
    return [json.loads((sandbox.folder / f"{host.name}.json").read_text()) for host in hosts], hosts


def test_k3s_ansible(sandbox):
    seen, (control, worker, _) = run_example(sandbox, "k3s-ansible/inventory.yml")
    assert [each[0] for each in seen] == [
        [f"K3S_NODE_NAME={control.ec2_name}"],
        ["NO_PROXY=localhost", f"K3S_NODE_NAME={worker.ec2_name}"],
        ["K3S_NODE_NAME=ingress-1"],
    ]
    ((path, text),) = worker.files().items()
    assert (path, worker.provider_id in text.decode()) == ("/etc/rancher/k3s/config.yaml.d/zz-nodename.yaml", True)


def test_lablabs_rke2(sandbox):
    seen, (control, worker, _) = run_example(sandbox, "lablabs-rke2/site.yml")
    assert [each[1] for each in seen] == [control.ec2_name, worker.ec2_name, "ingress-1"]


def test_rke2_ansible(sandbox):
    seen, (control, worker, _) = run_example(sandbox, "rke2-ansible/site.yml")
    assert [each[2] for each in seen] == [
        {"node-name": control.ec2_name},
        {"node-label": ["team=a"], "node-name": worker.ec2_name},
        {"node-name": "ingress-1"},
    ]


@pytest.fixture
def agent(sandbox, api):
    """Only the host itself knows its instance and its Node."""
    host = layouts.lay(sandbox.add("a", "agent"), layouts.supervisor()).join_supervised("edge")
    sandbox.parents["k3s_cluster"] = ["agent"]
    sandbox.vars.update(through(api))
    api.create_node("edge", "k3s://edge", [host.instance.private_ipv4])
    api.create_node("other", "k3s://other", ["10.0.9.9"])
    return host


def test_drain_asks_the_host_of_an_events_instance(sandbox, api, agent):
    agent.vars["instance_id"] = agent.instance.instance_id
    run = sandbox.play("drain", "-vvv", nodename_event=spot(agent.instance.instance_id)).ok()
    assert (cordoned(api), layouts.TOKEN in run.output) == ({"edge"}, False)


def test_events_asks_the_hosts_for_their_instances(sandbox, api, agent):
    with EventQueue() as queue:
        queue.send(spot(agent.instance.instance_id))
        # The host is a folder, so it shares this environment, and has to read the tests' metadata server.
        sandbox.play("events", env={**queue.env, "AWS_EC2_METADATA_DISABLED": None}, nodename_queue_url=queue.url).ok()
    assert cordoned(api) == {"edge"}


def test_prune_takes_the_instance_from_the_inventory(sandbox, api, agent):
    agent.vars.update(instance_id=agent.instance.instance_id, kube_node_name="gone")
    api.create_node("gone", "k3s://gone", ["10.0.8.8"], ready=False)
    with MotoServer() as moto:
        moto.launch_as(agent.instance.instance_id, "terminated")
        sandbox.play("prune", env=moto.env, nodename_prune_after=0, nodename_aws_region="eu-west-1").ok()
    assert {node["metadata"]["name"] for node in api.request("GET", "/api/v1/nodes")["items"]} == {"edge", "other"}
