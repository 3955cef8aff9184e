"""Both audits tell of the etcd member that a dead control plane leaves."""

import pytest

from tests.support.apiserver import node_object
from tests.unit import test_audit, test_audit_cluster

CONTROL_PLANE = {"node-role.kubernetes.io/control-plane": ""}
DEAD = "aws:///eu-west-1a/i-0bbbbbbbbbbbbbbbb"
NOTE = "its etcd member is still there"


@pytest.fixture
def site(sandbox):
    site = test_audit.Site(sandbox)
    site.new = sandbox.add("new", "kube_control_plane", kube_node_name="new")
    return site


def about_new(site, name=None, provider_id=DEAD, **more):
    if name:
        given = {"addresses": [site.new.instance.private_ipv4], "labels": CONTROL_PLANE, "ready": False, **more}
        site.nodes[name] = node_object(name, provider_id, **given)
    (found,) = [each for each in site.audit().rows["new"].findings if each.component == "node"]
    return found


@pytest.mark.parametrize(
    ("name", "more", "code"),
    [
        ("new", {}, "node_stale"),
        ("new", {"addresses": ["10.9.9.9"]}, "node_stale"),
        ("new", {"provider_id": None}, "node_conflict"),
        ("old", {}, "node_missing"),
    ],
)
def test_a_new_host_with_the_name_or_the_address_of_a_dead_control_plane(site, name, more, code):
    found = about_new(site, name, **more)
    assert (found.code, found.message.count(NOTE)) == (code, 1)
    assert f"'{name}' is a control plane" in found.message
    assert "nodename_replace_dead=true" in found.message


@pytest.mark.parametrize("more", [{"labels": {}}, {"ready": True}])
@pytest.mark.parametrize("name", ["new", "old"])
def test_a_worker_and_a_ready_control_plane_leave_no_member(site, name, more):
    assert NOTE not in about_new(site, name, **more).message


def test_a_member_may_outlive_its_node(site):
    assert "etcd member may be left" in about_new(site).message


def test_a_member_may_outlive_a_reset(site):
    found = about_new(site, "new", site.new.provider_id)
    assert (found.code, "etcd member may be left" in found.message) == ("node_not_ready", True)


def test_a_joined_host_under_the_name_of_a_dead_control_plane(site):
    site.new.join("new")
    assert NOTE in about_new(site, "new").message


@pytest.mark.parametrize("labels", [{}, CONTROL_PLANE])
@pytest.mark.parametrize("state", ["terminated", "stopped", None])
def test_the_audit_of_a_cluster_says_it_once(state, labels):
    site = test_audit_cluster.Site()
    site.node(ready=False, labels=labels)
    site.node(2, addresses=["10.0.0.1"])
    if state:
        site.instance(state=state)
    else:
        site.without_ec2()
    assert sum(NOTE in each.message for each in site.findings()) == bool(labels)
