"""Names from the EC2 API, through the role resolve, against moto."""

from unittest import mock

import pytest
from moto.ec2.models import EC2Backend

from ansible_collections.nodename.kube.plugins.plugin_utils import _ec2_fleet, _naming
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
    _ec2_fleet.ask([host])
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
    assert _naming.strategy_name(host) == "ip-10-0-0-5.b.example"


def test_a_failure_is_kept_for_each_host_that_it_concerns(moto):
    assert "does not know i-0bbbbbbbbbbbbbbbb" in ask(moto, "i-0bbbbbbbbbbbbbbbb").known["ec2_error"]
    assert "nodename_aws_region" in ask(moto, "i-0bbbbbbbbbbbbbbbb", nodename_aws_region="").known["ec2_error"]
    assert "ec2_error" not in ask(moto, "i-0bbbbbbbbbbbbbbbb", nodename_ec2=False).known
