"""The files share one cluster, whose first certificates last only minutes, and run in the order of their numbers."""

import pytest
import yaml

from tests.cluster import main_cluster, upkeep
from tests.cluster.session import session_lab
from tests.cluster.site import Site
from tests.support.kubernetes import OLD

HOSTS = ("cp1", "cp2", "w1", "w2")
SHORT_LIVED = {
    "certificateValidityPeriod": "4m",
    "controllerManager": {"extraArgs": {"cluster-signing-duration": "2m"}},
}


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with session_lab(tmp_path_factory, HOSTS) as lab:
        folder = tmp_path_factory.mktemp("site")
        manifest = folder / "workload.yaml"
        manifest.write_text(yaml.safe_dump_all(main_cluster.WORKLOAD))
        settings = {"nodename_api_endpoint": lab.api_endpoint, "nodename_save_kubeconfig": str(folder / "saved.conf")}
        site = Site(lab, folder, {host: {} for host in HOSTS}, nodename_kube_source="binary", **settings)
        if lab.run("w2", "test -e /etc/kubernetes/kubelet.conf", check=False).returncode:
            upkeep.give(site, ClusterConfiguration=SHORT_LIVED)
            site.play("install", kube_version=OLD, nodename_manifests=[str(manifest)]).ok()
        upkeep.give(site, ClusterConfiguration={"certificateValidityPeriod": "8760h"})
        yield site
