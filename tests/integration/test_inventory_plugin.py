"""The inventory plugin nodename.kube.cluster, on a real API server."""

import json
import shutil

import pytest
import yaml

from tests.support import ansible
from tests.support.fleet import playbook
from tests.support.kubespray import Kubespray

EXAMPLE = ansible.ROOT / "docs/examples/live-nodes/blue.nodename.yml"
CONTROL_PLANE = {"node-role.kubernetes.io/control-plane": ""}


@pytest.fixture
def source(api, tmp_path):
    """Writes the example with other options."""

    def source(**options):
        shutil.copy(api.kubeconfig, tmp_path / "blue")
        given = {**yaml.safe_load(EXAMPLE.read_text()), "kubeconfig": "blue", "kubectl": str(api.bin / "kubectl")}
        path = tmp_path / EXAMPLE.name
        path.write_text(json.dumps(given | options))
        return path

    return source


def listing(path):
    output = path.with_name("listing.json")
    ansible.run("ansible-inventory", "-i", path, "--list", "--output", output).ok()
    data = json.loads(output.read_text(), object_hook=unmarked)
    return {group: body["hosts"] for group, body in data.items() if "hosts" in body}, data["_meta"]["hostvars"]


def unmarked(value):
    return value.get("__ansible_unsafe", value)


def test_nodes_become_hosts_in_groups(api, source, tmp_path):
    api.create_node("cp", "aws:///eu-west-1a/i-0aaaa1111bbbb2222", ["10.0.0.5"], CONTROL_PLANE)
    zone = {"topology.kubernetes.io/zone": "eu-west-1b"}
    api.create_node("worker", None, ["-oProxyCommand=x", "fd00::6"], zone, ready=False)
    api.create_node("fargate-1", "aws:///eu-west-1a/x/fargate-1")
    groups, hosts = listing(source())
    assert groups == {
        **{group: ["cp"] for group in ("kube_control_plane", "etcd")},
        **{group: ["worker"] for group in ("kube_node", "not_ready", "zone_eu_west_1b")},
    }
    wanted = {"ansible_host": "10.0.0.5", "instance_id": "i-0aaaa1111bbbb2222", "kube_override_hostname": "cp"}
    wanted.update(ansible_user="ec2-user", nodename_kubeconfig=str(tmp_path / "blue"))
    assert {name: hosts["cp"][name] for name in wanted} == wanted
    assert (hosts["worker"]["ansible_host"], "instance_id" in hosts["worker"]) == ("fd00::6", False)


def test_annotations_stay_text_also_from_the_cache(api, source, sandbox, tmp_path):
    text = f"{{{{ lookup('pipe', 'touch {tmp_path}/ran') }}}}"
    api.create_node("a", annotations={"note": text}, labels={"size": "010"})
    cache = {"cache": True, "cache_plugin": "ansible.builtin.jsonfile", "cache_connection": str(tmp_path / "cache")}
    keyed = [{"key": "k8s_node.annotations", "prefix": "has"}]
    path = source(compose={"note": "k8s_node.annotations.note"}, keyed_groups=keyed, strict=True, **cache)
    tasks = [{"debug": {"msg": "{{ note }} {{ k8s_node.annotations.note }} {{ k8s_node.labels.size }}"}}]
    play, before = playbook(sandbox, {"tasks": tasks}), api.node_requests()
    for args, requests in (((), 1), ((), 1), (("--flush-cache",), 2)):
        ansible.playbook(play, "-i", path, *args).ok().says(f"{text} {text} 010")
        assert api.node_requests() - before == requests
    assert not (tmp_path / "ran").exists()


def test_a_cluster_that_cannot_be_read_stops_the_run(source):
    ansible.playbook("nodename.kube.audit", "-i", source(context="green")).fails("Nodes cannot be listed", "green")


def test_audit_and_kubespray_need_no_other_inventory(api, source, sandbox):
    host = sandbox.add("a")
    flag = f"--hostname-override={host.ec2_name}"
    host.join(host.ec2_name).run_kubelet(flag).write("/etc/default/kubelet", f"KUBELET_EXTRA_ARGS={flag}\n")
    api.create_node(host.ec2_name, host.provider_id, [host.instance.private_ipv4])
    variables = json.loads(sandbox.inventory().read_text())["all"]["children"]["kube_node"]["hosts"]["a"]
    variables["nodename_report"] = str(sandbox.folder / "report")
    ansible.playbook("nodename.kube.audit", "-i", source(), "-e", json.dumps(variables)).ok().says("1 of 1 hosts")
    row = json.loads((sandbox.folder / "report").read_text())["hosts"][host.ec2_name]
    assert (row["source"], row["findings"]) == ("registered", []), "the name is no pin"
    kubespray = Kubespray(sandbox.folder)
    play = playbook(sandbox, "nodename.kube.names", "kubernetes_sigs.kubespray.cluster")
    ansible.playbook(play, "-i", source(), "-e", json.dumps(variables), env=kubespray.env).ok()
    assert kubespray.seen() == {host.ec2_name: host.ec2_name}
