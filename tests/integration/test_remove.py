"""The playbook remove, and install in the place of a dead host, on test hosts with a recording kubeadm."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._kube import removal
from ansible_collections.nodename.kube.plugins.module_utils._kube.kubectl import Kubectl
from tests.support.hosts import Step, fail_each_step
from tests.support.moto_server import MotoServer

DEAD = "i-0000000000000dead"
UNREACHABLE = {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": 9}
STEPS = [
    Step("cp1 kubectl cordon w1", host="w1"),
    Step("cp1 kubectl drain w1", host="w1", then=["cp1 kubectl uncordon w1"]),
    Step("w1 systemctl stop kubelet", host="w1", then=["w1 systemctl start kubelet"]),
    Step("w1 kubeadm reset", host="w1", then=["w1 systemctl start kubelet"]),
    Step("w1 systemctl disable kubelet", host="w1"),
    Step("cp1 kubectl delete node w1", host="w1"),
]


@pytest.fixture
def cp1(cluster):
    cluster.vars.update(drain_retries=0)
    return cluster.add_joined("cp1", control_plane=True)


@pytest.mark.slow
def test_each_step_can_fail_and_be_resumed(cluster, cp1):
    worker = cluster.add_joined("w1")
    cluster.add_pod("app", worker.ec2_name)
    assert cluster.play("remove", "--check", nodename_hosts="w1").ok().says("drain, reset w1, delete").changed
    assert cluster.commands.take() == []
    fail_each_step(cluster, STEPS, lambda: cluster.play("remove", nodename_targets=worker.address))
    run = cluster.play("remove", nodename_hosts="w1").ok().without_warning()
    run.says("Host 1 of 1: w1").ends_with("Summary: 1 Node removed.")
    assert (list(cluster.nodes()), cluster.pods(), worker.kubelet.pid) == ([cp1.ec2_name], [], 0)
    assert cluster.play("remove", nodename_hosts="w1").ok().ends_with("already removed").changed == 0


def test_a_local_volume_is_warned_of(cluster, cp1):
    name, volumes = cluster.add_joined("w1").ec2_name, "/api/v1/persistentvolumes"
    term = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [name]}]}
    spec = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": "/data"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    }
    cluster.api.request("POST", volumes, {"metadata": {"name": "data"}, "spec": spec})
    try:
        run = cluster.play("remove", "--check", nodename_hosts="w1")
    finally:
        # No controller runs here that would take the finalizer off.
        cluster.api.request("PATCH", f"{volumes}/data", {"metadata": {"finalizers": None}})
        cluster.api.request("DELETE", f"{volumes}/data")
    run.ok().says("cannot move to another: PersistentVolume data")
    assert cluster.api.find(f"{volumes}/data") is None


@pytest.mark.slow
def test_install_replaces_a_dead_node_and_goes_on_without_silent_hosts(cluster, cp1):
    new = cluster.add("w1")
    cluster.add("silent", **UNREACHABLE)
    cluster.api.create_node(new.ec2_name, f"aws:///eu-west-1a/{DEAD}", [new.address], ready=False)
    cluster.play("install").fails("nodename_replace_dead=true", "Nothing was changed")
    with MotoServer() as moto:
        moto.launch_as(DEAD, "stopped")
        cluster.play("install", env=moto.env, nodename_replace_dead=True).fails(f"{DEAD} is stopped")
        assert cluster.commands.take() == []
        moto.client().terminate_instances(InstanceIds=[DEAD])
        run = cluster.play("install", env=moto.env, nodename_replace_dead=True)
    run.fails("silent: it is unreachable", "The other hosts were installed", "silent - - left out")
    cluster.assert_in_service(new, new.ec2_name)


def test_a_node_that_has_changed_since_the_plan_is_left_alone(api):
    kubectl = Kubectl(api.bin / "kubectl", api.kubeconfig)
    for name in ("back", "gone", "remade", "still"):
        api.create_node(name, ready=False)
    planned = kubectl.nodes()
    api.request("PATCH", "/api/v1/nodes/back/status", {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})
    api.request("DELETE", "/api/v1/nodes/gone")
    api.request("DELETE", "/api/v1/nodes/remade")
    api.create_node("remade", ready=False)
    assert removal.fence(kubectl, planned)["done"] == ["still"]
    taint = {"key": "node.kubernetes.io/out-of-service", "value": "nodeshutdown", "effect": "NoExecute"}
    assert taint in api.find("/api/v1/nodes/still")["spec"]["taints"]
    result = removal.delete(kubectl, planned, dead=True)
    assert (result["done"], list(result["kept"])) == (["still"], ["back", "remade"])
    assert [node["name"] for node in kubectl.nodes()] == ["back", "remade"]
