"""The playbooks rename and remove, on test hosts with stand-ins for agents of k3s and RKE2."""

import pytest

from tests.support import layouts
from tests.support.hosts import Step, fail_each_step, lines

NEW = "ip-10-0-0-2.eu-west-1.compute.internal"
TAINT = {"key": "dedicated", "value": "storage", "effect": "NoSchedule"}
RENAME = [
    Step("cp1 kubectl cordon old", host="w1"),
    Step("cp1 kubectl drain old", host="w1", then=["cp1 kubectl uncordon old"]),
    Step("w1 systemctl stop k3s-agent", then=["w1 systemctl start k3s-agent"]),
    Step("cp1 kubectl delete node old", host="w1"),
    Step("cp1 kubectl create node w1", host="w1"),
    Step("cp1 kubectl delete secret old.node-password.k3s", host="w1"),
    Step(f"cp1 kubectl delete secret {NEW}.node-password.k3s", host="w1"),
    Step("w1 systemctl start k3s-agent"),
    Step("cp1 kubectl uncordon w1", host="w1"),
]
REMOVE = [
    Step("cp1 kubectl create configmap", host="localhost"),
    Step("cp1 kubectl cordon old", host="w1"),
    Step("cp1 kubectl drain old", host="w1", then=["cp1 kubectl uncordon old"]),
    Step("w1 systemctl stop rke2-agent", host="w1", then=["w1 systemctl start rke2-agent"]),
    Step("w1 systemctl disable rke2-agent", host="w1"),
    Step("cp1 kubectl delete secret old.node-password.rke2", host="w1"),
    Step("cp1 kubectl delete node old", host="w1"),
]


def agent_in(cluster, program):
    cluster.vars.update(drain_retries=0)
    cluster.add_server("cp1", program)
    host = cluster.add_agent("w1", program, "old")
    cluster.api.request("PATCH", "/api/v1/nodes/old", {"metadata": {"labels": {"a": "b"}}, "spec": {"taints": [TAINT]}})
    cluster.add_pod("app", "old")
    return host


def rename(cluster, *args):
    return cluster.play("rename", *args, nodename_hosts="w1")


def assert_renamed(cluster, host):
    ((name, node),) = cluster.nodes().items()
    assert (name, host.kubelet.name, cluster.passwords(), cluster.pods()) == (NEW, NEW, [NEW], [])
    assert (node["spec"]["providerID"], node["spec"].get("unschedulable")) == (host.provider_id, None)
    assert [each["key"] for each in node["spec"]["taints"]] == [
        "dedicated",
        "node.cloudprovider.kubernetes.io/uninitialized",
    ]
    assert (node["metadata"]["labels"]["a"], node["metadata"].get("annotations")) == ("b", None)
    assert (host.unfinished(), host.has(host.kubelet.hold)) == ([], False)


def assert_removed(cluster, host):
    assert (cluster.nodes(), cluster.passwords(), cluster.pods(), host.kubelet.name) == ({}, [], [], None)
    assert [host.has(path) for path in ("/run/pods-stopped", host.kubelet.certificate, host.kubelet.hold)] == [1, 0, 0]
    assert host.read("/run/pods-stopped") == f"/var/lib/rancher/{host.kubelet.program}\n"


@pytest.mark.slow
def test_an_agent_is_renamed_although_an_earlier_machine_has_left_a_password(cluster):
    host = agent_in(cluster, "k3s")
    host.kubelet.keep_password(NEW, "an earlier machine's")
    rename(cluster, "--check").ok().says("stop the agent", "delete the node passwords")
    assert cluster.commands.take() == []
    assert layouts.TOKEN not in rename(cluster, "--diff", "-vvv").ok().output
    assert cluster.commands.take() == lines(RENAME)
    assert_renamed(cluster, host)
    assert rename(cluster).ok().changed == 0


def test_a_name_that_would_not_hold_is_refused_before_the_drain(cluster):
    host = agent_in(cluster, "k3s")
    host.write(f"{host.kubelet.config}.d/zzz.yaml", "node-name: old\n")
    rename(cluster).fails("Remove node-name from /etc/rancher/k3s/config.yaml.d/zzz.yaml")
    assert cluster.commands.take() == []


def test_an_agent_is_removed(cluster):
    host = agent_in(cluster, "rke2")
    cluster.play("remove", nodename_targets="old").ok().says("stop w1's agent")
    assert cluster.commands.take() == lines(REMOVE)
    assert_removed(cluster, host)
    assert cluster.play("remove", nodename_hosts="w1").ok().says("already removed").changed == 0


@pytest.mark.slow
def test_each_step_of_a_rename_can_fail_and_be_resumed_after_a_reboot(cluster):
    host = agent_in(cluster, "k3s")

    def reboot_and_rename():
        host.kubelet.start()
        return rename(cluster)

    fail_each_step(cluster, RENAME, reboot_and_rename)
    reboot_and_rename().ok()
    assert_renamed(cluster, host)


@pytest.mark.slow
def test_each_step_of_a_removal_can_fail_and_be_resumed(cluster):
    host = agent_in(cluster, "rke2")
    fail_each_step(cluster, REMOVE, lambda: cluster.play("remove", nodename_hosts="w1"))
    cluster.play("remove", nodename_hosts="w1").ok()
    assert_removed(cluster, host)
