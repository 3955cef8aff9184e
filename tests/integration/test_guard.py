"""The playbooks refuse harm, however the inventory, the kubeconfig or the cluster has changed under them."""

import json

import pytest
import yaml

from tests.support import ansible
from tests.support.apiserver import ApiServer
from tests.support.fleet import refused_connection, through

DEAD = "i-0000000000000dead"
DOWN = {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}


@pytest.fixture
def cp1(cluster):
    cluster.vars.update(drain_retries=0)
    return cluster.add_joined("cp1", control_plane=True)


def test_a_stale_entry_never_stands_for_the_machine_at_its_address(cluster, cp1):
    stale, live = cluster.add_joined("stale", instance_id=DEAD), cluster.add_joined("live")
    cluster.add("silent", ip=live.address, **refused_connection())
    run = cluster.play("remove", nodename_targets=["stale", stale.address, "silent"])
    run.fails(f"Target 'stale': the inventory says that stale is {DEAD}", "is that of the host live")
    run.says(f"Target '{stale.address}': the inventory says", "No Node was touched")
    assert cluster.commands.take() == []


def test_a_repeated_remove_spares_the_successor_and_the_inventory_chooses_no_target(cluster, cp1):
    cluster.vars.update(nodename_hosts="kube_node")
    old, other = cluster.add_joined("old"), cluster.add_joined("other")
    cluster.play("remove", nodename_targets=old.address).ok()
    assert set(cluster.nodes()) == {cp1.ec2_name, other.ec2_name}
    cluster.api.create_node(old.ec2_name, f"aws:///eu-west-1a/{DEAD}", [old.address], **DOWN)
    cluster.commands.take()
    run = cluster.play("remove", nodename_targets=[old.address, old.ec2_name], nodename_assume_gone=True)
    run.fails(f"Target '{old.address}': it meant {old.instance.instance_id}", f"nodename_targets={DEAD}")
    run.says(f"Target '{old.ec2_name}': it meant")
    cluster.play("remove", nodename_hosts="kube_node:!otehr").fails("'otehr' matches no host")
    cluster.play("upgrade", "--limit", "all:!otehr").fails("--limit is 'all:!otehr', but 'otehr' matches no host")
    assert cluster.commands.take() == []


def test_the_last_ready_control_plane_is_not_reset(cluster, cp1):
    cluster.add_joined("cp2", control_plane=True)
    cluster.add_pod("app", cluster.hosts["cp2"].ec2_name)
    hold = cluster.commands.hold("cp1 kubectl drain cp2")
    run = cluster.start("remove", nodename_targets="cp2")
    hold.wait()
    cluster.api.request("PATCH", f"/api/v1/nodes/{cp1.ec2_name}/status", DOWN)
    hold.release()
    run.wait().fails("would lose its last control plane")
    assert [line for line in cluster.commands.take() if line.startswith("cp2")] == []


def test_playbooks_that_tags_leave_out_change_nothing(cluster, cp1, tmp_path):
    worker, names = cluster.add_joined("w1"), ["remove", "prune", "drain", "uncordon", "events", "rename", "upgrade"]
    imports = [
        {"import_playbook": f"nodename.kube.{name}", "tags": ["never"]} for name in [*names, "install", "configure"]
    ]
    (tmp_path / "site.yml").write_text(json.dumps(imports))
    given = {"nodename_targets": "w1", "kube_version": "9.9.9"}
    assert "TASK [" not in cluster.play(tmp_path / "site.yml", "--limit", "w1", **given).ok().output
    cluster.play(tmp_path / "site.yml", "--tags", "drain", **given).ok()
    assert cluster.commands.take() == ["cp1 kubectl cordon w1"]
    assert cluster.nodes()[worker.ec2_name]["spec"]["unschedulable"]


def test_a_rename_that_was_stopped_in_its_drain_can_be_called_off(cluster, cp1):
    worker = cluster.add_joined("w1", node="old")
    cluster.add_pod("app", "old")
    hold = cluster.commands.hold("cp1 kubectl drain old")
    run = cluster.start("rename", nodename_hosts="w1")
    hold.wait()
    run.kill()
    cluster.commands.mend()
    cluster.play("upgrade", "--check").fails("a rename is unfinished", "To call it off, uncordon its Node")
    cluster.api.kubectl("uncordon", "old")
    cluster.play("upgrade", "--check").ok()
    cluster.api.kubectl("cordon", "old")
    cluster.play("rename", nodename_hosts="w1", kube_node_name="old").ok().says("its rename is called off")
    cluster.assert_in_service(worker, "old")


def test_a_finalizer_that_keeps_the_node_fails_the_run(cluster, cp1):
    cluster.api.create_node("kept", metadata={"finalizers": ["example.com/hold"]}, **DOWN)
    try:
        run = cluster.play("remove", nodename_targets="kept", nodename_assume_gone=True)
    finally:
        cluster.api.request("PATCH", "/api/v1/nodes/kept", {"metadata": {"finalizers": None}})
    run.fails("'kept' was deleted, but these finalizers keep it: example.com/hold")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("plugin: nodename.kube.cluster\nkubeconfig: missing", "the Nodes cannot be listed"),
        ("plugin: nodename.kube.cluster\nkubconfig: blue", "'kubconfig' is no option"),
        ("plugin: nodename.kube.clutser", "Ansible found no host in"),
    ],
)
def test_an_inventory_that_fails_leads_to_no_other_cluster(api, tmp_path, source, words):
    api.create_node("w1")
    (tmp_path / "blue.nodename.yml").write_text(f"{source}\nkubectl: {api.bin / 'kubectl'}\n")
    given = json.dumps({"nodename_targets": "w1", "nodename_kubectl": str(api.bin / "kubectl")})
    args = ("nodename.kube.drain", "-i", tmp_path / "blue.nodename.yml", "-e", given)
    ansible.playbook(*args, env={"KUBECONFIG": api.kubeconfig}).fails(words, "nothing tells which cluster is meant")
    assert not api.find("/api/v1/nodes/w1")["spec"].get("unschedulable")


def test_a_run_stays_in_its_cluster_when_the_context_changes(api, tmp_path):
    """The context changes as soon as the run has read the Nodes."""
    with ApiServer(tmp_path / "green") as green:
        config = {"apiVersion": "v1", "kind": "Config", "current-context": "blue"}
        for name, server in {"blue": api, "green": green}.items():
            server.create_node("w1")
            own = yaml.safe_load(server.kubeconfig.read_text())
            for kind in ("cluster", "user"):
                config.setdefault(f"{kind}s", []).append({**own[f"{kind}s"][0], "name": name})
            config.setdefault("contexts", []).append({"name": name, "context": {"cluster": name, "user": name}})
        path, kubectl = tmp_path / "config", tmp_path / "kubectl"
        path.write_text(json.dumps(config))
        real = f'"{api.bin / "kubectl"}"'
        switch = (
            f'[ -e "$0.read" ] && {real} --kubeconfig="{path}" config use-context green >/dev/null; touch "$0.read"'
        )
        kubectl.write_text(f'#!/bin/sh\ncase "$*" in *" proxy "*) {switch};; esac\nexec {real} "$@"\n')
        kubectl.chmod(0o755)
        site = [{"import_playbook": f"nodename.kube.{name}"} for name in ("drain", "uncordon")]
        (tmp_path / "site.yml").write_text(json.dumps(site))
        given = {**through(api), "nodename_kubeconfig": str(path), "nodename_kubectl": str(kubectl)}
        run = ansible.playbook(tmp_path / "site.yml", "-e", json.dumps({**given, "nodename_targets": "w1"}))
        run.fails("this run began in the cluster", "nodename_kube_context")
        assert [server.find("/api/v1/nodes/w1")["spec"].get("unschedulable") for server in (api, green)] == [True, None]
