"""The admin kubeconfig that install saves on the controller."""

import pytest
import yaml

from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.kubeconfig import save


def config(authorities=("ours",), server="https://api:6443", user="admin", key="SECRET"):
    clusters = [
        {"name": each, "cluster": {"certificate-authority-data": each, "server": server}} for each in authorities
    ]
    return yaml.safe_dump({"clusters": clusters, "users": [{"name": user, "user": {"client-key-data": key}}]})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config"


def test_it_is_saved_once_and_for_the_user_alone(tmp_path):
    path = tmp_path / "new/config"
    assert (save(path, config(), write=False), path.parent.exists()) == (True, False)
    assert [save(path, config(), write=True) for _ in range(2)] == [True, False]
    path.chmod(0o644)
    assert (save(path, config(), write=False), path.stat().st_mode & 0o777) == (True, 0o644)
    assert (save(path, config(), write=True), path.stat().st_mode & 0o777, path.read_text()) == (True, 0o600, config())


def test_an_earlier_copy_keeps_its_edits_and_gets_renewed_credentials(path):
    path.write_text(config(server="https://tunnel"))
    path.chmod(0o600)
    assert not save(path, config(), write=True)
    assert save(path, config(key="RENEWED"), write=True)
    assert path.read_text() == config(server="https://tunnel", key="RENEWED")


@pytest.mark.parametrize("admin", [config(), ""], ids=["a cluster", "no cluster yet"])
@pytest.mark.parametrize(
    "text", [config(["other"]), config(["ours", "other"]), config(user="me"), "SECRET: [", "SECRET", "clusters: 1"]
)
def test_any_other_file_is_refused_without_being_quoted(path, text, admin):
    path.write_text(text)
    with pytest.raises(NodenameError, match="Move that file away") as raised:
        save(path, admin, write=True)
    assert (path.read_text(), "SECRET" in str(raised.value)) == (text, False)


def test_a_path_that_cannot_be_written_is_refused_beforehand(path):
    with pytest.raises(NodenameError, match="not a plain file"):
        save(path.parent, "", write=False)
    path.touch()
    with pytest.raises(NodenameError, match="no writable folder"):
        save(path / "below", "", write=False)
