"""The files share one cluster of three control planes and two workers, and run in the order of their numbers."""

import pytest
import yaml

from tests.cluster import main_cluster
from tests.cluster.session import session_lab
from tests.cluster.site import Site
from tests.support.kubernetes import NEW

HOSTS = ("cp1", "cp2", "cp3", "w1", "w2")


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    with session_lab(tmp_path_factory, HOSTS) as up:
        yield up


@pytest.fixture(scope="session")
def site(lab, tmp_path_factory):
    """Each Node has its host's name, but for cp3's, which has its instance id."""
    folder = tmp_path_factory.mktemp("site")
    manifest = folder / "workload.yaml"
    manifest.write_text(yaml.safe_dump_all(main_cluster.WORKLOAD))
    hosts = {host: {"nodename_strategy": "instance_id" if host == "cp3" else "inventory"} for host in HOSTS}
    settings = {"nodename_api_endpoint": lab.api_endpoint, "nodename_manifests": [str(manifest)]}
    site = Site(lab, folder, hosts, kube_version=NEW, nodename_kube_source="binary", **settings)
    if lab.run("w1", "test -e /etc/kubernetes/kubelet.conf", check=False).returncode:
        site.play("install").ok()
    site.rolled_out("deployment/web")
    return site
