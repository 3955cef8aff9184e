"""k3s and RKE2 on sandbox hosts: what is recognised, what configure writes, and what the audit advises."""

import json

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._host.tools import find_program
from ansible_collections.nodename.kube.plugins.plugin_utils._audit import checks
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import ADMIN_KUBECONFIGS, layout_of
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._model.decision import Decision
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.configure.workflow import write_kubelet
from tests.support import layouts
from tests.support.apiserver import node_object
from tests.support.fleet import cluster
from tests.support.layouts import NODE_ID, TOKEN, lay, supervisor
from tests.support.sandbox import certificate
from tests.support.steps import configure, context_for, facts, host_result, requests

CONFIG, RKE2 = "/etc/rancher/k3s/config.yaml", "/var/lib/rancher/rke2"
DROP_IN, UNIT = f"{CONFIG}.d/zz-nodename.yaml", "/etc/systemd/system/k3s-agent.service"
CONFIGURE = "ansible-playbook nodename.kube.configure --limit w"


@pytest.fixture
def host(sandbox):
    return sandbox.add("w").write("/etc/hostname", "Box\n")


def audit(host, live=None):
    findings = checks.audit({"w": host.inspect()}, live or Cluster(), {}, (), False).rows["w"].findings
    return {each.code: each.message for each in findings if each.severity != "info"}


def next_name(host):
    return next((each["name"], each["explicit"]) for each in facts(host)["names"] if each["component"] == "kubelet")


def run_as(host, program, unit):
    host.write("/proc/7/stat", f"7 ({program}) S 1 7 7\n").write("/proc/7/cgroup", f"0::/system.slice/{unit}.service\n")


@pytest.mark.parametrize("role", ["server", "agent"])
@pytest.mark.parametrize("program", ["k3s", "rke2"])
def test_before_a_first_start_one_drop_in_gets_the_name_and_the_provider_id(host, program, role):
    lay(host, supervisor(program, role, "--token", TOKEN, config="kubelet-arg: [v=2]"))
    host.vars["nodename_kube_proxy"] = "host"
    path = DROP_IN.replace("k3s", program)
    assert (facts(host)["layout"], next_name(host)) == (program, ("box", False))
    assert configure(host) == {path}
    expected = {"node-name": host.ec2_name, "kubelet-arg+": [f"provider-id={host.provider_id}"]}
    assert yaml.safe_load(host.read(path)) == expected
    assert (next_name(host), facts(host)["provider_id"], audit(host)) == ((host.ec2_name, True), host.provider_id, {})
    assert TOKEN not in json.dumps(host.inspect().snapshot)


def test_a_host_without_a_unit_is_told_by_its_files_the_setting_or_its_groups(host):
    seen = host.inspect()
    seen.known["layout"] = "rke2"
    assert layout_of(seen).installer.name == "rke2"
    host.vars["nodename_layout"] = "k3s"
    assert configure(host) == {DROP_IN}
    del host.vars["nodename_layout"]
    assert configure(host) == set()


def test_a_layout_that_contradicts_the_unit_is_refused(host):
    lay(host, supervisor()).vars["nodename_layout"] = "kubeadm"
    with pytest.raises(NodenameError, match=r"k3s-agent\.service starts the kubelet the k3s way"):
        configure(host)


def test_a_joined_kubelet_wins_over_a_unit_that_is_not_in_use(host):
    assert facts(lay(host, supervisor(), layouts.deb()))["layout"] == "k3s"
    assert facts(host.join("w"))["layout"] == "kubeadm"
    run_as(host.join_supervised("mine"), "k3s-agent", "k3s-agent")
    assert (facts(host)["layout"], facts(host)["registered_name"]) == ("k3s", "mine")


def test_of_rke2s_two_units_the_one_in_use_is_read_and_restarted(host):
    def restarted():
        return requests(host, ["kubelet"], nodename_root="/")[0]["unit"]

    lay(host, supervisor("rke2", "server"), supervisor("rke2", "agent")).join_supervised("w", RKE2)
    assert restarted() == "rke2-agent"
    host.write(f"{RKE2}/server/tls/a", "")
    assert restarted() == "rke2-server"
    host.write("/etc/systemd/system/multi-user.target.wants/rke2-agent.service", "")
    assert restarted() == "rke2-agent"
    run_as(host, "rke2", "rke2-server")
    assert restarted() == "rke2-server"


def test_a_supervisor_that_has_yet_to_join_is_not_restarted_but_warned_of(host):
    run_as(lay(host, supervisor()), "k3s-agent", "k3s-agent")
    given = {"__resolve_host": {"host": host.inspect().dumps()}, "__resolve_node": host_result(Decision("w", "pinned"))}
    context = context_for("configure", {"inventory_hostname": "w", **given})
    write_kubelet(context, restart=False)
    assert [request["operation"] for request in context.runner.asked] == ["writer.write_files"]
    assert context.notes[0].endswith("systemctl restart k3s-agent")


def test_the_flags_that_rke2_adds_to_its_kubelet_cause_no_restart(host):
    lay(host, supervisor("rke2")).join_supervised("w", RKE2)
    configure(host)
    host.run_kubelet("--hostname-override=w", "--cloud-provider=external", "--cluster-dns=10.43.0.10")
    assert requests(host, nodename_root="/") == []
    assert requests(host.run_kubelet("--hostname-override=old"), nodename_root="/")[0]["unit"] == "rke2-agent"


@pytest.mark.parametrize(
    "files",
    [
        supervisor("k3s", "agent", "-d", "/data/k3s/", config="data-dir: /other"),
        supervisor(config="data-dir: '/data/k3s' # moved\r", environment="K3S_DATA_DIR=/other"),
        supervisor(config="# data-dir: /other", environment="K3S_DATA_DIR=/data/k3s"),
        {**supervisor(config="data-dir: /other"), f"{CONFIG}.d/a.yml": '\ufeff{"data-dir": "/data/k3s"}'},
        {**supervisor("k3s", "agent", "-c", "/srv/k3s.yml"), "/srv/k3s.yml": "data-dir: >-\n  /data/k3s\n"},
    ],
)
def test_the_certificate_is_found_in_a_moved_data_dir(host, files):
    lay(host, files).join_supervised("moved", "/data/k3s").join_supervised("stale")
    (path,) = configure(host)
    assert path == ("/srv/k3s.yml.d/zz-nodename.yaml" if "/srv/k3s.yml" in files else DROP_IN)
    assert next_name(host) == ("moved", True)


def test_a_data_dir_that_the_host_cannot_find_does_not_make_it_a_new_host(host):
    lay(host, supervisor(config="x: &dir /data\ndata-dir: *dir")).join_supervised("w", "/data")
    with pytest.raises(NodenameError, match="plain absolute path"):
        requests(host, [])


def test_a_joined_host_keeps_the_id_in_its_name_and_a_new_one_gets_none(host):
    lay(host, supervisor(config="with-node-id: true"))
    configure(host)
    assert next_name(host) == (host.ec2_name, True)
    host.path(DROP_IN).unlink()
    assert "a new random id" in audit(host.join_supervised("box-0a1b2c3d"))["name_will_change"]
    assert audit(host.write(NODE_ID, "0a1b2c3d\n")).keys() == {"name_not_pinned"}
    configure(host)
    assert (yaml.safe_load(host.read(DROP_IN)), audit(host)) == ({"node-name": "box"}, {})


@pytest.mark.parametrize(("provider", "written"), [(None, True), ("k3s://box", False)])
def test_a_joined_host_gets_a_provider_id_only_if_its_node_has_none(host, provider, written):
    lay(host, supervisor(config="node-name: edge-1")).join_supervised("box")
    live = cluster(node_object("box", provider), dns=["10.43.0.10"])
    found = audit(host, live)
    assert found["name_will_change"].endswith(f"leave this one behind. Fix: {CONFIGURE}")
    assert ("provider_id_missing" in found, "cluster_dns_mismatch" in found) == (written, False)
    configure(host, cluster=live)
    assert (next_name(host), host.provider_id in host.read(DROP_IN)) == (("box", True), written)
    assert configure(host, cluster=cluster(node_object("box", provider or host.provider_id))) == set()


def test_the_drop_in_keeps_what_the_user_added_and_loses_another_instances_id(host):
    text = "# mine\nnode-name: old\ndebug: true\nkubelet-arg+:\n- v=2\n- provider-id=aws:///eu-west-1a/i-0bbbbbbb\n"
    lay(host, supervisor(), {DROP_IN: text})
    host.vars.update(nodename_cluster_dns="10.0.0.2,10.0.0.3", nodename_cloud_provider="external")
    configure(host)
    wanted = {"v=2", "cloud-provider=external", f"provider-id={host.provider_id}", "cluster-dns=10.0.0.2,10.0.0.3"}
    assert set(yaml.safe_load(host.read(DROP_IN))["kubelet-arg+"]) == wanted
    assert host.read(DROP_IN).startswith(f"# mine\nnode-name: {host.ec2_name}\ndebug: true\n")
    host.vars["nodename_cloud_provider"] = "none"
    configure(host)
    assert set(yaml.safe_load(host.read(DROP_IN))["kubelet-arg+"]) == wanted - {"cloud-provider=external"}


@pytest.mark.parametrize(
    ("files", "code", "remedy"),
    [
        (supervisor("k3s", "agent", "--node-name", "b"), "name_will_change", f"Remove node-name from {UNIT}."),
        (supervisor("k3s", "agent", "--with-node-id"), "name_will_change", f"Remove with-node-id from {UNIT}."),
        ({**supervisor(), f"{CONFIG}.d/zzz.yml": "node-name: b"}, "name_will_change", f"from {CONFIG}.d/zzz.yml."),
        (supervisor(config="kubelet-arg: hostname-override=b"), "name_will_change", "Remove that entry."),
        (supervisor(config="kube-proxy-arg: [hostname-override=b]"), "kube_proxy_name_mismatch", "Remove that entry."),
        (supervisor("rke2", config="cloud-provider-name: aws"), "name_invalid", "or set it to external."),
        (
            supervisor("rke2", environment="RKE2_NODE_NAME_FROM_CLOUD_PROVIDER_METADATA=true"),
            "name_will_change",
            "_METADATA) in /etc/default/rke2-agent.",
        ),
    ],
)
def test_what_would_beat_the_drop_in_is_refused_and_the_audit_says_so(host, files, code, remedy):
    lay(host, files).join_supervised("box").join_supervised("box", RKE2)
    with pytest.raises(NodenameError) as error:
        configure(host)
    assert remedy in str(error.value)
    assert audit(host)[code].endswith(f"{remedy} Then: {CONFIGURE}")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {**supervisor(), f"{CONFIG}.d/zzz.yml": "kubelet-arg: v=2"},
            r"zzz\.yml would discard provider-id.*arg\+ there",
        ),
        (
            supervisor("k3s", "agent", "--kubelet-arg=provider-id=i-0bbbbbbb"),
            f"'i-0bbbbbbb' from kubelet-arg in {UNIT}",
        ),
        (supervisor(config="kubelet-arg: cluster-dns=10.0.0.9"), f"'10.0.0.9' from kubelet-arg in {CONFIG}"),
    ],
)
def test_a_flag_that_would_not_reach_the_kubelet_is_refused(host, files, words):
    lay(host, files).vars["nodename_cluster_dns"] = "10.0.0.2"
    with pytest.raises(NodenameError, match=words):
        configure(host)


def test_rke2s_aws_provider_allows_only_the_metadatas_name(host):
    host.instance.local_hostname = f"{host.short}.corp.example.com"
    lay(host, supervisor("rke2", config="cloud-provider-name: aws"))
    with pytest.raises(NodenameError, match=r"rke2 registers as 'ip-10-0-0-1\.corp.*strategy local_hostname"):
        requests(host, [])
    host.vars["nodename_strategy"] = "local_hostname"
    configure(host)
    assert audit(host) == {}
    host.join_supervised("w", RKE2).vars["nodename_ec2"] = False
    assert "the metadata was not read" in audit(host)["not_checked"]


def test_without_a_unit_a_joined_host_is_refused_and_gets_other_advice(host):
    found = audit(host.join_supervised("box"), cluster(node_object("box")))
    assert (
        f"""kubectl patch node box --patch '{{"spec":{{"providerID":"{host.provider_id}"""
        in found["provider_id_missing"]
    )
    with pytest.raises(NodenameError, match="no systemd unit starts it"):
        configure(host)


def test_the_audit_names_the_unit_and_no_tool_of_kubeadms(host):
    lay(host, supervisor(config="node-name: box\ndata-dir: /data")).join_supervised("box", "/data")
    host.write("/data/server/tls/etcd/client.crt", certificate("a", (-360, 5)))
    assert audit(host)["certificate_expiring"].endswith("systemctl restart k3s-agent")
    host.write("/data/server/tls/client-ca.crt", certificate("a", (-360, -5)))
    assert "k3s certificate rotate-ca" in audit(host)["certificate_expired"]
    conflict = audit(host, cluster(node_object("box", "k3s://box", ["10.9.9.9"])))["node_conflict"]
    assert "stop k3s, delete /data, /etc/rancher/node" in conflict


def test_a_stopped_supervisor_is_reported(host):
    def messages():
        seen = host.inspect()
        seen.settings = type(seen.settings)({})
        return [each.message for each in checks.audit({"w": seen}, Cluster(), {}, (), False).rows["w"].findings]

    lay(host, supervisor(config=f"node-name: {host.ec2_name}")).join_supervised(host.ec2_name)
    assert [text.rpartition(": ")[2] for text in messages()] == ["systemctl start k3s-agent"]
    run_as(host, "k3s-agent", "k3s-agent")
    assert messages() == []


@pytest.mark.parametrize("workflow", ["rename", "remove"])
def test_a_server_is_refused_with_the_steps(host, workflow):
    seen = lay(host, supervisor("rke2", "server")).inspect()
    with pytest.raises(NodenameError, match=r"rke2 layout.*delete node OLD.*OLD\.node-password\.rke2.*etcd member"):
        layout_of(seen).installer.membership.agent(seen, workflow)


def test_an_agent_loses_its_identity_in_a_moved_data_folder_too(host):
    seen = lay(host, supervisor("rke2", config="data-dir: /data")).inspect()
    agent = layout_of(seen).installer.membership.agent(seen, "rename")
    assert (agent["unit"], agent["stop_pods"]) == ("rke2-agent", "/usr/local/bin/rke2-killall.sh")
    assert agent["identity"][::2] == ["/data/agent/client-kubelet.crt", f"{RKE2}/agent/client-kubelet.crt"]
    assert agent["environment"] == {"RKE2_DATA_DIR": "/data"}


@pytest.mark.parametrize("program", ["k3s", "rke2"])
def test_its_cloud_controller_shows_in_the_label_or_in_the_provider_id(host, program):
    has = layout_of(lay(host, supervisor(program)).inspect()).installer.membership.has_cloud_controller
    label, on_ec2 = "node.kubernetes.io/instance-type", "aws:///eu-west-1a/i-00000000000000001"
    assert has({label: program}, on_ec2)
    assert has({label: "m7g.large"}, f"{program}://edge")
    assert not has({label: "m7g.large"}, on_ec2)


@pytest.mark.parametrize(
    ("program", "config", "kubectl"),
    [
        ("rke2", "", f"{RKE2}/bin/kubectl"),
        ("rke2", "data-dir: /data", "/data/bin/kubectl"),
        ("k3s", "", "/var/lib/rancher/k3s/data/current/bin/kubectl"),
    ],
)
def test_a_servers_kubectl_is_found_off_the_path(host, monkeypatch, program, config, kubectl):
    lay(host, supervisor(program, "server", config=config), {kubectl: ""}).path(kubectl).chmod(0o755)
    monkeypatch.setenv("PATH", str(host.path("/nothing")))
    assert find_program("kubectl", root=str(host.root)) == str(host.path(kubectl))
    assert f"/etc/rancher/{program}/{program}.yaml" in ADMIN_KUBECONFIGS
