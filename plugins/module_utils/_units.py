"""What systemd would start for a service: the unit, its drop-ins and environment files, in systemd's precedence."""

from __future__ import annotations

import re
from typing import Callable, Iterator, NamedTuple

from . import _envfile, _flags
from ._errors import NodenameError
from ._files import Files

# The first folder that holds a file of some name hides that name in the later ones.
UNIT_FOLDERS = (
    "/etc/systemd/system.control",
    "/run/systemd/system.control",
    "/etc/systemd/system",
    "/run/systemd/system",
    "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/lib/systemd/system",
)
_LINE = re.compile(
    r"^[ \t]*(?:\[(?P<section>\w+)\]|(?P<key>\w+)[ \t]*=(?P<value>(?:\\\n(?:[ \t]*[#;].*\n)*|.)*))", re.MULTILINE
)


class Variable(NamedTuple):
    value: str
    file: str


class Given(NamedTuple):
    """One flag on the command line. `variable` is empty for a flag written into ExecStart itself."""

    name: str
    value: str
    file: str
    variable: str


class Service(NamedTuple):
    command: list[str]
    command_file: str
    environment: dict[str, Variable]
    environment_files: list[str]

    @property
    def variables(self) -> list[str]:
        """The variables that ExecStart splits into arguments, in order."""
        return [word[1:] for word in self.command if re.fullmatch(r"\$\w+", word)]

    def value_of(self, variable: str) -> str:
        return self.environment[variable].value if variable in self.environment else ""

    def flags(self) -> list[Given]:
        args: list[tuple[str, str, str]] = []
        for word in self.command[1:]:
            if not re.fullmatch(r"\$\w+", word):
                args.append((re.sub(r"\$\{(\w+)\}", lambda name: self.value_of(name[1]), word), self.command_file, ""))
            elif word[1:] in self.environment:
                value, file = self.environment[word[1:]]
                args.extend((text, file, word[1:]) for text in _flags.split(value))
        parsed = _flags.parse([arg[0] for arg in args])
        return [Given(flag.name, flag.value, *args[flag.first][1:]) for flag in parsed]

    def last(self, name: str) -> Given | None:
        return next((flag for flag in reversed(self.flags()) if flag.name == name), None)

    def option(self, name: str, default: str = "") -> str:
        flag = self.last(name)
        return flag.value if flag and flag.value else default


def _clean(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n")


def _directives(text: str) -> Iterator[tuple[str, str, tuple[int, int]]]:
    section = ""
    for match in _LINE.finditer(text):
        section = match["section"] or section
        if match["key"] and section == "Service":
            yield match["key"], re.sub(r"\\\n(?:[ \t]*[#;].*\n)*", " ", match["value"]).strip(), match.span("value")


def unit_files(name: str, files: Files) -> list[str]:
    """The unit and then its drop-ins, in the order that systemd applies them."""
    units = (f"{folder}/{name}.service" for folder in UNIT_FOLDERS)
    unit = next((path for path in units if files.read(path) is not None), None)
    drop_ins: dict[str, str] = {}
    for suffix in (f"{name}.service.d", "service.d"):
        for folder in UNIT_FOLDERS:
            for path in files.glob(f"{folder}/{suffix}/*.conf"):
                drop_ins.setdefault(path.rpartition("/")[2], path)
    return ([unit] if unit else []) + [drop_ins[key] for key in sorted(drop_ins)]


def read_environment_file(path: str, files: Files) -> dict[str, str]:
    text = files.read(path) or ""
    try:
        return _envfile.parse(text)
    except NodenameError as error:
        raise NodenameError(f"{path}: {error}.") from None


def load_service(name: str, files: Files, base: str = "") -> Service:
    """Merge a service's files, on top of the unit text `base`. Without an ExecStart its `command` is empty."""
    command: list[str] = []
    command_file = ""
    environment: dict[str, Variable] = {}
    patterns: list[str] = []
    unset: list[str] = []
    for path, text in [("", base)] + [(path, files.read(path) or "") for path in unit_files(name, files)]:
        for key, value, _span in _directives(_clean(text)):
            if key == "ExecStart":
                command, command_file = _flags.split(value.lstrip("-+!:")), path
            elif key == "Environment":
                pairs = [word.split("=", 1) for word in _flags.split(value) if "=" in word]
                environment = {**environment, **{key: Variable(held, path) for key, held in pairs}} if value else {}
            elif key == "EnvironmentFile":
                patterns = [*patterns, value.lstrip("-")] if value else []
            elif key == "UnsetEnvironment":
                unset = [*unset, *_flags.split(value)] if value else []
    paths = [path for pattern in patterns for path in (files.glob(pattern) if "*" in pattern else [pattern])]
    for path in paths:
        environment.update({key: Variable(value, path) for key, value in read_environment_file(path, files).items()})
    return Service(command, command_file, {key: held for key, held in environment.items() if key not in unset}, paths)


def edit_environment(text: str, variable: str, change: Callable[[str], str]) -> str:
    """Pass every value that a unit's `Environment=` lines give to `variable` through `change`."""
    text = _clean(text)
    for key, line, (start, end) in reversed(list(_directives(text))):
        edited = line
        for word in reversed(_flags.words(line) if key == "Environment" else []):
            name, _, old = word.text.partition("=")
            if name == variable and (new := change(old)) != old:
                single = line[word.start] == "'" and not re.search(r"['\\]", new)
                quoted = f"'{name}={new}'" if single else '"' + re.sub(r'(["\\])', r"\\\1", f"{name}={new}") + '"'
                edited = edited[: word.start] + quoted + edited[word.end :]
        if edited != line:
            text = text[:start] + edited + text[end:]
    return text
