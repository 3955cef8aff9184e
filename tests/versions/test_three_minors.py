"""A cluster is installed with kubeadm's format v1beta3, and taken across three minor versions."""

from tests.cluster.session import own_lab
from tests.cluster.site import Site, cordoned
from tests.support.kubernetes import LEGACY, OLD

VERSIONS = (LEGACY, "v1.31.4", "v1.32.3", OLD)
# kubeadm before 1.31 asks crictl whether the runtime answers and has an image. Debian has no crictl.
CRICTL = """#!/bin/sh
for last; do :; done
case " $* " in
  *" inspecti "*) ctr --namespace k8s.io images list --quiet | grep -qFx "$last" ;;
  *" info "*) ctr version >/dev/null ;;
  *) exit 1 ;;
esac
"""


def test_a_cluster_keeps_its_names_across_three_minors(tmp_path_factory, tmp_path):
    with own_lab(tmp_path_factory, ("cp1", "w1"), VERSIONS) as lab:
        for host in lab.hosts:
            lab.run(host, "install <(cat) /usr/local/bin/crictl", stdin=CRICTL)
        hosts = {"cp1": {"nodename_kube_source": "binary"}, "w1": {"nodename_kube_source": "package"}}
        site = Site(lab, tmp_path, hosts, nodename_api_endpoint=lab.api_endpoint)
        site.play("install", kube_version=LEGACY).ok()
        assert "kubeadm.k8s.io/v1beta3" in site.output("w1", "cat /etc/kubernetes/kubeadm-join.yaml")
        names = set(site.nodes())
        site.play("upgrade", kube_version=VERSIONS[2]).fails("skips a minor version")
        for version in VERSIONS[1:]:
            site.play("upgrade", kube_version=version).ok()
            nodes = site.nodes()
            assert {node["status"]["nodeInfo"]["kubeletVersion"] for node in nodes.values()} == {version}
            assert (site.version(), set(nodes), cordoned(nodes)) == (version, names, set())
        stored = site.get("configmap", "kubeadm-config", "--namespace=kube-system")["data"]["ClusterConfiguration"]
        assert "kubeadm.k8s.io/v1beta4" in stored
        assert site.audit()[1] == {}
