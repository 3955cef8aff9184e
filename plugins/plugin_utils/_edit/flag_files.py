"""Change a service's flags in whichever files give them."""

from __future__ import annotations

import contextlib
import re
from functools import partial
from typing import Callable, Iterator

from ...module_utils._core import command_line
from ...module_utils._core.command_line import OVERRIDE
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.files import FileCopies, line_number
from ...module_utils._systemd import envfile, units
from ...module_utils._systemd.units import (
    Service,
    edit_environment,
    escape_specifiers,
    load_service,
    tidied,
    unit_files,
)


class FlagFiles:
    """A service's files, with the edits so far in `texts`. `started` says that the service is in use as they are."""

    def __init__(self, name: str, files: FileCopies, base: str = "", started: bool = False) -> None:
        self._name, self._files, self._base = name, files, base
        self.texts: dict[str, str] = {}
        self.service: Service = load_service(name, files, base)
        units.check_comments(self.service, files)
        self._left_off = units.in_effect(self.service)
        if started:
            meant = load_service(name, files.with_texts(tidied(self.service, files)), base)
            self._left_off |= {*self.service.environment, *filter(None, _overruling(self.service, meant))}

    def read(self, path: str) -> str:
        return self.texts.get(path) or self._files.read(path) or ""

    def write(self, path: str, text: str) -> None:
        if text != self.read(path):
            self.texts[path] = text
            self.service = load_service(self._name, self._files.with_texts(self.texts), self._base)

    def tidy(self) -> None:
        for path, text in tidied(self.service, self._files.with_texts(self.texts), self._left_off).items():
            self.write(path, text)

    def _tidy_text(self, path: str, variable: str) -> str:
        return envfile.tidy(self.read(path), [variable], self._left_off)

    def _written(self, value: str, path: str) -> str:
        return value if path in self.service.environment_files else escape_specifiers(value)

    def _edit(self, path: str, variable: str, change: Callable[[str], str]) -> None:
        with _editing(path):
            if path in self.service.environment_files:
                try:
                    text = envfile.edit(self._tidy_text(path, variable), variable, change)
                except NodenameError:
                    # Tidying can move lines, so the user's own text gives the better line number.
                    envfile.edit(self._files.read(path) or "", variable, change)
                    raise
            else:
                text = edit_environment(self.read(path), variable, change)
        self.write(path, text)

    def _edit_command(self, path: str, change: Callable[[str], str]) -> None:
        with _editing(path):
            text = units.edit_directive(self.read(path), "ExecStart", change)
        self.write(path, text)

    def place(self, path: str, *patterns: str) -> str:
        """For a message: the file, and the last line outside comments that fits the first pattern that any fits."""
        text = self._files.read(path) or ""
        for pattern in patterns:
            if found := list(re.finditer(rf"^(?![ \t]*[#;]).*?{pattern}", text, re.MULTILINE)):
                return f"line {line_number(text, found[-1].start())} of {path}"
        return path

    def is_movable(self, variable: str, flag: str) -> bool:
        """Whether the variable's other flags would mean the same in an environment file, which has no specifiers."""
        held = self.service.environment.get(variable)
        if not held or held.file in self.service.environment_files:
            return True
        with contextlib.suppress(NodenameError):  # the edit itself reports this, with its line
            written = units.written_value(self.read(held.file), variable)
            return not units.has_specifier(command_line.edit(written, flag, None))
        return False

    def correct(self, flag: str, value: str | None, keep: tuple[str, str] | None = None) -> None:
        """Give `flag` this value wherever it is, or remove it if that is None; `keep` is a variable and file to skip.

        That includes assignments which another file hides, since they count again once that file is gone.
        """
        paths = [*unit_files(self._name, self._files), *self.service.environment_files]
        for path in [path for path in paths if flag in self.read(path).replace("_", "-")]:
            written = value and self._written(value, path)
            if path not in self.service.environment_files:
                self._edit_command(path, partial(_correct_command, flag=flag, value=written))
            for variable in self.service.variables:
                if (variable, path) != keep:
                    self._edit(path, variable, partial(command_line.edit, name=flag, value=written, add=False))

    def append(self, flag: str, value: str) -> None:
        """Add `flag` to the end of ExecStart."""
        word = f"--{flag}={escape_specifiers(value)}"
        self._edit_command(
            self.service.command_file, lambda line: f"{line.rstrip()} {word}" if command_line.words(line) else line
        )

    def put(self, flag: str, value: str, variable: str, path: str) -> None:
        """Set `flag` in `variable`, in the file `path`. The variable's present flags move there with it."""
        held = self.service.environment.get(variable)
        if held and held.file == path:
            self._edit(path, variable, lambda line: command_line.edit(line, flag, self._written(value, path)))
            return
        line = self._written(command_line.edit(self.service.value_of(variable), flag, value), path)
        if path in self.service.environment_files:
            self.write(path, envfile.append(self._tidy_text(path, variable), variable, line))
        else:
            text = f"{self.read(path) or '[Service]'}".rstrip("\n") + f"\nEnvironment={variable}=\n"
            self.write(path, edit_environment(text, variable, lambda _: line))

    def verify(self, flag: str, value: str, adds_up: bool = False) -> None:
        given = [each for each in self.service.flags() if each.name == flag]
        if [each.value for each in (given if adds_up else given[-1:])] != [value]:
            where = given[-1].file if given else self.service.command_file
            place = self.place(where, flag.replace("-", "[-_]"), "ExecStart")
            raise NodenameError(
                f"cannot make --{flag}={value} win for {self._name}: {where} stands in the way. "
                f"Remove the flag from {place}, or let the unit's ExecStart use its installer's variables."
            )


@contextlib.contextmanager
def _editing(path: str) -> Iterator[None]:
    try:
        yield
    except NodenameError as error:
        raise NodenameError(f"cannot edit {path}: {error}.") from None


def _overruling(service: Service, meant: Service) -> set[str]:
    """The variables that, once switched on, would change a flag that `service` has. The name is set in any case."""
    present = {flag.name: flag.value for flag in service.flags() if flag.name != OVERRIDE}
    winners = {flag.name: flag for flag in meant.flags()}
    return {flag.variable for flag in winners.values() if present.get(flag.name, flag.value) != flag.value}


def _correct_script(script: str, flag: str, value: str | None) -> str:
    found = command_line.script_flags(script, flag)
    if any(script.startswith("\\", end) for _, end in found):
        raise NodenameError(f"it is unclear where the value of --{flag} ends in the script. Give it a plain value")
    return command_line.splice(script, ((start, end, f"--{flag}={value}" if value else "") for start, end in found))


def _correct_command(line: str, flag: str, value: str | None) -> str:
    """The flag may be one of the command's own, or stand in the quoted script of a `sh -c`."""
    words = command_line.words(line)
    for option, script in zip(words, words[1:]):
        if re.fullmatch(r"-[a-z]*c", option.text) and line[script.start] == line[script.end - 1] in "\"'":
            start, end = script.start + 1, script.end - 1
            return command_line.splice(line, [(start, end, _correct_script(line[start:end], flag, value))])
    return command_line.edit(line, flag, value, add=False, in_command=True)
