"""Have kubeadm make files without putting them in place. The results may hold keys, so their tasks hide them."""

from __future__ import annotations

import contextlib
import os
import tempfile
from pathlib import Path
from typing import Iterator, Sequence

from .._core import paths
from .._core.errors import NodenameError
from .._core.programs import run
from .._core.remote import remote
from .._host.disk import Disk
from .._host.tools import find_program
from .._host.writer import current_text

_CONFIG = "kubeadm.conf"


@contextlib.contextmanager
def _workshop(config: str) -> Iterator[Path]:
    """A private folder in memory, with the configuration."""
    with tempfile.TemporaryDirectory(prefix="nodename-", dir="/run") as folder:
        Path(folder, _CONFIG).write_text(config, encoding="utf-8")
        yield Path(folder)


def _kubeadm(folder: Path, bin_dir: str, *args: str) -> str:
    program = find_program("kubeadm", bin_dir)
    if not program:
        raise NodenameError("kubeadm is not installed. Install it at the cluster's version.")
    try:
        return run(
            [program, *args, f"--config={folder / _CONFIG}"], environment={"KUBEADM_INIT_DRYRUN_DIR": str(folder)}
        )
    except NodenameError as error:
        raise NodenameError(f"{str(error).partition(' To see the stack trace')[0]}.") from None


@remote("host_kubeadm")
def require_authority(disk: Disk) -> None:
    if not disk.exists(paths.CA_KEY):
        raise NodenameError(
            f"there is no {paths.CA_KEY}, so the cluster has an external CA, which alone can sign the certificate. "
            "`kubeadm certs generate-csr` makes the requests for it."
        )


@remote("host_kubeadm")
def read_files(disk: Disk, names: Sequence[str]) -> dict[str, str]:
    """Those that exist."""
    return {name: text for name in names if (text := current_text(disk, name)) is not None}


@remote("host_kubeadm", secrets=["config"])
def render(config: str, phases: Sequence[str], bin_dir: str) -> dict[str, str]:
    """What these phases of `kubeadm init` would write, by the files' own names. A phase only warns of a typo."""
    with _workshop(config) as folder:
        try:
            _kubeadm(folder, bin_dir, "config", "validate")
        except NodenameError as error:
            raise NodenameError(f"{error} Correct nodename_kubeadm_overrides.") from None
        for phase in phases:
            _kubeadm(folder, bin_dir, "init", "phase", *phase.split(), "--dry-run")
        return {path.name: path.read_text(encoding="utf-8") for path in folder.rglob("*.yaml")}


@remote("host_kubeadm", secrets=["config"])
def sign_apiserver(disk: Disk, config: str, bin_dir: str) -> dict[str, str]:
    """A new certificate and key, by their paths. `config` ends with a ClusterConfiguration that names no folder."""
    require_authority(disk)
    with _workshop("") as folder:
        Path(folder, _CONFIG).write_text(f"{config}certificatesDir: {folder}\n", encoding="utf-8")
        for name in ("ca.crt", "ca.key"):
            os.symlink(f"{paths.PKI}/{name}", folder / name)
        _kubeadm(folder, bin_dir, "init", "phase", "certs", "apiserver")
        return {f"{paths.PKI}/{path.name}": path.read_text(encoding="ascii") for path in folder.glob("apiserver.*")}


@remote("host_kubeadm")
def sign_kubelet(disk: Disk, name: str, config: str, bin_dir: str) -> str:
    """A kubeconfig with a new certificate and key for that Node."""
    require_authority(disk)
    with _workshop(config) as folder:
        return _kubeadm(
            folder, bin_dir, "kubeconfig", "user", "--org=system:nodes", f"--client-name=system:node:{name}"
        )
