"""Read, in one pass, everything on a host that holds a node name."""

from __future__ import annotations

import base64
import contextlib
import functools
import os
import re
from typing import Callable, Mapping, NamedTuple, Sequence

from .._core.errors import NodenameError, shown
from .._core.files import FileCopies, Files
from .._core.paths import (
    APISERVER_MANIFEST,
    CALICO_NODENAME,
    CNI_CONFIGS,
    ETCD_MANIFEST,
    INIT_PENDING,
    INSTANCE_CONFIG,
    JOIN_PENDING,
    KUBE_PROXY_CONFIG,
    KUBE_PROXY_MANIFESTS,
    KUBEADM_FILES,
    KUBELET_KUBECONFIG,
    OTHER_KUBELET_KUBECONFIG,
    POD_JOURNAL,
    RENAME_RECORD,
    RESOLV_CONFS,
    RESTART_JOURNAL,
    RUNTIME_SOCKETS,
    STASH,
    apiserver_endpoint,
)
from .._core.programs import versions_of
from .._systemd.units import Service, load_service, tidied
from . import etcd_files, proc, supervisor
from .certificate import common_name, validity
from .disk import Disk
from .kubelet_unit import USUAL, candidates, kubelet_service, starts_kubelet
from .lock import read_holder
from .proc import Process
from .readers import Recorder, Skimmer
from .snapshot_types import Certificate, Dates, Probe, Snapshot, StockUnit, SupervisorUnit
from .system import has_cgroup_v1, uses_rpm
from .tools import find_program

NODE_USER = "system:node:"
_USUAL_KUBECONFIGS = (KUBELET_KUBECONFIG, OTHER_KUBELET_KUBECONFIG)
_LANDMARKS = (
    *RUNTIME_SOCKETS,
    APISERVER_MANIFEST,
    ETCD_MANIFEST,
    RESTART_JOURNAL,
    POD_JOURNAL,
    INIT_PENDING,
    JOIN_PENDING,
    STASH,
    RENAME_RECORD,
)


def _kubeconfig_certificate(path: str, reader: Recorder) -> tuple[str, str | None]:
    found = re.search(r"""client-certificate(-data)?["']?: *["']?([^\s"',]+)""", reader.peek(path) or "")
    if found and found[1]:
        return path, base64.b64decode(found[2]).decode()
    file = os.path.join(os.path.dirname(path), found[2]) if found else path
    return file, reader.peek(file) if found else None


def _certificate(reader: Recorder, files: Sequence[str], kubeconfig: str) -> Certificate | None:
    """The kubelet prefers the certificate that it rotates, which is among `files`, to the one in its kubeconfig."""
    file = kubeconfig
    try:
        for file in (*files, kubeconfig):
            file, pem = _kubeconfig_certificate(file, reader) if file == kubeconfig else (file, reader.peek(file))
            if file in reader.unreadable:
                return {"file": file, "error": reader.unreadable[file]}
            if pem is not None:
                user = common_name(pem)
                if not user.startswith(NODE_USER):
                    return {"file": file, "error": f"it is made out to {shown(user)}, not to a node"}
                return {"file": file, "name": user[len(NODE_USER) :]}
    except (NodenameError, ValueError) as error:
        return {"file": file, "error": str(error), "damaged": True}
    return None


def _in_data_dirs(patterns: Sequence[str], data_dirs: Mapping[str, str]) -> list[str]:
    """Without the patterns of a supervisor that the host does not have."""
    folders = {f"{{{program}}}": folder for program, folder in data_dirs.items()}
    parts = [pattern.partition("/") for pattern in patterns]
    return [f"{folders.get(first, '')}/{rest}" for first, _, rest in parts if not first or first in folders]


def _dates(disk: Disk, patterns: Sequence[str], certificate: Certificate | None) -> dict[str, Dates]:
    """By file. A kubeconfig stands for its client certificate. Nothing but the dates is kept."""
    reader = Recorder(disk)
    found: dict[str, Dates] = {}
    own = [certificate["file"]] if certificate and "name" in certificate else []
    for path in [*own, *(path for pattern in patterns for path in reader.glob(pattern))]:
        try:
            file, pem = path, reader.peek(path)
            if not path.endswith((".crt", ".pem")) and "-----BEGIN CERTIFICATE" not in (pem or ""):
                file, pem = _kubeconfig_certificate(path, reader)
            if pem is not None:
                start, end = validity(pem)
                found[file] = {"start": start, "end": end}
        except (NodenameError, ValueError) as error:
            found[path] = {"error": str(error)}
    return {**found, **{path: {"error": why} for path, why in reader.unreadable.items()}}


def _running_with(process: Process | None, flag: str) -> str:
    return "".join(process["flags"][flag][-1:]) if process else ""


def _kubelet_unit(disk: Disk, process: Process | None) -> str:
    """The unit that starts the kubelet, or "" if it runs without one. An unused kubelet.service does not count."""
    if process and process["unit"]:
        return str(process["unit"])
    files = Skimmer(disk)
    with contextlib.suppress(NodenameError):
        usual = load_service(USUAL, files)
        if usual.command and disk.exists(usual.option("kubeconfig", KUBELET_KUBECONFIG)):
            return USUAL
        for unit in candidates(files):
            if starts_kubelet(unit, files):
                return unit
        if not usual.command and _running_with(process, "kubeconfig") not in ("", *_USUAL_KUBECONFIGS):
            return ""
    return USUAL


def _read_service(reader: Recorder, load: Callable[[Files], Service]) -> Service | None:
    """Reads all the service's files. The controller repeats this on the copies, and reports what is wrong."""
    with contextlib.suppress(NodenameError):
        service = load(reader)
        copies = FileCopies({path: file["text"] for path, file in reader.files.items()})
        # Tidying an environment file can bring back a --config that systemd did not see.
        for each in (service, load(copies.with_texts(tidied(service, copies)))) if service.command else ():
            config, folder = each.option("config"), each.option("config-dir")
            for path in filter(None, [config, *(reader.walk(folder, ".conf") if folder else [])]):
                reader.read(path)
        return service
    return None


def _read_kubelet(reader: Recorder, unit: str, stock_units: Sequence[StockUnit]) -> tuple[list[Service], bool]:
    """The service that starts the kubelet, and True; or the stock ones that may come to start it, and False."""
    service = _read_service(reader, functools.partial(kubelet_service, unit)) if unit else None
    if unit != USUAL or not service or service.command:
        return [service] if service else [], True
    texts = [stock["text"] for stock in stock_units if not stock["sign"] or reader.disk.exists(stock["sign"])]
    found = (_read_service(reader, functools.partial(load_service, USUAL, base=text)) for text in texts)
    return [each for each in found if each], False


def _kubeconfig(disk: Disk, given: Sequence[str], installed: bool) -> str:
    """Without a unit, any that exists shows that the host has joined."""
    if given and installed:
        return given[0]
    return next(filter(disk.exists, [*given, *_USUAL_KUBECONFIGS]), KUBELET_KUBECONFIG)


def _read_others(reader: Recorder, paths: Sequence[str]) -> None:
    patterns = (*KUBEADM_FILES, KUBE_PROXY_MANIFESTS, *CNI_CONFIGS)
    fixed = (INSTANCE_CONFIG, KUBE_PROXY_CONFIG, CALICO_NODENAME, *RESOLV_CONFS)
    for path in (*paths, *fixed, *(path for pattern in patterns for path in reader.glob(pattern))):
        reader.read(path)
    configs = [reader.read(path) or "" for pattern in CNI_CONFIGS for path in reader.glob(pattern)]
    for path in re.findall(r'"nodename_file"\s*:\s*"(/[^"]+)"', "\n".join(configs)):
        reader.read(path)
    commands = [reader.read(path) or "" for path in reader.glob(KUBE_PROXY_MANIFESTS)]
    with contextlib.suppress(NodenameError):
        commands.append("--config=" + load_service("kube-proxy", reader).option("config"))
    for path in re.findall(r"""--config[=\s"',-]+(/[^\s"',\]]+)""", "\n".join(commands)):
        reader.read(path)


def _first_line(reader: Recorder, *paths: str) -> str:
    lines = (line.strip() for path in paths for line in (reader.peek(path) or "").splitlines())
    return next((line for line in lines if line and not line.startswith("#")), "")


def _given(process: Process | None, services: Sequence[Service], flag: str) -> list[str]:
    return list(filter(None, [_running_with(process, flag), *(service.option(flag) for service in services)]))


class _Kubelet(NamedTuple):
    """What starts the kubelet, and where its credentials may be."""

    unit: str
    certificates: list[str]
    kubeconfig: str
    data_dirs: dict[str, str]
    program: str = ""


def _find_supervisor(disk: Disk, probe: Probe, process: Process | None) -> SupervisorUnit | None:
    if process and process["unit"] == USUAL:
        return None
    return supervisor.find(disk, probe["supervisors"], rival=any(map(disk.exists, _USUAL_KUBECONFIGS)))


def _supervised(reader: Recorder, found: SupervisorUnit) -> _Kubelet:
    """A host whose data folder was moved without its contents has joined all the same."""
    program = found["program"]
    data_dir = supervisor.read(reader, program, found["unit"])
    certificates = [f"{each}/{supervisor.CERTIFICATE}" for each in (data_dir, supervisor.default_data_dir(program))]
    return _Kubelet(found["unit"], certificates, f"{data_dir}/{supervisor.KUBECONFIG}", {program: data_dir})


def _unsupervised(reader: Recorder, probe: Probe, process: Process | None) -> _Kubelet:
    """A host without a unit may yet get a supervisor, or run one outside systemd."""
    disk = reader.disk
    # An installer that keeps the certificate in a place of its own starts the kubelet itself.
    unit = USUAL if any(map(disk.exists, probe["certificates"])) else _kubelet_unit(disk, process)
    services, installed = _read_kubelet(reader, unit, probe["stock_units"])
    data_dirs = {} if installed else {each: supervisor.read(reader, each, "") for each in probe["supervisors"]}
    cert_dir = next(iter(_given(process, services, "cert-dir")), "/var/lib/kubelet/pki")
    kubeconfig = _kubeconfig(disk, _given(process, services, "kubeconfig"), installed)
    moved = [f"{data_dir}/{supervisor.CERTIFICATE}" for data_dir in data_dirs.values()]
    certificates = [f"{cert_dir}/kubelet-client-current.pem", *moved, *probe["certificates"]]
    program = services[0].command[0] if installed and services and services[0].command else ""
    return _Kubelet(unit, certificates, kubeconfig, data_dirs, program)


def take(root: str, probe: Probe, tools: Sequence[str], bin_dir: str) -> Snapshot:
    disk = Disk(root)
    reader, process = Recorder(disk), proc.kubelet_process(disk)
    found = _find_supervisor(disk, probe, process)
    kubelet = _supervised(reader, found) if found else _unsupervised(reader, probe, process)
    _read_others(reader, probe["files"])
    landmarks = (*_LANDMARKS, *probe["landmarks"], *probe["certificates"])
    folder = os.path.dirname(kubelet.program) or bin_dir
    programs = {tool: path for tool in tools if (path := find_program(tool, folder, root))}
    versions = dict(zip(programs, versions_of(list(programs.values()))))
    certificate = _certificate(reader, kubelet.certificates, kubelet.kubeconfig)
    dated = _in_data_dirs(probe["dated"], kubelet.data_dirs)
    return {
        "hostname": _first_line(reader, "/proc/sys/kernel/hostname", "/etc/hostname"),
        "machine_id": _first_line(reader, "/etc/machine-id"),
        "address": proc.default_address(disk),
        "addresses": proc.addresses(disk),
        "machine": os.uname().machine,
        "rpm": uses_rpm(reader),
        "cgroup_v1": has_cgroup_v1(disk),
        "unit": kubelet.unit,
        "supervisor": found,
        "data_dirs": kubelet.data_dirs,
        "apiserver": apiserver_endpoint(reader.peek(APISERVER_MANIFEST) or ""),
        "etcd_strays": etcd_files.strays(disk),
        "certificate": certificate,
        "dates": _dates(disk, dated, certificate) if dated else {},
        "has_kubeconfig": disk.exists(kubelet.kubeconfig),
        "process": process,
        "lock": read_holder(disk),
        "present": [path for path in landmarks if disk.exists(path)],
        "tools": {tool: {"path": path, "version": versions[tool]} for tool, path in programs.items()},
        "rename_record": reader.peek(RENAME_RECORD),
        "files": reader.files,
        "unreadable": reader.unreadable,
    }
