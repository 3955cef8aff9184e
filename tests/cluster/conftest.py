"""The test files with a number share one cluster, and run in that order."""

import copy

import pytest
import yaml

from tests.cluster import main_cluster
from tests.cluster.session import session_lab
from tests.cluster.site import Site
from tests.support.kubernetes import OLD


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `--dist loadgroup`, the tests that have labs of their own run beside the shared cluster's."""
    for item in items:
        if item.path.parent.name == "cluster":
            item.add_marker(pytest.mark.xdist_group("shared" if "main_lab" in item.fixturenames else "own"))


@pytest.fixture(scope="session")
def main_lab(tmp_path_factory):
    with session_lab(tmp_path_factory) as lab:
        yield lab


@pytest.fixture(scope="session")
def bare_site(main_lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    manifest = folder / "workload.yaml"
    manifest.write_text(yaml.safe_dump_all(main_cluster.WORKLOAD))
    return Site(
        main_lab,
        folder,
        copy.deepcopy(main_cluster.HOSTS),
        nodename_api_endpoint=main_lab.api_endpoint,
        nodename_cluster_dns=",".join(main_cluster.DNS),
        nodename_manifests=[str(manifest)],
    )


@pytest.fixture(scope="session")
def site(bare_site):
    """The cluster, installed if no earlier test has done that."""
    if bare_site.lab.run("w2", "test -e /etc/kubernetes/kubelet.conf", check=False).returncode:
        bare_site.play("install", kube_version=OLD).ok()
    bare_site.rolled_out("deployment/web")
    return bare_site
