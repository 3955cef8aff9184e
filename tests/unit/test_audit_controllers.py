"""Both audits tell whether AWS's controllers will find a Node, and leave alone the Nodes that are no instances."""

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._aws.ec2_instances import instance_details
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import UNINITIALIZED, ZONE_LABEL, summarise
from ansible_collections.nodename.kube.plugins.plugin_utils._audit import metrics
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.registry import layout_of
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.node_inventory import entries
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.guard import death, proof
from tests.support import layouts
from tests.support.apiserver import node_object
from tests.support.sandbox import CERTIFICATE
from tests.unit import test_audit, test_audit_cluster
from tests.unit.test_audit import CONFIG, EXTRA, ID, NAME, OTHER, OVERRIDE

EXACT = f"aws:///eu-west-1a/{ID}"
TAINT = [{"key": UNINITIALIZED, "effect": "NoSchedule"}]
ROLE = "node-role.kubernetes.io/"
NO_INSTANCES = [
    {"provider_id": f"aws:///euw1-az2/sagemaker/cluster/hyperpod-k3m9x2p7q4wd-{OTHER}"},
    {"provider_id": f"aws:///eu-west-1a/{OTHER}", "labels": {"sagemaker.amazonaws.com/compute-type": "hyperpod"}},
    {"labels": {"type": "virtual-kubelet", "kubernetes.io/hostname": "x"}, "kubelet_version": "v1.15.2"},
    {"provider_id": f"aws:///eu-west-1a/{OTHER}", "kubelet_version": "v1.19.10-vk-azure-aci-1.4"},
    {"provider_id": "vk", "taints": [{"key": "virtual-kubelet.io/provider", "effect": "NoSchedule"}]},
]


@pytest.fixture
def hosts(sandbox):
    return test_audit.Site(sandbox)


@pytest.fixture
def api():
    site = test_audit_cluster.Site()
    describe(site, 1)
    describe(site, 2)
    return site


def describe(site, number, tags=None, secondary=()):
    key, address = f"i-{number:017x}", f"10.0.0.{number}"
    interfaces = [
        {"Attachment": {"DeviceIndex": index}, "PrivateIpAddresses": [{"PrivateIpAddress": each} for each in held]}
        for index, held in ((1, ["10.0.9.9"]), (0, [address, *secondary]))
    ]
    described = {"InstanceId": key, "State": {"Name": "running"}, "PrivateIpAddress": address}
    described.update(Placement={"AvailabilityZone": "eu-west-1a"}, NetworkInterfaces=interfaces)
    described["Tags"] = [{"Key": name, "Value": value} for name, value in (tags or {}).items()]
    site.instances.found[key] = instance_details(described, "eu-west-1")


def faults(site):
    return [found for _, found in site.audit().all_findings() if found.severity != "info"]


def only(site, code, *words):
    (found,) = faults(site)
    # An error would stop an upgrade, which none of these endangers.
    assert (found.code, found.severity) == (code, "warning")
    assert [word for word in words if word not in found.message] == [], found.message


@pytest.mark.parametrize(
    "start", ["", "aws:///", "aws:////", "aws://eu-west-1a/", "aws:///eu-west-1/", "aws:///euw1-az2/", "aws:///a/b/"]
)
def test_a_provider_id_of_another_form_is_found_with_and_without_ec2(api, hosts, start):
    api.node(provider_id=start + ID)
    hosts.nodes[NAME] = node_object(NAME, start + ID)
    for site in (api, hosts):
        only(site, "provider_id_inexact", EXACT, "Cluster Autoscaler", "Karpenter")
    api.without_ec2()
    only(api, "provider_id_inexact")


def test_a_wrong_zone_is_told_by_ec2_or_else_by_the_label(api, hosts):
    wrong = f"aws:///eu-west-1b/{ID}"
    hosts.nodes[NAME] = node_object(NAME, wrong)
    api.node(provider_id=wrong, labels={ZONE_LABEL: "eu-west-1c"})
    for site in (api, hosts):
        only(site, "provider_id_inexact", wrong, EXACT)
    api.without_ec2()
    only(api, "provider_id_inexact", "eu-west-1c")


@pytest.mark.parametrize("zone", ["us-gov-west-1a", "us-west-2-lax-1a", "us-east-1-wl1-bos-wlz-1"])
def test_every_kind_of_zone_passes(api, zone):
    api.without_ec2()
    api.node(provider_id=f"aws:///{zone}/{ID}", labels={ZONE_LABEL: "rack-1"})
    assert faults(api) == []


def test_a_ready_node_that_kept_the_taint(api, hosts):
    api.without_ec2()
    for site in (api, hosts):
        site.node(taints=TAINT)
        only(site, "node_uninitialized", "cloud controller manager")
        site.node(taints=TAINT, ready=False)
        only(site, "node_not_ready")


def test_the_first_address_must_be_the_primary_interfaces(api, hosts):
    for site in (api, hosts):
        site.node(addresses=["10.0.9.9", "10.0.0.1"])
        only(site, "address_not_primary", "10.0.9.9", "--node-ip=10.0.0.1", "metrics-server")
        for sound in (["10.0.0.1", "10.0.9.9"], ["2001:db8::1", "10.0.0.1"]):
            site.node(addresses=sound)
            assert faults(site) == []
    describe(api, 1, secondary=["10.0.0.7"])
    api.node(addresses=["10.0.0.7", "10.0.0.1"])
    assert faults(api) == []


@pytest.mark.parametrize("tags", [{}, {"kubernetes.io/cluster/green": "owned"}])
@pytest.mark.parametrize("by_setting", [True, False])
def test_the_clusters_tag_is_needed_only_with_an_external_provider(api, tags, by_setting):
    api.node(2, labels={f"{ROLE}control-plane": ""})
    describe(api, 2, {"kubernetes.io/cluster/blue": "shared"})
    describe(api, 1, tags)
    assert faults(api) == []
    if by_setting:
        api.settings["nodename_cloud_provider"] = "external"
    else:
        api.node(labels={"topology.k8s.aws/zone-id": "euw1-az1"})
    only(api, "cluster_tag_missing", ID, "kubernetes.io/cluster/blue", "cloud controller manager")
    describe(api, 1, {"KubernetesCluster": "blue"})
    assert faults(api) == []


def test_a_cluster_without_any_tag(api):
    api.settings["nodename_cloud_provider"] = "external"
    assert [found.code for found in faults(api)] == ["cluster_tag_missing"] * 2


@pytest.mark.parametrize(
    ("value", "controller"), [(f"aws:///eu-west-1a/{OTHER}", "EBS driver"), (f"aws:///eu-west-1b/{ID}", "Karpenter")]
)
@pytest.mark.parametrize(
    ("path", "text"),
    [
        (EXTRA, f'KUBELET_EXTRA_ARGS="{OVERRIDE} --provider-id={{}}"\n'),
        (CONFIG, "clusterDNS: [10.96.0.10]\nproviderID: {}\n"),
        ("/etc/kubernetes/kubeadm-config.yaml", "nodeRegistration:\n  kubeletExtraArgs:\n    provider-id: {}\n"),
    ],
)
def test_a_wrong_provider_id_in_the_kubelets_files(hosts, path, text, value, controller):
    hosts.write(path, text.format(value))
    only(hosts, "kubelet_provider_id_wrong", path, value, EXACT, controller)
    hosts.write(path, text.format(EXACT))
    assert faults(hosts) == []


def test_another_instances_node_ip(hosts):
    for sound in ("10.0.0.1", "0.0.0.0", "::", "10.0.0.1,2001:db8::1"):
        hosts.write(EXTRA, f'KUBELET_EXTRA_ARGS="{OVERRIDE} --node-ip={sound}"\n')
        assert faults(hosts) == []
    hosts.write(EXTRA, f'KUBELET_EXTRA_ARGS="{OVERRIDE} --node-ip 2001:db8::1,10.0.0.9"\n')
    only(hosts, "kubelet_node_ip_wrong", EXTRA, "'10.0.0.9'", "10.0.0.1", "cloud controller manager")


def test_another_instances_node_ip_in_the_settings_of_k3s(hosts):
    host = hosts.sandbox.add("b")
    layouts.lay(host, layouts.supervisor(config="node-ip: 10.0.0.9\n"))
    (found,) = [found for found in faults(hosts) if found.code == "kubelet_node_ip_wrong"]
    assert "/etc/rancher/k3s/config.yaml" in found.message


@pytest.mark.parametrize("given", NO_INSTANCES)
def test_hyperpod_and_virtual_nodes_are_no_fault_no_host_and_never_dead(api, hosts, given):
    api.nodes[3] = hosts.nodes["n"] = node_object("n", **given)
    assert faults(api) == faults(hosts) == entries([api.nodes[3]]) == []
    down = proof.with_named_instance(summarise(node_object(OTHER, ready=False, **given)))
    ec2 = death.Sightings({OTHER: {"state": "terminated"}})
    assert not death.verdict_of(down, death.Evidence([down], {}, test_audit_cluster.NOW, ec2)).dead


@pytest.mark.parametrize(
    "given",
    [
        {"labels": {"eks.amazonaws.com/compute-type": "auto"}},
        {"labels": {"kubernetes.io/os": "windows"}},
        {"status": {"nodeInfo": {"osImage": "Bottlerocket OS 1.20.0 (aws-k8s-1.34)"}}},
        {"status": {"nodeInfo": {"osImage": "Talos (v1.8.0)"}}},
    ],
)
def test_an_instance_without_ssh_is_no_host(hosts, given):
    node = hosts.nodes["n"] = node_object("n", f"aws:///eu-west-1a/{OTHER}", **given)
    assert entries([node]) == faults(hosts) == []
    assert summarise(node)["instance_id"] == OTHER


def test_a_server_with_only_etcd_is_no_worker_and_never_the_first_control_plane():
    roles = {"etcd": ["etcd"], "both": ["etcd", "control-plane"], "worker": ["worker"]}
    nodes = [node_object(name, labels={ROLE + role: "true" for role in own}) for name, own in roles.items()]
    assert [(each["name"], each["group"]) for each in entries(nodes)] == [
        ("both", "kube_control_plane"),
        ("worker", "kube_node"),
        ("etcd", "kube_control_plane"),
    ]


@pytest.mark.parametrize(
    "start", ['/usr/local/bin/kubelet "$DAEMON_ARGS"', "/bin/hyperkube kubelet $DAEMON_ARGS", "/bin/kubelet {}"]
)
def test_a_plain_unit_is_read_and_not_written(hosts, start):
    def plant(name):
        flags = f"--hostname-override={name} --cluster-dns=10.96.0.10"
        hosts.write(layouts.UNIT, f"[Service]\nEnvironmentFile=/etc/k\nExecStart={start.format(flags)}\n")
        hosts.write("/etc/k", f'DAEMON_ARGS="{flags}"\n')

    plant(NAME)
    assert faults(hosts) == []
    plant("drifted")
    assert [found.code for found in faults(hosts)] == ["name_will_change"]
    host = hosts.host.inspect()
    with pytest.raises(NodenameError, match="set nodename_layout"):
        layout_of(host).installer.require_writable(host, layout_of(host).service)


def test_the_metrics_have_the_time_of_each_expiry(hosts):
    host = hosts.host.inspect()
    host.snapshot["dates"] = {CERTIFICATE: {"start": 0, "end": 4_000_000_000}, "/broken": {"error": "damaged"}}
    hosts.sandbox.hosts, hosts.dead = {}, [host]
    lines = metrics.text(hosts.audit(), True, 0, {}).splitlines()
    assert [line for line in lines if line.startswith("nodename_audit_certificate")] == [
        f'nodename_audit_certificate_expiry_timestamp_seconds{{host="a",file="{CERTIFICATE}"}} 4000000000'
    ]
