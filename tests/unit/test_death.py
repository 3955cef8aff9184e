"""The one rule for "proven dead", alone and against EC2's stand-in."""

import time
from datetime import datetime, timezone
from unittest import mock

import pytest
from moto.ec2.models.instances import InstanceBackend

from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import ACCOUNT, summarise
from ansible_collections.nodename.kube.plugins.plugin_utils._audit import instance_checks
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import CONTROLLER, Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.guard import death, proof
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.guard.death import Evidence, Sightings
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.audit_cluster import api_read
from tests.support.apiserver import node_object
from tests.support.moto_server import REGION, MotoServer

NOW = 1_800_000_000
HOME = "123456789012"


def key(number):
    return f"i-{number:017x}"


def node(number, ready=False, zone="eu-west-1a", **more):
    return summarise(node_object(f"n{number}", f"aws:///{zone}/{key(number)}", ready=ready, **more))


def verdict(nodes, states, leases=None, unknown=(1,)):
    """That of the first Node. `states` are by number."""
    found = {key(number): {"state": state} for number, state in states.items()}
    ec2 = Sightings(found, dict.fromkeys(found, HOME), set(map(key, unknown)))
    return death.verdict_of(nodes[0], Evidence(nodes, leases or {}, NOW, ec2))


@pytest.mark.parametrize("state", ["pending", "running", "stopping", "stopped", "shutting-down", "terminated"])
def test_only_a_terminated_instance_is_dead(state):
    assert verdict([node(1)], {1: state}).dead == (state == "terminated")


@pytest.mark.parametrize(("age", "dead"), [(-500, False), (5, False), (39, False), (41, True)])
def test_the_kubelet_must_be_silent(age, dead):
    beat = datetime.fromtimestamp(NOW - age, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    beating = node(1, status={"conditions": [{"type": "Ready", "status": "False", "lastHeartbeatTime": beat}]})
    assert verdict([beating], {1: "terminated"}).dead == dead
    assert verdict([node(1)], {1: "terminated"}, {"n1": NOW - age}).dead == dead
    assert death.assumed_verdict(node(1), Evidence([], {"n1": NOW - age}, NOW)).dead == dead


@pytest.mark.parametrize(
    ("nodes", "states", "words"),
    [
        ([node(1), node(2, True), node(3)], {2: "running"}, "no longer exists"),
        ([node(1), node(2)], {2: "terminated"}, "no longer exists"),
        ([node(1, annotations={ACCOUNT: HOME}), node(2, True)], {2: "running"}, "no longer exists"),
        ([node(1), node(2, True), node(3, True, "us-east-1a")], {2: "running"}, "no longer exists"),
        ([node(1)], {}, "no other Node's instance in eu-west-1"),
        ([node(1), node(2, True, "us-east-1a")], {2: "running"}, "no other Node's instance in eu-west-1"),
        ([node(1), node(2, True), node(3, True)], {2: "running"}, "the Ready Node n3"),
        ([node(1, zone=""), node(2, True), node(3, True, "us-east-1a")], {2: "running"}, "in us-east-1"),
        ([node(1, annotations={ACCOUNT: "999"}), node(2, True)], {2: "running"}, "in the account 999"),
        ([node(1), {**node(1, True), "name": "new"}], {1: "terminated"}, "new has the same instance"),
    ],
)
def test_when_not_found_counts(nodes, states, words):
    found = verdict(nodes, states)
    assert words in found.reason
    assert found.dead == (words == "no longer exists")


def test_absence_from_a_list_is_no_denial():
    assert not verdict([node(1), node(2, True)], {2: "running"}, unknown=()).dead


@pytest.fixture
def moto():
    with MotoServer() as server:
        server.settings = Settings({"nodename_aws_region": REGION, "nodename_ec2_endpoint_url": server.endpoint})
        yield server


def test_an_instance_that_filters_hide_is_found_by_its_id(moto):
    """As EC2 hides those of EKS Auto Mode."""
    listed = InstanceBackend.all_reservations

    def without_managed(self, filters=None):
        return [each for each in listed(self, filters) if not filters or each.instances[0].id not in (key(1), key(4))]

    for number in (1, 2, 4):
        moto.launch_as(key(number))
    nodes = [node(1), node(2, True), node(3), node(4, True)]
    with mock.patch.object(InstanceBackend, "all_reservations", without_managed):
        verdicts, ec2 = proof.judge([nodes[0], nodes[2]], nodes, {}, moto.settings)
    assert [each.reason for each in verdicts.values()] == [f"{key(1)} is running", f"{key(3)} no longer exists"]
    assert set(ec2.accounts.values()) == {HOME}


def test_the_audit_calls_gone_only_what_prune_would_delete(moto):
    moto.launch_as(key(2))
    moto.launch_as(key(4), "terminated")
    nodes = [node(1), node(2, True), node(3, annotations={ACCOUNT: "999"}), node(4), node(5, zone="us-east-1a")]
    cluster = Cluster(CONTROLLER, nodes, {"leases": {"n4": time.time()}})
    instances = api_read.instances(cluster, moto.settings, time.time())
    found = {each["name"]: [*instance_checks.state(each, instances)] for each in nodes}
    codes = {name: [each.code for each in findings] for name, findings in found.items()}
    assert codes == {
        "n1": ["instance_gone"],
        "n2": [],
        "n3": ["not_checked"],
        "n4": ["instance_gone"],
        "n5": ["not_checked"],
    }
    assert "Fix: ansible-playbook nodename.kube.prune" in found["n1"][0].message
    assert "not proven dead yet: its kubelet renewed its Lease" in found["n4"][0].message
    blind = api_read.instances(Cluster(CONTROLLER, [node(6), node(7, True)]), moto.settings, time.time())
    assert (blind.missing, ["may be wrong" in error for error in blind.errors]) == (set(), [True])
