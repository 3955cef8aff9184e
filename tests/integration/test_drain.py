"""The playbooks drain and uncordon, against a real API server."""

import json

import pytest

from tests.support import ansible
from tests.support.apiserver import free_ports
from tests.support.fleet import refused_connection, through
from tests.support.moto_server import REGION, MotoServer
from tests.support.pods import protect

PODS = "/api/v1/namespaces/default/pods"
A, B = "i-0aaaaaaaaaaaaaaaa", "i-0bbbbbbbbbbbbbbbb"
TAINT = {"key": "leaving", "value": "soon", "effect": "NoSchedule"}


def spot(instance_id, **more):
    kind = "EC2 Spot Instance Interruption Warning"
    return {"source": "aws.ec2", "detail-type": kind, "detail": {"instance-id": instance_id, **more}}


def nodes(api):
    return {node["metadata"]["name"]: node for node in api.request("GET", "/api/v1/nodes")["items"]}


def cordoned(api):
    return {name for name, node in nodes(api).items() if node["spec"].get("unschedulable")}


def pods(api):
    return {pod["metadata"]["name"] for pod in api.request("GET", PODS)["items"]}


def start_pod(api, name, node):
    """Without a grace period, since no kubelet would confirm that it stopped."""
    spec = {"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [{"name": "app", "image": "app"}]}
    api.request("POST", PODS, {"metadata": {"name": name, "labels": {"app": name}}, "spec": spec})
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    api.request("PATCH", f"{PODS}/{name}/status", {"status": status})


@pytest.fixture
def managed(api, tmp_path):
    """Runs a playbook with no inventory and only $KUBECONFIG, on a cluster of two Nodes."""
    api.create_node("node.a.example", f"aws:///eu-west-1a/{A}")
    api.create_node("node.b.example", f"aws:///eu-west-1a/{B}")

    def play(name, *args, kubeconfig=api.kubeconfig, **variables):
        given = json.dumps({"nodename_kubectl": str(api.bin / "kubectl"), **variables})
        env = {"KUBECONFIG": kubeconfig, "HOME": tmp_path}
        return ansible.playbook(f"nodename.kube.{name}", "-e", given, *args, env=env)

    return play


def test_targets_of_every_kind_are_previewed_drained_and_uncordoned(sandbox, api):
    sandbox.add("joined").join("custom")
    dead = sandbox.add("dead", ip="10.0.0.2", **refused_connection())
    api.create_node("custom")
    api.create_node(dead.ec2_name, addresses=["10.0.0.2"], ready=False)
    api.create_node("by-id", f"aws:///eu-west-1a/{A}", taints=[{"key": "own", "effect": "NoSchedule"}])
    api.create_node("short.corp.example")
    api.create_node("bystander")
    start_pod(api, "leaves", "custom")
    start_pod(api, "stays", "bystander")
    sandbox.vars.update(through(api), nodename_drain_taint="leaving=soon")
    targets, before = ("-e", f"nodename_targets=Joined,dead,{A},short,custom"), nodes(api)

    preview = sandbox.play("drain", *targets, "--check").ok()
    preview.says(
        "Joined custom name (registered name of the host joined)",
        f"dead {dead.ec2_name} address (from the inventory)",
        f"{A} by-id provider_id",
        "short short.corp.example prefix",
        "Plan: cordon 4 Nodes, taint them with leaving=soon:NoSchedule, and evict the pods.",
        "Pods to evict (1): default/leaves. Pods that nothing recreates (1): default/leaves.",
    )
    assert (preview.changed, nodes(api), pods(api)) == (1, before, {"leaves", "stays"})

    assert sandbox.play("drain", *targets).ok().changed == 1
    assert (cordoned(api), pods(api)) == (before.keys() - {"bystander"}, {"stays"})
    assert all(TAINT in nodes(api)[name]["spec"]["taints"] for name in cordoned(api))
    assert sandbox.play("drain", *targets).ok().changed == 0

    assert sandbox.play("uncordon", *targets).ok().changed == 1
    assert [node["spec"] for node in nodes(api).values()] == [node["spec"] for node in before.values()]
    assert sandbox.play("uncordon", *targets).ok().changed == 0


def test_events_as_a_mapping_as_text_and_in_a_file(managed, api, tmp_path):
    mark = tmp_path / "ran"
    hostile = f"{{{{ lookup('pipe', 'touch {mark}') }}}} $(touch {mark})"
    managed("drain", nodename_event=spot(A, note=hostile)).ok().says(f"{A} node.a.example provider_id")
    assert cordoned(api) == {"node.a.example"}

    notice = {"EC2InstanceId": B, "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING", "Note": hostile}
    path = tmp_path / "event.json"
    path.write_text(json.dumps({"Messages": [{"Body": json.dumps({"Message": json.dumps(notice)})}]}))
    managed("drain", "-e", f"nodename_event={path}").ok()
    assert cordoned(api) == {"node.a.example", "node.b.example"}

    managed("uncordon", nodename_event=json.dumps(spot(A, note=hostile))).ok()
    assert cordoned(api) == {"node.b.example"}
    assert not mark.exists()


def test_an_instance_id_finds_a_node_without_a_provider_id_through_ec2(managed, api):
    with MotoServer() as moto:
        (instance,) = moto.launch()
        api.create_node("plain", addresses=[instance["PrivateIpAddress"]])
        aws = {"nodename_aws_region": REGION, "nodename_ec2_endpoint_url": moto.endpoint}
        managed("drain", nodename_targets=instance["InstanceId"], **aws).fails("No Node matches")
        run = managed("drain", nodename_targets=instance["InstanceId"], nodename_ec2_api=True, **aws)
    run.ok().says("plain address (from the EC2 API)")
    assert cordoned(api) == {"plain"}


def test_a_test_notification_asks_the_cluster_nothing(managed, api):
    before = api.node_requests()
    run = managed("drain", "-e", 'nodename_event={"Event":"autoscaling:TEST_NOTIFICATION"}')
    assert run.ok().says("There is nothing to do").changed == 0
    assert api.node_requests() == before


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        (f"nodename_targets={A},node,absent", ["'node': 2 Nodes match", "'absent': No Node", "No Node was touched"]),
        (f"nodename_targets={A}, {B}", ["nodename_targets may be cut short"]),
        (f"nodename_event={json.dumps(spot(A))}", ["not valid JSON", "-e nodename_event=PATH"]),
    ],
    ids=["bad targets", "a list with spaces", "an event with spaces"],
)
def test_bad_input_touches_nothing(managed, api, extra, words):
    managed("drain", "-e", extra).fails(*words)
    assert cordoned(api) == set()


def test_an_api_failure_is_not_a_missing_node(managed, api, tmp_path):
    down = api.write_kubeconfig(tmp_path / "down", server=f"https://127.0.0.1:{free_ports(1)[0]}")
    run = managed("drain", kubeconfig=down, nodename_targets=A).fails("The Kubernetes API did not answer")
    assert "No Node matches" not in run.output


def test_a_budget_that_blocks_names_its_pods(managed, api):
    start_pod(api, "guarded", "node.a.example")
    start_pod(api, "free", "node.a.example")
    protect(api, "guarded")
    budget = "The PodDisruptionBudget default/guarded blocks the eviction of default/guarded"
    managed("drain", "--check", nodename_targets=[A]).fails(budget, "The real run would fail to drain node.a.example")
    assert (cordoned(api), pods(api)) == (set(), {"free", "guarded"})
    run = managed("drain", nodename_targets=[A], drain_timeout="4s", drain_retries=0)
    run.fails(f"Still draining node.a.example. {budget}", "These pods block it: default/guarded.", "stays cordoned")
    assert (cordoned(api), pods(api)) == ({"node.a.example"}, {"guarded"})


def test_a_limit_is_refused(sandbox, api):
    sandbox.add("a")
    api.create_node("a")
    sandbox.play("drain", "--limit", "a", nodename_targets="a", **through(api)).fails("--limit leaves out localhost")
    assert cordoned(api) == set()


def test_a_limit_without_an_inventory_is_refused_too(managed, api):
    managed("drain", "--limit", "node.a.example", nodename_targets=A).fails("--limit leaves out localhost")
    assert cordoned(api) == set()


def test_a_sandbox_leaves_the_users_default_cluster_alone(sandbox, api):
    sandbox.add("control", "kube_control_plane")
    api.create_node("a")
    (sandbox.folder / ".kube").mkdir()
    api.write_kubeconfig(sandbox.folder / ".kube/config")
    run = sandbox.play(
        "drain", env={"HOME": sandbox.folder}, nodename_targets="a", nodename_kubectl=str(api.bin / "kubectl")
    )
    run.fails("set nodename_kubeconfig")
    assert cordoned(api) == set()
