"""One renewal, one change and one rollback, each on a part of the cluster. tests/upkeep has the whole."""

import pytest

from tests.cluster.lab import eventually
from tests.cluster.session import own_lab
from tests.cluster.site import Site, is_ready
from tests.cluster.upkeep import api_keeps_answering, give, lasts, node_of, wait_until_expired
from tests.support.kubernetes import OLD
from tests.support.sandbox import CERTIFICATE

HOSTS = ("cp1", "cp2", "w1")
MANIFEST = "/etc/kubernetes/manifests/kube-apiserver.yaml"
SHORT = f"""apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: {OLD}
certificateValidityPeriod: 2s
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A cluster of its own, so that these tests run beside the shared one's."""
    with own_lab(tmp_path_factory, HOSTS) as lab:
        settings = {"nodename_api_endpoint": lab.api_endpoint, "nodename_kube_source": "binary"}
        site = Site(lab, tmp_path_factory.mktemp("site"), {host: {} for host in HOSTS}, **settings)
        site.play("install", kube_version=OLD).ok()
        yield site


def test_a_control_plane_and_a_kubelet_whose_certificates_have_expired_are_renewed(site):
    node = node_of(site, "w1")["metadata"]
    subject = f"--org system:nodes --client-name system:node:{node['name']}"
    user = f"kubeadm kubeconfig user {subject} --validity-period 2s --config /tmp/short.yaml"
    site.lab.run("cp2", "cat >/tmp/short.yaml; kubeadm certs renew apiserver --config /tmp/short.yaml", stdin=SHORT)
    pem = site.output("cp2", f'{user} | awk \'/client-/ {{ system("echo " $2 " | base64 -d") }}\'')
    site.lab.run("w1", f"cat >{CERTIFICATE}", stdin=pem)
    wait_until_expired(site, "w1")
    site.lab.run("w1", "systemctl restart kubelet")
    assert not lasts(site, "cp2", seconds=0)

    site.play("renew", "--limit=cp2,w1").ok().ends_with("Summary: 2 of 2 hosts renewed.")

    assert lasts(site, "cp2")
    assert site.output("w1", f"kubectl --kubeconfig=/etc/kubernetes/kubelet.conf get node {node['name']} -o name")
    assert (node_of(site, "w1")["metadata"]["uid"], is_ready(node_of(site, "w1"))) == (node["uid"], True)


def test_a_bad_flag_is_rolled_back_and_a_kubelets_setting_takes_effect(site):
    before = site.output("cp2", f"cat {MANIFEST}")
    give(site, apiserver={"no-such-flag": "1"})
    with api_keeps_answering(site):
        site.play("reconfigure", "--limit=cp2").fails("unknown flag: --no-such-flag", "were restored", "runs again")
    assert site.output("cp2", f"cat {MANIFEST}") == before
    assert is_ready(node_of(site, "cp2"))

    give(site, KubeletConfiguration={"maxPods": 150})
    site.play("reconfigure", "--limit=w1").ok()

    def has_room():
        assert node_of(site, "w1")["status"]["capacity"]["pods"] == "150"

    eventually(has_room, 30)
