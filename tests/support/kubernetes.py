"""Real Kubernetes programs for the tests. `python -m tests.support.kubernetes` installs them ahead of a run.

They come from conda-forge, or from `$NODENAME_KUBE_DIR/<version>/bin` when that variable is set.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

OLD = "v1.33.4"
NEW = "v1.34.3"
# Its kubeadm predates the v1beta4 configuration format. Most tests need nothing else of this release.
LEGACY = "v1.30.3"

TOOLS = ("kubeadm", "kubelet", "kubectl")
SERVERS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy")


class Unavailable(Exception):
    """The programs are not here and cannot be installed."""


def require(condition, reason):
    """Skip the test unless `condition` holds; with NODENAME_NO_SKIP=1, fail it."""
    if condition:
        return
    if os.environ.get("NODENAME_NO_SKIP") == "1":
        pytest.fail(f"{reason} (NODENAME_NO_SKIP=1 forbids skipping)", pytrace=False)
    pytest.skip(reason)


def binaries(version):
    """The folder with the programs of `version`, installed if need be. Skips the test where that is impossible."""
    try:
        return install(version)
    except Unavailable as error:
        reason = str(error)
    return require(False, reason)


def cache_dir():
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nodename-kube"


@contextmanager
def locked(path):
    """Hold an exclusive lock on the file `path`, against other processes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def install(version, whole=False):
    """As `binaries`, for use outside a test: raises Unavailable. Only with `whole` does LEGACY have all programs."""
    whole = whole or version != LEGACY
    named = os.environ.get("NODENAME_KUBE_DIR")
    if named:
        folder = Path(named).resolve() / version / "bin"
        missing = _missing(folder, whole)
        if missing:
            raise Unavailable(f"{folder}, named by NODENAME_KUBE_DIR, lacks {', '.join(missing)}")
        return folder

    prefix = cache_dir() / version
    done = prefix / ".complete"
    with locked(cache_dir() / f"{version}.lock"):
        if not done.exists() or _missing(prefix / "bin", whole):
            _create(prefix, version, whole)
            done.touch()
    return prefix / "bin"


def _missing(folder, whole):
    wanted = TOOLS + SERVERS if whole else ("kubeadm",)
    return [name for name in wanted if not os.access(folder / name, os.X_OK)]


def _create(prefix, version, whole):
    parts = ("server", "client") if whole else ("node",)
    conda_install(prefix, *(f"kubernetes-{part}={version.lstrip('v')}" for part in parts))
    if missing := _missing(prefix / "bin", whole):
        raise Unavailable(f"conda-forge's Kubernetes {version} lacks {', '.join(missing)}")


def conda_install(prefix, *packages):
    if not shutil.which("micromamba"):
        raise Unavailable(
            f"{packages[0]} is not installed: put micromamba on PATH. For Kubernetes, you may instead "
            "set NODENAME_KUBE_DIR to a folder that holds VERSION/bin"
        )
    shutil.rmtree(prefix, ignore_errors=True)
    created = subprocess.run(
        ["micromamba", "create", "-q", "-y", "-p", str(prefix), "-c", "conda-forge", *packages],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if created.returncode:
        raise Unavailable(f"micromamba could not install {packages[0]}: {created.stderr.strip()[-500:]}")


if __name__ == "__main__":
    try:
        for release in (OLD, NEW, LEGACY):
            print(install(release))
    except Unavailable as error:
        sys.exit(str(error))
