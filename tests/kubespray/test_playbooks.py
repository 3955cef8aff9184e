"""kubespray's whole playbooks behind `names`. No Node has its inventory name, and DHCP gives two domains."""

import json

import pytest

from tests.cluster.main_cluster import provider_id, web_pods
from tests.cluster.site import cordoned, is_ready, web
from tests.support.kubernetes import NEW, OLD

NAMES = {
    "cp1": "ip-10-77-0-11.eu-west-1.compute.internal",
    "w1": "ip-10-77-0-12.corp.example.com",
    "w2": "pinned-worker",
}


def assert_named(site, version):
    site.lab.kubectl("wait", "nodes", "--all", "--for=condition=Ready", "--timeout=120s")
    nodes = site.nodes()
    found = {name: node["spec"]["providerID"] for name, node in nodes.items() if is_ready(node)}
    assert found == {NAMES[host]: provider_id(site, host) for host in site.hosts}
    assert {node["status"]["nodeInfo"]["kubeletVersion"] for node in nodes.values()} == {version}
    assert cordoned(nodes) == set()
    run, findings = site.audit()
    run.ok().says("0 error, 0 warning, 1 info")
    # kubespray writes the first control plane's name into kube-proxy's ConfigMap, where it has no effect.
    assert findings == {"": {"kube_proxy_shared_name"}}, run.output


def drained(run):
    """The Node of each drain, in order, as kubectl itself reported it."""
    results = [line.partition(" => ")[2] for line in run.output.splitlines() if line.startswith("changed: ")]
    said = [line for result in results if " drained" in result for line in json.loads(result)["stdout_lines"]]
    return [line.split()[0].removeprefix("node/") for line in said if line.endswith(" drained")]


@pytest.fixture
def scaled(site):
    site.hosts["w2"] = {"kube_node_name": "Pinned-Worker"}
    return site


def test_cluster(site):
    site.spray("cluster.yml", OLD)
    assert_named(site, OLD)


def test_scale(scaled):
    scaled.spray("playbooks/facts.yml", OLD)
    scaled.spray("scale.yml", OLD, "--limit=w2")
    assert_named(scaled, OLD)


def test_upgrade_cluster(scaled):
    scaled.apply(web("web", 2))
    scaled.rolled_out("deployment/web")
    before = web_pods(scaled)
    assert drained(scaled.spray("upgrade-cluster.yml", NEW, "-v")) == list(NAMES.values())
    assert not before.keys() & web_pods(scaled).keys()
    assert_named(scaled, NEW)


def test_remove_node(scaled):
    assert drained(scaled.spray("remove-node.yml", NEW, "-v", node="w1", skip_confirmation=True)) == [NAMES["w1"]]
    del scaled.hosts["w1"]
    scaled.rolled_out("deployment/web")
    assert set(web_pods(scaled).values()) == {NAMES["w2"]}
    assert_named(scaled, NEW)


def test_cluster_again_without_an_inventory(site):
    """Nothing but the Node remembers the pin."""
    before = {name: node["metadata"]["uid"] for name, node in site.nodes().items()}
    site.spray("cluster.yml", NEW, inventory=site.live_inventory()).says(f"ok: [{NAMES['w2']}]")
    assert {name: node["metadata"]["uid"] for name, node in site.nodes().items()} == before
    assert_named(site, NEW)
