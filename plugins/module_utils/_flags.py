"""Read and edit command-line flags inside a string, leaving every other character where it is."""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

# Stands for a backslash-newline inside a value, so that an edit keeps the user's line breaks.
CONTINUATION = "\0"

_QUOTED = r""""(?:[^"\\]|\\.)*"?|'[^']*'?"""
_WORD = re.compile(rf"""(?=[^\s\0])(?:[^\s"'\\]|\\.?|{_QUOTED})+""", re.DOTALL)
_QUOTING = re.compile(rf"{_QUOTED}|\\.", re.DOTALL)
_FLAG = re.compile(r"--?([A-Za-z][\w-]*)(?:=(.*))?", re.DOTALL)


class Word(NamedTuple):
    text: str
    start: int
    end: int


class Flag(NamedTuple):
    name: str
    value: str
    first: int
    last: int


def _unquote(match: re.Match[str]) -> str:
    piece = match.group()
    if piece[0] == "\\":
        return piece[1]
    inner = piece[1:-1] if len(piece) > 1 and piece[-1] == piece[0] else piece[1:]
    return re.sub(r"\\(.)", r"\1", inner) if piece[0] == '"' else inner


def words(line: str) -> list[Word]:
    """Split on whitespace outside quotes, as systemd does with `$VARIABLE` in a command."""
    found = []
    for match in _WORD.finditer(line):
        raw = match.group().rstrip(CONTINUATION)
        text = _QUOTING.sub(_unquote, raw).replace(CONTINUATION, "")
        found.append(Word(text, match.start(), match.start() + len(raw)))
    return found


def split(line: str) -> list[str]:
    return [word.text for word in words(line)]


def parse(args: Sequence[str]) -> list[Flag]:
    """The flags among `args`, with the positions of their first and last word.

    Kubernetes programs take no positional arguments, so bare words count as part of the flag before them. That
    covers `--flag value`, and keeps a hostname with several domains in one piece.
    """
    flags: list[Flag] = []
    for position, arg in enumerate(args):
        match = _FLAG.fullmatch(arg)
        if match:
            flags.append(Flag(match[1].replace("_", "-"), match[2] or "", position, position))
        elif flags and flags[-1].last == position - 1 and not arg.startswith("-"):
            flags[-1] = flags[-1]._replace(value=f"{flags[-1].value} {arg}".lstrip(), last=position)
    return flags


def values(args: Sequence[str], name: str) -> list[str]:
    return [flag.value for flag in parse(args) if flag.name == name]


def edit(line: str, name: str, value: str | None, add: bool = True) -> str:
    """Leave one `--name=value`, in the place of the last there is, or none if `value` is None.

    An absent flag is appended if `add`. `value` must be one plain word.
    """
    spans = words(line)
    found = [flag for flag in parse([word.text for word in spans]) if flag.name == name]
    wanted = f"--{name}={value}"
    if not found:
        if value is None or not add:
            return line
        end = spans[-1].end if spans else 0
        return f"{line[:end]} {wanted}{line[end:]}" if spans else wanted
    for flag in reversed(found):
        before, after = line[: spans[flag.first].start], line[spans[flag.last].end :]
        if value is not None and flag is found[-1]:
            line = before + wanted + after
        else:
            line = before.rstrip(" \t") + after if flag.first else before + after.lstrip(" \t")
    return line
