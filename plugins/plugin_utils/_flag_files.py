"""Change a service's flags in whichever files give them."""

from __future__ import annotations

import re
from typing import Callable

from ..module_utils import _envfile, _flags
from ..module_utils._errors import NodenameError
from ..module_utils._files import FileCopies
from ..module_utils._units import Service, edit_environment, load_service

_EXEC_START = re.compile(r"^([ \t]*ExecStart[ \t]*=)((?:\\\n|.)*)", re.MULTILINE)


class FlagFiles:
    """A service's files, with the edits so far in `texts`."""

    def __init__(self, name: str, files: FileCopies, base: str = "") -> None:
        self._name, self._files, self._base = name, files, base
        self.texts: dict[str, str] = {}
        self.service: Service = load_service(name, files, base)

    def read(self, path: str) -> str:
        return self.texts.get(path) or self._files.read(path) or ""

    def write(self, path: str, text: str) -> None:
        if text != self.read(path):
            self.texts[path] = text
            self.service = load_service(self._name, self._files.with_texts(self.texts), self._base)

    def tidy(self) -> None:
        """Make systemd read the variables in the environment files as the user meant them."""
        variables = self.service.variables
        for path in self.service.environment_files:
            if any(variable in self.read(path) for variable in variables):
                self.write(path, _envfile.tidy(self.read(path), variables))

    def _edit(self, path: str, variable: str, change: Callable[[str], str]) -> None:
        text = self.read(path)
        if not variable:
            text = _EXEC_START.sub(lambda line: line[1] + _edit_command(line[2], change), text.replace("\r\n", "\n"))
        elif path in self.service.environment_files:
            text = _envfile.edit(_envfile.tidy(text, [variable]), variable, change)
        else:
            text = edit_environment(text, variable, change)
        self.write(path, text)

    def correct(self, flag: str, value: str | None, keep: str | None = None) -> None:
        """Give `flag` this value wherever it has another, or remove it if that is None; but not in variable `keep`."""
        for given in self.service.flags():
            if given.name == flag and given.value != value and given.variable != keep and given.file:
                self._edit(given.file, given.variable, lambda line: _flags.edit(line, flag, value, add=False))

    def put(self, flag: str, value: str, variable: str, path: str) -> None:
        """Set `flag` in `variable`, in the file `path`. The variable's present flags move there with it."""
        held = self.service.environment.get(variable)
        if held and held.file == path:
            self._edit(path, variable, lambda line: _flags.edit(line, flag, value))
            return
        line = _flags.edit(held.value if held else "", flag, value)
        if path in self.service.environment_files:
            self.write(path, _envfile.append(_envfile.tidy(self.read(path), [variable]), variable, line))
        else:
            text = f"{self.read(path) or '[Service]'}".rstrip("\n") + f"\nEnvironment={variable}=\n"
            self.write(path, edit_environment(text, variable, lambda _: line))

    def verify(self, flag: str, value: str, adds_up: bool = False) -> None:
        given = [each for each in self.service.flags() if each.name == flag]
        if [each.value for each in (given if adds_up else given[-1:])] != [value]:
            where = given[-1].file if given else self.service.command_file
            raise NodenameError(
                f"cannot make --{flag}={value} win for {self._name}: {where} stands in the way. "
                "Remove the flag there, or let the unit's ExecStart use its installer's variables."
            )


def _edit_command(line: str, change: Callable[[str], str]) -> str:
    """Words such as $KUBELET_ARGS are flags to come, not part of the value before them."""
    parts = re.split(r"((?<![^\s\0])\$\w+(?![^\s\0]))", line.replace("\\\n", _flags.CONTINUATION))
    edited = [part if index % 2 else _keeping_edges(part, change) for index, part in enumerate(parts)]
    return "".join(edited).replace(_flags.CONTINUATION, "\\\n")


def _keeping_edges(part: str, change: Callable[[str], str]) -> str:
    inner = part.strip(" \t")
    return part.replace(inner, change(inner), 1) if inner else part
