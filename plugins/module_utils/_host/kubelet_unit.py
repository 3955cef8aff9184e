"""Find a kubelet that something other than kubelet.service starts: another unit, or a snap."""

from __future__ import annotations

import posixpath
import re

from .._core import command_line
from .._core.files import Files
from .._systemd.units import UNIT_FOLDERS, Service, load_service

USUAL = "kubelet"
# Where the known snaps keep the kubelet's flags.
_SNAP_ARGUMENTS = ("common/args/kubelet", "current/args/kubelet", "current/args")
_SNAP_UNIT = re.compile(r"snap\.([\w-]+)\..+")
_PROGRAM = re.compile(r"kubelet(?:[-_.](?:wrapper|v?\d[\w.]*))?")


def _runs_kubelet(command: list[str]) -> bool:
    """As the program itself, or behind a wrapper such as hyperkube or a shell."""
    words = [word for part in command for word in part.split()]
    for before, word, after in zip(["", *words], words, [*words[1:], ""]):
        # Elsewhere the word is a unit's name or a folder.
        program = not before or before.endswith(("hyperkube", "exec", "-c")) or "/bin/" in word
        if program and _PROGRAM.fullmatch(posixpath.basename(word)) and (not before or after.startswith(("-", "$"))):
            return True
    return False


def calls_kubelet(command: list[str]) -> bool:
    """Whether the command's own arguments are the kubelet's. Without any, it still waits for an installer's drop-in."""
    words = command[1:] if command and posixpath.basename(command[0]) in ("env", "hyperkube") else command
    return len(words) > 1 and _PROGRAM.fullmatch(posixpath.basename(words[0])) is not None


def _snap(unit: str) -> str:
    found = _SNAP_UNIT.fullmatch(unit)
    return found[1] if found and re.search("kubel(et|ite)", unit) else ""


def candidates(files: Files) -> list[str]:
    """The units, other than kubelet.service, whose text speaks of a kubelet."""
    paths = [path for folder in UNIT_FOLDERS for path in files.glob(f"{folder}/*.service")]
    units = {posixpath.basename(path)[: -len(".service")]: path for path in reversed(paths)}
    units.pop(USUAL, None)
    return sorted(unit for unit, path in units.items() if _snap(unit) or "kubelet" in (files.read(path) or ""))


def starts_kubelet(unit: str, files: Files) -> bool:
    return bool(_snap(unit)) or _runs_kubelet(load_service(unit, files).command)


def kubelet_service(unit: str, files: Files) -> Service:
    """A snap's unit only calls snapd, and the flags are in a file of the snap's."""
    snap = _snap(unit)
    for path in [f"/var/snap/{snap}/{ending}" for ending in _SNAP_ARGUMENTS] if snap else []:
        if files.read(path) is not None:
            lines = [line for line in (files.read(path) or "").splitlines() if not line.lstrip().startswith("#")]
            text = re.sub(r"\$\{?SNAP_DATA\}?", f"/var/snap/{snap}/current", "\n".join(lines))
            return Service(["kubelet", *command_line.split(text)], path, {}, [])
    return load_service(unit, files)
