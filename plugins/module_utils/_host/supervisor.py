"""Find a program that runs the kubelet itself, as k3s and RKE2 do, and read the files that it starts from."""

from __future__ import annotations

import contextlib
import posixpath
import re
from typing import Iterable, Iterator, Sequence

from .._core.errors import NodenameError
from .._core.files import Files
from .._systemd.units import UNIT_FOLDERS, Given, Service, load_service
from . import proc
from .disk import Disk
from .readers import Recorder, Skimmer
from .snapshot_types import SupervisorUnit

SETTINGS = "/etc/rancher"
NODE_ID = f"{SETTINGS}/node/id"
# Below the data folder.
CERTIFICATE = "agent/client-kubelet.crt"
KUBECONFIG = "agent/kubelet.kubeconfig"
SERVER, AGENT = "server", "agent"
NO_UNIT = Service([], "", {}, [])

_FLAG = re.compile(r"--?([A-Za-z][\w-]*)(?:=(.*))?", re.DOTALL)
_DATA_DIR = re.compile(
    r"""(?:^[\ufeff ]*|[{,]\s*)["']?(?:data-dir|d)\+?["']?[ \t]*:(?:\s|#.*|[&!]\S+|[|>][+-]?)*"""
    r"""(?:"([^"\n]*)"|'([^'\n]*)'|(/(?:(?! #)[^\r\n,}])*))""",
    re.MULTILINE,
)


def default_config(program: str) -> str:
    return f"{SETTINGS}/{program}/config.yaml"


def default_data_dir(program: str) -> str:
    return f"/var/lib/rancher/{program}"


def role_of(program: str, service: Service) -> str:
    """`server` or `agent`, or "" if the unit does not start the program itself as either."""
    if posixpath.basename("".join(service.command[:1])) != program:
        return ""
    return next((word for word, _, _ in service.arguments() if word in (SERVER, AGENT)), "")


def command_flags(service: Service) -> Iterator[Given]:
    """Those after the role. A flag that passes another on, such as --kubelet-arg, may have a value with dashes."""
    args = service.arguments()
    words = [word for word, _, _ in args]
    at = next((index + 1 for index, word in enumerate(words) if word in (SERVER, AGENT)), len(words))
    while at < len(words):
        flag, (_, file, variable) = _FLAG.fullmatch(words[at]), args[at]
        at += 1
        if flag and flag[2] is not None:
            yield Given(flag[1], flag[2], file, variable)
        elif flag and at < len(words) and (flag[1].endswith("-arg") or not words[at].startswith("-")):
            yield Given(flag[1], words[at], file, variable)
            at += 1
        elif flag:
            yield Given(flag[1], "true", file, variable)


def config_file(program: str, service: Service) -> str:
    """Unlike for any other setting, the variable beats the flag, and the first flag counts."""
    flags = (flag.value for flag in command_flags(service) if flag.name in ("config", "c"))
    return service.value_of(f"{program.upper()}_CONFIG_FILE") or next(flags, default_config(program))


def config_files(config: str, paths: Iterable[str]) -> list[str]:
    """The file and then its drop-ins among `paths`, weakest first."""
    inside = [path for path in paths if posixpath.dirname(path) == f"{config}.d"]
    return [config, *sorted(path for path in inside if path.lower().endswith((".yaml", ".yml")))]


def _data_dir(program: str, service: Service, texts: Iterable[str]) -> str:
    """Only the controller can parse YAML. It refuses the host if this search has found another folder."""
    given = [service.value_of(f"{program.upper()}_DATA_DIR")]
    given += ["".join(groups).strip() for text in texts for groups in _DATA_DIR.findall(text)]
    given += [flag.value for flag in command_flags(service) if flag.name in ("data-dir", "d")]
    return posixpath.normpath(given[-1] or default_data_dir(program))


def read(reader: Recorder, program: str, unit: str) -> str:
    """Reads what the program's next start would, and returns its data folder. The controller reports any fault."""
    service = NO_UNIT
    with contextlib.suppress(NodenameError):
        service = load_service(unit, reader) if unit else NO_UNIT
    config = config_file(program, service)
    paths = config_files(config, reader.walk(f"{config}.d", "")) if config.startswith("/") else []
    reader.read(NODE_ID)
    return _data_dir(program, service, [reader.read(path) or "" for path in paths])


def _units(program: str, files: Files) -> dict[str, Service]:
    """Those that start the program. One with a stock name counts even if a script stands in between."""
    paths = [path for folder in UNIT_FOLDERS for path in files.glob(f"{folder}/*{program}*.service")]
    stock, found = (program, f"{program}-{SERVER}", f"{program}-{AGENT}"), {}
    for unit in sorted({posixpath.basename(path)[: -len(".service")] for path in paths}):
        try:
            service = load_service(unit, files)
        except NodenameError:  # the controller tells what is wrong with it
            found.update({unit: NO_UNIT} if unit in stock else {})
        else:
            found.update({unit: service} if role_of(program, service) or (service.command and unit in stock) else {})
    return found


def _enabled(files: Files, unit: str) -> bool:
    folders = files.glob("/etc/systemd/system/*.wants")
    return any(files.glob(f"{folder}/{unit}.service") for folder in folders)


def _candidates(disk: Disk, program: str) -> Iterator[tuple[tuple[bool, ...], SupervisorUnit]]:
    """Each unit with the signs that it is the one in use, strongest first. RKE2 installs a unit for each role."""
    files = Skimmer(disk)
    units = _units(program, files)
    running = proc.running_units(disk, program) if units else set()
    for unit, service in units.items():
        data_dir = read(Recorder(disk), program, unit)
        fits = (role_of(program, service) == SERVER) == disk.exists(f"{data_dir}/{SERVER}/tls")
        joined = disk.exists(f"{data_dir}/{CERTIFICATE}")
        signs = (unit in running, _enabled(files, unit), joined, joined and fits, bool(service.environment), fits)
        yield signs, {"program": program, "unit": unit, "running": unit in running}


def find(disk: Disk, programs: Sequence[str], rival: bool) -> SupervisorUnit | None:
    """Beside a `rival` kubelet that has joined, a unit counts only if it runs or is enabled."""
    found = [each for program in programs for each in _candidates(disk, program) if not rival or any(each[0][:2])]
    return max(found, key=lambda each: each[0])[1] if found else None


def program_folders(disk: Disk) -> list[str]:
    """Where the supervisor of a server has unpacked the programs that it brings, which is off the PATH."""
    programs = [posixpath.basename(folder) for folder in Skimmer(disk).glob(f"{SETTINGS}/*")]
    found = find(disk, programs, rival=False)
    units = {found["program"]: found["unit"]} if found else dict.fromkeys(programs, "")
    data_dirs = [read(Recorder(disk), program, unit) for program, unit in units.items()]
    return [f"{data_dir}/{folder}" for data_dir in data_dirs for folder in ("bin", "data/current/bin")]
