import pytest

from tests.support.apiserver import ApiServer
from tests.support.hosts import open_cluster


@pytest.fixture(scope="session")
def apiserver_session(tmp_path_factory):
    with ApiServer(tmp_path_factory.mktemp("apiserver")) as server:
        yield server


@pytest.fixture
def api(apiserver_session):
    """A real API server with no Nodes. It is cleared after the test, and started again if the test stopped it."""
    yield apiserver_session
    apiserver_session.clear()


@pytest.fixture
def cluster(api, tmp_path):
    """Test hosts around the API server, for the playbooks that run kubeadm. It starts with no host."""
    with open_cluster(tmp_path, api) as opened:
        yield opened
