import errno
import os
import shutil

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core import paths
from ansible_collections.nodename.kube.plugins.module_utils._core.errors import NodenameError
from ansible_collections.nodename.kube.plugins.module_utils._kubeadm import stash

OWN = {
    "manifests/own.yaml",
    "pki/oidc/ca.pem",
    "kubelet/seccomp/a.json",
    "kubelet/config.json",
    "kubernetes/super-admin.conf",
}
KUBELETS = ("pki/kubelet.key", "pods/a/token", "cpu_manager_state", "config.yaml", "kubeadm-flags.env")


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name in ("MANIFESTS", "PKI", "STASH"):
        monkeypatch.setattr(paths, name, str(tmp_path / name.lower()))
    monkeypatch.setattr(paths, "KUBERNETES", str(tmp_path / "kubernetes"))
    monkeypatch.setattr(paths, "KUBELET_FOLDER", str(tmp_path / "kubelet"))
    others = ("manifests/etcd.yaml", "pki/etcd/ca.key", "kubernetes/kubelet.conf", *(f"kubelet/{x}" for x in KUBELETS))
    for path in (*OWN, *others):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(path)
    return tmp_path


def files(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def reset():
    stash.begin_reset()
    for folder in (paths.MANIFESTS, paths.PKI, paths.KUBELET_FOLDER, paths.KUBERNETES):
        shutil.rmtree(folder)


def test_a_stash_that_no_reset_followed_is_made_anew(root):
    stash.save()
    (root / "manifests/own.yaml").unlink()
    (root / "kubelet/config.json").write_text("edited")
    stash.save()
    reset()
    stash.finish()
    assert files(root) == {**{path: path for path in OWN - {"manifests/own.yaml"}}, "kubelet/config.json": "edited"}


def test_too_much_is_refused(root, monkeypatch):
    monkeypatch.setattr(stash, "MAX_BYTES", 10)
    with pytest.raises(NodenameError, match=r"the largest is .*super-admin"):
        stash.save()


def test_only_the_users_files_outlive_a_reset(root):
    stash.save()
    reset()
    stash.save()  # as the run after an interruption does
    stash.put_back(paths.PKI)
    assert (stash.finish(), stash.finish()) == (True, False)
    assert files(root) == {path: path for path in OWN}


def test_a_full_disk_leaves_no_part_of_a_file(root, monkeypatch):
    def fill(_source, target, **_):
        with open(target, "w") as file:
            file.write("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(shutil, "copy2", fill)
    with pytest.raises(NodenameError, match=r"cannot write .*own\.yaml: No space left on device"):
        stash.save()
    assert files(root / "stash") == {}
