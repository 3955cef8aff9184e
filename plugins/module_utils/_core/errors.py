"""The one error family that plugins turn into a failed task."""

from __future__ import annotations

SHOWN_LENGTH = 120


class NodenameError(Exception):
    """Something the user can put right. The message names the value and the remedy."""


def shown(value: object) -> str:
    """Quote a value for a message: on one line, and short."""
    text = repr(str(value))
    return text if len(text) <= SHOWN_LENGTH else f"{text[:SHOWN_LENGTH]}... ({len(str(value))} characters)"
