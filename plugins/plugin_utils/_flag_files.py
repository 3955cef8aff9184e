"""Change a service's flags in whichever files give them."""

from __future__ import annotations

import re
from typing import Callable

from ..module_utils import _envfile, _flags
from ..module_utils._errors import NodenameError
from ..module_utils._files import FileCopies
from ..module_utils._units import Service, edit_environment, load_service, tidied, unit_files

_EXEC_START = re.compile(r"^([ \t]*ExecStart[ \t]*=)((?:\\\n|.)*)", re.MULTILINE)
_VARIABLE = re.compile(r"((?<![^\s\0])\$\w+(?![^\s\0]))")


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
        for path, text in tidied(self.service, self._files.with_texts(self.texts)).items():
            self.write(path, text)

    def _edit(self, path: str, variable: str, change: Callable[[str], str]) -> None:
        text = self.read(path)
        if path in self.service.environment_files:
            self.write(path, _envfile.edit(_envfile.tidy(text, [variable]), variable, change))
        else:
            self.write(path, edit_environment(text, variable, change))

    def _edit_command(self, path: str, change: Callable[[str], str]) -> None:
        text = self.read(path).replace("\r\n", "\n")
        self.write(path, _EXEC_START.sub(lambda line: line[1] + change(line[2]), text))

    def correct(self, flag: str, value: str | None, keep: tuple[str, str] | None = None) -> None:
        """Give `flag` this value wherever it is, or remove it if that is None; `keep` is a variable and file to skip.

        That includes assignments which another file hides, since they count again once that file is gone.
        """
        paths = [*unit_files(self._name, self._files), *self.service.environment_files]
        for path in [path for path in paths if flag in self.read(path).replace("_", "-")]:
            if path not in self.service.environment_files:
                self._edit_command(path, lambda line: _correct_command(line, flag, value))
            for variable in self.service.variables:
                if (variable, path) != keep:
                    self._edit(path, variable, lambda line: _flags.edit(line, flag, value, add=False))

    def append(self, flag: str, value: str) -> None:
        """Add `flag` to the end of ExecStart."""
        self._edit_command(self.service.command_file, lambda line: line.strip() and f"{line.rstrip()} --{flag}={value}")

    def put(self, flag: str, value: str, variable: str, path: str) -> None:
        """Set `flag` in `variable`, in the file `path`. The variable's present flags move there with it."""
        held = self.service.environment.get(variable)
        if held and held.file == path:
            self._edit(path, variable, lambda line: _flags.edit(line, flag, value))
            return
        line = _flags.edit(self.service.value_of(variable), flag, value)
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


def _correct_command(line: str, flag: str, value: str | None) -> str:
    """A word such as $KUBELET_ARGS is flags to come, unless the flag before it still lacks its value."""
    line = re.sub(rf"(--?{flag.replace('-', '[-_]')})(?:\s|\\\n)+(?=\$)", r"\1=", line)
    parts = _VARIABLE.split(line.replace("\\\n", _flags.CONTINUATION))
    for index in range(0, len(parts), 2):
        inner = parts[index].strip(" \t")
        parts[index] = parts[index].replace(inner, _flags.edit(inner, flag, value, add=False), 1)
    return "".join(parts).replace(_flags.CONTINUATION, "\\\n")
