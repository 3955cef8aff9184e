"""Variables whose names are almost a setting's. Ansible takes any name, so such a one would be passed over."""

from __future__ import annotations

import functools
import re
from typing import Mapping

from .setting_types import Setting
from .settings import OTHER_VARIABLES

_PREFIX = "nodename"
# The collection sets these itself, and Calico's configuration has the last two.
_NO_SETTINGS = (
    *("nodename_kubelet_flags", "nodename_generated_name", "nodename_audit"),
    *("nodename_file", "nodename_file_optional"),
)
_NAMES = (*Setting.ALL, *OTHER_VARIABLES)
# Fewer letters than this are too little to tell a slip from another word.
_TELLING = 8
_LONG = 18


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _letters(name: str) -> str:
    return "".join(_words(name))


def _slips_allowed(letters: str) -> int:
    """kubespray's names share their space with everyone's variables, so they get less room than ours."""
    enough = len(_PREFIX) + _TELLING if letters.startswith(_PREFIX) else _LONG
    return 2 if len(letters) >= enough else 1


_SPELLINGS = [(name, text, _slips_allowed(text)) for name in _NAMES if len(text := _letters(name)) >= _TELLING]


@functools.lru_cache(maxsize=None)
def _about_as_long(length: int) -> list[tuple[str, str, int]]:
    return [(setting, text, slips) for setting, text, slips in _SPELLINGS if abs(len(text) - length) <= slips]


def within(one: str, other: str, slips: int) -> bool:
    """Whether so many slips turn one into the other. A slip adds, drops or changes a letter, or swaps two."""
    if one == other or not slips or abs(len(one) - len(other)) > slips:
        return one == other
    same = next((at for at, (a, b) in enumerate(zip(one, other)) if a != b), min(len(one), len(other)))
    one, other = one[same:], other[same:]
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    rests += [(one[2:], other[2:])] if one[:2] == other[1::-1] else []
    return any(within(*rest, slips - 1) for rest in rests)


def _is_own_word(name: str, setting: str) -> bool:
    """Beside one of kubespray's names, a list such as kube_versions or one drain_node is the user's own."""
    return not setting.startswith(_PREFIX) and bool(re.fullmatch(rf"{setting}(s|_?\d+)|drain_node", name))


def _misspelt(name: str) -> list[str]:
    """Counting the foreign letters rules most settings out at little cost."""
    letters = _letters(name)
    held = set(letters)
    near = [
        (setting, text)
        for setting, text, slips in _about_as_long(len(letters))
        if len(held.difference(text)) <= slips and within(letters, text, slips) and not _is_own_word(name, setting)
    ]
    if not near:
        return []
    closest = ([setting for setting, text in near if within(letters, text, slips)] for slips in range(3))
    return next(filter(None, closest))


def _misremembered(name: str) -> list[str]:
    """Our prefix before a setting's words in another order, with one left out, or before one of kubespray's names."""
    if not name.lower().startswith(f"{_PREFIX}_") or not (words := _words(name)[1:]):
        return []
    own = {setting: set(_words(setting)) - {_PREFIX} for setting in _NAMES}
    lacking = {setting: len(held) - len(words) for setting, held in own.items() if held.issuperset(words)}
    allowed = (0, 1) if len("".join(words)) >= _TELLING or words == ["version"] else (0,)
    closest = ([setting for setting in lacking if lacking[setting] == number] for number in allowed)
    return next(filter(None, closest), [])


@functools.lru_cache(maxsize=None)
def meant_by(name: str) -> tuple[str, ...]:
    """The settings that a variable's name is a near miss of. A leading underscore marks a private variable."""
    if name in _NAMES or name in _NO_SETTINGS or name.startswith(("_", "ansible_")):
        return ()
    return tuple(_misspelt(name) or _misremembered(name))


def problems(variables: Mapping[str, object]) -> list[str]:
    """From variables that are not yet templated. One that the setting's own value refers to is not passed over."""
    return [
        f"{name} is not a setting, and would have no effect. Did you mean {' or '.join(meant)}? "
        "Correct the name, or give a variable of your own another."
        for name in map(str, variables)
        if (meant := meant_by(name))
        and not any(re.search(rf"\b{re.escape(name)}\b", str(variables.get(setting, ""))) for setting in meant)
    ]
