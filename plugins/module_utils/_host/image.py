"""Put nodename-boot on a host, and wipe what would make two copies of the host one machine."""

from __future__ import annotations

import base64
import contextlib
import os
import posixpath
import shutil
import sys
import tempfile
from typing import Mapping, Sequence, TypedDict

from .._core import paths
from .._core.errors import NodenameError
from .._core.programs import run
from .._core.remote import remote
from .._core.results import Result
from .._core.secrets import hidden
from .disk import Disk
from .writer import PlannedFile, current_text, prepare

ANY_PYTHON = "/usr/bin/env python3"
_SYSTEM_PYTHON = "/usr/bin/python3"
_ENABLED = f"/etc/systemd/system/multi-user.target.wants/{posixpath.basename(paths.BOOT_UNIT)}"
_MACHINE_IDS = ("/etc/machine-id", "/var/lib/dbus/machine-id")
_FETCH_SECONDS = 3600
_LOOK = """
import importlib.util, sys
if sys.version_info >= (3, 8):
    print("fits", *[name for name in ("yaml", "boto3") if not importlib.util.find_spec(name)])
"""
# Python keeps no bytecode for a zip file, and would compile the program at every start. Another Python ignores this.
_COMPILE = """
import importlib.util, marshal, sys, zipfile
with zipfile.ZipFile(sys.argv[1]) as archive:
    sources = {name: archive.read(name) for name in archive.namelist()}
unchecked = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
with open(sys.argv[1], "r+b") as file:
    file.seek(len(file.readline()))
    file.truncate()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in sources.items():
            code = unchecked + marshal.dumps(compile(text, name, "exec", optimize=2))
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
            archive.writestr(zipfile.ZipInfo(name + "c"), code, zipfile.ZIP_DEFLATED)
"""


class Python(TypedDict):
    path: str
    missing: list[str]


def _python(disk: Disk) -> Python:
    """The system's own if it is new enough, as the distribution's libraries are for that one."""
    if disk.root:
        return {"path": ANY_PYTHON, "missing": []}
    for path in filter(os.path.exists, (_SYSTEM_PYTHON, sys.executable)):
        if answer := run([path, "-I", "-c", _LOOK], check=False).split():
            return {"path": path, "missing": answer[1:]}
    raise NodenameError("it has no Python 3.8 or later, which nodename-boot needs. Install one.")


@remote("host_image")
def look(root: str, header: str) -> Python:
    """`header` starts the settings that may be replaced."""
    folder = Disk(root)
    if not (current_text(folder, paths.BOOT_SETTINGS) or header).startswith(header):
        raise NodenameError(f"{paths.BOOT_SETTINGS} was not written by image. Move it into {paths.BOOT_DROP_INS}.")
    return _python(folder)


def _own_path(disk: Disk, path: str) -> str:
    """A link itself, and not what it leads to."""
    folder, name = posixpath.split(path)
    return os.path.join(disk.locate(folder), name)


def compiled(program: bytes, python: str) -> bytes:
    with tempfile.NamedTemporaryFile() as file:
        file.write(program)
        file.flush()
        interpreter = sys.executable if python == ANY_PYTHON else python
        run([interpreter, "-S", "-c", _COMPILE, file.name], environment={"PYTHONHASHSEED": "0"})
        file.seek(0)
        return file.read()


def _has_program(target: str, program: bytes) -> bool:
    with contextlib.suppress(OSError), open(target, "rb") as file:
        return file.read() == program and os.access(target, os.X_OK)
    return False


def _put_program(target: str, program: bytes) -> None:
    with open(f"{target}.nodename", "wb") as file:
        file.write(program)
        file.flush()
        os.fsync(file.fileno())
    os.chmod(file.name, 0o755)
    os.replace(file.name, target)


def _require_libraries(python: Python) -> None:
    """Only a join needs boto3, and says so itself."""
    if "yaml" in python["missing"]:
        raise NodenameError(
            f"{python['path']} has no PyYAML, and the system's package is for another Python. Install it."
        )


@remote("host_image", secrets=["program", "texts"])
def install(root: str, program: str, texts: Mapping[str, str], check: bool) -> dict[str, str]:
    """Returns each path that was missing or differed, with its old text. The unit is enabled, and not started."""
    disk = Disk(root)
    python = _python(disk)
    built = compiled(base64.b64decode(program), python["path"])
    target, link, folder = (_own_path(disk, path) for path in (paths.BOOT_PROGRAM, _ENABLED, paths.BOOT_DROP_INS))
    there = {
        paths.BOOT_PROGRAM: _has_program(target, built),
        paths.BOOT_DROP_INS: os.path.isdir(folder),
        _ENABLED: os.path.islink(link),
    }
    old = {path: hidden(held) for path in texts if (held := current_text(disk, path) or "") != texts[path]}
    changes = {**{path: "" for path in there if not there[path]}, **old}
    if check or not changes:
        return changes
    _require_libraries(python)
    for each in (os.path.dirname(target), os.path.dirname(link), folder):
        os.makedirs(each, 0o755, exist_ok=True)
    _put_program(target, built)
    # A mirror's URL in the settings may have a password.
    disk.write({path: texts[path] for path in old}, {paths.BOOT_SETTINGS: 0o600})
    if not there[_ENABLED]:
        os.symlink(paths.BOOT_UNIT, link)
    if not disk.root and os.path.isdir("/run/systemd/system"):
        run(["systemctl", "daemon-reload"])
    return changes


@remote("host_image")
def fetch_programs(disk: Disk) -> Result:
    run([paths.BOOT_PROGRAM, "fetch"], _FETCH_SECONDS)
    return {"changed": True}


@remote("host_image", secrets=["texts"])
def seal(
    root: str, files: Sequence[PlannedFile], texts: Mapping[str, str], patterns: Sequence[str], check: bool
) -> list[str]:
    """Returns what there was to wipe. With an empty machine id, and not a missing one, systemd applies no presets."""
    disk = Disk(root)
    ids = [path for path in _MACHINE_IDS if not os.path.islink(_own_path(disk, path)) and current_text(disk, path)]
    found = [path for pattern in patterns for path in disk.glob(pattern)]
    if not check:
        disk.write(prepare(disk, files, texts)[0])
        for path in ids:  # in place, as systemd may have mounted over it
            os.truncate(_own_path(disk, path), 0)
        for target in (_own_path(disk, path) for path in found):
            (shutil.rmtree if os.path.isdir(target) and not os.path.islink(target) else os.unlink)(target)
    return [*ids, *found]
