"""The adapter to a host's file system, below a root folder."""

from __future__ import annotations

import contextlib
import errno
import fnmatch
import hashlib
import os
import shutil
import stat
from typing import Mapping

from .._core.errors import NodenameError
from .._core.files import SAVE_AS_UTF8

MAX_FILE_BYTES = 512 * 1024
_MAX_LINKS = 40


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def cannot_write(path: str, error: OSError) -> NodenameError:
    return NodenameError(f"cannot write {path}: {error.strerror}. Make room or make it writable, then run again.")


class Disk:
    def __init__(self, root: str = "/") -> None:
        self.root = os.path.realpath(root).rstrip("/")

    def locate(self, path: str) -> str:
        """The real path. Links are followed as a chroot would, so none leads out of the root."""
        if not self.root:
            return os.path.realpath(path)
        done, rest, links = "/", path.split("/"), 0
        while rest:
            step = os.path.normpath(os.path.join(done, rest.pop(0)))
            if not os.path.islink(self.root + step):
                done = step
                continue
            links += 1
            if links > _MAX_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
            target = os.readlink(self.root + step)
            if target.startswith(self.root + "/"):
                target = target[len(self.root) :]
            done, rest = "/" if target.startswith("/") else done, target.split("/") + rest
        return self.root + done

    def exists(self, path: str) -> bool:
        try:
            return os.path.exists(self.locate(path))
        except OSError:
            return False

    def mode(self, path: str) -> int:
        return stat.S_IMODE(os.stat(self.locate(path)).st_mode)

    def read(self, path: str) -> str | None:
        """Raises OSError or ValueError for a file that exists and cannot be read."""
        try:
            with open(self.locate(path), "rb", opener=_open_without_waiting) as file:
                if stat.S_ISFIFO(os.fstat(file.fileno()).st_mode):
                    raise ValueError("it is a pipe")
                data = file.read(MAX_FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            return None
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES // 1024} KiB")
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise ValueError(f"the byte {data[error.start]:#x} on line {line} is not utf-8. {SAVE_AS_UTF8}") from None

    def glob(self, pattern: str) -> list[str]:
        folder, _, name = pattern.rpartition("/")
        try:
            entries = os.listdir(self.locate(folder))
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [f"{folder}/{entry}" for entry in sorted(fnmatch.filter(entries, name)) if not entry.startswith(".")]

    def walk(self, folder: str) -> list[str]:
        """The files in a folder and in its subfolders."""
        paths = []
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.locate(folder)) as entries:
            for entry in entries:
                path = f"{folder.rstrip('/')}/{entry.name}"
                paths += self.walk(path) if entry.is_dir(follow_symlinks=False) else [path]
        return paths

    def remove(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._plain_file(path))

    def write(self, texts: Mapping[str, str], modes: Mapping[str, int] | None = None) -> None:
        """Replace files whole. All are written beside their targets first, so a full disk changes none.

        A file keeps its owner, and its mode unless `modes` gives one.
        """
        staged: dict[str, str] = {}
        path = ""
        try:
            for path, text in texts.items():
                target = self._plain_file(path)
                folder, name = os.path.split(target)
                os.makedirs(folder, exist_ok=True)
                staged[target] = os.path.join(folder, f".{name}.nodename")
                _stage(staged[target], target, text, (modes or {}).get(path))
            for path, temporary in staged.items():
                os.replace(temporary, path)
        except OSError as error:
            raise cannot_write(path, error) from None
        finally:
            for temporary in staged.values():
                with contextlib.suppress(OSError):
                    os.unlink(temporary)

    def _plain_file(self, path: str) -> str:
        """The real path, if it may be replaced. A masked unit is a link to /dev/null, which must stay a device."""
        target = self.locate(path)
        if target == f"{self.root}/dev/null" or (os.path.exists(target) and not os.path.isfile(target)):
            raise NodenameError(f"cannot change {path}: {target} is not a plain file. Move {path} away.")
        return target


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)


def _stage(temporary: str, target: str, text: str, mode: int | None) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(temporary)
    with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    if os.path.exists(target):
        old = os.stat(target)
        os.chown(temporary, old.st_uid, old.st_gid)
        shutil.copystat(target, temporary)  # carries the SELinux label too
        os.utime(temporary)
    elif mode is None:
        mode = 0o644
    if mode is not None:
        os.chmod(temporary, mode)
