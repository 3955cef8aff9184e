"""Read, in one pass, everything on a host that holds a node name."""

from __future__ import annotations

import base64
import contextlib
import os
import re
from typing import Any, Sequence

from .._core.errors import NodenameError, shown
from .._core.files import FileCopies
from .._core.paths import (
    ADMIN_KUBECONFIGS,
    APISERVER_MANIFEST,
    CALICO_NODENAME,
    CNI_CONFIGS,
    ETCD_MANIFEST,
    INIT_PENDING,
    INSTANCE_CONFIG,
    JOIN_PENDING,
    K3S_CERTIFICATES,
    KUBE_PROXY_CONFIG,
    KUBE_PROXY_MANIFESTS,
    KUBEADM_FILES,
    KUBELET_KUBECONFIG,
    OTHER_KUBELET_KUBECONFIG,
    RENAME_RECORD,
    RESOLV_CONFS,
    RESTART_JOURNAL,
    RUNTIME_SOCKETS,
    STASH,
    apiserver_endpoint,
)
from .._core.programs import find_program, version_of
from .._core.secrets import hidden_file
from .._systemd.units import Service, load_service, tidied
from . import proc
from .certificate import common_name
from .disk import Disk, digest
from .kubelet_unit import USUAL, candidates, starts_kubelet
from .layout import Layout, find_layout, uses_rpm
from .lock import read_holder

NODE_USER = "system:node:"
_USUAL_KUBECONFIGS = (KUBELET_KUBECONFIG, OTHER_KUBELET_KUBECONFIG)
_LANDMARKS = (
    *ADMIN_KUBECONFIGS,
    *RUNTIME_SOCKETS,
    APISERVER_MANIFEST,
    ETCD_MANIFEST,
    RESTART_JOURNAL,
    INIT_PENDING,
    JOIN_PENDING,
    STASH,
    RENAME_RECORD,
)


class _Recorder:
    """Files that keep a copy, without secrets, of all that is read through them."""

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.files: dict[str, dict[str, Any]] = {}
        self.unreadable: dict[str, str] = {}

    def peek(self, path: str) -> str | None:
        """Read a file whose text is not to be kept."""
        try:
            return self.disk.read(path)
        except (OSError, ValueError) as error:
            self.unreadable[path] = getattr(error, "strerror", None) or str(error)
            return None

    def read(self, path: str) -> str | None:
        if path not in self.files:
            text = self.peek(path)
            if text is None:
                return None
            self.files[path] = {"text": hidden_file(path, text), "digest": digest(text), "mode": self.disk.mode(path)}
        return str(self.files[path]["text"])

    def glob(self, pattern: str) -> list[str]:
        try:
            return self.disk.glob(pattern)
        except OSError as error:
            self.unreadable[pattern.rpartition("/")[0]] = str(error.strerror)
            return []

    def walk(self, folder: str, ending: str) -> list[str]:
        try:
            return [path for path in self.disk.walk(folder) if path.endswith(ending)]
        except OSError as error:
            self.unreadable[folder] = str(error.strerror)
            return []


def _kubeconfig_certificate(path: str, reader: _Recorder) -> tuple[str, str | None]:
    found = re.search(r"""client-certificate(-data)?["']?: *["']?([^\s"',]+)""", reader.peek(path) or "")
    if found and found[1]:
        return path, base64.b64decode(found[2]).decode()
    file = os.path.join(os.path.dirname(path), found[2]) if found else path
    return file, reader.peek(file) if found else None


def _certificate(reader: _Recorder, cert_dir: str, kubeconfig: str) -> dict[str, str] | None:
    """The kubelet prefers the certificate that it rotates to the one in its kubeconfig."""
    file = kubeconfig
    try:
        for file in (f"{cert_dir}/kubelet-client-current.pem", *K3S_CERTIFICATES, kubeconfig):
            file, pem = _kubeconfig_certificate(file, reader) if file == kubeconfig else (file, reader.peek(file))
            if file in reader.unreadable:
                return {"file": file, "error": reader.unreadable[file]}
            if pem is not None:
                user = common_name(pem)
                if not user.startswith(NODE_USER):
                    raise NodenameError(f"it is made out to {shown(user)}, not to a node")
                return {"file": file, "name": user[len(NODE_USER) :]}
    except (NodenameError, ValueError) as error:
        return {"file": file, "error": str(error)}
    return None


class _Skimmer:
    """Files to search through, of which no copy is kept."""

    def __init__(self, disk: Disk) -> None:
        self.disk = disk

    def read(self, path: str) -> str | None:
        with contextlib.suppress(OSError, ValueError):
            return self.disk.read(path)
        return None

    def glob(self, pattern: str) -> list[str]:
        with contextlib.suppress(OSError):
            return self.disk.glob(pattern)
        return []


def _running_with(process: dict[str, Any] | None, flag: str) -> str:
    return "".join(process["flags"][flag][-1:]) if process else ""


def _kubelet_unit(disk: Disk, process: dict[str, Any] | None) -> str:
    """The unit that starts the kubelet, or "" if it runs without one. An unused kubelet.service does not count."""
    if process and process["unit"]:
        return str(process["unit"])
    files = _Skimmer(disk)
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


def _read_kubelet(reader: _Recorder, wanted: str, k3s: bool, unit: str) -> Layout | None:
    # The controller repeats this on the copies, and reports what is wrong with them.
    with contextlib.suppress(NodenameError):
        layout = find_layout(reader, wanted, k3s, unit)
        copies = FileCopies({path: file["text"] for path, file in reader.files.items()})
        # Tidying an environment file can bring back a --config that systemd did not see.
        for service in (layout.service, layout.reload(copies.with_texts(tidied(layout.service, copies)))):
            config, folder = service.option("config"), service.option("config-dir")
            for path in filter(None, [config, *(reader.walk(folder, ".conf") if folder else [])]):
                reader.read(path)
        return layout
    return None


def _next_start(reader: _Recorder, layout: Layout | None) -> Service:
    """A unit of an unknown layout still tells where its kubeconfig is."""
    with contextlib.suppress(NodenameError):
        return layout.service if layout else load_service(USUAL, reader)
    return Service([], "", {}, [])


def _kubeconfig(disk: Disk, given: str, installed: bool) -> str:
    """Without a unit, `given` is only the stock layout's."""
    if given and (installed or disk.exists(given)):
        return given
    return next(filter(disk.exists, _USUAL_KUBECONFIGS), given or KUBELET_KUBECONFIG)


def _read_others(reader: _Recorder, paths: Sequence[str]) -> None:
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


def _first_line(reader: _Recorder, *paths: str) -> str:
    lines = (line.strip() for path in paths for line in (reader.peek(path) or "").splitlines())
    return next((line for line in lines if line and not line.startswith("#")), "")


def take(root: str, layout: str, paths: Sequence[str], tools: Sequence[str], bin_dir: str) -> dict[str, Any]:
    disk = Disk(root)
    reader = _Recorder(disk)
    k3s = any(disk.exists(path) for path in K3S_CERTIFICATES)
    process = proc.kubelet_process(disk)
    unit = USUAL if k3s else _kubelet_unit(disk, process)
    found = _read_kubelet(reader, layout, k3s, unit)
    _read_others(reader, paths)
    service, installed = _next_start(reader, found), not found or found.installed
    cert_dir = _running_with(process, "cert-dir") or service.option("cert-dir", "/var/lib/kubelet/pki")
    running = _running_with(process, "kubeconfig")
    kubeconfig = _kubeconfig(disk, running or service.option("kubeconfig"), installed or bool(running))
    kubelet = service.command[0] if installed and service.command else ""
    programs = {tool: find_program(tool, os.path.dirname(kubelet) or bin_dir, root) for tool in tools}
    return {
        "hostname": _first_line(reader, "/proc/sys/kernel/hostname", "/etc/hostname"),
        "machine_id": _first_line(reader, "/etc/machine-id"),
        "address": proc.default_address(disk),
        "addresses": proc.addresses(disk),
        "machine": os.uname().machine,
        "rpm": uses_rpm(reader),
        "k3s": k3s,
        "unit": unit,
        "apiserver": apiserver_endpoint(reader.peek(APISERVER_MANIFEST) or ""),
        "certificate": _certificate(reader, cert_dir, kubeconfig),
        "has_kubeconfig": disk.exists(kubeconfig),
        "process": process,
        "lock": read_holder(disk),
        "present": [path for path in (*_LANDMARKS, *paths) if disk.exists(path)],
        "tools": {tool: {"path": path, "version": version_of(path)} for tool, path in programs.items() if path},
        "rename_record": reader.peek(RENAME_RECORD),
        "files": reader.files,
        "unreadable": reader.unreadable,
    }
