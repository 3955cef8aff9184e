"""Read and edit command-line flags inside a string, leaving every other character where it is."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple, Sequence

from .errors import NodenameError

# Stands for a backslash-newline inside a value, so that an edit keeps the user's line breaks.
CONTINUATION = "\0"
OVERRIDE = "hostname-override"

_QUOTED = r""""(?:[^"\\]|\\.?)*"?|'(?:[^'\\]|\\.?)*'?"""
_WORD = re.compile(rf"""(?=[^ \t\r\n\0])(?:[^ \t\r\n"'\\]|\\.?|{_QUOTED})+""", re.DOTALL)
_QUOTING = re.compile(r"""\\(.?)|["']""", re.DOTALL)
_FLAG = re.compile(r"--?([A-Za-z][\w-]*)(?:=(.*))?", re.DOTALL)
_OPENING = re.compile(r"\$[({]|`")
_BRACKET = re.compile(r"""\\.|'[^']*'|"[^"]*"|[(){}]""", re.DOTALL)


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


def _substitution_end(line: str, opening: re.Match[str]) -> int:
    """0 if it is never closed."""
    if opening.group() == "`":
        return line.find("`", opening.end()) + 1
    steps = {"(": 1, ")": -1} if opening.group() == "$(" else {"{": 1, "}": -1}
    depth = 1
    for token in _BRACKET.finditer(line, opening.end()):
        depth += steps.get(token.group(), 0)
        if not depth:
            return token.end()
    return 0


def mask_substitutions(line: str) -> str:
    """The line with each `$(...)`, `${...}` and pair of backticks turned into a `$___` of the same length."""
    changes, done = [], 0
    for opening in _OPENING.finditer(line):
        if opening.start() >= done and (end := _substitution_end(line, opening)):
            changes.append((opening.start(), end, "$".ljust(end - opening.start(), "_")))
            done = end
    return splice(line, changes)


def script_flags(script: str, name: str) -> list[tuple[int, int]]:
    """The start and end of each `--name` and its value in a shell script."""
    spelled = name.replace("-", "[-_]")
    flag = rf"""--{spelled}(?:=|(?:[\s\0]|\\\n)+)(?:"[^"]*"|'[^']*'|[^\s;&|<>\\])*"""
    return [match.span() for match in re.finditer(flag, mask_substitutions(script))]


def _as_written(line: str, spans: Sequence[Word], flag: Flag, in_command: bool) -> Flag:
    """The flag with all the words that were meant as its value. systemd splits `$(hostname -f)` in two."""
    masked, start, last = mask_substitutions(line), spans[flag.first].start, flag.first
    if masked[start] != line[start]:
        raise NodenameError(f"--{flag.name} stands inside a shell substitution. Write the flag outside it")
    for word in spans[flag.first + 1 :]:
        if masked[word.start - 1] == line[word.start - 1]:  # the blank before it is in no substitution
            if word.text.startswith("-"):
                break
            if word.text.startswith(("$", "`")) and (last > flag.first or "=" in spans[last].text):
                if in_command:
                    break
                raise NodenameError(
                    f"--{flag.name} is followed by a variable or command, which systemd does not expand there. "
                    "Write out what it stands for"
                )
        last += 1
    written = masked[start : spans[last].end]
    if _OPENING.search(written) or ("$" in written and re.search(r"\s-", written)):
        raise NodenameError(
            f"it is unclear where the shell substitution in --{flag.name} ends. Give the flag a plain value"
        )
    return flag._replace(last=last)


def edit(line: str, name: str, value: str | None, add: bool = True, in_command: bool = False) -> str:
    """Leave one `--name=value`, in the place of the last there is, or none if `value` is None.

    An absent flag is appended if `add`. `value` must be one plain word. With `in_command`, the line is an ExecStart,
    where a word such as $KUBELET_ARGS is flags to come, unless the flag before it still lacks its value.
    """
    spans = words(line)
    flags = parse([word.text for word in spans])
    found = [_as_written(line, spans, flag, in_command) for flag in flags if flag.name == name]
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
