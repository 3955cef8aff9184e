import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._core.dns import cluster_dns
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
addresses = st.ip_addresses(v=4) | st.ip_addresses(network="fd00::/8")


@pytest.mark.parametrize(
    "value",
    [
        "169.254.20.10,10.77.0.10",
        " 169.254.20.10 ,, 10.77.0.10, 169.254.20.10",
        "169.254.20.10;10.77.0.10",
        "\ufeff169.254.20.10\r\n10.77.0.10\r\n",
        '["169.254.20.10", "10.77.0.10"]',
        "'169.254.20.10,10.77.0.10'",
        ["169.254.20.10,10.77.0.10", ""],
        ("169.254.20.10", "::ffff:10.77.0.10"),
    ],
)
def test_spellings_of_two_servers(value):
    assert cluster_dns(value) == ["169.254.20.10", "10.77.0.10"]


@pytest.mark.parametrize(
    ("value", "cidr", "servers"),
    [
        ("169.254.20.10,", None, ["169.254.20.10"]),
        ("FD00:0:0::000A [fd00::a]", None, ["fd00::a"]),
        (None, None, []),
        ("[]", "", []),
        ("", "10.77.0.0/16", ["10.77.0.10"]),
        ("", "fd12:3456::/108", ["fd12:3456::a"]),
        ([], "10.77.0.128/25", ["10.77.0.138"]),
        (None, "10.77.0.1/16", ["10.77.0.10"]),
        (None, "fd12:3456::/108,10.77.0.0/16", ["fd12:3456::a"]),
        (None, ["10.77.0.0/16", "fd12:3456::/108"], ["10.77.0.10"]),
        ("10.0.0.2", "10.77.0.0/16", ["10.0.0.2"]),
    ],
)
def test_cluster_dns(value, cidr, servers):
    assert cluster_dns(value, cidr) == servers


@pytest.mark.parametrize(
    ("value", "cidr", "cause"),
    [
        ("169.254.20.10,10.77.0", None, "'10.77.0' is not an IP address"),
        ("10.77.0.10:53", None, "no port"),
        ("10.77.0.10 --v=9", None, "--v=9"),
        ("fe80::1%eth0", None, "scope"),
        ("010.77.0.10", None, "leading zero"),
        ("::ffff:10.77.0.010", None, "leading zero"),
        (10, None, "not text"),
        (False, None, "not text"),
        (["10.0.0.2", None], None, "not text"),
        ("10.0.0.2," * 500, None, "4096"),
        ("", "10.77.0.0", "CIDR"),
        ("", "10.77.0.0/33", "CIDR"),
        ("", "10.77.0.0/29", "too small"),
    ],
)
def test_refusals(value, cidr, cause):
    with pytest.raises(NodenameError, match=cause):
        cluster_dns(value, cidr)


@seeded
@given(st.lists(addresses, max_size=5), st.sampled_from([list, json.dumps, ",".join, " ; ".join, "\r\n".join]))
def test_any_spelling_keeps_the_servers_and_their_order(servers, spell):
    assert cluster_dns(spell([each.exploded for each in servers])) == list(dict.fromkeys(map(str, servers)))


@seeded
@given(st.text("01af.:,% /", max_size=16) | st.text(max_size=16))
def test_any_text_is_refused_or_stable(text):
    servers = []
    with contextlib.suppress(NodenameError):
        servers = cluster_dns(text)
    assert cluster_dns(servers) == servers
