"""Download Kubernetes' programs into a folder, and check them against their SHA-256 files."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
from typing import IO, Callable

from .._core.errors import NodenameError
from .._core.programs import run
from .._host.disk import Disk, cannot_write
from .origins import Opener, Origin, download_text, downloading

_CHUNK_BYTES = 1024 * 1024


def _checksum(stream: IO[bytes], copy: Callable[[bytes], object] = len) -> str:
    found = hashlib.sha256()
    for chunk in iter(lambda: stream.read(_CHUNK_BYTES), b""):
        found.update(chunk)
        copy(chunk)
    return found.hexdigest()


def _is_current(path: str, wanted: str) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return os.access(path, os.X_OK) and _checksum(file) == wanted
    return False


def _stage(opener: Opener, url: str, target: str, staged: str) -> bool:
    """False if `target` is that program already."""
    wanted = "".join(download_text(opener, f"{url}.sha256").lower().split()[:1])
    if _is_current(target, wanted):
        return False
    with open(staged, "wb") as file:
        with downloading(opener, url) as answer:
            found = _checksum(answer, file.write)
        file.flush()
        os.fsync(file.fileno())
    if found != wanted:
        name = os.path.basename(target)
        raise NodenameError(f"the download of {name} does not match {name}.sha256. Check nodename_binary_url.")
    os.chmod(staged, 0o755)
    return True


def install(opener: Opener, disk: Disk, origin: Origin, bin_dir: str) -> bool:
    """Whether any was new. None takes its place before all have arrived."""
    folder = disk.locate(bin_dir)
    staged = {name: f"{folder}/.{name}.nodename" for name in origin["names"]}
    try:
        os.makedirs(folder, exist_ok=True)
        new = {}
        for name, path in staged.items():
            if _stage(opener, f"{origin['url']}/{name}", f"{folder}/{name}", path):
                new[f"{folder}/{name}"] = path
        for target, path in new.items():
            os.replace(path, target)
    except OSError as error:
        raise cannot_write(bin_dir, error) from None
    finally:
        for path in staged.values():
            with contextlib.suppress(OSError):
                os.unlink(path)
    if new and shutil.which("restorecon"):  # SELinux has a label of its own for the kubelet
        run(["restorecon", *new], check=False)
    return bool(new)
