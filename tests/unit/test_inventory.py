"""What is read from the inventory, and what is written back to host_vars."""

from pathlib import Path

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import features_ignoring_the_name
from ansible_collections.nodename.kube.plugins.plugin_utils._model.inventory import GENERATED, Variables, read_pins
from ansible_collections.nodename.kube.plugins.plugin_utils._naming import host_vars

OVERRIDE = "kube_override_hostname"
VALUES = host_vars.variables("1e3", ["--cluster-dns=10.96.0.10,fd00::a"], pinned=False)


def resolved(name, **pins):
    return {"kube_node_name": name, OVERRIDE: name, "__resolve_node": {"name": name, "pins": pins}}


@pytest.mark.parametrize(
    ("inventory", "pins"),
    [
        ({}, {}),
        ({OVERRIDE: "", "kube_node_name": " "}, {}),
        ({OVERRIDE: None}, {}),
        ({OVERRIDE: "a"}, {OVERRIDE: "a"}),
        ({OVERRIDE: "a", GENERATED: "a"}, {}),
        ({OVERRIDE: "b", GENERATED: "a"}, {OVERRIDE: "b"}),
        (resolved("a"), {}),
        (resolved("a", kube_node_name="A."), {"kube_node_name": "A."}),
        ({**resolved("a"), GENERATED: "older"}, {}),
        ({**resolved("a"), "kube_node_name": "set-since"}, {"kube_node_name": "set-since"}),
    ],
)
def test_only_what_the_user_set_is_a_pin(inventory, pins):
    with_role_default = Variables({OVERRIDE: "inventory-name", **inventory})
    assert read_pins(with_role_default, Variables(inventory)) == pins


@pytest.mark.parametrize(
    ("variables", "groups", "features"),
    [
        ({}, {"calico_rr": []}, []),
        ({"kube_vip_enabled": "false"}, {}, []),
        ({"kube_vip_enabled": True}, {}, ["kube-vip"]),
        ({"peer_with_router": "yes"}, {}, ["Calico peering"]),
        ({"peer_with_calico_rr": True}, {}, ["Calico route reflectors"]),
        ({}, {"calico-rr": ["a"]}, ["Calico route reflectors"]),
        ({"kube_network_plugin": "cilium", "peer_with_router": True}, {"calico_rr": ["a"]}, []),
        ({"kube_network_plugin": "kube-router"}, {}, ["kube-router"]),
    ],
)
def test_kubespray_features_that_ignore_the_name(variables, groups, features):
    found = features_ignoring_the_name(Variables(variables), groups)
    assert [text.partition(" (")[0].removeprefix("kubespray's ") for text in found] == features


@pytest.mark.parametrize(
    "text",
    ["", "---\n", "# mine\nip: 10.0.0.1", "\ufeffip: 10.0.0.1\r\n", "note: |\n  kept\n", "key: !vault |\n  abc\n"],
)
def test_the_block_follows_the_users_text(text):
    edited = host_vars.with_block(text, Path("a.yml"), VALUES)
    assert edited.startswith(text)
    assert yaml.safe_load(host_vars.block_of(edited)) == VALUES
    assert ("\r\n" in text) == ("\r\n" in host_vars.block_of(edited))
    assert host_vars.with_block(edited, Path("a.yml"), VALUES) == edited


def test_the_block_is_replaced_where_it_stands():
    text = host_vars.with_block("before: 1\n", Path("a.yml"), VALUES) + "after: 2\n"
    edited = host_vars.with_block(text, Path("a.yml"), host_vars.variables("a", [], pinned=True))
    assert list(yaml.safe_load(edited).items()) == [("before", 1), ("nodename_kubelet_flags", []), ("after", 2)]


@pytest.mark.parametrize("text", ['{"ip": "10.0.0.1"}\n', "$ANSIBLE_VAULT;1.1;AES256\n6162\n", "ip: 1\n...\n"])
def test_a_file_that_cannot_take_the_block_is_refused(text):
    with pytest.raises(NodenameError, match=r"a\.yml is encrypted, JSON or otherwise unfit"):
        host_vars.with_block(text, Path("a.yml"), VALUES)


def test_the_block_goes_where_ansible_reads(tmp_path):
    assert host_vars.location(tmp_path, "a.b") == tmp_path / "a.b/nodename.yml"
    (tmp_path / "a.b.yaml").touch()
    assert host_vars.location(tmp_path, "a.b") == tmp_path / "a.b.yaml"
    (tmp_path / "a.b").mkdir()
    assert host_vars.location(tmp_path, "a.b") == tmp_path / "a.b/nodename.yml"
    with pytest.raises(NodenameError, match="cannot name a file"):
        host_vars.location(tmp_path, "../a")
