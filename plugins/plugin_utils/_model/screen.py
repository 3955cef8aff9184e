"""Lay out text so that it fits one screen, however many hosts there are and however long their names."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections import Counter
from typing import Iterable, Iterator, Sequence

from ...module_utils._core.text import counted, listed

# Read at import, which is in Ansible's main process: its workers have no terminal. A log file gets 100 columns.
WITHOUT_TERMINAL = 100
WIDTH = max(60, shutil.get_terminal_size((WITHOUT_TERMINAL, 24)).columns)
TABLE_LINES = 12
_GAP, _INDENT = "  ", "    "
# A whole word with a dot and a domain, which unlike the end of an address or a version starts with a letter.
_NAME = re.compile(r"(?<![\w./-])([\w-]+)\.((?:[\w-]+\.)*[a-zA-Z][\w-]+)(?![\w./-])")
_MARKS = ("*", "**")

Rows = Sequence[Sequence[str]]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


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


def fitted(title: str, names: Sequence[str], lines: int) -> str:
    """A sentence with all the names if they fit in that many lines, or else with a line's worth of them."""
    whole = f"{title}: {listed(names, lines * WIDTH)}."
    if len(wrapped(whole)) <= lines:
        return whole
    return f"{title}: {listed(names, room=max(1, WIDTH - len(f'{title}:  and {len(names)} more.')))}."


def shared_domains(texts: Iterable[str]) -> list[str]:
    """The domains that occur several times, with those that take the most room first."""
    counts = Counter(found[2] for text in texts for found in _NAME.finditer(text))
    return sorted((each for each in counts if counts[each] > 1), key=lambda each: -len(each) * counts[each])


def without_domain(text: str, domain: str, mark: str = _MARKS[0]) -> str:
    return _NAME.sub(lambda found: f"{found[1]}.{mark}" if found[2] == domain else found[0], text)


def about_hosts(text: str, names: Sequence[str], total: int = 0) -> str:
    """The text with its hosts, on one line. Where they do not fit, they lose a domain that they all have."""
    room = max(30, WIDTH - len(text) - len(" ()."))
    if len(", ".join(names)) > room:
        if len(names) == total:
            return f"{text} (all {counted(total, 'host')})"
        short = [without_domain(name, domain) for domain in shared_domains(names)[:1] for name in names]
        names = [name[:-2] for name in short] if short and all(name.endswith(".*") for name in short) else names
    return f"{text} ({listed(names, room=room if len(', '.join(names)) <= room else room - len(' and 99 more'))})"


def _widths(rows: Rows) -> list[int]:
    return [max(map(len, column)) for column in zip(*rows)]


def _too_wide(rows: Rows, gap: str) -> bool:
    return sum(width + len(gap) for width in _widths(rows)) - len(gap) > WIDTH


def _usual_width(column: Sequence[str]) -> int:
    """So that one long name does not fold every row."""
    lengths = sorted(map(len, column[1:]))
    return max(len(column[0]), *(each for each in lengths if each <= 2 * lengths[(len(lengths) - 1) // 2] + 10))


def _shortened(rows: Rows, gap: str) -> tuple[Rows, list[str]]:
    """Rows that are too wide get a mark for each shared domain. The lines that explain the marks come with them."""
    keys = []
    for mark, domain in zip(_MARKS, shared_domains(cell for row in rows for cell in row)):
        if _too_wide(rows, gap):
            rows = [[without_domain(cell, domain, mark) for cell in row] for row in rows]
            keys.append(f"{mark} is {domain}")
    return rows, wrapped(", and ".join(keys))


def _folded(row: Sequence[str], widths: Sequence[int], gap: str) -> Iterator[str]:
    """A column that does not fit beside those before it starts an indented line."""
    line = ""
    for cell, width in zip(row, map(max, widths, map(len, row))):
        if line.strip() and len(line) + width > WIDTH:
            yield line
            line = _INDENT
        if len(line) + width > WIDTH:
            yield from wrapped(cell, line, _INDENT)
            line = _INDENT
        else:
            line += cell.ljust(width) + gap
    yield line


def _block(row: Sequence[str], widths: Sequence[int], gap: str) -> list[str]:
    """A row gives up its alignment before it takes more than three lines."""
    lines = [line.rstrip() for line in _folded(row, widths, gap) if line.strip()]
    return lines if len(lines) <= 3 else wrapped(gap.join(row), later=_INDENT)


def table(header: Sequence[str], rows: Rows, noun: str = "", gap: str = _GAP) -> list[str]:
    """With a `noun`, the rows that do not fit the screen are only counted."""
    if not rows:
        return []
    shown = rows[:TABLE_LINES] if noun else rows
    cells, key = _shortened([header, *([printable(cell) for cell in row] for row in shown)], gap)
    widths = [_usual_width(column) for column in zip(*cells)] if _too_wide(cells, gap) else _widths(cells)
    head, *blocks = [_block(row, widths, gap) for row in cells]
    lines: list[str] = []
    for number, block in enumerate([*blocks, []]):
        if number < len(rows) and noun and lines and (not block or len(lines) + len(block) > TABLE_LINES):
            lines.append(f"and {counted(len(rows) - number, f'more {noun}')}")
            break
        lines += block
    return [*head, *lines, *key]


def page(title: str, rows: Sequence[str], sentences: Sequence[str]) -> str:
    parts = (wrapped(title), rows, [line for sentence in sentences for line in wrapped(sentence)])
    return "\n\n".join("\n".join(part) for part in parts if part)
