"""Keep the user's files through `kubeadm reset`, which empties their folders."""

from __future__ import annotations

import contextlib
import filecmp
import os
import re
import shutil
import stat
from typing import Iterator

from .._core import paths
from .._core.errors import NodenameError
from .._host.disk import cannot_write

MAX_BYTES = 256 * 1024 * 1024
_KUBEADMS_OWN = re.compile(
    r"(etcd|kube-apiserver|kube-controller-manager|kube-scheduler)\.yaml"
    r"|(ca|sa|apiserver(-kubelet-client|-etcd-client)?|front-proxy-(ca|client))\.(crt|key|pub)"
    r"|etcd/(ca|server|peer|healthcheck-client)\.(crt|key)"
)
# Its identity, its pods' state, and what kubeadm writes anew.
_KUBELETS_OWN = re.compile(
    r"pki|pods|plugins|plugins_registry|device-plugins|pod-resources|checkpoints|image_manager|lost\+found"
    r"|\w+_state|\w+_checkpoint|config\.yaml|instance-config\.yaml|kubeadm-flags\.env"
)
_NOT_SUPER_ADMIN = re.compile(r"(?!super-admin\.conf$).*")


def _not_begun() -> str:
    """While this file is there, no reset has begun, so the host's own files are the better ones."""
    return f"{paths.STASH}/.before-reset"


def _folders() -> dict[str, re.Pattern[str]]:
    """Each folder, and what is left out of it."""
    return {
        paths.MANIFESTS: _KUBEADMS_OWN,
        paths.PKI: _KUBEADMS_OWN,
        paths.KUBELET_FOLDER: _KUBELETS_OWN,
        paths.KUBERNETES: _NOT_SUPER_ADMIN,
    }


def _entries(root: str, left_out: re.Pattern[str], below: str = "") -> Iterator[str]:
    """Files and links, relative to `root`."""
    with contextlib.suppress(FileNotFoundError):
        for name in sorted(os.listdir(os.path.join(root, below))):
            relative = os.path.join(below, name)
            if left_out.fullmatch(relative) or name.endswith(".nodename"):
                continue
            mode = os.lstat(os.path.join(root, relative)).st_mode
            if stat.S_ISDIR(mode):
                yield from _entries(root, left_out, relative)
            elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                yield relative


def _make_folder(source: str, copy: str) -> None:
    if not os.path.isdir(copy):
        _make_folder(os.path.dirname(source), os.path.dirname(copy))
        os.mkdir(copy)
        shutil.copymode(source, copy)


def _copy_whole(source: str, copy: str) -> None:
    folder, name = os.path.split(copy)
    partial = os.path.join(folder, f".{name}.nodename")
    try:
        _make_folder(os.path.dirname(source), folder)
        if os.path.lexists(partial):
            os.unlink(partial)
        owner = os.lstat(source)
        os.lchown(shutil.copy2(source, partial, follow_symlinks=False), owner.st_uid, owner.st_gid)
        os.replace(partial, copy)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(partial)
        raise cannot_write(copy, error) from None


def _stash_of(folder: str) -> str:
    return f"{paths.STASH}/{os.path.basename(folder)}"


def _same(source: str, copy: str) -> bool:
    return os.path.isfile(source) and os.path.isfile(copy) and filecmp.cmp(source, copy, shallow=False)


def _copy_in() -> None:
    pairs = [
        (f"{folder}/{relative}", f"{_stash_of(folder)}/{relative}")
        for folder, left_out in _folders().items()
        for relative in _entries(folder, left_out)
    ]
    sizes = {source: os.lstat(source).st_size for source, _ in pairs}
    if sum(sizes.values()) > MAX_BYTES:
        raise NodenameError(
            f"your files in the folders that kubeadm reset empties are past the limit of {MAX_BYTES // 2**20} MiB. "
            f"Move them elsewhere; the largest is {max(sizes, key=sizes.__getitem__)}."
        )
    for source, copy in pairs:
        if not _same(source, copy):
            _copy_whole(source, copy)


def discard_unused() -> None:
    """Drop a stash that no reset has followed."""
    if os.path.exists(_not_begun()):
        shutil.rmtree(paths.STASH)


def save() -> None:
    """After a reset has begun, what is left on the host is added to the stash and nothing is taken out."""
    discard_unused()
    try:
        if not os.path.isdir(paths.STASH):
            os.makedirs(paths.STASH, mode=0o700)
            with open(_not_begun(), "wb"):
                pass
        _copy_in()
    except (OSError, NodenameError) as error:
        discard_unused()
        raise cannot_write(paths.STASH, error) if isinstance(error, OSError) else error from None


def begin_reset() -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(_not_begun())


def put_back(*folders: str) -> None:
    for folder in folders:
        for relative in _entries(_stash_of(folder), _folders()[folder]):
            if not os.path.lexists(f"{folder}/{relative}"):
                _copy_whole(f"{_stash_of(folder)}/{relative}", f"{folder}/{relative}")


def finish() -> bool:
    """Static pods return only after the join, since kubeadm wants their folder empty."""
    discard_unused()
    if not os.path.isdir(paths.STASH):
        return False
    put_back(*_folders())
    shutil.rmtree(paths.STASH)
    return True
