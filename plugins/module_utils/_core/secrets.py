"""Keep secrets on their host: a file leaves with numbered placeholders, which are filled in again when it returns."""

from __future__ import annotations

import re
from typing import Collection, Iterator

from .command_line import splice

_PLACEHOLDER = re.compile(r"__hidden_\d+__")
_TOKEN_SHAPE = r"[a-z0-9]{6}\.[a-z0-9]{16}"
_BOOTSTRAP_TOKEN = re.compile(rf"(?<![\w.-])(?!.{{7}}[a-z]{{16}}){_TOKEN_SHAPE}(?![\w.-])")
# A hostname such as master.cluster01example has a token's shape. Only its place tells it from one.
_BEFORE_HOSTNAME = (
    r"""hostname[-_]?override(?:["']?,?\s+["']?value)?(?:["'=:,\\ \t]|\r?\n[ \t]*(?:- )?){1,40}""",
    r"""(?:(?<![a-z])|host|node|server)name\\?["']?(?:[=:]|%3D| is| )[ \t]*\\?["']?""",
    r"""(?<![\w-])(?:nodes?|hosts?|named|member|lookup)(?:[/:=]|:? )\\?["']?""",
    r"\b(?:drain|cordon|uncordon)(?: --(?!token)\S+){0,20} ",
    r"provider-?id\W{1,4}\w+://\S{0,200}/",
    r"(?:https?|socks5h?|tcp)://(?:\S{0,512}@)?",
)
_HOSTNAME = rf"(?i:{'|'.join(_BEFORE_HOSTNAME)})({_TOKEN_SHAPE})(?![\w@-]|\.\w)|(?<![\w.-])({_TOKEN_SHAPE}):\d{{2,5}}\b"
# As in "the token of this node: ...".
_ABOUT_TOKEN = re.compile(r"(?i:token)(?:[a-zA-Z' _]|-(?!-))*\Z")
_PROXY = r"""(?i:proxy(?:[-_]?(?:url|server))?)(?:=|["']: *|: +| +(?=\S{1,12}://))\\?["']?"""
_USER = r"""[^\s/:"\[]{0,256}:"""
# Any character, up to where the next flag, assignment or JSON entry begins.
_IN_PASSWORD = r"""(?:(?! --|["'] +["']|",\s*"|"[}\]])[^\r\n])"""
_UNSPACED = rf"(?:(?!\s){_IN_PASSWORD}){{0,512}}"
# Secrets that are known by their shape. The first group is the secret. A password ends in "@", and few files have one,
# so few hosts need to compile its shapes.
_PASSWORDS = (
    r"""(?:://|(?i:proxy)=["']?)([^\s/:="]*:[^\s/"]{1,512})@""",  # a password in a URL
    rf"://({_USER}(?!\d+/){_UNSPACED})@",  # one with a slash, unless that reads as a port and a path
    rf"""{_PROXY}(?:\w+://|(?!\w+://))([^\s:"]{{0,256}}:{_UNSPACED})@""",  # a proxy has no path
    rf"""{_PROXY}\w+://({_USER}(?!\d+/?[\s"',])(?:(?!@){_IN_PASSWORD}){{1,512}}(?:@{_UNSPACED})?)@""",  # blanks
)
_SHAPES = (
    r"(?i:bearer) (?=[a-zA-Z]*[\d._-])([\w+/=.~-]{8,})",
    r"(?i:authorization\W{1,4}(?:basic|bearer)) ([\w+/=.~-]+)",
    r"(?i:certificate.key)\W{1,12}([0-9a-f]{64})",
    r"PRIVATE KEY-----((?:[^-]|-(?!----))*)",
    # Text that already looks like a placeholder must come back as it was.
    f"({_PLACEHOLDER.pattern})",
)
# Where k3s and RKE2 have their join token, each with words without which it need not be compiled. Their installer
# puts every word of a command into quotes, on a line of its own.
_GAP = r"""["']?(?:=|(?:\s|\\\r?\n)+)"""
_ARGUMENT = r"""(?:"([^"\n]*)|'([^'\n]*)|(?![-$])([^\s"'\\]+))"""
_JOIN_TOKENS = (
    (("K10",), r"\b(K10[0-9a-f]{64}::[^\s\"'\\]+)"),
    (("-token",), rf"(?<![\w-])--?(?:agent-)?token{_GAP}{_ARGUMENT}"),
    (
        ("-t ", "-t=", "-t'", '-t"', "-t\t", "-t\\"),
        rf"""\b(?:server|agent)\b(?:.|\\\r?\n){{0,4096}}?[\s"']--?t{_GAP}{_ARGUMENT}""",
    ),
    (
        ("token", "\nt:", "\ufefft:", "{t:", " t:", '"t"', "'t'"),
        r"""(?m)(?:^\ufeff?|[{,] *(?=["']?t["']?:))["']?(?:t|(?:agent-)?token)\+?["']?[ \t]*:"""
        r"""(?:[ \t]|[&!]\S+ |[|>][+-]?(?=\s)|(?<= )#.*|\r?\n(?= ))+"""
        r"""(?:"([^"\n]*)|'([^'\n]*)|(?![\w-]+:\s)([^\s#&!|>{\[*](?:(?! #|, )[^\r\n}])*))""",
    ),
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


def _join_tokens(text: str) -> Iterator[tuple[int, int]]:
    lines = f"\n{text}"
    for words, shape in _JOIN_TOKENS:
        if any(word in lines for word in words):
            yield from (match.span(match.lastindex or 0) for match in re.finditer(shape, text))


def hostnames(text: str) -> set[str]:
    """The words of a bootstrap token's shape that `text` uses as the name of a host or Node."""
    if not re.search(_TOKEN_SHAPE, text):
        return set()
    found = re.finditer(_HOSTNAME, text)
    return {m[1] or m[2] for m in found if not _ABOUT_TOKEN.search(text, max(0, m.start() - 60), m.start())}


def _spans(text: str, names: Collection[str]) -> list[tuple[int, int]]:
    """Where the secrets are, in order and without overlaps."""
    known = {*names, *hostnames(text)}
    tokens = (match.span() for match in _BOOTSTRAP_TOKEN.finditer(text) if match.group() not in known)
    shapes = (*_PASSWORDS, *_SHAPES) if "@" in text else _SHAPES
    shaped = (match.span(1) for shape in shapes for match in re.finditer(shape, text))
    merged: list[tuple[int, int]] = []
    for start, end in sorted([*_named(text), *tokens, *shaped, *_join_tokens(text)]):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def hide(text: str, names: Collection[str] = ()) -> tuple[str, list[str]]:
    """The text without its secrets, and the secrets in order. `names` are known to be hostnames, not tokens."""
    pieces = [piece for span in _spans(text, names) for piece in _PIECE.finditer(text, *span) if piece[1]]
    changes = ((piece.start(), piece.end(), f"__hidden_{number}__") for number, piece in enumerate(pieces))
    return splice(text, changes), [piece[1] for piece in pieces]


def hidden(text: str, names: Collection[str] = ()) -> str:
    return hide(text, names)[0]


def hidden_file(path: str, text: str) -> str:
    """In a file that exists to hold a hostname, a line of a token's shape is that name."""
    holds_name = path.endswith(("/hostname", "/nodename"))
    return hidden(text, [line.strip() for line in text.splitlines()] if holds_name else ())


def has_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.search(text))


def reveal(edited: str, original: str) -> str:
    """Fill the placeholders in an edited copy of `hidden(original)`."""
    secrets = {f"__hidden_{number}__": secret for number, secret in enumerate(hide(original)[1])}
    return _PLACEHOLDER.sub(lambda match: secrets.get(match.group(), match.group()), edited)
