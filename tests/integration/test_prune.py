"""The playbook prune, and remove for dead Nodes, with a kubeconfig and no inventory."""

import json
import re

import pytest

from tests.support import ansible
from tests.support.moto_server import MotoServer

LONG_AGO = {"conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}


@pytest.fixture
def moto():
    with MotoServer() as server:
        yield server


@pytest.fixture
def add(api, moto):
    """Adds a Node whose instance is in a state, or is not in EC2 at all."""

    def add(name, state, ready=False, zone="eu-west-1a", **more):
        instance_id = f"i-{len(names(api)) + 1:017x}"
        if state:
            moto.launch_as(instance_id, state)
        api.create_node(
            name, f"aws:///{zone}/{instance_id}", ready=ready, **({} if ready else {"status": LONG_AGO}) | more
        )
        return instance_id

    return add


@pytest.fixture
def play(api, moto):
    def play(name, *args, **variables):
        given = {"nodename_kubeconfig": str(api.kubeconfig), "nodename_kubectl": str(api.bin / "kubectl"), **variables}
        return ansible.playbook(f"nodename.kube.{name}", "-e", json.dumps(given), *args, env=moto.env)

    return play


def names(api):
    return {node["metadata"]["name"] for node in api.request("GET", "/api/v1/nodes")["items"]}


def test_prune_deletes_the_dead_and_says_why_the_rest_stay(api, add, play):
    add("ready", "terminated", ready=True)
    add("stopped", "stopped")
    add("running", "running")
    add("fresh", "terminated", status={})
    api.create_node("bare", status=LONG_AGO)
    api.create_node("foreign", "k3s://foreign", status=LONG_AGO)
    staying = names(api)
    add("terminated", "terminated")
    add("vanished", None)

    play("prune").fails("2 of 8 Nodes seem dead", "nodename_prune_max=2", "No Node was deleted")
    run = play("prune", "--check", nodename_prune_max=2).ok()
    run.says("is stopped", "is running", "down for only", "has no providerID", "no EC2 instance", "no longer exists")
    assert run.changed
    assert len(names(api)) == 8
    assert not api.find("/api/v1/nodes/terminated")["spec"].get("taints", [])[1:]

    run = play("prune", nodename_prune_max="25%").ok().without_warning()
    run.ends_with("Summary: 2 Nodes deleted: terminated, vanished.")
    assert names(api) == staying
    assert play("prune").ok().without_warning().ends_with("Summary: no Node deleted.").changed == 0


def test_the_audits_fix_can_be_pasted(api, add, moto):
    add("ready", "running", ready=True)
    add("dead", "terminated")
    given = f"nodename_ec2_api=true nodename_kubectl={api.bin / 'kubectl'}"
    env = {**moto.env, "ANSIBLE_STDOUT_CALLBACK": "nodename.kube.brief"}
    audit = ansible.playbook("nodename.kube.audit_cluster", "-e", given, env={**env, "KUBECONFIG": api.kubeconfig})
    command = re.search(r"ansible-playbook nodename.kube.prune(?:.*\\\n)*.*", audit.fails("instance_gone").output)[0]
    ansible.run("sh", "-c", command, env=env).ok().says("Summary: 1 Node deleted: dead.")
    assert names(api) == {"ready"}


def test_credentials_that_see_no_instance_of_the_cluster_delete_nothing(api, add, play):
    add("ready", "running", ready=True, zone="us-east-2a")
    add("down", "running", zone="us-east-2a")
    play("prune").fails("nor another Node's instance in us-east-2", "No Node was deleted")
    play("remove", nodename_targets="down").fails("not proven dead", "nodename_assume_gone=true")
    assert names(api) == {"ready", "down"}


def test_remove_needs_proof_or_the_users_word(api, add, play):
    add("ready", "running", ready=True)
    add("stopped", "stopped")
    dead = add("dead", "terminated")
    play("remove", nodename_targets=[dead, "stopped"]).fails("is stopped", "No Node was touched")
    play("remove", nodename_targets="ready", nodename_assume_gone=True).fails("it is Ready")
    play("remove", nodename_targets="daed").fails("daed", "No Node was touched")
    assert len(names(api)) == 3

    play("remove", nodename_targets=dead).ok()
    assert play("remove", nodename_targets=[dead, "dead"]).ok().says("already removed").changed == 0

    attachments = "/apis/storage.k8s.io/v1/volumeattachments"
    spec = {"attacher": "ebs.csi.aws.com", "nodeName": "stopped", "source": {"persistentVolumeName": "data"}}
    api.request("POST", attachments, {"metadata": {"name": "data"}, "spec": spec})
    try:
        run = play("remove", nodename_targets="stopped", nodename_assume_gone=True, nodename_volume_timeout=0)
    finally:
        api.request("DELETE", attachments)
    run.ok().says("data on stopped")
    assert names(api) == {"ready"}


def test_prune_goes_by_one_rule_in_every_region_and_account(api, add, moto, play):
    add("ready", "running", ready=True)
    add("far", None, zone="us-east-2a")
    add("foreign", None, annotations={"nodename.kube/account": "999999999999"})
    add("beating", None)
    taint = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"
    fenced = {"nodename.kube/cordoned-by": "dead", "nodename.kube/tainted-with": taint}
    taints = [{"key": "node.kubernetes.io/out-of-service", "value": "nodeshutdown", "effect": "NoExecute"}]
    add("revived", "running", ready=True, unschedulable=True, annotations=fenced, taints=taints)
    staying = names(api)
    moto.launch_as("i-0000000000000dead", "terminated")
    api.create_node("i-0000000000000dead.eu-west-1.compute.internal", status=LONG_AGO)
    leases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
    api.request("POST", leases, {"metadata": {"name": "beating"}, "spec": {"renewTime": "2100-01-01T00:00:00.000000Z"}})
    try:
        run = play("prune").ok()
    finally:
        api.request("DELETE", leases)
    run.says("no other Node's instance in us-east-2", "in the account 999999999999", "renewed its Lease")
    assert names(api) == staying
    revived = api.find("/api/v1/nodes/revived")
    assert (revived["spec"].get("taints"), revived["spec"].get("unschedulable")) == (None, None)
    assert revived["metadata"]["annotations"] == {"nodename.kube/account": "123456789012"}
