"""This run as the holder of a lock, and whether another holder's run is over."""

from __future__ import annotations

import contextlib
import getpass
import hashlib
import multiprocessing
import os
import socket
from pathlib import Path

from ...module_utils._core.errors import NodenameError
from ...module_utils._host.lock import Holder, Run
from .._model.settings import Settings

_SPARE_SECONDS = 300


def main_pid() -> int:
    """Ansible runs each task in a child of the process that the user started."""
    parent = multiprocessing.parent_process()
    return parent.pid if parent and parent.pid else os.getpid()


def _machine() -> str:
    """Containers may share a hostname, and a process id means nothing in another's namespace."""
    with contextlib.suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text(encoding="ascii").strip()
        return f"{boot} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()


def _started(pid: int) -> str | None:
    """When a live process started, or "" where the system does not say. None if there is no such process."""
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return None
    except PermissionError:  # another user's
        pass
    with contextlib.suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
        return None if fields[0] == "Z" else fields[19]
    return ""


def _user() -> str:
    """Execution environments often run under a uid without a name."""
    with contextlib.suppress(KeyError, OSError):
        return getpass.getuser()
    return f"uid {os.getuid()}"


def this_run(work: str) -> Run:
    pid, machine = main_pid(), _machine()
    started = _started(pid) or ""
    # The letter keeps YAML from reading the id as a number.
    run_id = "r" + hashlib.sha256(f"{machine} {pid} {started}".encode()).hexdigest()[:9]
    return Run(
        id=run_id, work=work, user=_user(), controller=socket.gethostname(), machine=machine, pid=pid, started=started
    )


def lifetime(settings: Settings) -> int:
    """Seconds for which a lock outlasts a step: longer than any wait between two steps, drains aside."""
    return _SPARE_SECONDS + settings.ready_timeout


def require_over(holder: Holder, settings: Settings, what: str, finishing: str = "") -> None:
    """A run on this machine is over when its process is, and another when its lock lapses.

    Work of the kind `finishing` was left for this run to finish.
    """
    local = holder["machine"] == _machine()
    if holder["id"] in settings.break_lock or holder["id"] == this_run("")["id"]:
        return
    if local and _started(holder["pid"]) not in (holder["started"], ""):
        return
    if not local and (holder["seconds_left"] <= 0 or holder["work"] == finishing):
        return
    killed = (
        f" If it was killed, its lock lapses in {holder['seconds_left']} s, or set nodename_break_lock={holder['id']}."
    )
    raise NodenameError(
        f"another run holds {what}: {holder['work']}, started by {holder['user']} on {holder['controller']} (process "
        f"{holder['pid']}), since {holder['since']}. Wait until it ends.{'' if local else killed}"
    )
