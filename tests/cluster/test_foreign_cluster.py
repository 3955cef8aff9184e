"""A cluster that plain kubeadm installed: one control plane and one worker, named after their hostnames."""

import pytest
import yaml

from tests.cluster.lab import OVERRIDES, eventually
from tests.cluster.session import own_lab
from tests.cluster.site import Site, cordoned, is_ready
from tests.support.kubernetes import NEW, OLD

NAMES = {"cp1": "os-cp1", "w1": "os-w1"}
API_VERSIONS = {
    "ClusterConfiguration": "kubeadm.k8s.io/v1beta4",
    "KubeletConfiguration": "kubelet.config.k8s.io/v1beta1",
    "KubeProxyConfiguration": "kubeproxy.config.k8s.io/v1alpha1",
}


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    with own_lab(tmp_path_factory, NAMES) as lab:
        documents = [{"apiVersion": API_VERSIONS[kind], "kind": kind, **OVERRIDES[kind]} for kind in API_VERSIONS]
        documents[0]["kubernetesVersion"] = OLD
        for host in NAMES:
            lab.preinstall(host, OLD)
        lab.run(
            "cp1", "cat >/root/init.yaml; kubeadm init --config /root/init.yaml", stdin=yaml.safe_dump_all(documents)
        )
        lab.run("w1", lab.run("cp1", "kubeadm token create --print-join-command").stdout)
        lab.run("w1", "echo 'KUBELET_EXTRA_ARGS=--max-pods=77' >/etc/default/kubelet")
        site = Site(lab, tmp_path_factory.mktemp("site"), {host: {} for host in NAMES})
        del site.vars["nodename_kubeadm_overrides"]
        eventually(lambda: all(map(is_ready, site.nodes().values())), 90)
        yield site


def test_the_audit_finds_no_error(foreign):
    run, codes = foreign.audit()
    run.ok()
    assert codes == {host: {"name_not_pinned", "provider_id_missing", "strategy_differs"} for host in NAMES}


def test_its_only_control_plane_is_not_renamed(foreign):
    foreign.play("rename", nodename_hosts="cp1").fails("only control plane", "Nothing was changed")


def test_it_is_upgraded_under_its_own_names(foreign):
    foreign.play("upgrade", kube_version=NEW).ok()

    nodes = foreign.nodes()
    assert {name: node["status"]["nodeInfo"]["kubeletVersion"] for name, node in nodes.items()} == dict.fromkeys(
        NAMES.values(), NEW
    )
    assert all(map(is_ready, nodes.values()))
    assert cordoned(nodes) == set()
    assert nodes["os-w1"]["status"]["capacity"]["pods"] == "77"
    for host, name in NAMES.items():
        assert f"--hostname-override={name}" in foreign.output(host, "cat /etc/default/kubelet")
