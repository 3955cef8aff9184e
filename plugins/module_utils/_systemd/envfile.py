"""systemd's EnvironmentFile format, which looks like shell and is not."""

from __future__ import annotations

import re
from typing import Callable, Collection, Iterator, NamedTuple

from .._core.command_line import CONTINUATION, mask_substitutions, splice, words
from .._core.errors import NodenameError
from .._core.files import at_line, line_number

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
# A carriage return ends a line just as a line feed does.
_ENTRY = re.compile(
    r"(?<![^\r\n])[ \t]*(?:[#;][^\r\n]*|(?P<key>[^=\r\n \t][^=\r\n]*)="
    rf"(?P<quoted>(?:[ \t]*(?:{_QUOTED}))*)(?P<bare>(?:[^\\\r\n]|\\.?)*))",
    re.DOTALL,
)
_SHELL_KEY = re.compile(r"(?:export[ \t]+)?(\w+)[ \t]*")
_BOM = "\ufeff"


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
            line = line_number(text, match.start())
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


def _continues(line: str) -> bool:
    return (len(line) - len(line.rstrip("\\"))) % 2 == 1


def _continued_comments(text: str) -> Iterator[re.Match[str]]:
    """Up to systemd 253, a comment that ends in a backslash takes in the next line."""
    return (match for match in _ENTRY.finditer(text) if match["key"] is None and _continues(match.group()))


def _key_at(text: str, start: int) -> str:
    """The variable that a shell would assign on the line at `start`, if any."""
    entry = _ENTRY.match(text, start)
    key = _SHELL_KEY.fullmatch(entry["key"] or "") if entry else None
    return key[1] if key else ""


def below_continued_comments(text: str) -> Iterator[tuple[int, str]]:
    """Each variable that only some versions of systemd see, with the line of the comment above it."""
    text = text.lstrip(_BOM)
    for comment in _continued_comments(text):
        if key := _key_at(text, comment.end() + 1):
            yield line_number(text, comment.start()), key


def _unix_line_ends(text: str) -> str:
    """A comment's last backslash escaped the carriage return. A blank line keeps it from taking in the next line."""
    ends = [comment.end() for comment in _continued_comments(text)]
    gaps = [(end, end, "\r\n") for end in ends if text.startswith("\r\n", end) and _key_at(text, end + 2)]
    return splice(text, gaps).replace("\r\n", "\n")


def _split_comment(bare: str) -> tuple[str, str]:
    """An unquoted value, and what a shell would take for a comment at its end."""
    last_line, end = bare.rfind("\n"), 0
    for word in words(mask_substitutions(bare)):
        if word.start > max(last_line, 0) and bare[word.start] == "#":
            return bare[:end], bare[word.start :] + ("\n\n" if _continues(bare) else "\n")
        end = word.end
    return bare, ""


def _mark_hides(text: str, keys: Collection[str]) -> bool:
    """Whether a byte-order mark before `text` hides one of `keys`. It makes even a comment an invalid assignment."""
    marked, plain = parse(_BOM + text), parse(text)
    return _key_at(text, 0) in keys or any(marked.get(key) != plain.get(key) for key in keys)


def tidy(text: str, keys: Collection[str], left_off: Collection[str] = ()) -> str:
    """Rewrite the shell habits in the assignments to `keys`, so that systemd reads what the user meant.

    An assignment to one of `left_off` that systemd ignores, for its `export` or byte-order mark, stays ignored.
    """
    plain = _unix_line_ends(text.lstrip(_BOM))
    text = _BOM + plain if text.startswith(_BOM) and _mark_hides(plain, left_off) else plain
    changes = []
    for match in _entries(text):
        key = _SHELL_KEY.fullmatch(match["key"])
        if key and key[1] in keys:
            exported = key[1] != match["key"].strip()
            bare, comment = _split_comment(match["bare"])
            if key[1] not in left_off if exported else comment:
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
        with at_line(text, item.start):
            if item.key == key and (value := change(item.value)) != item.value:
                changes.append((item.start, item.end, _render(value, text[item.start : item.end])))
    return splice(text, changes)


def append(text: str, key: str, value: str) -> str:
    if text and not text.endswith("\n"):
        text += "\n"
    if text.endswith("\\\n"):
        text += "\n"
    return f"{text}{key}={_render(value)}\n"
