"""One cluster that the checkout in KUBESPRAY_DIR builds. The tests run in the order in which they are written."""

import pytest

from tests.cluster.session import session_lab
from tests.kubespray.site import HOSTS, require_kubespray, sprayed


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    require_kubespray()
    with session_lab(tmp_path_factory, HOSTS) as lab:
        yield sprayed(lab, tmp_path_factory.mktemp("site"), {"cp1": {}, "w1": {"nodename_strategy": "local_hostname"}})
