import pytest

from ansible_collections.nodename.kube.plugins.plugin_utils._model import screen
from tests.support.metadata import MetadataServer
from tests.support.sandbox import Sandbox


@pytest.fixture(autouse=True)
def _no_terminal(monkeypatch):
    """Tables are as wide as in a log, whichever terminal the tests run in."""
    monkeypatch.setattr(screen, "WIDTH", screen.WITHOUT_TERMINAL)


@pytest.fixture
def sandbox(tmp_path):
    with MetadataServer({}) as metadata:
        yield Sandbox(tmp_path, metadata)
