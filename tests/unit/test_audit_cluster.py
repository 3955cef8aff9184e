"""Each fault is planted in a made-up cluster, and audit_cluster finds it under its code and no other."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._aws.ec2_instances import instance_names
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import CORDONED_BY, summarise
from ansible_collections.nodename.kube.plugins.plugin_utils._audit import api_audit, metrics, tables
from ansible_collections.nodename.kube.plugins.plugin_utils._audit.instance_checks import Instances
from ansible_collections.nodename.kube.plugins.plugin_utils._audit.node_checks import if_gone
from ansible_collections.nodename.kube.plugins.plugin_utils._audit.object_checks import KubeletConfig, PendingRequest
from ansible_collections.nodename.kube.plugins.plugin_utils._model.findings import CODES
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from tests.support.apiserver import node_object
from tests.support.fleet import cluster

NOW = 1_800_000_000
DOMAIN = "eu-west-1.compute.internal"
A, B = (f"ip-10-0-0-{number}.{DOMAIN}" for number in (1, 2))
ID_A, ID_B = (f"i-{number:017x}" for number in (1, 2))
FROM_NODE = {"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
PROXY = {"command": ["kube-proxy", "--hostname-override=$(NODE_NAME)"], "args": [], "env": [FROM_NODE]}
CALICO = "the DaemonSet kube-system/calico-node"


class Site:
    """Two healthy Nodes with their instances."""

    def __init__(self):
        self.nodes, self.instances, self.settings = {}, Instances(), {"nodename_ec2_api": True}
        self.parts = {"version": "v1.34.3", "dns": ["10.96.0.10"], "kube_proxy": PROXY, "calico": {CALICO: FROM_NODE}}
        self.parts.update(leases={A: NOW - 10}, csi_nodes={A: {"ebs.csi.aws.com": ID_A, "other": A}})
        for number in (1, 2):
            self.node(number)
            self.instance(number)

    def node(self, number=1, name=None, **more):
        given = {"provider_id": f"aws:///eu-west-1a/i-{number:017x}", "addresses": [f"10.0.0.{number}"], **more}
        self.nodes[number] = node_object(name or f"ip-10-0-0-{number}.{DOMAIN}", **given)

    def instance(self, number=1, state="running"):
        key, address = f"i-{number:017x}", f"10.0.0.{number}"
        described = {"InstanceId": key, "State": {"Name": state}, "PrivateIpAddress": address}
        described["PrivateDnsName"] = f"ip-10-0-0-{number}.{DOMAIN}"
        self.instances.found[key] = instance_names(described, "eu-west-1")

    def without_ec2(self):
        self.instances, self.settings["nodename_ec2_api"] = Instances(), False

    def audit(self):
        live = cluster(*self.nodes.values(), **self.parts)
        return api_audit.audit(live, self.instances, Settings(self.settings), NOW)

    def findings(self):
        """Without the one that every run has."""
        return [found for _, found in self.audit().all_findings() if found[:2] != ("not_checked", "info")]

    def table(self):
        return tables.audit_table(self.audit(), lambda text, _: text, tables.NODES)


@pytest.fixture
def site():
    return Site()


def vanish(site):
    del site.instances.found[ID_A]
    site.instances.missing.add(ID_A)
    site.node(ready=False)


def down(state):
    def plant(site):
        site.node(ready=False)
        site.instance(state=state)
        site.parts["leases"][A] = NOW - 3600

    return plant


def twin(site):
    site.nodes[3] = node_object(ID_A, f"aws:///eu-west-1a/{ID_A}", ready=False)


def configured(provider="", servers=("10.96.0.10",)):
    return lambda site: site.parts.update(kubelets={A: KubeletConfig(provider, list(servers))})


def proxy(*flags):
    return lambda site: site.parts.update(kube_proxy={**PROXY, "command": ["kube-proxy", *flags]})


FAULTS = [
    ("provider_id_missing", lambda site: site.node(provider_id=None), [A, "no spec.providerID"]),
    ("provider_id_malformed", lambda site: site.node(provider_id="aws:///eu-west-1a/i-12"), ["i-12'", "join again"]),
    ("provider_id_malformed", lambda site: site.node(provider_id="rubbish"), ["'rubbish'"]),
    ("provider_id_foreign", lambda site: site.node(provider_id=f"k3s://{A}"), ["k3s://", "no EC2 instance"]),
    ("duplicate_instance_id node_not_ready strategy_differs", twin, [A, ID_A, "wrong Node"]),
    ("instance_gone", down("terminated"), [A, ID_A, "terminated", "nodename.kube.prune"]),
    ("instance_gone", vanish, ["not found", "nodename.kube.prune"]),
    ("instance_gone", lambda site: site.instance(state="shutting-down"), ["is Ready", "wrong instance"]),
    ("instance_stopped", down("stopped"), ["stopped", f"nodename_targets={A}"]),
    ("lease_stale", down("running"), ["60 minutes", ID_A, "certificate"]),
    ("lease_stale", lambda site: (site.without_ec2(), site.parts["leases"].update({A: NOW - 600})), ["as Ready"]),
    ("node_not_ready", lambda site: (down("running")(site), site.without_ec2()), [A]),
    ("strategy_differs", lambda site: site.node(name="gpu-1"), [A, "'gpu-1'", "Nothing breaks"]),
    ("strategy_differs", lambda site: (site.without_ec2(), site.node(name="ip-10-0-0-1.corp")), [A]),
    ("name_of_another_instance", lambda site: site.node(name=f"ip-10-0-0-9.{DOMAIN}"), [A, "10.0.0.1"]),
    ("name_of_another_instance", lambda site: (site.without_ec2(), site.node(name=ID_B)), [ID_A, ID_B]),
    ("hostname_label_differs", lambda site: site.node(labels={"kubernetes.io/hostname": "x"}), ["kubectl label"]),
    ("address_conflict", lambda site: site.node(addresses=["10.0.0.2"]), ["10.0.0.2", ID_A, ID_B]),
    ("address_conflict", lambda site: (site.without_ec2(), site.node(addresses=["10.0.0.1", "10.0.0.2"])), [B]),
    ("address_differs", lambda site: site.node(addresses=["10.0.0.9"]), ["10.0.0.9", "10.0.0.1", "secondary"]),
    ("csi_node_mismatch", lambda site: site.parts["csi_nodes"][A].update(efs=ID_B), ["'efs'", ID_A, ID_B]),
    (
        "csr_name_mismatch",
        lambda site: site.parts.update(csrs=[PendingRequest("csr-1", A, B)]),
        ["another Node's", "csr-1"],
    ),
    ("csr_name_mismatch", lambda site: site.parts.update(csrs=[PendingRequest("csr-1", "", "x")]), ["no Node has"]),
    ("kube_proxy_not_pinned", proxy(), ["OS hostname", "spec.nodeName"]),
    ("kube_proxy_name_mismatch", proxy(f"--hostname-override={A}"), [A, "the DaemonSet's flag"]),
    ("cni_not_pinned", lambda site: site.parts.update(calico={CALICO: {}}), [CALICO, "NODENAME"]),
    ("cni_name_mismatch", lambda site: site.parts.update(calico={CALICO: {"value": "x"}}), [CALICO, "'x'"]),
    ("cordon_left", lambda site: site.node(unschedulable=True, annotations={CORDONED_BY: "upgrade"}), ["uncordon"]),
    ("version_skew", lambda site: site.node(kubelet_version="v1.30.1"), ["v1.30.1", "v1.34.3"]),
    ("kubelet_provider_id_differs", configured(f"aws:///eu-west-1a/{ID_B}"), [ID_A, ID_B]),
    ("cluster_dns_mismatch", configured(servers=["10.0.0.2"]), ["10.0.0.2", "10.96.0.10"]),
    ("cluster_dns_invalid", configured(servers=["a,b"]), ["'a,b'"]),
    ("not_checked", lambda site: site.instances.errors.append("No credentials."), ["No credentials."]),
]


@pytest.mark.parametrize(("codes", "plant", "parts"), FAULTS, ids=[codes.split()[0] for codes, _, _ in FAULTS])
def test_a_planted_fault_is_found_and_explained(site, codes, plant, parts):
    plant(site)
    assert {found.code for found in site.findings()} == set(codes.split())
    found = next(found for found in site.findings() if found.code == codes.split()[0])
    assert found.severity == CODES[found.code]
    assert [part for part in parts if part not in found.message] == [], found.message
    assert max(map(len, site.table().splitlines())) <= 100


@pytest.mark.parametrize("ec2", [True, False])
@pytest.mark.parametrize(
    ("strategy", "name"),
    [
        ("private_dns", A),
        ("short", "ip-10-0-0-1"),
        ("instance_id", ID_A),
        ("local_hostname", "ip-10-0-0-1.corp.example.com"),
        ("inventory", "gpu-1"),
    ],
)
def test_a_healthy_cluster_only_says_once_what_was_not_seen(site, strategy, name, ec2):
    del site.nodes[2]
    site.node(name=name)
    site.settings["nodename_strategy"] = strategy
    site.parts["csrs"] = [PendingRequest("own", name, name), PendingRequest("joining", "", name)]
    if not ec2:
        site.without_ec2()
    ((host, found),) = site.audit().all_findings()
    assert (host, found.code, found.severity) == ("", "not_checked", "info")
    assert ("nodename_ec2_api" in found.message) != ec2


def test_nodes_that_are_no_instances_are_left_alone(site):
    site.node(
        3, "fargate-ip-10-0-0-3", provider_id="aws:///eu-west-1a/x/fargate-ip-10-0-0-3", kubelet_version="v1.30.1"
    )
    site.node(4, "mi-0123", provider_id="eks-hybrid:///eu-west-1/blue/mi-0123")
    assert site.findings() == []
    site.node(5, "metal", provider_id=None)
    site.settings["nodename_ec2"] = False
    assert site.findings() == []


def test_only_the_twin_that_is_down_is_advised_to_go(site):
    twin(site)
    rows = site.audit().rows
    assert "kubectl delete" not in rows[A].findings[-1].message
    assert rows[ID_A].findings[-1].message.endswith(f"kubectl delete node {ID_A}")


def test_a_large_sick_cluster_with_long_names_stays_readable(site):
    for number in range(3, 5001):
        site.nodes[number] = node_object(f"{number:063}")
    lines = site.table().splitlines()
    assert len(lines) < 70
    assert max(map(len, lines)) <= 100
    assert "... and 4978 more that are not healthy." in lines


def test_metrics_count_each_code_and_escape_their_labels(site):
    site.node(provider_id=None)
    site.node(2, provider_id=None)
    lines = metrics.text(site.audit(), True, NOW, {"id": 'a"\\\n'}).splitlines()
    assert r'nodename_audit_findings{id="a\"\\\n",code="provider_id_missing",severity="warning"} 2' in lines


@pytest.mark.parametrize("labels", [{}, {"node-role.kubernetes.io/control-plane": ""}])
def test_the_advice_for_a_dead_node_speaks_of_etcd_for_a_control_plane(labels):
    assert ("etcd member" in if_gone(summarise(node_object("n", labels=labels)))) == bool(labels)
