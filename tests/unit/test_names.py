import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._core.names import (
    ec2_hostnames,
    existing_name,
    node_name,
    normalise,
    private_dns_name,
    split_hostname,
    valid_name,
)

ID = "i-0aaaa1111bbbb2222"
HOST = "ip-10-20-3-7"
EC2_NAME = f"{HOST}.eu-west-1.compute.internal"

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
labels = st.text("abz019", min_size=1, max_size=8)
domains = st.lists(labels, min_size=1, max_size=3).map(".".join)


@pytest.mark.parametrize(
    ("raw", "short", "names"),
    [
        (f"{EC2_NAME} corp.example.com", HOST, [EC2_NAME, f"{HOST}.corp.example.com"]),
        (f"{HOST}.corp.example.com.", HOST, [f"{HOST}.corp.example.com"]),
        (HOST, HOST, [HOST]),
        ("worker-a\n", "worker-a", ["worker-a"]),
        (
            f"{HOST}.corp.example.com\\032lab.example.net",
            HOST,
            [f"{HOST}.corp.example.com", f"{HOST}.lab.example.net"],
        ),
        ("w.a032b.example", "w", ["w.a032b.example"]),
        ("W.A.example., b.example\ta.example\r\n", "w", ["w.a.example", "w.b.example"]),
        ("w a.example", "w", ["w", "w.a.example"]),
        (f"{HOST}.a.example {HOST}.b.example", HOST, [f"{HOST}.a.example", f"{HOST}.b.example"]),
        ("corp.a.example corp.example", "corp", ["corp.a.example", "corp.corp.example"]),
        ("10.20.3.7", "10.20.3.7", ["10.20.3.7"]),
    ],
)
def test_split_hostname(raw, short, names):
    parts = split_hostname(raw)
    assert (parts["hostname"], parts["short"], parts["names"]) == (names[0], short, names)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [("", "empty"), (" .\n", "empty"), (None, "empty"), (".example", "dot"), ("a " * 3000, "4096"), (["a"], "list")],
)
def test_split_hostname_refuses(raw, cause):
    with pytest.raises(NodenameError, match=cause):
        split_hostname(raw)


def test_normalise_does_not_validate():
    assert normalise(" My_Host.Example.\n") == "my_host.example"


@pytest.mark.parametrize(
    ("value", "name"),
    [(" W1.Example. ", "w1.example"), (1234, "1234"), ('"w1"', "w1"), ("\ufeff'w1'\r\n", "w1"), ("w" * 63, "w" * 63)],
)
def test_valid_name(value, name):
    assert valid_name(value) == name


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (True, "boolean"),
        (1.10, "decimal number"),
        (None, "empty"),
        ("''", "empty"),
        (["w1"], "list"),
        ({"name": "w1"}, "mapping"),
        ("w1.a.example b.example", "whitespace"),
        ("w1\n--node-labels=x", "whitespace"),
        ("w" * 64, "63"),
        ("LOCALHOST.", "localhost"),
        *((name, "RFC 1123") for name in ("w_1", "-w", "w-", "w..a", "w..", "wé", "$(id)", "{{x}}", 'a"b', -1)),
    ],
)
def test_valid_name_refuses(value, cause):
    with pytest.raises(NodenameError, match=cause):
        valid_name(value)


@pytest.mark.parametrize(
    "name",
    [
        "localhost",
        "localhost.localdomain",
        "LocalHost.corp.example.",
        "localhost4.localdomain4",
        "localhost6",
        "ip6-localhost",
        "ip6-loopback",
        "ipv6-localhost.lan",
    ],
)
def test_a_loopback_name_is_given_to_no_node_but_may_be_found_on_one(name):
    with pytest.raises(NodenameError, match=f"{name}.*kube_node_name"):
        valid_name(name)
    assert existing_name(name) == normalise(name)


@pytest.mark.parametrize("name", ["localhost-1", "localhosting.example", "w1.localdomain", "w1.localhost", "ip6-w1"])
def test_a_name_that_only_resembles_localhost_is_valid(name):
    assert valid_name(name) == name


def test_node_name_takes_the_first_name():
    assert node_name("W1.A.example. odd_domain") == "w1.a.example"


@pytest.mark.parametrize(("raw", "cause"), [("w" * 52 + ".example.com", "63"), ("localhost", "localhost")])
def test_node_name_refuses(raw, cause):
    with pytest.raises(NodenameError, match=cause):
        node_name(raw)


@pytest.mark.parametrize(
    ("hostname", "region", "address", "name"),
    [
        (f"{HOST}.corp.example.com", "eu-west-1", "10.20.3.7", EC2_NAME),
        (f"{HOST}.ec2.internal example.com", "us-east-1", "10.20.3.7", f"{HOST}.ec2.internal"),
        (HOST, "eu-west-1", "10.20.3.7", EC2_NAME),
        (f"{ID}.corp.example.com", "us-east-1", None, f"{ID}.ec2.internal"),
        (ID, "us-gov-west-1", "10.20.3.7", f"{ID}.us-gov-west-1.compute.internal"),
        (HOST, "eusc-de-east-1", "10.20.3.7", f"{HOST}.eusc-de-east-1.compute.internal"),
    ],
)
def test_private_dns_name(hostname, region, address, name):
    assert private_dns_name(hostname, region, address, ID) == name


def test_an_odd_dhcp_domain_leaves_ec2s_name_usable():
    fact = ec2_hostnames(f"{HOST}.my_corp", ID, "eu-west-1", "eu-west-1a", "10.20.3.7")
    assert (fact["private_dns_name"], fact["domains"]) == (EC2_NAME, ["my_corp"])


@pytest.mark.parametrize("field", ["instance_id", "region", "availability_zone", "private_ipv4"])
@pytest.mark.parametrize("tail", [" --v=9", "\n", "$(id)", "{{ x }}", '"'])
@pytest.mark.parametrize("raw", [HOST, ID])
def test_identity_is_validated(field, tail, raw):
    good = {"instance_id": ID, "region": "eu-west-1", "availability_zone": "eu-west-1a", "private_ipv4": "10.20.3.7"}
    with pytest.raises(NodenameError, match=re.escape(good[field])):
        ec2_hostnames(raw, **{**good, field: good[field] + tail})


def test_an_ipv6_address_is_no_ipv4_address():
    fact = ec2_hostnames(ID, ID, "us-east-1", "us-east-1a", "2001:DB8:0:0::0a")
    assert (fact["private_ipv4"], fact["private_ipv6"]) == (None, "2001:db8::a")
    assert fact["private_dns_name"] == private_dns_name(ID, "us-east-1", "2001:db8::a", ID) == f"{ID}.ec2.internal"


@pytest.mark.parametrize("address", ["2001:db8::a%$(id)", "2001:db8::a\n", "2001:db8::/64", "2001:db8:::a"])
def test_a_malformed_ipv6_address_is_never_passed_on(address):
    with pytest.raises(NodenameError, match="2001:db8:"):
        ec2_hostnames(ID, ID, "eu-west-1", "eu-west-1a", address)
    assert "private_ipv6" not in ec2_hostnames(HOST, ID, "eu-west-1", "eu-west-1a", "10.20.3.7", address)


@pytest.mark.parametrize("address", [None, "2001:db8::a"])
def test_an_ip_name_needs_an_address(address):
    with pytest.raises(NodenameError, match="no private IPv4 address"):
        private_dns_name(HOST, "eu-west-1", address, ID)


@seeded
@given(labels, st.lists(domains, min_size=1, max_size=4, unique=True), st.sampled_from([" ", ". ", "\\032", ",\n"]))
def test_every_domain_is_recovered_in_order(label, listed, separator):
    parts = split_hostname(f"w{label}.{separator.join(listed)}".upper())
    assert parts["domains"] == listed
    assert parts["names"] == [f"w{label}.{domain}" for domain in listed]


@seeded
@given(st.one_of(st.text(max_size=20), st.text("aZ0-._ \n'$", max_size=8), domains))
def test_a_node_name_is_safe_and_stable(text):
    with contextlib.suppress(NodenameError):
        name = node_name(text)
        assert re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,62}", name)
        assert valid_name(name) == name
