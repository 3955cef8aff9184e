"""systemd's EnvironmentFile format, which looks like shell and is not."""

from __future__ import annotations

import re
from typing import Callable, Collection, Iterator, NamedTuple

from ._errors import NodenameError
from ._flags import CONTINUATION

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_ENTRY = re.compile(
    rf"^[ \t]*(?:[#;][^\n]*|(?P<key>[^=\n \t][^=\n]*)=(?P<quoted>(?:[ \t]*(?:{_QUOTED}))*)(?P<bare>(?:[^\\\n]|\\.)*))",
    re.DOTALL | re.MULTILINE,
)
_SHELL_KEY = re.compile(r"(?:export[ \t]+)?(\w+)[ \t]*")
_SHELL_COMMENT = re.compile(r"[ \t]+(#[^\n]*)$")


class Assignment(NamedTuple):
    key: str
    value: str
    start: int
    end: int


def _unescape(text: str, special: str) -> str:
    return re.sub(rf"\\([\n{special}])", lambda match: CONTINUATION if match[1] == "\n" else match[1], text)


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
        quoted = "".join(piece[1:-1] if piece[0] == "'" else _unescape(piece[1:-1], r'"\\`$') for piece in pieces)
        value = quoted + _unescape(match["bare"].strip(" \t"), r"\S \t")
        yield Assignment(match["key"].strip(), value, match.end("key") + 1, match.end())


def parse(text: str) -> dict[str, str]:
    """The variables as systemd sees them. It drops a line that starts with `export` or a byte-order mark."""
    return {
        item.key: item.value.replace(CONTINUATION, "")
        for item in _assignments(text.replace("\r\n", "\n"))
        if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", item.key)
    }


def tidy(text: str, keys: Collection[str]) -> str:
    """Rewrite the shell habits in the assignments to `keys`, so that systemd reads what the user meant."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    for match in reversed(list(_entries(text))):
        key = _SHELL_KEY.fullmatch(match["key"])
        comment = _SHELL_COMMENT.search(match["bare"])
        if key and key[1] in keys and (comment or key[1] != match["key"].strip()):
            above, bare = (f"{comment[1]}\n", match["bare"][: comment.start()]) if comment else ("", match["bare"])
            text = f"{text[: match.start()]}{above}{key[1]}={match['quoted']}{bare}{text[match.end() :]}"
    return text


def _render(value: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", value).replace(CONTINUATION, "\\\n") + '"'


def edit(text: str, key: str, change: Callable[[str], str]) -> str:
    """Pass every value assigned to `key` through `change`. `text` must be tidy."""
    for item in reversed(list(_assignments(text))):
        if item.key == key and (value := change(item.value)) != item.value:
            text = text[: item.start] + _render(value) + text[item.end :]
    return text


def append(text: str, key: str, value: str) -> str:
    if text and not text.endswith("\n"):
        text += "\n"
    if text.endswith("\\\n"):
        text += "\n"
    return f"{text}{key}={_render(value)}\n"
