"""Say how many things there are without naming them all."""

from __future__ import annotations

from typing import Mapping, Sequence

LISTED = 12


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = LISTED, room: int = 0) -> str:
    """Gives "a, b and 3 more". With `room`, it names as many as fit in that many characters, and at least one."""
    taken = list(names[: room or most])
    while room and len(taken) > 1 and len(", ".join(taken)) > room:
        taken.pop()
    return ", ".join(taken) + (f" and {len(names) - len(taken)} more" if len(names) > len(taken) else "")


def capped(sentences: Sequence[str], noun: str, most: int = LISTED) -> list[str]:
    """The first sentences, and one that counts the rest."""
    rest = len(sentences) - most
    more = [f"There {'is' if rest == 1 else 'are'} {counted(rest, f'more {noun}')}."] if rest > 0 else []
    return [*sentences[:most], *more]


def sentences(hosts_by_text: Mapping[str, Sequence[str]]) -> list[str]:
    """Hosts with the same text share its sentence."""
    return [
        f"{listed(list(dict.fromkeys(hosts)))}: {text}" if any(hosts) else text for text, hosts in hosts_by_text.items()
    ]
