import os
import sys
from types import SimpleNamespace

import boto3
import pytest
from botocore.awsrequest import AWSResponse
from botocore.stub import Stubber

from ansible_collections.nodename.kube.plugins.module_utils._aws import ec2_api
from ansible_collections.nodename.kube.plugins.module_utils._aws.ec2_api import describe
from ansible_collections.nodename.kube.plugins.module_utils._core import wait
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.names import ec2_hostnames
from tests.support.metadata import MetadataServer
from tests.support.moto_server import isolated_environment

A, B, C = (f"i-{number:017x}" for number in (10, 11, 12))
NAME = "ip-10-0-0-5.eu-west-1.compute.internal"


class Clock:
    now = 0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    fake = Clock()
    monkeypatch.setattr(wait, "time", fake)
    with isolated_environment():
        yield fake


@pytest.fixture(scope="module")
def endpoint():
    """A server that is not the EC2 API, for calls that must go no further."""
    with MetadataServer({}) as server:
        yield server.endpoint()


@pytest.fixture(scope="module")
def client(endpoint):
    with isolated_environment():
        return boto3.session.Session().client("ec2", "eu-west-1", endpoint_url=endpoint)


@pytest.fixture
def api(client, monkeypatch):
    monkeypatch.setattr(ec2_api, "_client", lambda *_: client)
    with Stubber(client) as stubber:
        yield stubber
        stubber.assert_no_pending_responses()


def instance(instance_id, name=NAME, state="running", **more):
    return {
        "InstanceId": instance_id,
        "PrivateDnsName": name,
        "PrivateIpAddress": "10.0.0.5",
        "Placement": {"AvailabilityZone": "eu-west-1a"},
        "State": {"Name": state},
        **more,
    }


def by_id(*ids):
    return {"Name": "instance-id", "Values": list(ids)}


def answer(api, instances, filters=None, token=None, next_token=None):
    page = {"Reservations": [{"Instances": instances}], **({"NextToken": next_token} if next_token else {})}
    expected = filters and {"Filters": filters, "MaxResults": 1000, **({"NextToken": token} if token else {})}
    api.add_response("describe_instances", page, expected and {**expected, "IncludeManagedResources": True})


@pytest.mark.parametrize("name", [NAME, f"{A}.eu-west-1.compute.internal"])
def test_an_instance_has_the_keys_of_the_fact(api, name):
    answer(api, [instance(A, name)], [by_id(A, B)])
    fact = ec2_hostnames(name, A, "eu-west-1", "eu-west-1a", "10.0.0.5")
    assert describe([A, B, f" {A.upper()}"]) == {"instances": {A: {**fact, "state": "running"}}, "missing": [B]}


def interface(index, *addresses):
    return {"Attachment": {"DeviceIndex": index}, "Ipv6Addresses": list(addresses)}


@pytest.mark.parametrize("name", [{}, {"PrivateDnsName": ""}, {"PrivateDnsName": f"{A}.eu-west-1.compute.internal"}])
@pytest.mark.parametrize(
    "address",
    [
        {"Ipv6Address": "2001:DB8:0::9"},
        {"PrivateIpAddress": "2001:db8::9"},
        {
            "NetworkInterfaces": [
                interface(1, {"Ipv6Address": "2001:db8::1", "IsPrimaryIpv6": True}),
                interface(0, {"Ipv6Address": "2001:db8::2"}, {"Ipv6Address": "2001:db8::9", "IsPrimaryIpv6": True}),
            ]
        },
    ],
)
def test_an_ipv6_only_instance_has_its_resource_name_at_once(api, clock, name, address):
    common = {key: value for key, value in instance(A).items() if not key.startswith("Private")}
    answer(api, [{**common, **name, **address}])
    fact = ec2_hostnames(f"{A}.eu-west-1.compute.internal", A, "eu-west-1", "eu-west-1a", None, "2001:db8::9")
    assert (describe([A])["instances"], clock.now) == ({A: {**fact, "state": "running"}}, 0)


def test_a_dual_stack_instance_is_waited_for_and_has_both_addresses(api):
    answer(api, [instance(A, "", Ipv6Address="2001:db8::9")])
    answer(api, [instance(A, Ipv6Address="2001:db8::9")])
    fact = ec2_hostnames(NAME, A, "eu-west-1", "eu-west-1a", "10.0.0.5", "2001:db8::9")
    assert describe([A])["instances"] == {A: {**fact, "state": "running"}}


def test_a_thousand_instances_take_five_calls(api):
    ids = [f"i-{number:017x}" for number in range(1000)]
    for start in range(0, 1000, 200):
        batch = ids[start : start + 200]
        answer(api, [instance(each) for each in batch], [by_id(*batch)])
    assert list(describe(ids)["instances"]) == ids


def test_filter_values_count_towards_a_batch(api):
    ids = [f"i-{number:017x}" for number in range(200)]
    common = [{"Name": "tag:N", "Values": ["a", "1"]}, {"Name": "ebs-optimized", "Values": ["true"]}]
    answer(api, [], [by_id(*ids[:197]), *common])
    answer(api, [], [by_id(*ids[197:]), *common])
    assert describe(ids, {"tag:N": ["a", 1], "ebs-optimized": True})["missing"] == ids


def test_asking_for_nothing_makes_no_call(api):
    assert describe([], {}) == {"instances": {}, "missing": []}


def test_every_page_is_read(api):
    filters = [{"Name": "tag:N", "Values": ["a"]}]
    answer(api, [instance(A)], filters, next_token="2")
    answer(api, [], filters, token="2", next_token="3")
    answer(api, [instance(B)], filters, token="3")
    assert list(describe(filters={"tag:N": "a"})["instances"]) == [A, B]


@pytest.mark.parametrize(("given", "attempts"), [("", 6), ("2", 2)])
def test_throttling_is_not_borne_for_ever(monkeypatch, endpoint, given, attempts):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda seconds: None)
    sent, body = [], b"<Response><Errors><Error><Code>RequestLimitExceeded</Code></Error></Errors></Response>"

    def throttle(session, request):
        sent.append(request)
        return AWSResponse(request.url, 503, {}, SimpleNamespace(stream=lambda: [body]))

    monkeypatch.setattr("botocore.httpsession.URLLib3Session.send", throttle)
    os.environ.pop("AWS_MAX_ATTEMPTS", None)
    os.environ.update({"AWS_MAX_ATTEMPTS": given} if given else {})
    with pytest.raises(NodenameError, match="kept throttling ec2:DescribeInstances"):
        describe([A], region="eu-west-1", endpoint_url=endpoint)
    assert len(sent) == attempts


def test_waits_only_for_names_that_may_come(api):
    answer(api, [instance(A), instance(B, "", "pending"), instance(C, "", "terminated")])
    answer(api, [instance(B, "")], [by_id(B)])
    answer(api, [instance(B)], [by_id(B)])
    found = describe([A, B, C])["instances"]
    assert [found[key]["private_dns_name"] for key in (A, B, C)] == [NAME, NAME, None]


def test_the_wait_is_bounded(api, clock):
    for _ in range(3):
        answer(api, [instance(A, "", PrivateDnsNameOptions={"HostnameType": "resource-name"})])
    found = describe([A], wait_timeout=3)["instances"][A]
    assert (found["private_dns_name"], found["hostname_type"], clock.now) == (None, "resource-name", 3)


def test_odd_instances_do_not_fail_the_batch(api):
    answer(api, [instance(A), {"InstanceId": B}, instance(C, "a --v=9", Placement={"AvailabilityZone": "$(id)"})])
    found = describe([A, B, C])["instances"]
    for key in (B, C):
        assert found[key].keys() == found[A].keys()
        assert [found[key][name] for name in ("private_dns_name", "hostname", "provider_id")] == [None] * 3


@pytest.mark.parametrize(
    ("values", "domains", "hostname", "differs"),
    [
        (["A.example. b.example"], ["a.example", "b.example"], "ip-10-0-0-5.a.example", True),
        (["a.example", "b.example,c"], ["a.example", "b.example", "c"], "ip-10-0-0-5.a.example", True),
        (["eu-west-1.compute.internal c"], ["eu-west-1.compute.internal", "c"], NAME, False),
        ([], [], "ip-10-0-0-5", True),
    ],
)
def test_dhcp_domains(api, values, domains, hostname, differs):
    settings = [{"Key": "domain-name-servers", "Values": [{"Value": "AmazonProvidedDNS"}]}]
    settings += [{"Key": "domain-name", "Values": [{"Value": value} for value in values]}] if values else []
    answer(api, [instance(A, VpcId="vpc-1")])
    api.add_response("describe_vpcs", {"Vpcs": [{"VpcId": "vpc-1", "DhcpOptionsId": "dopt-1"}]})
    options = {"DhcpOptionsId": "dopt-1", "DhcpConfigurations": settings}
    api.add_response("describe_dhcp_options", {"DhcpOptions": [options]})
    result = describe([A], dhcp=True)
    found = result["instances"][A]
    assert result["vpcs"] == {"vpc-1": {"domains": domains}}
    assert (found["hostname"], found["hostname_differs"], found["private_dns_name"]) == (hostname, differs, NAME)


def test_no_dhcp_options_are_not_unknown_ones(api):
    answer(api, [instance(A, VpcId="vpc-1"), instance(B, VpcId="vpc-2"), instance(C, "", "terminated")])
    api.add_response("describe_vpcs", {"Vpcs": [{"VpcId": "vpc-1", "DhcpOptionsId": "default"}]})
    found = describe([A, B, C], dhcp=True)["instances"].values()
    assert [(each["dhcp_domains"], each["hostname_differs"]) for each in found] == [([], True), *[(None, None)] * 2]


@pytest.mark.parametrize(
    ("code", "cause"),
    [("UnauthorizedOperation", "lack the permission"), ("AuthFailure", "rejected"), ("InvalidFilter", "InvalidFilter")],
)
def test_a_refusal_is_one_line_with_the_action(api, code, cause):
    answer(api, [instance(A, VpcId="vpc-1")])
    api.add_client_error("describe_vpcs", code, "two\nlines")
    with pytest.raises(NodenameError, match=cause) as caught:
        describe([A], dhcp=True)
    assert "ec2:DescribeVpcs" in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"instance_ids": ["i-*"]}, "not an EC2 instance id"),
        ({"instance_ids": [A] * 50_001}, "limit of 50000"),
        ({"filters": {"tag:N": []}}, "one or more"),
        ({"filters": {"tag:N": None}}, "one or more"),
        ({"filters": {"tag:N": ["a"] * 201}}, "too many"),
        ({"instance_ids": [A], "filters": {"instance-id": B}}, "instance_ids alone"),
        ({"instance_ids": [A], "wait_timeout": -1}, "wait_timeout"),
    ],
)
def test_bad_input_makes_no_call(api, arguments, cause):
    with pytest.raises(NodenameError, match=cause):
        describe(**arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({}, "No AWS region"), ({"region": "eu-west-1a"}, "not an AWS region"), ({"profile": "absent"}, "absent")],
)
def test_bad_settings(endpoint, arguments, cause):
    with pytest.raises(NodenameError, match=cause):
        describe([A], endpoint_url=endpoint, **arguments)


def test_missing_credentials(endpoint, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("AWS_ACCESS_KEY_ID")
        patch.delenv("AWS_SECRET_ACCESS_KEY")
        with pytest.raises(NodenameError, match="No AWS credentials were found for ec2:DescribeInstances"):
            describe([A], region="eu-west-1", endpoint_url=endpoint)


def test_missing_boto3(endpoint, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(NodenameError, match="pip install boto3"):
        describe([A], region="eu-west-1", endpoint_url=endpoint)
