"""The files share one cluster, and run in the order of their numbers. Its worker is like Amazon Linux."""

import shutil

import pytest

from tests.cluster.session import session_lab
from tests.cluster.site import Site
from tests.platforms import amazon_linux
from tests.support.kubernetes import OLD, require


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    require(all(map(shutil.which, ("dnf", "rpmbuild", "createrepo_c"))), "install tests/platforms/packages.txt")
    with session_lab(tmp_path_factory, ("cp1", "w1")) as up:
        if up.run("w1", "test -e /srv/rpm", check=False).returncode:
            amazon_linux.convert(up, "w1")
        yield up


@pytest.fixture(scope="session")
def site(lab, tmp_path_factory):
    """The worker's name is its hostname by DHCP. Nothing answers at the first DNS address."""
    hosts = {"cp1": {}, "w1": {"nodename_package_url": amazon_linux.PACKAGE_URL, "nodename_strategy": "local_hostname"}}
    settings = {"nodename_api_endpoint": lab.api_endpoint, "nodename_cluster_dns": "10.77.0.1,10.96.0.10"}
    site = Site(lab, tmp_path_factory.mktemp("site"), hosts, nodename_kube_source="package", **settings)
    if lab.run("w1", "test -e /etc/kubernetes/kubelet.conf", check=False).returncode:
        site.play("install", kube_version=OLD).ok()
    return site
