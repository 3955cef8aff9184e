"""Keep secrets on their host: a file leaves with numbered placeholders, which are filled in again when it returns."""

from __future__ import annotations

import re
from typing import Iterator

from ._flags import splice

_PLACEHOLDER = re.compile(r"__hidden_\d+__")
# Secrets that are known by their shape. The first group is the secret.
_SHAPES = tuple(
    re.compile(shape)
    for shape in (
        r"(?<![\w.-])([a-z0-9]{6}\.(?=[a-z]{0,15}\d)[a-z0-9]{16})(?![\w.-])",  # a bootstrap token
        r"""(?:://|(?i:proxy)=["']?)([^\s/:="]*:[^\s/"]{1,512})@""",  # a password in a URL
        r"(?i:bearer) (?=[a-zA-Z]*[\d._-])([\w+/=.~-]{8,})",
        r"(?i:authorization\W{1,4}(?:basic|bearer)) ([\w+/=.~-]+)",
        r"(?i:certificate.key)\W{1,12}([0-9a-f]{64})",
        r"PRIVATE KEY-----((?:[^-]|-(?!----))*)",
        # Text that already looks like a placeholder must come back as it was.
        f"({_PLACEHOLDER.pattern})",
    )
)
# A name and what parts it from its value: `a=`, `a: `, `"a":`, `--a `, or `name: a` and then `value: `.
_NAME = re.compile(
    r"""(?P<line>^[ \t]*(?:- +|export +)?)?(?P<quote>["'])?(?<![\w.-])(?P<name>[\w.-]+)"""
    r"""(?:(?P<equals>=)|["']?,?\s+["']?value["']?: +|["']: *|: +|(?P<space> +))""",
    re.MULTILINE,
)
_TELLING = re.compile(
    r"(?:(?i:token|secret|password|passwd|passphrase|[_-]pass|credentials?|authorization|key-data"
    r"|(?:access|api|auth|certificate|encryption|license|private|secret|signing)[_.-]?key)|_KEY)$"
)
# Switches, paths and the next flag are settings, whatever their name.
_SETTING = re.compile(r"""["']?(?:(?:true|false|null|\.{0,2}/[a-z0-9._/-]{1,255})(?![^\s"',}\]])|--[a-z])""")
_QUOTED = re.compile(r""""(?!\s)((?:[^"\\\n]|\\.)*)|'(?!\s)((?:[^'\n]|'')*)""")
_ESCAPED_QUOTED = re.compile(r'\\"((?:[^"\\\n]|\\[^"\n])*)')
_BLOCK = re.compile(r"[|>][+-]?[ \t\r]*\n(( +)\S.*(?:\n\2.*)*)")
_TO_QUOTE = {quote: re.compile(rf"((?:[^{quote}\\\n]|\\.)*)") for quote in "\"'"}
_TO_LINE_END = re.compile(r"((?:(?! #).)*)")
_WORD = re.compile(r"""((?:[^\s"'\\]|\\.)*)""")
_FLOW_WORD = re.compile(r"([^\s,}\]]*)")
# Quotes, escapes and line breaks stay in place, so that the file parses alike and can be quoted anew.
_PIECE = re.compile(r"""\\(?:x\w\w|u\w{4}|.)|([^\s"'\\](?:[^\r\n"'\\]*[^\s"'\\])?)""")


def _value(text: str, name: re.Match[str]) -> re.Match[str] | None:
    at, flag = name.end(), name["name"].startswith("-")
    yaml = not (name["equals"] or name["space"])
    if _SETTING.match(text, at) or (yaml and text.startswith(tuple("{[&*#"), at)):
        return None
    if name["equals"] and name["quote"] and not flag:
        return _TO_QUOTE[name["quote"]].match(text, at)
    if yaml:
        rest = _FLOW_WORD if name["line"] is None and "\n" not in name.group() else _TO_LINE_END
    else:
        rest = _WORD if name["line"] is None or flag else _TO_LINE_END
    forms = (_ESCAPED_QUOTED, _QUOTED, _BLOCK, rest)
    return next(filter(None, (form.match(text, at) for form in forms)), None)


def _named(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    for name in _NAME.finditer(text):
        if name.end() < done or not _TELLING.search(name["name"]) or (name["space"] and name["name"][0] != "-"):
            continue
        value = _value(text, name)
        if value:
            done = value.end()
            yield value.span(1 if value[1] is not None else 2)


def _spans(text: str) -> list[tuple[int, int]]:
    """Where the secrets are, in order and without overlaps."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted([*_named(text), *(match.span(1) for shape in _SHAPES for match in shape.finditer(text))]):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def hide(text: str) -> tuple[str, list[str]]:
    """The text without its secrets, and the secrets in order."""
    pieces = [piece for span in _spans(text) for piece in _PIECE.finditer(text, *span) if piece[1]]
    changes = ((piece.start(), piece.end(), f"__hidden_{number}__") for number, piece in enumerate(pieces))
    return splice(text, changes), [piece[1] for piece in pieces]


def hidden(text: str) -> str:
    return hide(text)[0]


def has_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.search(text))


def reveal(edited: str, original: str) -> str:
    """Fill the placeholders in an edited copy of `hidden(original)`."""
    secrets = {f"__hidden_{number}__": secret for number, secret in enumerate(hide(original)[1])}
    return _PLACEHOLDER.sub(lambda match: secrets.get(match.group(), match.group()), edited)
