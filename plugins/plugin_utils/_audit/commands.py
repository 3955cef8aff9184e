"""Make the commands in fixes fit for pasting: each gets what this run was told of the cluster and the hosts."""

from __future__ import annotations

import json
import re
import shlex
from typing import Mapping, NamedTuple, Sequence

# A fix ends with its command, or has it in backticks.
_LAST = re.compile(r"(.*:) ((?:ansible-playbook|kubectl|systemctl|hostnamectl) [^`]*)")
_QUOTED = re.compile(r"`((?:ansible-playbook|kubectl) [^`]*)`")
_BARE = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")
_WORD = re.compile(f"(-[ei] |--limit )?({_BARE.pattern})")
_INDENT = "    "


class Invocation(NamedTuple):
    """`options` are for ansible-playbook, and `variables` the settings that the inventory would not give it."""

    options: Sequence[str]
    variables: Mapping[str, object]
    kubeconfig: str = ""
    context: str = ""


def split(fix: str) -> tuple[str, str]:
    """The words before a fix's command, and the command. That is empty if there is none."""
    found = _LAST.fullmatch(fix)
    return (found[1], found[2]) if found else (fix, "")


def folded(command: str, width: int) -> list[str]:
    """Lines that a shell joins again. None ends within quotes."""
    lines: list[str] = []
    pairs = [f"{option}{word}" for option, word in _WORD.findall(command)]
    for word in [part for pair in pairs for part in (_BARE.findall(pair) if len(pair) > width - 6 else [pair])]:
        if lines and len(f"{lines[-1]} {word} \\") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(_INDENT + word)
    return [f"{line} \\" for line in lines[:-1]] + lines[-1:]


def _assignment(name: str, value: object) -> str:
    """Ansible splits NAME=VALUE at spaces, and makes a string of it."""
    text = str(value).lower() if isinstance(value, (bool, int)) else value
    is_plain = isinstance(text, str) and re.fullmatch(r"[\w@%+:,./~-]+", text)
    return f"{name}={text}" if is_plain else json.dumps({name: value})


def _completed(command: str, given: Invocation) -> str:
    more: list[str] = []
    if command.startswith("ansible-playbook "):
        more += given.options
        for name, value in given.variables.items():
            more += [] if f" {name}=" in command else ["-e", _assignment(name, value)]
    elif command.startswith("kubectl "):
        more += [f"--kubeconfig={given.kubeconfig}"] if given.kubeconfig else []
        more += [f"--context={given.context}"] if given.context else []
    return f"{command} {shlex.join(more)}".rstrip()


def completed(message: str, given: Invocation) -> str:
    problem, word, fix = message.partition(" Fix: ")
    if not word:
        problem, fix = "", message
    start, command = split(word + _QUOTED.sub(lambda found: f"`{_completed(found[1], given)}`", fix))
    return f"{problem}{start} {_completed(command, given)}".rstrip()
