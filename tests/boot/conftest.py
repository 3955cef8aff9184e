"""One control plane and a group of two workers. The tests share them, and run in order."""

import pytest

from tests.cluster.group import open_group
from tests.cluster.session import session_lab
from tests.cluster.site import Site
from tests.support.kubernetes import NEW


@pytest.fixture(scope="session")
def group(tmp_path_factory):
    with session_lab(tmp_path_factory, ("cp1", "w1", "w2")) as lab:
        site = Site(lab, tmp_path_factory.mktemp("site"), {"cp1": {}}, nodename_api_endpoint=lab.api_endpoint)
        site.play("install", kube_version=NEW).ok()
        with open_group(site) as opened:
            yield opened
