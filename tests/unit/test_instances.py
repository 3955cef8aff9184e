"""Nodes whose providerID names no instance, found through the inventory or the EC2 API."""

import time

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.match import NoMatch
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.instances import by_instance
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.removal.inferred import with_instances
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.resolve.instances import survey
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.targets import match_other
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.prune.workflow import verdicts_in
from tests.support.apiserver import node_object
from tests.support.fleet import cluster, dead_host
from tests.support.moto_server import REGION, MotoServer
from tests.support.steps import context_for

A, B = "i-0aaaaaaaaaaaaaaaa", "i-0bbbbbbbbbbbbbbbb"
HERE = "10.0.0.1"
LONG_AGO = {"conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}


def k3s(name="n", address=HERE, **more):
    return node_object(name, f"k3s://{name}", [address], **more)


def with_hosts(nodes, *hosts):
    return cluster(*nodes, hosts=by_instance(dead_host(f"h{n}", **each) for n, each in enumerate(hosts)))


@pytest.mark.parametrize("known", [{"kube_node_name": "n"}, {"ansible_host": HERE}, {"private_ip_address": HERE}])
def test_the_inventory_ties_an_instance_to_its_node(known):
    live = with_hosts([k3s(), k3s("m", "10.0.0.2")], {"instance_id": A, **known})
    assert match_other({"instance_id": A}, live, {}).node == "n"
    with pytest.raises(NoMatch):
        match_other({"instance_id": B}, live, {})


@pytest.mark.parametrize(
    ("hosts", "described", "words"),
    [
        ([{"ip": HERE}, {"instance_id": B, "ip": HERE}], None, f"each of {A}, {B}"),
        ([{"ip": HERE}, {"ip": "10.0.0.2"}], None, "different Nodes"),
        ([{"kube_node_name": "n", "ip": "10.0.0.9"}], None, "belongs to the Node of another machine"),
        ([{"ip": HERE}], {"private_ipv4": "10.0.0.9", "state": "running"}, "Correct the inventory"),
        ([{"ip": HERE}], {"private_ipv4": None, "state": "terminated"}, "the instance is terminated"),
    ],
)
def test_conflicting_evidence_matches_no_node(hosts, described, words):
    live = with_hosts([k3s(), k3s("m", "10.0.0.2")], *({"instance_id": A, **each} for each in hosts))
    with pytest.raises(NodenameError, match=words):
        match_other({"instance_id": A}, live, {A: described} if described else {})


@pytest.mark.parametrize(
    ("workflow", "target", "provider", "asked"),
    [
        ("drain", A, "k3s://n", ["a"]),
        ("drain", "i-0cccccccc", "k3s://n", ["c"]),
        ("drain", "i-0cccccccc", None, []),
        ("drain", A, f"aws:///eu-west-1a/{A}", []),
        ("drain", "n", "k3s://n", []),
        ("events", "", "k3s://n", ["b", "c"]),
        ("prune", "", "k3s://n", []),
        ("configure", A, "k3s://n", []),
    ],
)
def test_only_the_hosts_that_can_tell_are_asked(workflow, target, provider, asked):
    hostvars = {"a": {"instance_id": A, "ip": HERE}, "b": {"instance_id": B}, "c": {}}
    groups = {"all": list(hostvars), "kube_node": list(hostvars)}
    context = context_for(workflow, {"groups": groups, "hostvars": hostvars, "__drain_targets": {"targets": [target]}})
    assert survey(context, cluster(node_object("n", provider, [HERE])))[1] == asked


def test_prune_needs_ec2_to_call_the_inferred_instance_terminated():
    with MotoServer() as moto:
        gone, living = moto.launch(2)
        moto.client().terminate_instances(InstanceIds=[gone["InstanceId"]])
        ids = {name: f"i-{number:017x}" for number, name in enumerate(["dead", "stopped", "reused", "by-id", "typo"])}
        for name in list(ids)[:-1]:
            moto.launch_as(ids[name], "stopped" if name == "stopped" else "terminated")
        addresses = {
            **{name: f"192.0.2.{n}" for n, name in enumerate(["dead", "stopped", "typo", "unknown", ids["by-id"]])},
            "reused": living["PrivateIpAddress"],
            gone["PrivateDnsName"]: gone["PrivateIpAddress"],
        }
        nodes = [k3s(name, address, status=LONG_AGO) for name, address in addresses.items()]
        hosts = [{"instance_id": ids[name], "kube_node_name": name} for name in ids if name != "by-id"]
        settings = Settings({"nodename_aws_region": REGION, "nodename_ec2_endpoint_url": moto.endpoint})
        listed = with_hosts(nodes, *hosts)
        listed.parts["leases"] = {}
        verdicts, _ = verdicts_in(with_instances(listed, listed.parts["hosts"], settings, []), settings, time.time())
    assert {name for name, verdict in verdicts.items() if verdict.dead} == {
        "dead",
        ids["by-id"],
        gone["PrivateDnsName"],
    }
    reasons = {"stopped": "is stopped", "typo": "proves nothing", "reused": "Node's address", "unknown": "no EC2"}
    assert [name for name, words in reasons.items() if words not in verdicts[name].reason] == []
