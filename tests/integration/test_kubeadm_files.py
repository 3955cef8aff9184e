"""The files for kubeadm, judged by the real program in each configuration format."""

import pytest

from tests.support import ansible
from tests.support.kubernetes import LEGACY, NEW, binaries
from tests.support.steps import configure

INIT, JOIN = "/etc/kubernetes/kubeadm-init.yaml", "/etc/kubernetes/kubeadm-join.yaml"
TOKEN = "abcdef.0123456789abcdef"
DISCOVERY = {"nodename_api_endpoint": "10.0.0.9", "nodename_join_token": TOKEN, "nodename_ca_cert_hash": "ab" * 32}
# Without an address, kubeadm would look for a default route on the machine that runs the tests.
ADDRESS = {"localAPIEndpoint": {"advertiseAddress": "10.0.0.1"}}
OVERRIDES = {
    "InitConfiguration": {**ADDRESS, "nodeRegistration": {"kubeletExtraArgs": {"max-pods": 50}, "taints": []}},
    "JoinConfiguration": {
        "controlPlane": ADDRESS,
        "nodeRegistration": {"kubeletExtraArgs": [{"name": "max-pods", "value": 50}]},
    },
    "ClusterConfiguration": {
        "apiServer": {"extraArgs": {"profiling": False}},
        "networking": {"dnsDomain": "k.example"},
    },
    "KubeletConfiguration": {"failSwapOn": False},
    "KubeProxyConfiguration": {"conntrack": {"maxPerCore": 0}},
}
BY_FILE = {"JoinConfiguration": {"discovery": {"file": {"kubeConfigPath": "https://cluster.example/info"}}}}


def with_kubeadm(sandbox, version):
    """The environment of a run whose hosts have this kubeadm, and no kube_version."""
    del sandbox.vars["kube_version"]
    return {"PATH": f"{binaries(version)}:{ansible.environment()['PATH']}"}


@pytest.mark.parametrize("version", [LEGACY, NEW])
def test_every_file_passes_validation(sandbox, version):
    sandbox.vars.update(DISCOVERY, kube_version=version, nodename_kubeadm_overrides=OVERRIDES)
    sandbox.vars.update(nodename_cloud_provider="external", nodename_cluster_dns="169.254.20.10,fd00::a")
    files = {
        sandbox.add("cp1", "kube_control_plane", nodename_kube_proxy="none"): INIT,
        sandbox.add("cp2", "kube_control_plane", nodename_certificate_key="12" * 32): JOIN,
        sandbox.add("digits", kube_node_name="0123"): JOIN,
        sandbox.add("by-file", nodename_kubeadm_overrides=BY_FILE): JOIN,
    }
    for host, path in files.items():
        configure(host, "kubeadm")
        ansible.run(binaries(version) / "kubeadm", "config", "validate", "--config", host.path(path)).ok()
        assert ('"50"' in host.read(path)) == (host.name != "by-file")


def test_the_hosts_kubeadm_gives_the_version_and_accepts_a_file_without_a_token(sandbox):
    host = sandbox.add("w")
    run = sandbox.play("configure", env=with_kubeadm(sandbox, LEGACY)).ok()
    assert "not validated" not in run.output
    assert "kubeadm.k8s.io/v1beta3" in host.read(JOIN)
    assert "token" not in host.read(JOIN)


def test_an_override_that_kubeadm_refuses_stops_every_write(sandbox):
    sandbox.vars.update(DISCOVERY)
    sandbox.add("good")
    sandbox.add("bad", nodename_kubeadm_overrides={"JoinConfiguration": {"nodeRegistration": {"taint": []}}})
    run = sandbox.play("configure", "-vvv", env=with_kubeadm(sandbox, NEW))
    run.fails("bad: kubeadm config validate failed", "nodeRegistration.taint", "Check nodename_kubeadm_overrides")
    assert TOKEN not in run.output
    assert sandbox.files() == {"good": {}, "bad": {}}
