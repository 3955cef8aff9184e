"""The playbook approve, against a real API server and moto."""

import json

import pytest

from tests.support import ansible
from tests.support.fleet import through
from tests.support.moto_server import MotoServer
from tests.support.signing import CLIENT, csr_object, request_text

CSRS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"


@pytest.fixture
def moto(api):
    binding = {
        "roleRef": {"kind": "ClusterRole", "name": "system:node-bootstrapper"},
        "subjects": [{"kind": "Group", "name": "system:nodes"}],
    }
    api.put(BINDINGS, {"metadata": {"name": "kubelets"}, **binding})
    with MotoServer() as server:
        yield server
    api.request("DELETE", CSRS)
    api.request("DELETE", f"{BINDINGS}/kubelets")


def ask(api, name, node, text, **more):
    as_node = (f"--as=system:node:{node}", "--as-group=system:nodes", "--as-group=system:authenticated")
    api.kubectl(
        "create", "--validate=false", "--filename=-", *as_node, stdin=json.dumps(csr_object(name, text, **more))
    )


def approved(api):
    return {csr["metadata"]["name"] for csr in api.request("GET", CSRS)["items"] if csr["status"].get("conditions")}


def approve(api, moto, *args, **settings):
    return ansible.playbook(
        "nodename.kube.approve", "-e", json.dumps({**through(api), **settings}), *args, env=moto.env
    )


def join(api, instance):
    name, zone = instance["PrivateDnsName"], instance["Placement"]["AvailabilityZone"]
    api.create_node(name, f"aws:///{zone}/{instance['InstanceId']}", [instance["PrivateIpAddress"]])
    return name, instance["PrivateIpAddress"]


def test_only_what_ec2_confirms_is_approved(api, moto):
    (one, address), (two, others) = (join(api, each) for each in moto.launch(2))
    ask(api, "honest", one, request_text(one, one, address))
    ask(api, "greedy", two, request_text(two, two, others, address))
    ask(api, "impostor", two, request_text(one, one, address))
    ask(api, "stranger", "gone", request_text("gone", "gone"))
    ask(api, "client", one, request_text(one), signer=CLIENT, usages=["digital signature", "client auth"])

    plan = approve(api, moto, "--check").ok().ends_with("Plan: approve 1 serving request, and leave 3 pending.")
    assert (plan.changed, approved(api)) == (1, set())

    approve(api, moto).ok().ends_with(
        f"greedy of {two} stays pending: EC2 does not list {address}",
        f"impostor of {two} stays pending: it is made out to",
        "stranger of gone stays pending: the cluster has no such Node",
        "Never approved here: 1 request",
    )
    assert approved(api) == {"honest"}
    assert approve(api, moto).ok().changed == 0


def test_a_timer_fails_when_ec2_cannot_be_asked(api, moto):
    name, address = join(api, moto.launch()[0])
    ask(api, "name-only", name, request_text(name, name))
    ask(api, "address", name, request_text(name, name, address))
    approve(api, moto, nodename_aws_profile="missing").fails("EC2 could not be asked", "stay pending")
    assert approved(api) == {"name-only"}
