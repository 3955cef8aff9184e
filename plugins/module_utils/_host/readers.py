"""Two ways to read a host's files: keeping copies for the controller, or only searching."""

from __future__ import annotations

import contextlib

from .._core.secrets import hidden_file
from .disk import Disk, digest
from .snapshot_types import FileCopy


class Recorder:
    """Files that keep a copy, without secrets, of all that is read through them."""

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.files: dict[str, FileCopy] = {}
        self.unreadable: dict[str, str] = {}

    def peek(self, path: str) -> str | None:
        """Read a file whose text is not to be kept."""
        try:
            return self.disk.read(path)
        except (OSError, ValueError) as error:
            self.unreadable[path] = getattr(error, "strerror", None) or str(error)
            return None

    def read(self, path: str) -> str | None:
        if path not in self.files:
            text = self.peek(path)
            if text is None:
                return None
            self.files[path] = {"text": hidden_file(path, text), "digest": digest(text), "mode": self.disk.mode(path)}
        return str(self.files[path]["text"])

    def glob(self, pattern: str) -> list[str]:
        try:
            return self.disk.glob(pattern)
        except OSError as error:
            self.unreadable[pattern.rpartition("/")[0]] = str(error.strerror)
            return []

    def walk(self, folder: str, ending: str) -> list[str]:
        try:
            return [path for path in self.disk.walk(folder) if path.endswith(ending)]
        except OSError as error:
            self.unreadable[folder] = str(error.strerror)
            return []


class Skimmer:
    """Files to search through, of which no copy is kept."""

    def __init__(self, disk: Disk) -> None:
        self.disk = disk

    def read(self, path: str) -> str | None:
        with contextlib.suppress(OSError, ValueError):
            return self.disk.read(path)
        return None

    def glob(self, pattern: str) -> list[str]:
        with contextlib.suppress(OSError):
            return self.disk.glob(pattern)
        return []
