"""Which serving requests may be approved."""

import pytest
from cryptography import x509

from ansible_collections.nodename.kube.plugins.module_utils._aws.ec2_instances import instance_details
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import summarise
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.guard import serving_rules as rules
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.guard.serving_rules import Wish
from tests.support.apiserver import node_object
from tests.support.signing import SERVING, USAGES, request_text

ID = "i-0123456789abcdef0"
NODE = summarise(node_object("w", f"aws:///eu-west-1a/{ID}", ["10.0.0.9"]))
SECOND_INTERFACE = {
    "Attachment": {"DeviceIndex": 1},
    "PrivateIpAddresses": [{"PrivateIpAddress": "10.0.1.5", "Association": {"PublicIp": "203.0.113.5"}}],
    "Ipv6Addresses": [{"Ipv6Address": "2001:DB8:0:0::5"}],
}
INSTANCE = {
    "InstanceId": ID,
    "State": {"Name": "running"},
    "PrivateIpAddress": "10.0.0.5",
    "PrivateDnsName": "ip-10-0-0-5.eu-west-1.compute.internal",
    "PublicDnsName": "",
    "NetworkInterfaces": [SECOND_INTERFACE],
}


def request(pem=None, **more):
    found = {"user": "system:node:w", "groups": ["system:nodes"], "usages": USAGES, "signer": SERVING, "created": 1000}
    return {**found, "pem": pem or request_text("w", "W", "10.0.0.5"), **more}


def test_a_kubelets_own_request_is_read():
    assert rules.wish_of(request()) == Wish(["w"], ["10.0.0.5"])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (request(user="system:bootstrap:abcdef"), "not by a Node"),
        (request(groups=["system:authenticated"]), "not by a Node"),
        (request(usages=[*USAGES, "client auth"]), "usages"),
        (request(usages=["digital signature"]), "usages"),
        (request(request_text("other", "w")), "not to its requester"),
        (request(request_text("w", "w", group="system:masters")), "not to its requester"),
        (request(request_text("w", "w", authority=True)), "authority"),
        (request(request_text("w")), "nothing else"),
        (request(request_text("w", "w", x509.RFC822Name("w@example.com"))), "nothing else"),
        (request(request_text("w", "w", x509.UniformResourceIdentifier("spiffe://w"))), "nothing else"),
        (request("bm8="), "cannot be read"),
    ],
)
def test_what_no_kubelet_asks_for_is_refused(given, words):
    with pytest.raises(NodenameError, match=words):
        rules.wish_of(given)


def test_the_requester_must_be_the_one_node_of_its_instance():
    own = {"node": NODE, "created": 900}
    assert rules.wrong_requester(request(), own, [NODE]) == ""
    assert "no such Node" in rules.wrong_requester(request(), None, [])
    assert "earlier machine" in rules.wrong_requester(request(created=100), own, [NODE])
    assert "twin has the providerID" in rules.wrong_requester(request(), own, [NODE, {**NODE, "name": "twin"}])


@pytest.mark.parametrize(
    ("names", "addresses", "words"),
    [
        (["w", INSTANCE["PrivateDnsName"]], ["10.0.0.5", "10.0.1.5", "203.0.113.5", "2001:db8::5"], ""),
        (["w"], ["10.0.0.9"], "does not list 10.0.0.9"),  # the Node's own status is the kubelet's word
        (["w.example.com"], [], "does not list w.example.com"),
        (["*.eu-west-1.compute.internal"], [], "does not list *."),
        ([""], [], "does not list"),
        (["w"], ["127.0.0.1"], "does not list 127.0.0.1"),
    ],
)
def test_all_but_the_nodes_name_needs_ec2s_word(names, addresses, words):
    verdict = rules.unconfirmed(Wish(names, addresses), NODE, instance_details(INSTANCE, "eu-west-1"))
    assert words in verdict
    assert bool(verdict) == bool(words)


def test_without_a_running_instance_only_the_name_is_certified():
    wish, bare = Wish(["w"], ["10.0.0.5"]), {**NODE, "instance_id": None}
    assert rules.unconfirmed(Wish(["w"], []), bare, None) == ""
    assert "no providerID" in rules.unconfirmed(wish, bare, None)
    assert "does not know" in rules.unconfirmed(wish, NODE, None)
    assert "is stopped" in rules.unconfirmed(
        wish, NODE, instance_details({**INSTANCE, "State": {"Name": "stopped"}}, "r")
    )
    assert "no providerID" in rules.unconfirmed(Wish(["10.0.0.1"], []), {**bare, "name": "10.0.0.1"}, None)


@pytest.mark.parametrize(
    "name", ["kubernetes", "kubernetes.default", "kubernetes.default.svc.cluster.local", "api.example.com"]
)
def test_a_node_cannot_name_itself_after_the_api(name):
    assert "name of the Kubernetes API" in rules.poses_as_api(
        Wish([name], []), ["api.example.com"], {**NODE, "name": name}
    )
