"""Names from the EC2 API, through the role resolve, against moto."""

from unittest import mock

import pytest
from moto.ec2.models import EC2Backend

from ansible_collections.nodename.kube.plugins.plugin_utils._naming import ec2_fleet, precedence
from tests.support.fleet import dead_host
from tests.support.moto_server import MotoServer


@pytest.fixture
def moto():
    with MotoServer() as server:
        yield server


def ask(moto, instance_id, **variables):
    settings = {
        "nodename_ec2_api": True,
        "nodename_aws_region": "eu-west-1",
        "nodename_ec2_endpoint_url": moto.endpoint,
    }
    host = dead_host("a", instance_id=instance_id, **{**settings, **variables})
    ec2_fleet.ask([host])
    return host


def test_one_call_for_each_region_names_hosts_with_or_without_metadata(sandbox, moto):
    sandbox.vars.update(nodename_ec2_api=True, nodename_ec2_endpoint_url=moto.endpoint, nodename_aws_region="eu-west-1")
    first, second = moto.launch(2)
    (far,) = moto.launch(region="us-east-1")
    sandbox.add("by-metadata").instance.instance_id = first["InstanceId"]
    sandbox.add("by-inventory", instance_id=second["InstanceId"])
    sandbox.add("far", ec2_instance_id=far["InstanceId"], ec2_placement={"region": "us-east-1"})
    with mock.patch.object(
        EC2Backend, "all_reservations", autospec=True, side_effect=EC2Backend.all_reservations
    ) as calls:
        run, report = sandbox.report("names")
    run.ok()
    names = [report["hosts"][host]["node_name"] for host in sandbox.hosts]
    assert names == [instance["PrivateDnsName"] for instance in (first, second, far)]
    assert names[0] != sandbox.hosts["by-metadata"].ec2_name
    assert sorted(call.args[0].region_name for call in calls.call_args_list) == ["eu-west-1", "us-east-1"]
    assert {request.key for request in sandbox.metadata.requests} == {"by-metadata"}


def test_the_dhcp_domains_stand_in_for_the_hosts_own_hostname(moto):
    (instance,) = moto.launch(SubnetId=moto.subnet("a.example b.example"), PrivateIpAddress="10.0.0.5")
    host = ask(moto, instance["InstanceId"], nodename_strategy="local_hostname", nodename_domain="b.example")
    assert precedence.strategy_name(host) == "ip-10-0-0-5.b.example"


def test_a_failure_is_kept_for_each_host_that_it_concerns(moto):
    assert "does not know i-0bbbbbbbbbbbbbbbb" in ask(moto, "i-0bbbbbbbbbbbbbbbb").known["ec2_error"]
    assert "nodename_aws_region" in ask(moto, "i-0bbbbbbbbbbbbbbbb", nodename_aws_region="").known["ec2_error"]
    assert "ec2_error" not in ask(moto, "i-0bbbbbbbbbbbbbbbb", nodename_ec2=False).known


@pytest.mark.parametrize(
    ("placed", "region"),
    [
        ("us-gov-west-1", "us-gov-west-1"),
        ("us-west-2-lax-1", "us-west-2"),
        ("us-west-2-wl1-las-wlz-", "us-west-2"),
        (["eu-west-1"], "us-west-2"),
        (None, "us-west-2"),
    ],
)
def test_a_placement_counts_only_if_it_is_a_region(placed, region):
    host = dead_host("a", placement={"region": placed}, nodename_aws_region="us-west-2")
    assert ec2_fleet.region_of(host) == region
    host.snapshot["ec2"] = {"region": "ap-south-1"}
    assert ec2_fleet.region_of(host) == "ap-south-1"


def test_a_host_in_a_local_zone_is_found(moto):
    (instance,) = moto.launch()
    host = ask(moto, instance["InstanceId"], ec2_placement={"region": "eu-west-1-dub-1"})
    assert precedence.strategy_name(host) == instance["PrivateDnsName"]


def test_an_ipv6_only_host_is_named_after_its_id(moto):
    instance_id = moto.launch()[0]["InstanceId"]
    with moto.ipv6_only(instance_id, "2001:db8::7"):
        host = ask(moto, instance_id)
    assert precedence.strategy_name(host) == f"{instance_id}.eu-west-1.compute.internal"
    assert (host.ec2["private_ipv4"], host.ec2["private_ipv6"]) == (None, "2001:db8::7")
