import json

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import summarise
from tests.support.apiserver import node_object

EMPTY = {
    "name": "",
    "provider_id": "",
    "instance_id": None,
    "hostname_label": None,
    "addresses": [],
    "aliases": [],
    "ready": False,
    "ready_message": "",
    "unschedulable": False,
    "kubelet_version": "",
    "runtime_version": "",
    "machine_id": "",
    "control_plane": False,
    "fargate": False,
    "platform": "",
    "zone": "",
    "external": False,
    "cordoned_by": "",
    "upgrading_to": "",
    "uid": "",
    "since": "",
    "heartbeat": "",
    "reasons": {},
    "account": "",
    "notes": "",
    "taints": [],
}


def test_digest():
    node = node_object(
        "cp.example.com",
        "aws:///eu-west-1a/i-0aaaa1111bbbb2222",
        ["10.0.0.5", "fd00::5", ("ExternalIP", "192.0.2.1"), ("Hostname", "cp"), ("InternalDNS", "cp.internal")],
        {"node-role.kubernetes.io/control-plane": ""},
        annotations={"nodename.kube/cordoned-by": "upgrade"},
        unschedulable=True,
        machine_id="abc",
        metadata={"uid": "1-2"},
        status={
            "conditions": [
                {"type": "DiskPressure", "status": "False", "message": "no pressure"},
                {"type": "Ready", "status": "True", "message": "posting", "lastTransitionTime": "2026-01-02T03:04:05Z"},
            ]
        },
    )
    assert json.loads(json.dumps(summarise(node))) == {
        "name": "cp.example.com",
        "provider_id": "aws:///eu-west-1a/i-0aaaa1111bbbb2222",
        "instance_id": "i-0aaaa1111bbbb2222",
        "hostname_label": "cp.example.com",
        "addresses": ["10.0.0.5", "fd00::5"],
        "aliases": ["cp", "cp.internal"],
        "ready": True,
        "ready_message": "posting",
        "unschedulable": True,
        "kubelet_version": "v1.34.3",
        "runtime_version": "",
        "machine_id": "abc",
        "control_plane": True,
        "fargate": False,
        "platform": "",
        "zone": "",
        "external": False,
        "cordoned_by": "upgrade",
        "upgrading_to": "",
        "uid": "1-2",
        "since": "2026-01-02T03:04:05Z",
        "heartbeat": "",
        "reasons": {"upgrade": {}},
        "account": "",
        "notes": "",
        "taints": [],
    }


@pytest.mark.parametrize(
    "odd",
    [
        None,
        "text",
        {},
        {"metadata": None, "spec": None, "status": None},
        {"metadata": {"name": None, "labels": None, "annotations": []}, "spec": {"providerID": 7}},
        {"status": {"addresses": None, "conditions": 3, "nodeInfo": "x"}},
        {"status": {"addresses": [None, {}, {"type": "InternalIP"}, {"type": []}], "conditions": [{"type": "Ready"}]}},
    ],
)
def test_odd_nodes_are_empty(odd):
    assert summarise(odd) == EMPTY


@pytest.mark.parametrize(
    ("provider_id", "fargate"),
    [("aws:///eu-west-1a/vol-1", False), ("k3s://w1", False), ("aws:///eu-west-1a/abc/fargate-ip-10-0-0-5", True)],
)
def test_provider_ids_without_an_instance(provider_id, fargate):
    given = {"provider_id": provider_id, "fargate": fargate, "platform": "fargate" if fargate else ""}
    assert summarise({"spec": {"providerID": provider_id}}) == {**EMPTY, **given}


@pytest.mark.parametrize("status", [False, "Unknown"])
def test_only_true_is_ready(status):
    assert not summarise(node_object("w1", ready=status))["ready"]
