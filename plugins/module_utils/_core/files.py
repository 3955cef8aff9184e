"""A host's files as plain data, so that the same rules run on the host and on the controller."""

from __future__ import annotations

import contextlib
import fnmatch
from typing import Iterator, Mapping, Protocol

from .errors import NodenameError

SAVE_AS_UTF8 = "Save it as UTF-8"


def line_number(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


@contextlib.contextmanager
def at_line(text: str, position: int) -> Iterator[None]:
    """Add the line of `position` to an error."""
    try:
        yield
    except NodenameError as error:
        raise NodenameError(f"on line {line_number(text, position)}, {error}") from None


class Files(Protocol):
    def read(self, path: str) -> str | None:
        """The file's text, or None if there is no such file."""

    def glob(self, pattern: str) -> list[str]:
        """The sorted paths that match. Only the last part of the pattern may hold wildcards."""


class FileCopies:
    """Files that were read earlier. One that could not be read is an error, never an absent file."""

    def __init__(self, texts: Mapping[str, str], unreadable: Mapping[str, str] | None = None) -> None:
        self.texts = dict(texts)
        self.unreadable = dict(unreadable or {})

    def read(self, path: str) -> str | None:
        if path in self.unreadable:
            reason = self.unreadable[path]
            remedy = "" if reason.endswith(SAVE_AS_UTF8) else " Fix the file or its permissions."
            raise NodenameError(f"cannot read {path}: {reason}.{remedy}")
        return self.texts.get(path)

    def glob(self, pattern: str) -> list[str]:
        folder, _, name = pattern.rpartition("/")
        if folder in self.unreadable:
            self.read(folder)
        inside = [path for path in (*self.texts, *self.unreadable) if path.rpartition("/")[0] == folder]
        names = (path.rpartition("/")[2] for path in inside)
        return [f"{folder}/{entry}" for entry in sorted(fnmatch.filter(names, name)) if not entry.startswith(".")]

    def with_texts(self, texts: Mapping[str, str]) -> FileCopies:
        return FileCopies({**self.texts, **texts}, self.unreadable)
