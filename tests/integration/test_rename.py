"""The playbook rename, on test hosts with a recording kubeadm."""

import pytest

from tests.support.hosts import Step, fail_each_step, lines

LABELS = {"team": "storage", "node-role.kubernetes.io/worker": ""}
TAINT = {"key": "dedicated", "value": "storage", "effect": "NoSchedule"}
STATIC_POD = "/etc/kubernetes/manifests/own.yaml"

# The worker moves from the Node "old" to its EC2 name, which the log shortens to "w1".
REVOKE = "cp1 kubectl delete token"
STEPS = [
    Step("cp1 kubectl cordon old", host="w1"),
    Step("cp1 kubectl drain old", host="w1", then=["cp1 kubectl uncordon old"]),
    Step("w1 systemctl stop kubelet", then=["w1 systemctl start kubelet"]),
    Step("w1 kubeadm reset", then=["w1 systemctl start kubelet"]),
    Step("cp1 kubectl delete node old", host="w1"),
    Step("cp1 kubectl create node w1", host="w1"),
    Step("cp1 kubectl create token", host="w1"),
    Step("w1 systemctl daemon-reload", then=[REVOKE]),
    Step("w1 systemctl enable kubelet", then=[REVOKE]),
    Step("w1 kubeadm join", then=[REVOKE]),
    Step(REVOKE, host="w1"),
    Step("cp1 kubectl uncordon w1", host="w1"),
]


@pytest.fixture(autouse=True)
def _hosts(cluster):
    cluster.vars.update(drain_retries=0)
    cluster.add_joined("cp1", control_plane=True)
    cluster.add_joined("w1", node="old").write(STATIC_POD, "kind: Pod\n")
    cluster.api.request("PATCH", "/api/v1/nodes/old", {"metadata": {"labels": LABELS}, "spec": {"taints": [TAINT]}})
    cluster.add_pod("app", "old")


def rename(cluster):
    return cluster.play("rename", nodename_hosts="w1")


def assert_renamed(cluster):
    worker, nodes = cluster.hosts["w1"], cluster.nodes()
    assert list(nodes) == [host.ec2_name for host in cluster.hosts.values()]
    for host in cluster.hosts.values():
        cluster.assert_in_service(host, host.ec2_name)
    assert nodes[worker.ec2_name]["metadata"]["labels"] == {**LABELS, "kubernetes.io/hostname": worker.ec2_name}
    assert nodes[worker.ec2_name]["spec"]["taints"] == [TAINT]
    assert worker.read(STATIC_POD) == "kind: Pod\n"
    assert cluster.pods() == []


def test_commands_run_in_order(cluster):
    rename(cluster).ok().without_warning().ends_with("Summary: 1 of 1 host renamed.", "renamed from")
    assert cluster.commands.take() == lines(STEPS)
    assert_renamed(cluster)
    assert cluster.tokens() == []


@pytest.mark.slow
def test_each_step_can_fail_and_be_resumed(cluster):
    fail_each_step(cluster, STEPS, lambda: rename(cluster))
    rename(cluster).ok()
    assert "w1 kubeadm reset" not in cluster.commands.take()
    assert_renamed(cluster)
    # The one whose revocation failed is left to expire.
    assert len(cluster.tokens()) == 1


@pytest.mark.slow
def test_a_fleet_is_renamed_in_batches_without_its_only_control_plane(cluster):
    cluster.add_joined("w2")
    fleet = {"nodename_hosts": "all", "nodename_strategy": "inventory", "nodename_serial": 2}
    cluster.play("rename", **fleet).fails("only control plane", "nodename_rename_skip_refused=true")
    assert cluster.commands.take() == []
    run = (
        cluster.play("rename", nodename_rename_skip_refused=True, **fleet)
        .ok()
        .says("cp1 is skipped", "Hosts 1 to 2 of 2: w1, w2")
    )
    assert run.output.count("PLAY [Rename the workers in batches]") == 1
    assert set(cluster.nodes()) == {cluster.hosts["cp1"].ec2_name, "w1", "w2"}
    for name in ("w1", "w2"):
        cluster.assert_in_service(cluster.hosts[name], name)
