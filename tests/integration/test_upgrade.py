"""The playbook upgrade, on test hosts with a recording kubeadm."""

import pytest

from tests.support.hosts import Step, fail_each_step, lines
from tests.support.kubernetes import NEW, OLD, TOOLS


def host_steps(host, kubeadm):
    restart = [f"{host} systemctl {words}" for words in ("daemon-reload", "reset-failed kubelet", "restart kubelet")]
    return [
        Step(f"cp1 kubectl annotate {host}", host=host),
        Step(f"{host} download kubeadm"),
        Step(f"{host} kubeadm upgrade {kubeadm}"),
        Step(f"cp1 kubectl cordon {host}", host=host),
        Step(f"cp1 kubectl drain {host}", host=host, then=[f"cp1 kubectl uncordon {host}"]),
        Step(f"{host} download kubelet"),
        Step(f"{host} download kubectl"),
        Step(f"{host} systemctl daemon-reload"),
        Step(f"{host} systemctl reset-failed kubelet", optional=True),
        Step(f"{host} systemctl restart kubelet", then=restart, says="the kubelet did not come back"),
        Step(f"cp1 kubectl uncordon {host}", host=host),
        Step(f"cp1 kubectl unannotate {host}", host=host),
    ]


STEPS = [*host_steps("cp1", "apply"), *host_steps("w1", "node")]


@pytest.fixture(autouse=True)
def _hosts(cluster):
    cluster.vars.update(nodename_kube_source="binary", drain_retries=0)
    for name in ("cp1", "w1"):
        host = cluster.add_joined(name, control_plane=name == "cp1", version=OLD)
        cluster.add_pod(f"app-{name}", host.ec2_name)


def assert_upgraded(cluster):
    assert list(cluster.nodes()) == [host.ec2_name for host in cluster.hosts.values()]
    assert cluster.version() == NEW
    assert cluster.pods() == []
    for host in cluster.hosts.values():
        cluster.assert_in_service(host, host.ec2_name, NEW)
        assert {host.version(program) for program in TOOLS} == {NEW}


def test_commands_run_in_order(cluster):
    cluster.api.create_node("stray", kubelet_version=OLD)
    run = cluster.play("upgrade").ok().says("Host 1 of 2: cp1", "Host 2 of 2: w1")
    run.ends_with(f"Summary: 2 of 2 hosts upgraded to {NEW}.", f"upgraded from {OLD}")
    before, _, after = run.output.partition("Mark the Node as upgraded")
    assert ("stray" in before, "stray" in after.rpartition("PLAY [")[2]) == (True, True)
    assert cluster.commands.take() == lines(STEPS)
    cluster.api.request("DELETE", "/api/v1/nodes/stray")
    assert_upgraded(cluster)


@pytest.mark.slow
def test_each_step_can_fail_and_be_resumed(cluster):
    fail_each_step(cluster, STEPS, lambda: cluster.play("upgrade"))
    cluster.play("upgrade").ok()
    assert [line for line in cluster.commands.take() if not line.endswith(" w1") and not line.startswith("w1 ")] == []
    assert_upgraded(cluster)


@pytest.mark.slow
def test_a_node_that_is_left_behind_is_named_and_no_question_goes_unasked(cluster):
    cluster.api.create_node("stray", kubelet_version=OLD)
    behind = f"This run does not take 1 of the cluster's 3 Nodes to {NEW}: stray ({OLD})."
    planned = cluster.play("upgrade", "--check", "--diff", upgrade_node_confirm=True).ok()
    planned.says("changed: [w1 -> cp1]", "2 of 2 hosts to v1.34.3. Left behind: 1 Node.", behind, "no terminal")
    assert [line for line in cluster.commands.take() if " download " not in line] == []
    assert {host.version(program) for host in cluster.hosts.values() for program in TOOLS} == {OLD}
    unasked = cluster.play("upgrade", upgrade_node_post_upgrade_confirm=True)
    unasked.fails(
        "upgrade_node_post_upgrade_confirm is set for cp1, w1, but there is no terminal", "Nothing was changed"
    )
    assert cluster.commands.take() == []
