"""The program's output. Its unit sends standard error to the console too."""

from __future__ import annotations

import sys

from ...module_utils._core.secrets import hidden


def _line(text: str) -> str:
    return " ".join(hidden(text).split())


def say(text: str) -> None:
    print(_line(text), flush=True)


def complain(text: str) -> None:
    print(f"nodename-boot: {_line(text)}", file=sys.stderr, flush=True)
