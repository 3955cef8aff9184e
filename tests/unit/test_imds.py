import json
import socket

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._aws import imds
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from tests.support.metadata import DOCUMENT, HOSTNAME, TOKEN, Instance, MetadataServer

ID = "i-0aaaa1111bbbb2222"
RAW = "ip-10-0-0-5.Corp.example.com. lab.example.net"
FACT = {
    "raw": RAW,
    "hostname": "ip-10-0-0-5.corp.example.com",
    "short": "ip-10-0-0-5",
    "domains": ["corp.example.com", "lab.example.net"],
    "names": ["ip-10-0-0-5.corp.example.com", "ip-10-0-0-5.lab.example.net"],
    "instance_id": ID,
    "region": "eu-west-1",
    "availability_zone": "eu-west-1a",
    "private_ipv4": "10.0.0.5",
    "hostname_type": "ip-name",
    "private_dns_name": "ip-10-0-0-5.eu-west-1.compute.internal",
    "provider_id": f"aws:///eu-west-1a/{ID}",
}


@pytest.fixture
def server():
    with MetadataServer({"a": Instance(RAW, ID, "10.0.0.5")}) as running:
        yield running


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(imds.time, "sleep", taken.append)
    return taken


def read(server, timeout=30, retries=2, **environ):
    return imds.read_hostnames(server.endpoint("a"), timeout, retries, environ)


def failure(server, **options):
    with pytest.raises(NodenameError) as caught:
        read(server, **options)
    message = str(caught.value)
    assert server.endpoint("a") in message
    assert "\n" not in message
    assert not any(token in message for token in server.tokens)
    return message


def paths(server):
    return [request.path for request in server.requests]


def test_three_requests_on_one_connection(server):
    assert read(server) == FACT
    assert (paths(server), server.connections) == ([TOKEN, DOCUMENT, HOSTNAME], 1)


def test_an_ipv6_only_instance(server):
    server.instances["a"] = Instance(f"{ID}.corp.example.com", ID, None)
    fact = read(server)
    assert (fact["private_ipv4"], fact["hostname_type"]) == (None, "resource-name")
    assert fact["private_dns_name"] == f"{ID}.eu-west-1.compute.internal"


@pytest.mark.parametrize(
    ("fields", "ipv4", "ipv6"),
    [
        ({"privateIp": "2001:db8:0:0::9"}, None, "2001:db8::9"),
        (
            {"privateIp": "2001:db8::1", "privateIPv4Address": None, "primaryIPv6Address": "2001:DB8::9"},
            None,
            "2001:db8::9",
        ),
        ({"primaryIPv6Address": "2001:db8::9"}, None, "2001:db8::9"),
        ({"privateIp": "2001:db8::9", "privateIPv4Address": "10.0.0.5"}, "10.0.0.5", "2001:db8::9"),
        (
            {"privateIp": "10.0.0.5", "privateIPv4Address": "", "primaryIPv6Address": "2001:db8::9"},
            "10.0.0.5",
            "2001:db8::9",
        ),
        ({"privateIp": "10.9.9.9", "privateIPv4Address": "10.0.0.5"}, "10.0.0.5", None),
        ({"privateIPv4Address": "10.0.0.5", "primaryIPv6Address": None}, "10.0.0.5", None),
    ],
)
def test_the_addresses_come_from_the_newer_fields_first(server, fields, ipv4, ipv6):
    short = "ip-10-0-0-5" if ipv4 else ID
    server.instances["a"].local_hostname = f"{short}.corp.example.com"
    document = {"instanceId": ID, "region": "eu-west-1", "availabilityZone": "eu-west-1a", **fields}
    server.fail(DOCUMENT, json.dumps(document).encode())
    fact = read(server)
    assert (fact["private_ipv4"], fact.get("private_ipv6")) == (ipv4, ipv6)
    assert fact["private_dns_name"] == f"{short}.eu-west-1.compute.internal"


def test_an_ipv6_endpoint():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with MetadataServer({"a": Instance(RAW, ID, "10.0.0.5")}, host="::1") as server:
        assert read(server) == FACT


def test_the_server_knows_an_instance_by_its_address(server):
    server.instances["b"] = Instance("b", "i-0cccc3333dddd4444", "127.0.0.1")
    assert imds.read_hostnames(server.endpoint(), 30, environ={})["hostname"] == "b"


def test_proxies_are_ignored(server, monkeypatch):
    with MetadataServer({}) as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, proxy.endpoint())
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert read(server) == FACT
    assert proxy.connections == 0


@pytest.mark.parametrize("fault", [403, 404, 405, "silent"])
def test_falls_back_to_v1(server, fault):
    server.mode = "optional"
    server.fail(TOKEN, fault)
    assert read(server, timeout=1) == FACT
    assert not any(request.token for request in server.requests)


def test_v1_can_be_forbidden(server):
    server.mode = "v1"
    assert "V1_DISABLED" in failure(server, AWS_EC2_METADATA_V1_DISABLED="True")
    assert set(paths(server)) == {TOKEN}
    assert read(server) == FACT


def test_metadata_can_be_disabled(server):
    assert "AWS_EC2_METADATA_DISABLED" in failure(server, AWS_EC2_METADATA_DISABLED="TRUE")
    assert server.connections == 0
    assert read(server, AWS_EC2_METADATA_DISABLED="1") == FACT


def test_an_expired_token_is_renewed(server):
    server.fail(HOSTNAME, "expire")
    assert read(server) == FACT
    assert paths(server) == [TOKEN, DOCUMENT, HOSTNAME, TOKEN, HOSTNAME]


@pytest.mark.parametrize("path", [TOKEN, DOCUMENT, HOSTNAME])
@pytest.mark.parametrize("fault", [429, 500, 503, "hang_up", "cut_off"])
def test_backs_off_and_recovers(server, pauses, path, fault):
    server.fail(path, fault, fault)
    assert read(server) == FACT
    assert pauses == [0.1, 0.2]


def test_a_service_that_closes_each_connection(server):
    for path in (TOKEN, DOCUMENT, HOSTNAME):
        server.fail(path, "close")
    assert read(server, retries=0) == FACT


@pytest.mark.parametrize(
    ("path", "fault", "tries", "cause"),
    [
        (TOKEN, 400, 1, "HTTP 400"),
        (TOKEN, b"secret\r\nX-Injected: 1", 1, "not a token"),
        (TOKEN, "not_http", 1, "not HTTP"),
        (DOCUMENT, 301, 1, "HTTP 301"),
        (DOCUMENT, 401, 3, "new token"),
        (DOCUMENT, 403, 1, "turned off"),
        (DOCUMENT, 503, 3, "busy"),
        (DOCUMENT, b"<html>\xff", 1, "not a JSON object"),
        (DOCUMENT, b"[]", 1, "not a JSON object"),
        pytest.param(DOCUMENT, b"[" * 16000, 1, "not a JSON object", id="nested"),
        (DOCUMENT, b'{"instanceId": null}', 1, "no instanceId"),
        (HOSTNAME, 404, 1, "local-hostname gave HTTP 404"),
        (HOSTNAME, b"", 1, "empty"),
        (HOSTNAME, "cut_off", 3, "cut off"),
        (HOSTNAME, "endless", 1, "16384 bytes"),
    ],
)
def test_faults_are_named(server, path, fault, tries, cause):
    server.fail(path, *[fault] * 9)
    message = failure(server)
    assert cause in message
    assert "secret" not in message
    assert paths(server).count(path) == tries


@pytest.mark.parametrize("fault", ["silent", "drip", "drip_headers"])
def test_a_slow_service_times_out(server, fault):
    for path in (TOKEN, DOCUMENT):
        server.fail(path, *[fault] * 9)
    message = failure(server, timeout=0.1, retries=1)
    assert "timed out" in message
    assert "nodename_ec2: false" in message


def test_a_lost_token_points_to_the_hop_limit(server):
    server.fail(TOKEN, "silent")
    assert "hop limit" in failure(server, timeout=0.5, retries=0)


def test_no_retry_starts_past_the_time_limit(server, monkeypatch, pauses):
    monkeypatch.setattr(imds, "time_limit", lambda *_: 0)
    assert "timed out" in failure(server)
    assert pauses == []


def test_an_absent_service():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(NodenameError, match=r"no connection.*turned off.*nodename_ec2: false"):
            imds.read_hostnames(f"http://127.0.0.1:{unused.getsockname()[1]}", environ={})


def test_the_default_time_limit():
    assert imds.time_limit(imds.DEFAULT_TIMEOUT, imds.DEFAULT_RETRIES) < 10


@pytest.mark.parametrize("options", [{"timeout": 0}, {"timeout": float("nan")}, {"retries": -1}, {"retries": 21}])
def test_bad_options(server, options):
    with pytest.raises(NodenameError, match="must be"):
        read(server, **options)


@pytest.mark.parametrize(
    ("option", "variable", "mode", "chosen"),
    [
        (None, "", "", "http://169.254.169.254"),
        ("", "", "IPv6", "http://[fd00:ec2::254]"),
        (None, "http://b.example/", "ipv6", "http://b.example"),
        (" http://a.example:81/x/ ", "http://b.example", "", "http://a.example:81/x"),
    ],
)
def test_choose_endpoint(option, variable, mode, chosen):
    environ = {"AWS_EC2_METADATA_SERVICE_ENDPOINT": variable, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE": mode}
    assert imds.choose_endpoint(option, environ) == chosen


@pytest.mark.parametrize(
    "url", ["a.example", "https://a", "file:///x", "http://", "http://a:99999", "http://a/b c", "http://u:secret@a"]
)
def test_malformed_endpoints(url):
    with pytest.raises(NodenameError, match="endpoint") as caught:
        imds.choose_endpoint(url, {})
    assert "secret" not in str(caught.value)


def test_an_unknown_endpoint_mode():
    with pytest.raises(NodenameError, match="'dual'"):
        imds.choose_endpoint(None, {"AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE": "dual"})
