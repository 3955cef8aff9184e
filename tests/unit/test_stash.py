import errno
import os
import shutil

import pytest

from ansible_collections.nodename.kube.plugins.module_utils import _paths, _stash
from ansible_collections.nodename.kube.plugins.module_utils._errors import NodenameError

OWN = {"manifests/own.yaml", "pki/oidc/ca.pem"}


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name in ("MANIFESTS", "PKI", "STASH"):
        monkeypatch.setattr(_paths, name, str(tmp_path / name.lower()))
    for path in (*OWN, "manifests/etcd.yaml", "pki/etcd/ca.key"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(path)
    return tmp_path


def files(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_only_the_users_files_outlive_a_reset(root):
    _stash.save()
    shutil.rmtree(_paths.MANIFESTS)
    shutil.rmtree(_paths.PKI)
    _stash.save()  # as the run after an interruption does
    _stash.put_back(_paths.PKI)
    assert (_stash.finish(), _stash.finish()) == (True, False)
    assert files(root) == {path: path for path in OWN}


def test_a_full_disk_leaves_no_part_of_a_file(root, monkeypatch):
    def fill(_source, target, **_):
        with open(target, "w") as file:
            file.write("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(shutil, "copy2", fill)
    with pytest.raises(NodenameError, match=r"cannot write .*own\.yaml: No space left on device"):
        _stash.save()
    assert files(root / "stash") == {}
