"""Read and edit command-line flags inside a string, leaving every other character where it is."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple, Sequence

# Stands for a backslash-newline inside a value, so that an edit keeps the user's line breaks.
CONTINUATION = "\0"

_QUOTED = r""""(?:[^"\\]|\\.?)*"?|'(?:[^'\\]|\\.?)*'?"""
_WORD = re.compile(rf"""(?=[^ \t\r\n\0])(?:[^ \t\r\n"'\\]|\\.?|{_QUOTED})+""", re.DOTALL)
_QUOTING = re.compile(r"""\\(.?)|["']""", re.DOTALL)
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


def splice(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Replace spans of `text`, given in order as start, end and new text."""
    pieces, done = [], 0
    for start, end, new in changes:
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def _unquote(raw: str) -> str:
    """Unlike in a shell, a backslash escapes the next character inside single quotes too."""
    quote = ""

    def replace(match: re.Match[str]) -> str:
        nonlocal quote
        if match[1] is not None:
            return match[1]
        if quote not in ("", match.group()):
            return match.group()
        quote = "" if quote else match.group()
        return ""

    return _QUOTING.sub(replace, raw.replace(CONTINUATION, ""))


def words(line: str) -> list[Word]:
    """Split on whitespace outside quotes, as systemd does with `$VARIABLE` in a command."""
    found = []
    for match in _WORD.finditer(line):
        raw = match.group().rstrip(CONTINUATION)
        found.append(Word(_unquote(raw), match.start(), match.start() + len(raw)))
    return found


def split(line: str) -> list[str]:
    return [word.text for word in words(line)]


def parse(args: Sequence[str]) -> list[Flag]:
    """The flags among `args`, with the positions of their first and last word.

    Kubernetes programs take no positional arguments, so bare words count as part of the flag before them. That
    covers `--flag value`, and keeps a hostname with several domains in one piece.
    """
    flags = []
    for first, arg in enumerate(args):
        match = _FLAG.fullmatch(arg)
        if match:
            end = first + 1
            while end < len(args) and not args[end].startswith("-"):
                end += 1
            value = " ".join(filter(None, [match[2], *args[first + 1 : end]]))
            flags.append(Flag(match[1].replace("_", "-"), value, first, end - 1))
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
        return _append(line, spans, wanted)
    changes = []
    leading = 0
    for flag in found:
        start, end = spans[flag.first].start, spans[flag.last].end
        if value is not None and flag is found[-1]:
            changes.append((start, end, wanted))
        elif flag.first == leading:
            leading = flag.last + 1
            gap = line[end : spans[leading].start if leading < len(spans) else None]
            changes.append((start, end + len(gap) - len(gap.lstrip(" \t")), ""))
        else:
            previous = spans[flag.first - 1].end
            changes.append((previous + len(line[previous:start].rstrip(" \t")), end, ""))
    return splice(line, changes)


def _append(line: str, spans: Sequence[Word], word: str) -> str:
    if not spans:
        return word
    last = spans[-1]
    raw = line[last.start : last.end]
    if len(words(f"{raw} {word}")) == 1:
        # An open quote or a final backslash would swallow what follows it.
        raw = '"' + re.sub(r'(["\\])', r"\\\1", last.text) + '"'
    return splice(line, [(last.start, last.end, f"{raw} {word}")])
