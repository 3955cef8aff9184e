"""Which name each host of a fleet gets, and what stops the run."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.fleet import (
    Fleet,
    check_nodes_exist,
    decide_names,
    sentences,
)
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.precedence import kubelet_flags
from tests.support.apiserver import node_object
from tests.support.fleet import cluster, dead_host
from tests.support.sandbox import CERTIFICATE

EC2_NAME = "ip-10-0-0-1.eu-west-1.compute.internal"
OTHER = "i-0bbbbbbbbbbbbbbbb"
OTHERS_ID = f"aws:///eu-west-1a/{OTHER}"
HOSTILE = ['a"b', "a'b", "$(id)", "`id`", "a\n--v=9", "{{ 7 * 7 }}", "a;b", "a --v=9"]


def decide(*hosts, live=None, others=None):
    inspected = [host.inspect() if hasattr(host, "inspect") else host for host in hosts]
    fleet = Fleet({host.name: host for host in inspected}, live or Cluster(), [])
    decide_names(fleet, others or {}, allow_unreachable=True)
    check_nodes_exist(fleet, fatal=True)
    fleet.stop_on_problems()
    return fleet


def named(host, **options):
    decision = decide(host, **options).decisions[host.name]
    return decision.name, decision.source


def refusal(*hosts, **options):
    with pytest.raises(NodenameError) as caught:
        decide(*hosts, **options)
    return str(caught.value)


def local(domain):
    return {"nodename_strategy": "local_hostname", "nodename_domain": domain}


@pytest.mark.parametrize(
    ("variables", "name", "source"),
    [
        ({}, EC2_NAME, "private_dns"),
        ({"nodename_strategy": "local_hostname"}, "ip-10-0-0-1.corp.example.com", "local_hostname"),
        (local("lab.example.net"), "ip-10-0-0-1.lab.example.net", "local_hostname"),
        (local(".Lab.Example.NET."), "ip-10-0-0-1.lab.example.net", "local_hostname"),
        ({"nodename_strategy": "short"}, "ip-10-0-0-1", "short"),
        ({"nodename_strategy": "Instance-ID"}, "i-00000000000000001", "instance_id"),
        ({"nodename_strategy": "inventory"}, "worker-a", "inventory"),
        ({"nodename_ec2": "no"}, "worker-a", "inventory"),
        ({"kube_node_name": " Pinned.Example. "}, "pinned.example", "pinned"),
        ({"kube_override_hostname": "pinned"}, "pinned", "pinned"),
        ({"kube_node_name": "Same", "kube_override_hostname": "same."}, "same", "pinned"),
        ({"kube_node_name": 1234}, "1234", "pinned"),
    ],
)
def test_a_new_host_gets_its_pin_or_the_strategys_name(sandbox, variables, name, source):
    assert named(sandbox.add("Worker-A", **variables)) == (name, source)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"kube_node_name": "a", "kube_override_hostname": "b"}, "kube_node_name is 'a' and kube_override_hostname"),
        ({"kube_node_name": "under_score"}, "kube_node_name gives no valid name"),
        ({"kube_node_name": "a" * 64}, "64 characters"),
        ({"kube_node_name": "localhost"}, "every host is localhost"),
        ({"nodename_strategy": "inventory"}, "the strategy inventory gives no valid name"),
        ({"nodename_strategy": "fqdn"}, "must be one of: private_dns"),
        ({"nodename_strategy": "short", "nodename_ec2": False}, "needs EC2 metadata"),
        (local("other.example"), "(corp.example.com, lab.example.net)"),
        ({"nodename_cluster_dns": "10.96.0.10,dns.example"}, "'dns.example' is not an IP address"),
    ],
)
def test_bad_settings_stop_the_run(sandbox, variables, words):
    message = refusal(sandbox.add("worker_a", **variables))
    assert message.startswith("worker_a: ")
    assert words in message


def test_a_joined_host_keeps_its_name_whatever_the_strategy(sandbox):
    assert named(sandbox.add("a", nodename_strategy="short").join("old")) == ("old", "registered")
    assert named(sandbox.add("b", kube_node_name="Old").join("old")) == ("old", "pinned")


def test_a_pin_against_the_certificate_names_both_and_points_to_rename(sandbox):
    message = refusal(sandbox.add("a", kube_node_name="new").join("old"))
    assert f"pinned to 'new', but registered as 'old' ({CERTIFICATE})" in message
    assert "nodename.kube.rename -e nodename_hosts=a" in message


def test_a_source_that_fails_is_no_reason_for_another(sandbox):
    assert "cannot tell its registered name" in refusal(sandbox.add("a").write(CERTIFICATE, "rubbish"))
    silent = sandbox.add("b").inspect()
    silent.snapshot.update(ec2=None, ec2_error="the metadata service is silent.")
    assert "b: the metadata service is silent." in refusal(silent)


def test_an_unfinished_rename_stops_the_run(sandbox):
    assert "a rename is unfinished" in refusal(sandbox.add("a").write(paths.RENAME_RECORD, "{}"))


def test_an_eks_node_gets_only_the_name_of_its_identity(sandbox):
    host = sandbox.add("a", nodename_layout="eks")
    assert named(host) == (EC2_NAME, "private_dns")
    host.vars["nodename_strategy"] = "instance_id"
    assert f"can register only '{EC2_NAME}'" in refusal(host)
    host.vars["nodename_eks_identity"] = "instance_id"
    assert named(host) == (host.instance.instance_id, "instance_id")


def test_duplicates_name_every_holder(sandbox):
    a, b, c, d = sandbox.add("a"), sandbox.add("b", kube_node_name=EC2_NAME), sandbox.add("c"), sandbox.add("d")
    d.instance.instance_id = c.instance.instance_id
    message = refusal(a, b, c, d)
    assert f"duplicate name '{EC2_NAME}', shared by a, b." in message
    assert f"duplicate instance id '{c.instance.instance_id}', shared by c, d." in message
    assert "shared by earlier, a." in refusal(a, others={"earlier": [EC2_NAME, None]})


def test_a_large_fleets_refusal_stays_short(sandbox):
    alike = [sandbox.add(f"a{number}", nodename_strategy="bad") for number in range(20)]
    assert "and 8 more: nodename_strategy" in refusal(*alike)
    unlike = [sandbox.add(f"b{number}", kube_node_name=f"b_{number}") for number in range(20)]
    assert "There are 8 more problems." in refusal(*unlike)


def test_flags_carry_the_provider_id_and_dns_in_order(sandbox):
    host = sandbox.add("a", nodename_cluster_dns="169.254.20.10, 10.96.0.10,FD00::A,10.96.0.11")
    fleet = decide(host)
    assert kubelet_flags(fleet.hosts["a"], fleet.decisions["a"].provider_id) == [
        f"--provider-id={host.provider_id}",
        "--cluster-dns=169.254.20.10,10.96.0.10,fd00::a,10.96.0.11",
    ]
    assert "never ask 10.96.0.11" in sentences(fleet.notes)[0]
    assert kubelet_flags(sandbox.add("b", nodename_ec2=False).inspect(), "") == []


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_is_never_a_name(sandbox, text):
    assert "no valid name" in refusal(sandbox.add("pinned", kube_node_name=text))
    assert "no valid name" in refusal(sandbox.add("joined").join(text))
    host = sandbox.add("dhcp")
    host.instance.local_hostname = f"{host.short}.{text}"
    assert named(host) == (host.ec2_name, "private_dns")


def test_a_joined_host_needs_its_live_node(sandbox):
    host = sandbox.add("a").join("old")
    assert named(host, live=cluster(node_object("old"))) == ("old", "registered")
    assert "registered as 'old', but the cluster has no such Node" in refusal(host, live=cluster())
    assert "did not answer. Through cp: refused" in refusal(host, live=Cluster(failures={"cp": "refused"}))
    host.vars["nodename_check_nodes"] = False
    assert named(host, live=cluster()) == ("old", "registered")


def test_a_name_that_another_machines_node_holds_is_refused(sandbox):
    host = sandbox.add("a").write("/etc/machine-id", "ours\n")
    assert f"belongs to the Node of {OTHER}" in refusal(host, live=cluster(node_object(EC2_NAME, OTHERS_ID)))
    assert "another machine" in refusal(host, live=cluster(node_object(EC2_NAME, machine_id="theirs")))
    assert "already has the Node 'old'" in refusal(host, live=cluster(node_object("old", host.provider_id)))
    assert "nothing ties it to this host" in refusal(host, live=cluster(node_object(EC2_NAME, machine_id="ours")))
    for own in (node_object(EC2_NAME, host.provider_id), node_object(EC2_NAME, None, ["10.0.0.1"], machine_id="ours")):
        assert named(host, live=cluster(own))[0] == EC2_NAME
    assert OTHER in refusal(host.join(EC2_NAME), live=cluster(node_object(EC2_NAME, OTHERS_ID)))


NODES = (node_object(EC2_NAME, OTHERS_ID, ["10.0.0.1"]), node_object("spare", addresses=["10.0.0.2"]))


@pytest.mark.parametrize(
    "variables",
    [
        {"instance_id": OTHER},
        {"ec2_instance_id": OTHER.upper()},
        {"ansible_host": "10.0.0.1"},
        {"ansible_host": "203.0.113.9", "ip": "10.0.0.1"},
        {"ec2_private_dns_name": EC2_NAME},
        {"ansible_host": "ip-10-0-0-1.corp.example.com"},
        {"kube_node_name": EC2_NAME},
    ],
)
def test_a_dead_host_is_matched_from_the_inventory(variables):
    decision = decide(dead_host("dead", **variables), live=cluster(*NODES)).decisions["dead"]
    assert (decision.name, decision.provider_id) == (EC2_NAME, OTHERS_ID)


def test_a_dead_host_is_never_guessed():
    live = cluster(*NODES)
    assert "could not be found from the inventory" in refusal(dead_host("dead", ip="10.0.0.9"), live=live)
    assert "no way to the Kubernetes API" in refusal(dead_host("dead", ip="10.0.0.1"))
    assert "but belongs to" in refusal(dead_host("dead", ip="10.0.0.1", instance_id="i-cccccccc"), live=live)
    assert "pinned to 'typo'" in refusal(dead_host("dead", kube_node_name="typo", instance_id=OTHER), live=live)


def test_a_nodes_provider_id_adds_no_flag():
    live = cluster(node_object("dead", f"aws:///eu-west-1a/$(id) --v=9/{OTHER}"))
    assert decide(dead_host("dead"), live=live).decisions["dead"].provider_id == OTHERS_ID
