"""Keep secrets on their host: a file leaves with numbered placeholders, which are filled in again when it returns."""

from __future__ import annotations

import re

_NAMED = r"(?:token|secret|password|passwd|passphrase|credentials?|authorization|key(?:-data)?)"
_SECRET = re.compile(
    "|".join(
        (
            r"(?<![\w.-])([a-z0-9]{6}\.[a-z0-9]{16})(?![\w.-])",  # a bootstrap token
            r"://([^\s/@:'\"]*:[^\s/@'\"]+)@",  # a password in a URL
            r"(?i:bearer|basic) ([\w+/=.~-]{8,})",
            r"(?:certificate.key\W{1,12})([0-9a-f]{64})",
            # A quoted or bare value under a telling name. Flags and paths are settings, not secrets.
            rf"""(?i:{_NAMED})=(?:"([^"\n\\/-][^"\n\\]*)"|'([^'\n/-][^'\n]*)'|([^\s"'\\/-][^\s"'\\]*))""",
            rf"""(?i:{_NAMED})["']?: +["']?(?!true\b|false\b|(?i:bearer|basic) )(\w[\w+/=.~-]{{7,}})""",
        )
    )
)
_PLACEHOLDER = re.compile(r"__hidden_(\d+)__")


def hide(text: str) -> tuple[str, list[str]]:
    """The text without its secrets, and the secrets in order."""
    secrets: list[str] = []

    def replace(match: re.Match[str]) -> str:
        start, end = match.span(match.lastindex or 0)
        secrets.append(text[start:end])
        return f"{text[match.start() : start]}__hidden_{len(secrets) - 1}__{text[end : match.end()]}"

    return _SECRET.sub(replace, text), secrets


def hidden(text: str) -> str:
    return hide(text)[0]


def reveal(edited: str, original: str) -> str:
    """Fill the placeholders in an edited copy of `hidden(original)`."""
    secrets = dict(enumerate(hide(original)[1]))
    return _PLACEHOLDER.sub(lambda match: secrets.get(int(match[1]), match.group()), edited)
