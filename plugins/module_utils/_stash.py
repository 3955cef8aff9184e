"""Keep the user's static pods and certificates through `kubeadm reset`, which empties their folders."""

from __future__ import annotations

import contextlib
import os
import re
import shutil

from . import _paths
from ._disk import cannot_write

_KUBEADMS_OWN = re.compile(
    r"(etcd|kube-apiserver|kube-controller-manager|kube-scheduler)\.yaml"
    r"|(ca|sa|apiserver(-kubelet-client|-etcd-client)?|front-proxy-(ca|client))\.(crt|key|pub)"
    r"|etcd/(ca|server|peer|healthcheck-client)\.(crt|key)"
)


def _copy_whole(source: str, copy: str) -> None:
    folder, name = os.path.split(copy)
    partial = os.path.join(folder, f".{name}.nodename")
    try:
        os.makedirs(folder, exist_ok=True)
        if os.path.lexists(partial):
            os.unlink(partial)
        os.replace(shutil.copy2(source, partial, follow_symlinks=False), copy)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(partial)
        raise cannot_write(copy, error) from None


def _copy(source: str, target: str) -> None:
    for folder, _, names in os.walk(source):
        for name in names:
            relative = os.path.relpath(os.path.join(folder, name), source)
            copy = os.path.join(target, relative)
            if not _KUBEADMS_OWN.fullmatch(relative) and not os.path.lexists(copy):
                _copy_whole(os.path.join(folder, name), copy)


def _stash_of(folder: str) -> str:
    return f"{_paths.STASH}/{os.path.basename(folder)}"


def save() -> None:
    os.makedirs(_paths.STASH, mode=0o700, exist_ok=True)
    for folder in (_paths.MANIFESTS, _paths.PKI):
        _copy(folder, _stash_of(folder))


def put_back(folder: str) -> None:
    _copy(_stash_of(folder), folder)


def finish() -> bool:
    """Static pods return only after the join, since kubeadm wants their folder empty."""
    if not os.path.isdir(_paths.STASH):
        return False
    put_back(_paths.MANIFESTS)
    shutil.rmtree(_paths.STASH)
    return True
