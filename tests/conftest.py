import pytest

from tests.support.metadata import MetadataServer
from tests.support.sandbox import Sandbox


@pytest.fixture
def sandbox(tmp_path):
    with MetadataServer({}) as metadata:
        yield Sandbox(tmp_path, metadata)
