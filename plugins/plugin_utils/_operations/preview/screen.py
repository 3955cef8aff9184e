"""Lay out text so that it fits one screen, however many hosts there are and however long their names."""

from __future__ import annotations

import textwrap
from typing import Iterator, Sequence

from ..._audit.tables import WIDTH, printable

TABLE_LINES = 12
_GAP, _INDENT = "  ", "    "


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], room: int = WIDTH) -> str:
    """As many names as fit in `room` characters, and at least one. The rest are counted."""
    taken = list(names[:1])
    for name in names[1:]:
        if len(", ".join([*taken, name])) > room:
            break
        taken.append(name)
    return ", ".join(taken) + (f" and {len(names) - len(taken)} more" if len(names) > len(taken) else "")


def wrapped(text: str, first: str = "", later: str = _GAP) -> list[str]:
    """No name is broken, so that it can be copied and searched for."""
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _folded(row: Sequence[str], widths: Sequence[int]) -> Iterator[str]:
    """A column that does not fit beside those before it starts an indented line."""
    line = ""
    for cell, width in zip(row, widths):
        if line and len(line) + width > WIDTH:
            yield line
            line = _INDENT
        if len(line) + width > WIDTH:
            yield from wrapped(cell, line, _INDENT)
            line = _INDENT
        else:
            line += cell.ljust(width) + _GAP
    yield line


def table(header: Sequence[str], rows: Sequence[Sequence[str]], noun: str = "") -> list[str]:
    """With a `noun`, the rows that do not fit the screen are only counted."""
    cells = [header, *([printable(cell) for cell in row] for row in (rows[:TABLE_LINES] if noun else rows))]
    widths = [max(map(len, column)) for column in zip(*cells)]
    head, *blocks = [[line.rstrip() for line in _folded(row, widths) if line.strip()] for row in cells]
    lines: list[str] = []
    for number, block in enumerate([*blocks, []]):
        if number < len(rows) and noun and lines and (not block or len(lines) + len(block) > TABLE_LINES):
            return [*head, *lines, f"and {counted(len(rows) - number, f'more {noun}')}"]
        lines += block
    return [*head, *lines] if rows else []


def page(title: str, rows: Sequence[str], sentences: Sequence[str]) -> str:
    parts = (wrapped(title), rows, [line for sentence in sentences for line in wrapped(sentence)])
    return "\n\n".join("\n".join(part) for part in parts if part)
