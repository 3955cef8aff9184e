"""The playbook install, on test hosts with a recording kubeadm."""

import pytest

from tests.support.hosts import Step, fail_each_step, lines
from tests.support.kubernetes import NEW

REVOKE = "cp1 kubectl delete token"
STEPS = [
    Step("cp1 systemctl daemon-reload"),
    Step("cp1 systemctl enable kubelet"),
    Step("cp1 kubeadm init"),
    Step("cp1 kubectl create token", host="w1"),
    Step("w1 systemctl daemon-reload", then=[REVOKE]),
    Step("w1 systemctl enable kubelet", then=[REVOKE]),
    Step("w1 kubeadm join", then=[REVOKE]),
    Step(REVOKE, host="w1"),
]


@pytest.fixture(autouse=True)
def _hosts(cluster):
    cluster.add("cp1", control_plane=True)
    cluster.add("w1")


def assert_installed(cluster):
    assert list(cluster.nodes()) == [host.ec2_name for host in cluster.hosts.values()]
    assert cluster.version() == NEW
    for host in cluster.hosts.values():
        cluster.assert_in_service(host, host.ec2_name)
        assert host.has("/etc/kubernetes/admin.conf") == host.control_plane
        assert not host.has("/run/nodename/kubeadm.yaml")


def test_commands_run_in_order(cluster):
    cluster.play("install").ok()
    assert cluster.commands.take() == lines(STEPS)
    assert_installed(cluster)
    assert cluster.tokens() == []


def test_each_step_can_fail_and_be_resumed(cluster):
    fail_each_step(cluster, STEPS, lambda: cluster.play("install"))
    cluster.play("install").ok()
    assert cluster.commands.take() == []
    assert_installed(cluster)
    # The one whose revocation failed is left to expire.
    assert len(cluster.tokens()) == 1
