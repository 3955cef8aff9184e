"""The inventories in docs/examples, as they stand. Extra variables turn every host in them into a folder."""

import json
import os
import sys

import pytest

from tests.support import amazon_aws, ansible
from tests.support.kubespray import Kubespray
from tests.support.moto_server import MotoServer

EXAMPLES = ansible.ROOT / "docs/examples"


@pytest.fixture
def moto():
    with MotoServer() as server:
        yield server


@pytest.fixture(params=["installed", "recent"])
def aws_env(request, moto):
    """The environment for moto and one amazon.aws: the virtual environment's, or one from 11.2 on."""
    if request.param == "installed":
        return moto.env
    paths = os.pathsep.join(map(str, [amazon_aws.collections_path(), ansible.ROOT / ".collections"]))
    return {**moto.env, "ANSIBLE_COLLECTIONS_PATH": paths}


def play(sandbox, inventory, *playbooks, env=None):
    variables = {
        "ansible_connection": "local",
        "ansible_python_interpreter": sys.executable,
        "nodename_root": f"{sandbox.folder}/hosts/{{{{ inventory_hostname }}}}",
        "nodename_imds_endpoint": sandbox.metadata.endpoint("{{ inventory_hostname }}"),
        "nodename_report": str(sandbox.folder / "report.json"),
    }
    arguments = ("-i", EXAMPLES / inventory, "-e", json.dumps(variables))
    return ansible.playbook(*(playbooks or ["nodename.kube.names"]), *arguments, env=env)


def names(sandbox):
    hosts = json.loads((sandbox.folder / "report.json").read_text())["hosts"]
    return {host: row["node_name"] for host, row in hosts.items()}


def launch(moto, **tags):
    listed = [{"Key": key, "Value": value} for key, value in {"Cluster": "demo", **tags}.items()]
    (instance,) = moto.launch(TagSpecifications=[{"ResourceType": "instance", "Tags": listed}])
    return instance["InstanceId"], instance["PrivateDnsName"]


def test_kubespray(sandbox):
    control, worker, _ = (sandbox.add(name) for name in ("control-1", "worker-1", "worker-2"))
    kubespray = Kubespray(sandbox.folder)
    play(sandbox, "kubespray/inventory.ini", EXAMPLES / "kubespray/cluster.yml", env=kubespray.env).ok()
    expected = {"control-1": control.ec2_name, "worker-1": worker.ec2_name, "worker-2": "ingress-1", "etcd-1": "etcd-1"}
    assert kubespray.seen() == expected
    flags = [f"--provider-id={worker.provider_id}", "--cluster-dns=169.254.25.10,10.233.0.3"]
    assert kubespray.seen("flags")["worker-1"] == flags


def test_mixed(sandbox):
    control, _ = sandbox.add("control-1"), sandbox.add("worker-1")
    play(sandbox, "mixed/inventory.yml").ok()
    assert names(sandbox) == {
        "control-1": control.ec2_name,
        "worker-1": "ip-10-0-0-2.lab.example.net",
        "rack-1.example.com": "rack-1.example.com",
        "gpu_box": "gpu-1",
    }
    assert {request.key for request in sandbox.metadata.requests} == {"control-1", "worker-1"}


@pytest.mark.peers
def test_aws_ec2(sandbox, moto, aws_env):
    instances = [launch(moto, Role="control-plane"), launch(moto, ClusterDNS="169.254.20.10, 10.96.0.10")]
    launch(moto, Cluster="another")
    launch(moto, ClusterDNS="{{ '10.0.0.2' }}")
    say = sandbox.folder / "say.yml"
    say.write_text("- {hosts: all, gather_facts: false, tasks: [debug: {var: nodename_kubelet_flags}]}")
    run = play(sandbox, "aws-ec2/inventory.aws_ec2.yml", "nodename.kube.names", say, env=aws_env)
    assert run.code == 0, run.output
    run.says("--cluster-dns=10.96.0.10", "--cluster-dns=169.254.20.10,10.96.0.10", f"a/{instances[0][0]}")
    assert names(sandbox) == {instance_id: name.partition(".")[0] for instance_id, name in instances}
    assert sandbox.metadata.requests == []


@pytest.mark.peers
def test_name_tag(sandbox, moto, aws_env):
    (tagged, _), (untagged, ec2_name) = launch(moto, Name="Web-1"), launch(moto)
    run = play(sandbox, "name-tag/inventory.aws_ec2.yml", env=aws_env)
    assert run.code == 0, run.output
    assert names(sandbox) == {tagged: "web-1", untagged: ec2_name}

    mark = sandbox.folder / "ran"
    lookup = f"{{{{ lookup('pipe', 'touch {mark}') }}}}"
    left_out = [launch(moto, Name=lookup)[0], launch(moto, Note=f"{{% if {lookup[2:-2]} %}}{{% endif %}}")[0]]
    shell, _ = launch(moto, Name=f"$(touch {mark})")
    launch(moto, Name="web-1")
    run = play(sandbox, "name-tag/inventory.aws_ec2.yml", env=aws_env)
    run.fails("duplicate name 'web-1'", f"{shell}: kube_node_name gives no valid name")
    assert [instance_id for instance_id in left_out if instance_id in run.output] == []
    assert not mark.exists()


def listed(inventory, env, folder):
    path = folder / "listed.json"
    run = ansible.run("ansible-inventory", "-i", inventory, "--list", "--output", path, env=env)
    assert run.code == 0, run.output
    return json.loads(path.read_text(), object_hook=lambda each: each.get("__ansible_unsafe", each))


@pytest.mark.peers
def test_the_recent_amazon_aws_has_the_new_variable(tmp_path, moto):
    instance_id, _ = launch(moto)
    env = {**moto.env, "ANSIBLE_COLLECTIONS_PATH": amazon_aws.collections_path()}
    found = listed(EXAMPLES / "name-tag/inventory.aws_ec2.yml", env, tmp_path)["_meta"]["hostvars"][instance_id]
    assert (found["ec2_ec2_tags"], "ec2_tags" in found) == ({"Cluster": "demo"}, False)


@pytest.mark.peers
@pytest.mark.parametrize("example", ["aws-ec2", "name-tag"])
def test_groups_follow_the_role_tag_and_ipv6_only_instances_are_listed(tmp_path, moto, aws_env, example):
    control, worker, untagged = (launch(moto, **tags)[0] for tags in ({"Role": "control-plane"}, {"Role": "gpu"}, {}))
    launch(moto, Role="{{ 'control-plane' }}")
    with moto.ipv6_only(untagged, "2001:db8::7"):
        found = listed(EXAMPLES / example / "inventory.aws_ec2.yml", aws_env, tmp_path)
    assert found["kube_control_plane"]["hosts"] == [control]
    assert set(found["kube_node"]["hosts"]) == {worker, untagged}
    variables = found["_meta"]["hostvars"][untagged]
    assert variables["ansible_host"] == "2001:db8::7"
    assert variables["kube_node_name"] == {"aws-ec2": untagged, "name-tag": ""}[example]


@pytest.mark.peers
@pytest.mark.parametrize("example", ["aws-ec2", "name-tag"])
def test_without_either_variable_for_the_tags_the_run_fails(sandbox, moto, example):
    launch(moto, Role="control-plane")
    inventory = sandbox.folder / "inventory.aws_ec2.yml"
    text = (EXAMPLES / example / inventory.name).read_text()
    inventory.write_text(text.replace("ec2_tags", "ec2_labels"))
    play(sandbox, inventory, env=moto.env).fails("ec2_labels' is undefined")
    assert not (sandbox.folder / "report.json").exists()
