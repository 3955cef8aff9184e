"""Each fault is planted on a sandbox host or in a made-up cluster, and found under its code and no other."""

import functools
import json
import shlex
from pathlib import Path

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import CORDONED_BY, UPGRADING
from ansible_collections.nodename.kube.plugins.plugin_utils._audit import checks, tables
from ansible_collections.nodename.kube.plugins.plugin_utils._installers.k3s import K3s
from ansible_collections.nodename.kube.plugins.plugin_utils._model.cluster import Cluster
from ansible_collections.nodename.kube.plugins.plugin_utils._model.findings import CODES, known_codes, reaches
from ansible_collections.nodename.kube.plugins.plugin_utils._naming.fleet import Fleet
from ansible_collections.nodename.kube.plugins.plugin_utils._operations import renaming
from tests.support import layouts
from tests.support.apiserver import node_object
from tests.support.fleet import cluster, dead_host
from tests.support.sandbox import CERTIFICATE

NAME = "ip-10-0-0-1.eu-west-1.compute.internal"
ID, OTHER = "i-00000000000000001", "i-0bbbbbbbbbbbbbbbb"
EXTRA, CONFIG, HOSTNAME = paths.EXTRA_ARGS_DEB, "/var/lib/kubelet/config.yaml", "/etc/hostname"
OVERRIDE = f"--hostname-override={NAME}"
FROM_NODE = {"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
PROXY = {"command": ["kube-proxy", "--hostname-override=$(NODE_NAME)"], "args": [], "env": [FROM_NODE]}
NAMELESS_PROXY = {**PROXY, "command": ["kube-proxy"]}
ELSEWHERE = ("test_audit_cluster", "test_expiry", "test_audit_controllers", "test_boot_parameter", "test_overrides")
CONFIGURE = "Fix: ansible-playbook nodename.kube.configure"


def config_map(name, text):
    return {"name": name, "key": "key", "text": text}


class Site:
    """The healthy host `a` and its cluster. Each method spoils something."""

    def __init__(self, sandbox):
        self.sandbox, self.nodes, self.dead = sandbox, {}, []
        self.parts = {"dns": ["10.96.0.10"], "kube_proxy": PROXY}
        self.host = self.add("a")

    def add(self, name, node_name=None):
        host = self.sandbox.add(name)
        node_name = node_name or host.ec2_name
        flag = f"--hostname-override={node_name}"
        host.join(node_name).run_kubelet(flag).write(EXTRA, f'KUBELET_EXTRA_ARGS="{flag}"\n')
        host.write(CONFIG, "clusterDNS:\n- 10.96.0.10\n").write(HOSTNAME, host.short)
        self.nodes[node_name] = node_object(node_name, host.provider_id)
        return host

    def rename(self, name, more):
        flags = f"--hostname-override={name} {more}"
        self.host.join(name).run_kubelet(*flags.split()).write(EXTRA, f'KUBELET_EXTRA_ARGS="{flags}"\n')
        self.node(name)

    def write(self, path, text):
        return self.host.write(path, text)

    def node(self, name=NAME, instance=ID, **more):
        self.nodes[name] = node_object(name, instance and f"aws:///eu-west-1a/{instance}", **more)

    def audit(self, live=None, ignored=(), whole=True):
        hosts = [*(host.inspect() for host in self.sandbox.hosts.values()), *self.dead]
        live = live or cluster(*self.nodes.values(), **self.parts)
        fleet = Fleet({host.name: host for host in hosts}, live, [host.name for host in hosts if host.control_plane])
        return checks.audit(fleet.hosts, live, {}, ignored, whole, functools.partial(renaming.obstacle, fleet))

    def codes(self, **options):
        return {found.code for _, found in self.audit(**options).all_findings()}

    def table(self, **options):
        return tables.audit_table(self.audit(**options), lambda text, _: text)

    def cells(self, host="a", **options):
        lines = [line.split() for line in self.table(**options).splitlines()]
        return dict(zip(lines[0], next(line for line in lines if line[:1] == [host])))


@pytest.fixture
def site(sandbox):
    return Site(sandbox)


def drop_in(site, text):
    unit = f"[Service]\nEnvironmentFile=-{EXTRA}\n"
    start = f"ExecStart=/usr/bin/kubelet --config={CONFIG} $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS"
    site.write("/lib/systemd/system/kubelet.service", f"{unit}{start}\n")
    site.write("/etc/systemd/system/kubelet.service.d/99-late.conf", f"[Service]\nExecStart=\n{start} {text}\n")


def static_proxy(*flags):
    return json.dumps({"spec": {"containers": [{"command": ["kube-proxy", *flags]}]}})


# The code, how to plant it, and what its message must say: both values, their sources, the effect and the fix.
FAULTS = [
    (
        "name_will_change",
        lambda site: site.write(EXTRA, "KUBELET_EXTRA_ARGS=--hostname-override=other"),
        ["'other'", EXTRA, NAME, CERTIFICATE, "lose its Node", f"{CONFIGURE} --limit a"],
    ),
    (
        "name_will_change",
        lambda site: drop_in(site, "--hostname-override late"),
        ["'late'", "99-late.conf", NAME, CERTIFICATE, CONFIGURE],
    ),
    (
        "name_will_change",
        lambda site: site.write(EXTRA, ""),
        ["'ip-10-0-0-1' (from the OS hostname)", NAME, CERTIFICATE, CONFIGURE],
    ),
    (
        "name_invalid name_will_change",
        lambda site: site.write(EXTRA, "KUBELET_EXTRA_ARGS=--hostname-override=a_b"),
        ["'a_b'", EXTRA, NAME, CERTIFICATE, "not register", CONFIGURE],
    ),
    (
        "kubelet_certificate_mismatch",
        lambda site: site.host.run_kubelet(OVERRIDE, "--hostname-override", "other"),
        ["'other' (from process 42)", NAME, CERTIFICATE, "evicted", CONFIGURE],
    ),
    (
        "kubelet_certificate_mismatch",
        lambda site: (site.host.run_kubelet(), site.node(ready=False)),
        ["'ip-10-0-0-1' (from the OS hostname)", NAME, CERTIFICATE, CONFIGURE],
    ),
    (
        "kubeadm_name_mismatch",
        lambda site: site.write(paths.KUBEADM_JOIN, "nodeRegistration: {name: other}"),
        ["'other'", paths.KUBEADM_JOIN, NAME, CERTIFICATE, "join or upgrade", CONFIGURE],
    ),
    (
        "kubeadm_name_mismatch",
        lambda site: site.write(paths.KUBEADM_FLAGS, "KUBELET_KUBEADM_ARGS=--hostname-override=other"),
        ["'other'", paths.KUBEADM_FLAGS, NAME, CONFIGURE],
    ),
    (
        "kube_proxy_name_mismatch",
        lambda site: site.write(paths.KUBE_PROXY_CONFIG, "hostnameOverride: other"),
        ["'other'", paths.KUBE_PROXY_CONFIG, NAME, "Local traffic", "-e nodename_kube_proxy=host"],
    ),
    (
        "kube_proxy_name_mismatch",
        lambda site: site.write(f"{paths.MANIFESTS}/kube-proxy.yaml", static_proxy("--hostname-override=other")),
        ["'other'", "manifests/kube-proxy.yaml", NAME, CONFIGURE],
    ),
    (
        "kube_proxy_name_mismatch",
        lambda site: site.write("/etc/systemd/system/kube-proxy.service", "[Service]\nExecStart=/bin/kube-proxy\n"),
        ["'ip-10-0-0-1' (from the OS hostname)", NAME, CONFIGURE],
    ),
    (
        "kube_proxy_name_mismatch",
        lambda site: site.parts.update(kube_proxy=NAMELESS_PROXY),
        ["'ip-10-0-0-1'", "the DaemonSet passes no name", NAME, "Local traffic", CONFIGURE],
    ),
    (
        "kube_proxy_name_mismatch kube_proxy_shared_name",
        lambda site: site.parts.update(
            kube_proxy=NAMELESS_PROXY, kube_proxy_config=config_map("kube-proxy", "hostnameOverride: cp")
        ),
        ["'cp'", "ConfigMap kube-system/kube-proxy", NAME, CONFIGURE],
    ),
    (
        "kube_proxy_shared_name",
        lambda site: site.parts.update(
            kube_proxy=None, kube_proxy_config=config_map("kube-proxy", "hostnameOverride: cp")
        ),
        ["'cp'", "ConfigMap kube-system/kube-proxy", "should be empty", "Every kube-proxy", CONFIGURE],
    ),
    (
        "cni_name_mismatch",
        lambda site: site.write(paths.CALICO_NODENAME, "other\n"),
        ["'other'", paths.CALICO_NODENAME, CERTIFICATE, "no network", f"spec.nodeName={NAME}"],
    ),
    (
        "cni_name_mismatch",
        lambda site: site.write("/etc/cni/net.d/10-calico.conflist", '{"plugins": [{"nodename": "other"}]}'),
        ["'other'", "10-calico.conflist", NAME, "Fix: "],
    ),
    (
        "duplicate_name",
        lambda site: site.dead.append(dead_host("b", kube_node_name=NAME)),
        [NAME, "shared by a, b", "One Node stands", "Fix: Pin different names"],
    ),
    (
        "duplicate_instance_id",
        lambda site: site.dead.append(dead_host("b", instance_id=ID)),
        [ID, "shared by a, b", "Fix: List each machine once"],
    ),
    (
        "duplicate_instance_id node_without_host",
        lambda site: site.node("old"),
        ["'old'", ID, NAME, "wrong Node", "Fix: kubectl delete node old"],
    ),
    ("node_missing", lambda site: site.nodes.clear(), [NAME, CERTIFICATE, "skipped", "systemctl restart kubelet"]),
    ("node_stale", lambda site: site.node(instance=OTHER), [OTHER, ID, "Leave that Node alone", "kubeadm reset"]),
    (
        "node_conflict",
        lambda site: site.node(instance=None, addresses=["10.0.0.9"]),
        [NAME, CERTIFICATE, "is Ready at 10.0.0.9, and this host has 10.0.0.1", "Leave that Node alone"],
    ),
    (
        "upgrade_unfinished",
        lambda site: site.node(annotations={UPGRADING: "v1.34.3"}),
        [NAME, "has not finished", "nodename.kube.upgrade -e kube_version=v1.34.3"],
    ),
    (
        "upgrade_unfinished",
        lambda site: site.parts.update(apiservers={"cp1": "v1.34.3", "cp2": "v1.34.1"}),
        ["v1.34.3 on cp1, v1.34.1 on cp2", "kube_version=v1.34.3"],
    ),
    ("join_unfinished", lambda site: site.write(paths.JOIN_PENDING, ""), ["half set up", "nodename.kube.install"]),
    ("restart_unfinished", lambda site: site.write(paths.RESTART_JOURNAL, "{}"), ["may fail", CONFIGURE]),
    *(
        (
            "node_drained" if owner in ("drain", "rebalance") else "cordon_left",
            lambda site, owner=owner: site.node(unschedulable=True, annotations={CORDONED_BY: owner}),
            [f"cordoned by {owner}", f"nodename.kube.uncordon -e nodename_targets={NAME}"],
        )
        for owner in ("drain", "rebalance", "maintenance", "upgrade", "rename", "install")
    ),
    ("version_skew", lambda site: site.parts.update(version="v1.33.4"), ["v1.34.3", "v1.33.4", "does not support"]),
    ("version_differs", lambda site: site.parts.update(version="v1.35.0-eks-1"), ["v1.34.3", "kube_version=v1.35.0"]),
    ("version_differs", lambda site: site.parts.update(apiservers={"cp": "v1.34.4"}), ["v1.34.3", "v1.34.4"]),
    ("node_not_ready", lambda site: site.node(ready=False), [NAME, "not Ready", "journal"]),
    (
        "in_tree_provider strategy_differs",
        lambda site: (site.nodes.clear(), site.rename("gpu", "--cloud-provider=aws")),
        ["--cloud-provider=aws", NAME, "'gpu'", "external cloud provider"],
    ),
    (
        "cluster_dns_invalid",
        lambda site: site.write(CONFIG, 'clusterDNS: ["169.254.20.10,10.96.0.10"]'),
        ["'169.254.20.10,10.96.0.10'", CONFIG, "drops it", CONFIGURE],
    ),
    (
        "cluster_dns_invalid",
        lambda site: site.parts.update(kubelet_config=config_map("kubelet-config", "clusterDNS: [dns.example]")),
        ["'dns.example'", "ConfigMap kube-system/kubelet-config", CONFIGURE],
    ),
    (
        "pin_mismatch",
        lambda site: site.host.vars.update(kube_node_name="new"),
        ["pins 'new'", NAME, CERTIFICATE, "refuse", "nodename.kube.rename -e nodename_hosts=a"],
    ),
    (
        "rename_unfinished",
        lambda site: site.write(paths.RENAME_RECORD, "{}"),
        [paths.RENAME_RECORD, "cordoned or gone", "Fix: ansible-playbook nodename.kube.rename"],
    ),
    (
        "not_checked",
        lambda site: site.host.path(paths.CALICO_NODENAME).mkdir(parents=True),
        [paths.CALICO_NODENAME, "Is a directory", "Fix the file"],
    ),
    (
        "name_not_pinned",
        lambda site: site.write(EXTRA, "").write(HOSTNAME, NAME.upper()),
        [f"'{NAME}' (from the OS hostname)", CERTIFICATE, "lose its Node", CONFIGURE],
    ),
    (
        "name_not_pinned",
        lambda site: site.write(EXTRA, "").write(HOSTNAME, ""),
        ["so it uses the OS hostname;", NAME, CONFIGURE],
    ),
    (
        "provider_id_foreign",
        lambda site: site.nodes.update({NAME: node_object(NAME, f"rke2://{NAME}")}),
        [f"'rke2://{NAME}'", ID, "cannot find it", "join again"],
    ),
    ("provider_id_missing", lambda site: site.node(instance=None), [NAME, "providerID", ID, "Autoscalers", CONFIGURE]),
    (
        "cluster_dns_mismatch",
        lambda site: site.write(CONFIG, "clusterDNS: [10.0.0.2]"),
        ["10.0.0.2", CONFIG, "DNS Service is at 10.96.0.10", "cannot resolve", "-e nodename_cluster_dns=10.96.0.10"],
    ),
    (
        "cluster_dns_mismatch",
        lambda site: site.host.run_kubelet(OVERRIDE, "--cluster-dns=10.0.0.2"),
        ["10.0.0.2 (from process 42)", "10.96.0.10", CONFIGURE],
    ),
    ("cluster_dns_mismatch", lambda site: site.write(CONFIG, "{}"), ["no cluster DNS server", "10.96.0.10", CONFIGURE]),
    (
        "cluster_dns_mismatch",
        lambda site: site.host.vars.update(nodename_cluster_dns="169.254.20.10,10.96.0.10"),
        [CONFIG, "nodename_cluster_dns is 169.254.20.10, 10.96.0.10", "wrong servers", CONFIGURE],
    ),
    (
        "hostname_mangled",
        lambda site: site.write(HOSTNAME, "ip-10-0-0-1.corp.example.comlab.example.net"),
        ["OS hostname", "comlab", "corp.example.com lab.example.net", "does not exist", f"set-hostname {NAME}"],
    ),
    (
        "hostname_mangled",
        lambda site: site.write("/etc/resolv.conf", "search corp.example.com032lab.example.net\n"),
        ["/etc/resolv.conf", "com032lab", "corp.example.com lab.example.net", "renew the DHCP lease"],
    ),
    (
        "hostname_label_differs",
        lambda site: site.node(labels={"kubernetes.io/hostname": "other"}),
        ["'other'", NAME, "miss the Node", f"Fix: kubectl label node {NAME}"],
    ),
    (
        "node_without_host",
        lambda site: site.node("stray", OTHER, ready=False),
        ["'stray'", OTHER, "no host in the inventory has that name.", "pass it by", "nodename.kube.prune"],
    ),
    (
        "node_without_host",
        lambda site: site.node("stray", OTHER, ready=False, labels={"node-role.kubernetes.io/control-plane": ""}),
        ["nodename.kube.remove -e nodename_targets=stray"],
    ),
    (
        "strategy_differs",
        lambda site: site.host.vars.update(nodename_strategy="short"),
        ["short gives 'ip-10-0-0-1'", NAME, CERTIFICATE, "Nothing breaks", "nodename.kube.rename"],
    ),
]


def test_every_code_is_planted():
    """Here, or in the tests of the cluster's audit or of the certificates."""
    others = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py") if path.stem in ELSEWHERE)
    unplanted = set(CODES) - {codes.split()[0] for codes, _, _ in FAULTS}
    assert [code for code in unplanted if f'"{code}' not in others] == []


def test_a_shared_name_that_the_daemon_set_overrides_is_only_mentioned(site):
    site.parts["kube_proxy_config"] = config_map("kube-proxy", "hostnameOverride: cp")
    assert [found[:2] for found in site.audit().findings] == [("kube_proxy_shared_name", "info")]


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda site: site.node("ip-10-0-0-1", OTHER), "is in use by the Node of"),
        (lambda site: site.node(annotations={UPGRADING: "v1.34.3"}), "upgrade to v1.34.3 is unfinished"),
        (lambda site: site.write(layouts.KUBESPRAY_ENV, f'KUBELET_HOSTNAME="{OVERRIDE}"\n'), "kubespray layout"),
        (lambda site: setattr(site.host, "group", "kube_control_plane"), "only control plane"),
    ],
)
def test_no_rename_is_offered_that_would_be_refused(site, spoil, why):
    spoil(site)
    site.sandbox.vars.update(nodename_strategy="short")
    message = next(found.message for found in site.audit().rows["a"].findings if found.code == "strategy_differs")
    assert (why in message, "ansible-playbook nodename.kube.rename" in message) == (True, False), message


def test_a_few_hosts_against_thousands_of_nodes_fit_on_a_screen(site):
    for number in range(5000):
        site.node(f"other-{number}", f"i-1{number:016x}")
    table = site.table()
    assert "warning node_without_host: 4997 more of this kind" in table
    assert len(table.splitlines()) < 30


@pytest.mark.parametrize(("codes", "plant", "parts"), FAULTS, ids=[codes.split()[0] for codes, _, _ in FAULTS])
def test_a_planted_fault_is_found_and_explained(site, codes, plant, parts):
    plant(site)
    findings = [found for host, found in site.audit().all_findings() if host != "b"]
    assert {found.code for found in findings} - {"duplicate_name"} == set(codes.split()) - {"duplicate_name"}
    found = next(found for found in findings if found.code == codes.split()[0])
    assert found.severity == CODES[found.code]
    assert [part for part in parts if part not in found.message] == [], found.message
    assert max(map(len, site.table().splitlines())) <= 100


@pytest.mark.parametrize("servers", ["[10.96.0.10]", "[169.254.20.10, 10.96.0.10]", "[169.254.25.10]"])
def test_a_configured_host_gives_no_finding(site, servers):
    site.write(CONFIG, f"clusterDNS: {servers}").write(HOSTNAME, "ip-10-0-0-1.corp.example.com")
    site.write("/etc/resolv.conf", "search corp.example.com lab.example.net\n")
    site.write(paths.KUBEADM_JOIN, f"nodeRegistration: {{name: {NAME}}}").write(paths.CALICO_NODENAME, NAME)
    site.parts["kube_proxy_config"] = config_map("kube-proxy", 'hostnameOverride: ""')
    assert site.codes() == set()
    assert set(site.cells().values()) == {"a", "ok", NAME}


def test_a_cordon_that_is_not_ours_or_was_lifted_is_no_finding(site):
    for state in ({"unschedulable": True}, {"annotations": {CORDONED_BY: "upgrade"}}):
        site.node(**state)
        assert site.codes() == set()


def test_a_plain_kubeadm_host_gives_no_error(site):
    site.write(EXTRA, "KUBELET_EXTRA_ARGS=\n").join("ip-10-0-0-1").run_kubelet()
    site.nodes = {"plain": node_object("ip-10-0-0-1")}
    assert site.codes() == {"name_not_pinned", "provider_id_missing", "strategy_differs"}


def test_a_kubespray_host_is_read_from_its_own_files(site):
    site.write(EXTRA, "KUBELET_EXTRA_ARGS=--hostname-override=unread")
    site.write(paths.KUBEADM_FLAGS, "KUBELET_KUBEADM_ARGS=--hostname-override=unread")
    site.write(layouts.KUBESPRAY_ENV, f'KUBELET_HOSTNAME="{OVERRIDE}"\n')
    site.write("/etc/kubernetes/kubelet-config.yaml", "clusterDNS:\n- 169.254.25.10\n")
    site.write("/etc/kubernetes/kubeadm-images.yaml", "nodeRegistration:\n  criSocket: x\n---\nkind: Cluster\n")
    assert site.codes() == set()
    site.write("/etc/kubernetes/kubeadm-client.conf", "nodeRegistration:\n  name: a\n")
    assert "run kubespray's cluster.yml" in site.table()


def test_an_eks_host_goes_by_its_iam_identity(site):
    site.host.path(CERTIFICATE).unlink()
    flags = "--config=/etc/kubernetes/kubelet/config.json --kubeconfig=/var/lib/kubelet/kubeconfig"
    site.write("/var/lib/kubelet/kubeconfig", "users:\n- user:\n    exec: {command: aws}\n")
    site.write("/etc/kubernetes/kubelet/config.json", '{"clusterDNS": ["10.96.0.10"]}')
    site.write(layouts.NODEADM_ENV, f'NODEADM_KUBELET_ARGS="{flags} {OVERRIDE}"')
    site.nodes["fargate"] = node_object("fargate-ip-10-0-0-9", "aws:///eu-west-1a/abc/fargate-ip-10-0-0-9")
    assert site.codes() == set()
    site.write(layouts.NODEADM_ENV, f'NODEADM_KUBELET_ARGS="{flags} --hostname-override=other"')
    assert site.codes() == {"name_will_change"}
    site.nodes.clear()
    assert "its IAM identity says" in " ".join(site.table().split())


def test_an_amazon_linux_2_host_is_read_from_its_drop_ins(site):
    site.host.path(CERTIFICATE).unlink()
    layouts.lay(site.host, layouts.al2(NAME, "10.96.0.10"))
    assert site.codes() == set()
    layouts.lay(site.host, layouts.al2(NAME, "169.254.20.10,10.96.0.10", "--hostname-override=other"))
    assert site.codes() == {"name_will_change", "cluster_dns_invalid"}


def test_a_k3s_host_is_compared_with_its_node(site):
    host = site.sandbox.add("k3s", nodename_ec2=False).join("k3s")
    host.write(K3s().certificates[0], host.read(CERTIFICATE)).path(CERTIFICATE).unlink()
    assert site.codes() == {"node_missing"}
    site.nodes["k3s"] = node_object("k3s", "k3s://k3s")
    assert site.codes() == set()


def test_a_host_that_has_not_joined_has_no_node_to_lose(site):
    site.sandbox.add("new").write(HOSTNAME, "ubuntu")
    messages = {found.code: found.message for found in site.audit().rows["new"].findings}
    assert "register under the wrong name" in messages["name_not_pinned"]
    assert messages["node_missing"].endswith("nodename.kube.install --limit new")


@pytest.mark.parametrize("ignored", [(), ("not_checked",)])
def test_an_unreachable_host_is_never_healthy(site, ignored):
    site.dead.append(dead_host("dead"))
    assert set(site.cells("dead", ignored=ignored).values()) == {"dead", "?"}
    assert "1 of 2 hosts healthy" in site.table(ignored=ignored)


def test_the_advice_for_an_unreachable_host_whose_node_is_down(site):
    host = dead_host("dead")
    host.pins = {"kube_node_name": "down"}
    site.dead.append(host)
    site.node("down", OTHER, ready=False)
    assert "nodename.kube.remove -e nodename_targets=down" in site.audit().rows["dead"].findings[0].message


def test_a_node_is_not_called_stray_for_certain_while_a_name_is_unknown(site):
    site.dead.append(dead_host("dead"))
    site.node("perhaps-dead", OTHER)
    assert "unless it is one of those whose name is unknown" in site.audit().findings[0].message
    assert site.audit(whole=False).findings == []


def test_an_unreadable_file_leaves_the_rest_audited(site):
    site.write(paths.CALICO_NODENAME, "other").path(EXTRA).write_bytes(b"\xff")
    cells = site.cells()
    assert [cells[column] for column in ("CERT", "RUN", "NEXT", "CNI", "DNS")] == ["ok", "ok", "?", "FAIL", "?"]


def test_an_unreadable_certificate_or_silent_metadata_is_not_checked(site):
    silent = site.host.inspect()
    silent.snapshot.update(ec2=None, ec2_error="the metadata service is silent.")
    row = checks.audit({"a": silent}, cluster(*site.nodes.values()), {}, (), True).rows["a"]
    assert (row.name, [found.code for found in row.findings]) == (NAME, ["not_checked"])
    site.write(CERTIFICATE, "rubbish")
    assert [found.code for found in site.audit().rows["a"].findings] == ["not_checked"]


def test_an_api_that_is_down_leaves_the_hosts_audited(site):
    down = Cluster(failures={"cp": "connection refused"})
    assert [found[:2] for found in site.audit(down).findings] == [("not_checked", "error")]
    assert "healthy as far as checked" in site.table(live=down)
    site.write(paths.CALICO_NODENAME, "other")
    cells = site.cells(live=down)
    assert [cells[column] for column in ("NEXT", "CNI", "PROXY", "NODE", "DNS")] == ["ok", "FAIL", "?", "?", "?"]


def test_a_part_of_the_cluster_that_cannot_be_read_hides_nothing_else(site):
    site.node(instance=OTHER)
    site.parts.update(kube_proxy=NAMELESS_PROXY, kube_proxy_config=config_map("kube-proxy", "a: ["))
    assert site.codes() == {"node_stale", "not_checked"}
    forbidden = cluster(*site.nodes.values())
    forbidden.errors["dns"] = "services is forbidden"
    assert site.cells(live=forbidden)["DNS"] == "?"


def test_ignored_codes_and_thresholds(site):
    site.node(instance=None)
    assert site.codes(ignored=known_codes(["Provider-ID-Missing"])) == set()
    (warning,) = site.audit().rows["a"].findings
    reached = [reaches(warning, threshold) for threshold in ("info", "warning", "error", "never")]
    assert reached == [True, True, False, False]
    with pytest.raises(NodenameError, match="'typo', which is no code"):
        known_codes(["typo"])


@pytest.mark.filterwarnings("ignore:Attribute.s length")
def test_long_names_fit_and_their_commands_can_be_pasted(site):
    name = "n" * 63
    site.add("h" * 80, name)
    site.nodes[name] = node_object(name, labels={"kubernetes.io/hostname": "other"})
    table = site.table()
    assert max(map(len, table.splitlines())) <= 100
    assert f"kubectl label node {name} kubernetes.io/hostname={name} --overwrite" in " ".join(
        table.replace("\\\n", "").split()
    )


def test_a_hostile_name_reaches_neither_the_terminal_nor_a_command_bare(site):
    name = "$(id)\x1b[2J"
    site.write(paths.CALICO_NODENAME, "other").join(name)
    assert "\x1b" not in site.table()
    site.nodes.clear()
    assert "\x1b" not in site.table()
    messages = {found.code: found.message for found in site.audit().rows["a"].findings}
    assert messages["cni_name_mismatch"].endswith(shlex.quote(name))
    assert "name_invalid" in messages


def test_a_large_fleet_shows_its_problems_and_counts_the_rest(site):
    for number in range(12):
        site.add(f"ill{number}").write(paths.CALICO_NODENAME, "other")
        site.add(f"well{number}").vars["nodename_strategy"] = "short"
    table = site.table()
    assert not any(line.startswith("well") for line in table.splitlines())
    assert all(f"\nill{number} " in table for number in range(12))
    assert table.count("error cni_name_mismatch") == 4
    assert "cni_name_mismatch: 9 more of this kind\n  ill3, ill4" in table
    assert table.endswith("13 of 25 hosts healthy. Findings: 12 error, 0 warning, 12 info.")
