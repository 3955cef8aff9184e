"""What systemd would start for a service: the unit, its drop-ins and environment files, in systemd's precedence."""

from __future__ import annotations

import re
from typing import Callable, Collection, Iterator, NamedTuple

from .._core import command_line
from .._core.errors import NodenameError
from .._core.files import Files, at_line
from . import envfile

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
_BREAK = r"\\\n(?:[ \t]*[#;].*\n)*"
_LINE = re.compile(
    rf"^[ \t]*(?:\[(?P<section>.+)\]|(?P<key>[\w-]+)[ \t]*=(?P<value>(?:{_BREAK}|\\\\|.)*))", re.MULTILINE
)
_ESCAPE = re.compile(r"""\\(?:x([0-7][0-9a-fA-F])|([01][0-7]{2})|([abfnrstv\\"'])|.?)""")
_LETTERS = dict(zip("abfnrstv", "\a\b\f\n\r \t\v"))
_SYSTEM_FOLDERS = {"%E": "/etc", "%t": "/run", "%S": "/var/lib", "%C": "/var/cache", "%L": "/var/log"}
# No UTF-8 file holds this character, so it can carry a line break through the unquoting of a word.
_KEPT_BREAK = "\ud800"


class EnvironmentValue(NamedTuple):
    value: str
    file: str


class Given(NamedTuple):
    """One flag on the command line. `variable` is empty for a flag written into ExecStart itself."""

    name: str
    value: str
    file: str
    variable: str


class Service(NamedTuple):
    """`passed` are flags that the program gets from another program, which starts it."""

    command: list[str]
    command_file: str
    environment: dict[str, EnvironmentValue]
    environment_files: list[str]
    passed: tuple[Given, ...] = ()

    @property
    def variables(self) -> list[str]:
        """The variables that ExecStart splits into arguments, in order."""
        return [word[1:] for word in self.command if re.fullmatch(r"\$\w+", word)]

    def value_of(self, variable: str) -> str:
        return self.environment[variable].value if variable in self.environment else ""

    def arguments(self) -> list[tuple[str, str, str]]:
        """Each word after the program, with the file and the variable that it comes from."""
        args: list[tuple[str, str, str]] = []
        for word in self.command[1:]:
            if not re.fullmatch(r"\$\w+", word):
                text = re.sub(r"\$\$|\$\{(\w+)\}", lambda name: self.value_of(name[1]) if name[1] else "$", word)
                args.append((text, self.command_file, ""))
            elif word[1:] in self.environment:
                value, file = self.environment[word[1:]]
                args.extend((text, file, word[1:]) for text in command_line.split(value))
        return args

    def flags(self) -> list[Given]:
        args = self.arguments()
        parsed = command_line.parse([arg[0] for arg in args])
        return [*self.passed, *(Given(flag.name, flag.value, *args[flag.first][1:]) for flag in parsed)]

    def last(self, name: str) -> Given | None:
        return next((flag for flag in reversed(self.flags()) if flag.name == name), None)

    def option(self, name: str, default: str = "") -> str:
        flag = self.last(name)
        return flag.value if flag and flag.value else default


def _clean(text: str) -> str:
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    return text if text.endswith("\n") else f"{text}\n"


def _directives(text: str) -> Iterator[tuple[str, str, tuple[int, int]]]:
    section = ""
    for match in _LINE.finditer(text):
        section = match["section"] or section
        if match["key"] and section == "Service":
            yield match["key"], re.sub(_BREAK, " ", match["value"]).strip(), match.span("value")


def _decode(escape: re.Match[str]) -> str:
    """Turn a C escape into the plain kind that `command_line` reads. An unknown one keeps its backslash."""
    if escape[1] or escape[2]:
        return "\\" + chr(int(escape[1], 16) if escape[1] else int(escape[2], 8))
    return "\\" + (_LETTERS.get(escape[3], escape[3]) if escape[3] else escape.group())


def _words(line: str, strict: bool = False) -> Iterator[command_line.Word]:
    """A directive's words. If `strict`, they end before one with an unknown escape or an open quote."""
    for word in command_line.words(line):
        raw = line[word.start : word.end]
        if strict and (len(command_line.words(f"{raw} x")) == 1 or not all(e.lastindex for e in _ESCAPE.finditer(raw))):
            return
        text = "".join(command_line.split(_ESCAPE.sub(_decode, raw.replace(command_line.CONTINUATION, _KEPT_BREAK))))
        yield word._replace(text=text.replace(_KEPT_BREAK, command_line.CONTINUATION))


def _hostname(files: Files) -> str:
    lines = (files.read("/proc/sys/kernel/hostname") or files.read("/etc/hostname") or "").splitlines()
    return next((line.strip() for line in lines if line.strip() and not line.startswith("#")), "")


def _expand(text: str, name: str, files: Files) -> str:
    """Fill in the specifiers for the unit's name, the hostname and the system's folders. Others stay as they are."""
    known = {"%%": "%", "%n": f"{name}.service", "%N": name, "%p": name, **_SYSTEM_FOLDERS}
    if re.search("%[Hl]", text) and (hostname := _hostname(files)):
        known.update({"%H": hostname, "%l": hostname.partition(".")[0]})
    return re.sub("%.", lambda match: known.get(match.group(), match.group()), text)


def _command(line: str, name: str, files: Files) -> list[str]:
    command = [_expand(word.text, name, files) for word in _words(line)]
    if not command:
        return []
    program = command[0].lstrip("-+!:@")
    prefixes = command[0][: len(command[0]) - len(program)]
    args = command[2:] if "@" in prefixes else command[1:]
    return [program, *(arg.replace("$", "$$") if ":" in prefixes else arg for arg in args)]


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
        return envfile.parse(text)
    except NodenameError as error:
        raise NodenameError(f"{path}: {error}.") from None


def load_service(name: str, files: Files, base: str = "") -> Service:
    """Merge a service's files, on top of the unit text `base`. Without an ExecStart its `command` is empty."""
    command: list[str] = []
    command_file = ""
    environment: dict[str, EnvironmentValue] = {}
    patterns: list[str] = []
    unset: set[str] = set()
    for path, text in [("", base)] + [(path, files.read(path) or "") for path in unit_files(name, files)]:
        for key, value, _span in _directives(_clean(text)):
            if key == "ExecStart":
                command, command_file = _command(value, name, files), path
            elif key == "Environment":
                if not value:
                    environment.clear()
                pairs = (_expand(word.text, name, files).partition("=") for word in _words(value, strict=True))
                environment.update({key: EnvironmentValue(held, path) for key, equals, held in pairs if equals})
            elif key == "EnvironmentFile":
                if value:
                    patterns.append(_expand(value.lstrip("-"), name, files))
                else:
                    patterns.clear()
            elif key == "UnsetEnvironment":
                if not value:
                    unset.clear()
                unset.update(word.text for word in _words(value, strict=True))
    paths = [path for each in patterns for path in (files.glob(each) if re.search(r"[*?[]", each) else [each])]
    for path in paths:
        environment.update(
            {key: EnvironmentValue(value, path) for key, value in read_environment_file(path, files).items()}
        )
    kept = {key: held for key, held in environment.items() if unset.isdisjoint((key, f"{key}={held.value}"))}
    return Service(command, command_file, kept, paths)


def check_comments(service: Service, files: Files) -> None:
    """Raise if the command's flags depend on the version of systemd, which is not known here."""
    used = re.findall(r"\$\{?(\w+)", " ".join(service.command))
    for path in service.environment_files:
        for line, key in envfile.below_continued_comments(files.read(path) or ""):
            if key in used:
                raise NodenameError(
                    f"{path}: the comment on line {line} ends in a backslash, so systemd up to 253 ignores {key} on "
                    "the next line, and later versions read it. Remove the backslash, or comment that line out too."
                )


def in_effect(service: Service) -> set[str]:
    """The variables that hold something."""
    return {key for key, held in service.environment.items() if held.value.strip()}


def tidied(service: Service, files: Files, left_off: Collection[str] = ()) -> dict[str, str]:
    """The environment files, written so that systemd reads the command's variables as the user meant them.

    A line that systemd ignores stays ignored if its variable is in effect from elsewhere, or is among `left_off`.
    """
    texts = {path: files.read(path) or "" for path in service.environment_files}
    variables, off = service.variables, {*left_off, *in_effect(service)}
    return {
        path: envfile.tidy(text, variables, off) for path, text in texts.items() if any(v in text for v in variables)
    }


def escape_specifiers(value: str) -> str:
    """A plain value as it must be written in a unit."""
    return value.replace("%", "%%")


def has_specifier(written: str) -> bool:
    return "%" in written.replace("%%", "")


def written_value(text: str, variable: str) -> str:
    """The last value that a unit's `Environment=` lines give to `variable`, with its specifiers not filled in."""
    lines = (line for key, line, _span in _directives(_clean(text)) if key == "Environment")
    pairs = (word.text.partition("=") for line in lines for word in _words(line, strict=True))
    return {name: value for name, equals, value in pairs if equals}.get(variable, "")


def _quote(word: str, single: bool) -> str:
    if single and not re.search(r"['\\\r\n]", word):
        return f"'{word}'"
    return '"' + re.sub(r'(["\\])', r"\\\1", word).replace("\n", r"\n").replace("\r", r"\r") + '"'


def _restore_breaks(line: str, breaks: list[str]) -> tuple[str, str]:
    """The line with its breaks, and the comments to put above it if the edit took their place away."""
    pieces = re.split(f" ?{command_line.CONTINUATION}", line)
    if len(pieces) == len(breaks) + 1:
        return "".join(piece + after for piece, after in zip(pieces, [*breaks, ""])), ""
    return "\\\n".join(pieces), "".join(each.partition("\n")[2] for each in breaks)


def edit_directive(text: str, directive: str, change: Callable[[str], str]) -> str:
    """Pass each of a unit's `directive` lines through `change`, which sees a line break as a blank and CONTINUATION."""
    clean, changes = _clean(text), []
    for key, _value, (start, end) in _directives(clean):
        old = re.sub(_BREAK, f" {command_line.CONTINUATION}", clean[start:end])
        with at_line(clean, start):
            new = change(old) if key == directive else old
        if new != old:
            line, comments = _restore_breaks(new, re.findall(_BREAK, clean[start:end]))
            above = clean.rfind("\n", 0, start) + 1
            changes += [(above, above, comments), (start, end, line)]
    return command_line.splice(clean, changes) if changes else text


def edit_environment(text: str, variable: str, change: Callable[[str], str]) -> str:
    """Pass every value that a unit's `Environment=` lines give to `variable` through `change`."""

    def change_line(line: str) -> str:
        changes = []
        for word in _words(line, strict=True):
            name, equals, old = word.text.partition("=")
            if name == variable and equals and (new := change(old)) != old:
                changes.append((word.start, word.end, _quote(f"{name}={new}", line[word.start] == "'")))
        return command_line.splice(line, changes)

    return edit_directive(text, "Environment", change_line)
