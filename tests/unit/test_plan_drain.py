"""From targets and events to Nodes, and from kubespray's drain variables to attempts."""

import json

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodename.kube.plugins.plugin_utils._operations import drain_options
from ansible_collections.nodename.kube.plugins.plugin_utils._operations import targets as drain_targets
from tests.support.apiserver import node_object
from tests.support.fleet import cluster, dead_host

ID = "i-00000000000000001"
NAME = "ip-10-0-0-1.corp.example.com"
CLUSTER = cluster(
    node_object(NAME, f"aws:///eu-west-1a/{ID}", ["10.0.0.1"]),
    node_object("twin.a.example", addresses=["10.0.0.2"]),
    node_object("twin.b.example"),
)


def match(*targets, **hosts):
    return drain_targets.match_targets(targets, hosts, CLUSTER)[0]


@pytest.mark.parametrize(
    ("value", "targets"),
    [
        (None, []),
        ("a, b,,c\n", ["a", "b", "c"]),
        ("['a', \"b\"]", ["a", "b"]),
        (["a,b", 123, {"instance_id": ID}], ["a", "b", "123", {"instance_id": ID}]),
        ("a.one.example two.example", ["a.one.example two.example"]),
        ("[fd00::1]", ["fd00::1"]),
        ("[fd00::1],[fd00::2]", ["fd00::1", "fd00::2"]),
    ],
)
def test_targets_as_people_write_them(value, targets):
    assert drain_targets.split_targets(value) == targets


def test_too_many_targets_are_refused():
    with pytest.raises(NodenameError, match="5001 entries"):
        drain_targets.split_targets(["a"] * 5001)


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        (NAME.upper() + ".", "name"),
        ("ip-10-0-0-1", "prefix"),
        ("ip-10-0-0-1.eu-west-1.compute.internal", "short_name"),
        (f"{NAME} lab.example.net", "name"),
        (ID, "provider_id"),
        (f"{ID}.eu-west-1.compute.internal", "provider_id"),
        (f"aws:///eu-west-1a/{ID}", "provider_id"),
        ("10.0.0.1", "address"),
    ],
)
def test_every_kind_of_identifier(target, reason):
    assert match(target) == [(target, NAME, reason)]


def test_an_events_instance_is_shown_by_its_id():
    assert match({"instance_id": ID}) == [(ID, NAME, "provider_id")]


def test_an_events_stranger_holds_up_nobody():
    stranger = "i-0ffffffffffffffff"
    matched, (passed_over,) = drain_targets.match_targets([], {}, CLUSTER, event_ids=[stranger, ID])
    assert (matched, stranger in passed_over) == ([(ID, NAME, "provider_id")], True)
    with pytest.raises(NodenameError, match="No Node was touched"):
        drain_targets.match_targets([], {}, CLUSTER, event_ids=[stranger])


@pytest.mark.parametrize(
    ("state", "name", "address", "found"),
    [
        ("running", "ip-10-0-0-2.ec2.internal", "10.0.0.2", "twin.a.example"),
        ("terminated", "ip-10-0-0-2.ec2.internal", "10.0.0.2", None),
        ("running", "twin.a.example", "10.0.0.3", None),
        ("running", NAME, "10.0.0.1", None),
    ],
)
def test_ec2_finds_only_a_node_that_can_be_the_instances(state, name, address, found):
    other = "i-0bbbbbbbbbbbbbbbb"
    known = {other: {"instance_id": other, "state": state, "private_dns_name": name, "private_ipv4": address}}
    matched, _ = drain_targets.match_targets([ID], {}, CLUSTER, known, [other])
    assert [target.node for target in matched[1:]] == ([found] if found else [])


def test_every_bad_target_is_reported_at_once():
    with pytest.raises(NodenameError) as caught:
        match(NAME, "twin", "absent", "$(id)", 1.5)
    for part in ("'twin': 2 Nodes match", "'absent': No Node", "'$(id)': No Node", "'1.5'", "No Node was touched"):
        assert part in str(caught.value)


def test_an_inventory_host_is_matched_by_the_best_that_is_known(sandbox):
    host = sandbox.add("a")
    assert match("a", a=host.inspect()) == [("a", NAME, "provider_id (from the host)")]
    assert match("a", a=host.join(NAME).inspect()) == [("a", NAME, "name (registered name of the host a)")]
    assert match("a", a=dead_host("a", ip="10.0.0.1")) == [("a", NAME, "address (from the inventory)")]
    assert match("a", a=dead_host("a", kube_node_name=NAME)) == [("a", NAME, "name (pinned name of the host a)")]


def test_a_pinned_or_registered_name_matches_only_whole(sandbox):
    sandbox.add("first")
    for host in (sandbox.add("a").join("ip-10-0-0-1").inspect(), dead_host("a", kube_node_name="ip-10-0-0-1")):
        with pytest.raises(NodenameError, match="No Node matches the exact name"):
            match("a", a=host)


def test_a_host_and_a_node_of_one_name_are_ambiguous(sandbox):
    with pytest.raises(NodenameError, match="names both a Node and the inventory host"):
        match("twin.a.example", **{"twin.a.example": sandbox.add("twin.a.example").join(NAME).inspect()})


def test_inventory_hosts_are_found_in_any_case():
    assert drain_targets.inventory_hosts(["A.", "b", "c", {}], ["a", "b", "B"]) == {"A.": "a", "b": "b"}
    with pytest.raises(NodenameError, match="may mean the hosts B, b"):
        drain_targets.inventory_hosts(["b."], ["b", "B"])


def test_an_event_is_a_mapping_json_or_a_file(tmp_path):
    event, path = {"a": "{{ b }}"}, tmp_path / "event.json"
    path.write_text(json.dumps(event), encoding="utf-8-sig")
    assert drain_targets.load_event(event) == event
    for given in (json.dumps(event), str(path), f"@{path}"):
        assert json.loads(drain_targets.load_event(given)) == event


@pytest.mark.parametrize(("given", "words"), [('{"a":', "-e nodename_event=PATH"), ("absent.json", "no readable file")])
def test_an_event_that_cannot_be_read(given, words):
    with pytest.raises(NodenameError, match=words):
        drain_targets.load_event(given)


def test_kubesprays_variables_become_attempts():
    values = {"drain_retries": 1, "drain_timeout": "2m", "drain_fallback_enabled": True, "drain_pod_selector": "a=b"}
    options = drain_options.options(Settings(values))
    assert [(each["timeout"], each["evict"]) for each in options["attempts"]] == [(120, True)] * 2 + [(360, False)]
    assert options["selector"] == "a=b"
    assert drain_options.options(Settings({"drain_nodes": False}))["attempts"] == []
