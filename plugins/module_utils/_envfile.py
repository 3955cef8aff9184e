"""systemd's EnvironmentFile format, which looks like shell and is not."""

from __future__ import annotations

import re
from typing import Callable, Collection, Iterator, NamedTuple

from ._errors import NodenameError
from ._flags import CONTINUATION, splice, words

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
# A carriage return ends a line just as a line feed does.
_ENTRY = re.compile(
    r"(?<![^\r\n])[ \t]*(?:[#;][^\r\n]*|(?P<key>[^=\r\n \t][^=\r\n]*)="
    rf"(?P<quoted>(?:[ \t]*(?:{_QUOTED}))*)(?P<bare>(?:[^\\\r\n]|\\.?)*))",
    re.DOTALL,
)
_SHELL_KEY = re.compile(r"(?:export[ \t]+)?(\w+)[ \t]*")


class Assignment(NamedTuple):
    key: str
    value: str
    start: int
    end: int


def _unescape_quoted(text: str) -> str:
    return re.sub(r'\\([\n"\\`$])', lambda match: CONTINUATION if match[1] == "\n" else match[1], text)


def _unescape_bare(text: str) -> str:
    """Blanks at either end are dropped, unless they are escaped."""
    pieces = re.split(r"\\(.?)", text.lstrip(" \t"), flags=re.DOTALL)
    pieces[-1] = pieces[-1].rstrip(" \t")
    return "".join(CONTINUATION if piece in ("\r", "\n") else piece for piece in pieces)


def _entries(text: str) -> Iterator[re.Match[str]]:
    for match in _ENTRY.finditer(text):
        if match["key"] is None:
            continue
        if match["bare"].lstrip().startswith(("'", '"')):
            line = text.count("\n", 0, match.start()) + 1
            raise NodenameError(f"the quote that opens on line {line} is never closed. Close it")
        yield match


def _assignments(text: str) -> Iterator[Assignment]:
    for match in _entries(text):
        pieces = re.findall(_QUOTED, match["quoted"], re.DOTALL)
        quoted = "".join(piece[1:-1] if piece[0] == "'" else _unescape_quoted(piece[1:-1]) for piece in pieces)
        value = quoted + _unescape_bare(match["bare"])
        yield Assignment(match["key"].strip(), value, match.end("key") + 1, match.end())


def parse(text: str) -> dict[str, str]:
    """The variables as systemd sees them. It drops a line that starts with `export` or a byte-order mark."""
    return {
        item.key: item.value.replace(CONTINUATION, "")
        for item in _assignments(text)
        if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", item.key)
    }


def _split_comment(bare: str) -> tuple[str, str]:
    """An unquoted value, and what a shell would take for a comment at its end."""
    last_line, end = bare.rfind("\n"), 0
    for word in words(bare):
        if word.start > max(last_line, 0) and bare[word.start] == "#":
            return bare[:end], bare[word.start :] + "\n"
        end = word.end
    return bare, ""


def tidy(text: str, keys: Collection[str]) -> str:
    """Rewrite the shell habits in the assignments to `keys`, so that systemd reads what the user meant."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    changes = []
    for match in _entries(text):
        key = _SHELL_KEY.fullmatch(match["key"])
        if key and key[1] in keys:
            bare, comment = _split_comment(match["bare"])
            if comment or key[1] != match["key"].strip():
                changes.append((match.start(), match.end(), f"{comment}{key[1]}={match['quoted']}{bare}"))
    return splice(text, changes)


def _render(value: str, old: str = "") -> str:
    """What the `old` text kept from a shell that sources the file is still kept from it."""
    single = old.lstrip().startswith("'")
    if single and "'" not in value and CONTINUATION not in value:
        return f"'{value}'"
    special = r'(["\\$`])' if single or re.search(r"\\[$`]", old) else r'(["\\])'
    return '"' + re.sub(special, r"\\\1", value).replace(CONTINUATION, "\\\n") + '"'


def edit(text: str, key: str, change: Callable[[str], str]) -> str:
    """Pass every value assigned to `key` through `change`. `text` must be tidy."""
    changes = []
    for item in _assignments(text):
        if item.key == key and (value := change(item.value)) != item.value:
            changes.append((item.start, item.end, _render(value, text[item.start : item.end])))
    return splice(text, changes)


def append(text: str, key: str, value: str) -> str:
    if text and not text.endswith("\n"):
        text += "\n"
    if text.endswith("\\\n"):
        text += "\n"
    return f"{text}{key}={_render(value)}\n"
