"""Restart one of the control plane's static pods, or give it new files in a way that can be undone."""

from __future__ import annotations

import contextlib
import glob
import os
import signal
import time
from pathlib import Path
from typing import Mapping, Sequence

from .._core import paths
from .._core.errors import NodenameError
from .._core.programs import output_tail
from .._core.remote import remote
from .._core.results import Result
from .._core.wait import every, wait_until
from . import components
from .components import APISERVER, CREDENTIALS, manifest_of
from .disk import Disk
from .writer import PlannedFile, journalled, prepare, restore, write_journalled

_STEADY_SECONDS = 3
# An API server would wait a minute for its watches to end.
_GRACE_SECONDS, _DELAYED_GRACE_SECONDS = 10, 30
_STARTS = 3


def _stop(disk: Disk, name: str) -> None:
    """The kubelet starts it again. Unlike with a manifest that is moved away, no interruption can leave it off."""
    process = components.running(disk, name)
    if not process:
        return
    grace = _DELAYED_GRACE_SECONDS if process.flag("shutdown-delay-duration") else _GRACE_SECONDS
    with contextlib.suppress(ProcessLookupError):
        os.kill(process.pid, signal.SIGTERM)
        now = wait_until(
            lambda: components.running(disk, name), lambda now: not now or now.pid != process.pid, every(0.5, grace)
        )
        if now and now.pid == process.pid:
            os.kill(process.pid, signal.SIGKILL)


def _logs(disk: Disk, name: str, since: float) -> list[Path]:
    """The kubelet keeps one for each start of the container. Those written to since then, oldest first.

    The runtime opens a log before it starts the process, so an empty one does not show that anything has run.
    """
    found = {}
    for file in glob.glob(f"{disk.locate('/var/log/pods')}/kube-system_{name}-*/{name}/*.log"):
        with contextlib.suppress(OSError):
            if os.path.getsize(file):
                found[Path(file)] = os.path.getmtime(file)
    return sorted((file for file in found if found[file] > since), key=found.__getitem__)


def _last_words(disk: Disk, name: str, since: float) -> str:
    for file in _logs(disk, name, since)[-1:]:
        with contextlib.suppress(OSError):
            lines = file.read_text(encoding="utf-8", errors="replace").splitlines()
            said = [line.split(" ", 3)[-1] for line in lines]  # after the runtime's time, stream and tag
            errors = [line for line in said if line.startswith(("Error", "error", "flag provided", "invalid value"))]
            return f" It said: {output_tail(' '.join(errors[-2:] or said[-2:]))[-400:].rstrip('.')}."
    return ""


def _trouble(disk: Disk, name: str, since: float, timeout: float, gives_up: bool = False) -> str:
    """Wait until one process that is younger than `since` stays healthy, and serves the certificate in its file.

    Returns "", or what is wrong. One that keeps exiting `gives_up` early, as the API may be down meanwhile.
    """
    pid, well_since, starts = 0, 0.0, set()

    def look() -> str:
        nonlocal pid, well_since
        starts.update(_logs(disk, name, since))  # first, so that no start is counted whose process was missed
        process = components.running(disk, name)
        if not process:
            problem = "does not run"
        elif process.started < since:
            problem = "has not been restarted by the kubelet"
        elif not components.is_healthy(disk, process):
            problem = "is not healthy"
        elif components.serves_other(disk, process, components.served(process)):
            problem = "serves another certificate than the one in its file"
        else:
            pid, well_since = process.pid, well_since if pid == process.pid else time.monotonic()
            return "" if time.monotonic() - well_since >= _STEADY_SECONDS else "does not stay healthy"
        pid = 0
        # One of the logs is that of the old pod's end.
        return "keeps exiting" if gives_up and not process and len(starts) > _STARTS else problem

    return wait_until(look, lambda problem: problem in ("", "keeps exiting"), every(0.5, timeout))


@remote("host_files")
def restart(disk: Disk, name: str, timeout: int) -> Result:
    """Restart it unless it has its present credentials, and make sure that it is well with them."""
    stale, since = components.state(disk, name)["stale"], time.time()
    if stale:
        _stop(disk, name)
    if problem := _trouble(disk, name, since if stale else 0, timeout):
        raise NodenameError(
            f"after {timeout} s, {name} {problem}.{_last_words(disk, name, since)} Read its log under /var/log/pods, "
            "then run again."
        )
    return {"changed": stale}


@remote("host_files")
def stop_expired(disk: Disk) -> Result:
    """Restart those that still serve an expired certificate. They may need other hosts, so nothing is waited for."""
    found = [name for name, each in components.look(disk).items() if each["expired"] and each["stale"]]
    for name in found:
        _stop(disk, name)
    return {"changed": bool(found)}


def _take_up(disk: Disk, name: str, files: Mapping[str, object]) -> float:
    """See to it that the component starts again with files that have been written. Returns since when."""
    since = max(os.path.getmtime(disk.locate(path)) for path in files)
    process = components.running(disk, name)
    if manifest_of(name) not in files and process and process.started < since:
        _stop(disk, name)
    return since


@remote("host_files")
def settle(disk: Disk, timeout: int) -> Result:
    """Finish the change in the journal: the component comes back with its new files, or gets its previous ones."""
    previous = journalled(disk, paths.POD_JOURNAL)
    name = next((name for name in CREDENTIALS if manifest_of(name) in previous), APISERVER)
    since = _take_up(disk, name, previous) if previous else 0
    if not (problem := _trouble(disk, name, since, timeout, gives_up=True) if previous else ""):
        disk.remove(paths.POD_JOURNAL)
        return {"changed": True}
    said, old = _last_words(disk, name, since), components.running(disk, name)
    restore(disk, previous)
    disk.remove(paths.POD_JOURNAL)
    since = 0 if old and old.started < since else _take_up(disk, name, previous)
    outcome = _trouble(disk, name, since, timeout)
    raise NodenameError(
        f"with its new settings, {name} {problem}.{said} Its previous files were restored ({', '.join(previous)}), "
        f"and it {f'still {outcome}' if outcome else 'runs again'}. Correct nodename_kubeadm_overrides."
    )


@remote("host_files", secrets=["texts"])
def replace(disk: Disk, files: Sequence[PlannedFile], texts: Mapping[str, str], timeout: int) -> Result:
    """The files of one component: its manifest, or the API server's certificate and key, or all three."""
    write_journalled(disk, paths.POD_JOURNAL, *prepare(disk, files, texts))
    return settle(disk, timeout)
