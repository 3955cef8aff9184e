"""One run at a time on a host.

A file names the run that holds the host, from its first step to its last. Whether that run is over is for the
controller to say. Beneath it, a kernel lock is held while a module or a kubeadm that outlived its run is at work.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import time
from typing import ContextManager, Iterator, TypedDict, cast

from .._core import paths
from .._core.errors import NodenameError
from .._core.remote import remote
from .disk import Disk

_WORK = f"{paths.RUN}/lock"
_HOLDER_MUTEX = f"{paths.RUN}/holder.lock"


class Run(TypedDict):
    """One ansible-playbook process. `machine` tells where its `pid` and `started` mean something."""

    id: str
    work: str
    user: str
    controller: str
    machine: str
    pid: int
    started: str


class Holder(Run):
    since: str
    seconds_left: int


class Request(TypedDict):
    """`replace` is the id of a run that is over. `held` says that the run took the lock at an earlier step."""

    run: Run
    seconds: int
    replace: str
    held: bool


class Busy(NodenameError):
    def __init__(self, holder: Holder) -> None:
        super().__init__(f"the run {holder['id']} holds the lock.")
        self.holder = holder


def parse_holder(text: str | None) -> Holder | None:
    """Text that names no run holds nothing."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        data = json.loads(text or "")
        kept = {key: data[key] for key in (*Run.__annotations__, "since")}
        return cast(Holder, {**kept, "seconds_left": int(data["expires"] - time.time())})
    return None


def granted(holder: Holder | None, request: Request) -> str:
    """The text that names the new holder."""
    own = holder if holder and holder["id"] == request["run"]["id"] else None
    if request["held"] and not own:
        by = f", to the {holder['work']} of {holder['user']} on {holder['controller']}" if holder else ""
        raise NodenameError(f"this run has lost its lock{by}, so its plan may be out of date. Run again.")
    if holder and not own and holder["id"] != request["replace"]:
        raise Busy(holder)
    since = own["since"] if own else time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime())
    return json.dumps({**request["run"], "since": since, "expires": time.time() + request["seconds"]})


def _at_work(disk: Disk) -> bool:
    try:
        with open(disk.locate(_WORK), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def read_holder(disk: Disk) -> Holder | None:
    """A lock does not lapse under a step that is still at work."""
    with contextlib.suppress(OSError, ValueError):
        holder = parse_holder(disk.read(paths.LOCK_HOLDER))
        if holder and holder["seconds_left"] <= 0 and _at_work(disk):
            holder["seconds_left"] = 1
        return holder
    return None


@contextlib.contextmanager
def _flock(disk: Disk, path: str) -> Iterator[int]:
    os.makedirs(disk.locate(paths.RUN), mode=0o700, exist_ok=True)
    with open(disk.locate(path), "wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()


def take(disk: Disk, request: Request) -> bool:
    """Take or renew the lock. Returns whether the run had it already."""
    with _flock(disk, _HOLDER_MUTEX):
        holder = read_holder(disk)
        disk.write({paths.LOCK_HOLDER: granted(holder, request)})
    return bool(holder and holder["id"] == request["run"]["id"])


@remote("host_lock")
def release(disk: Disk, run_id: str) -> None:
    with _flock(disk, _HOLDER_MUTEX):
        holder = read_holder(disk)
        if holder and holder["id"] == run_id:
            disk.remove(paths.LOCK_HOLDER)


def serving(disk: Disk) -> ContextManager[int]:
    """The kernel lock alone. It waits for a kubeadm that an interrupted run left working."""
    return _flock(disk, _WORK)


@contextlib.contextmanager
def working(disk: Disk, request: Request) -> Iterator[int]:
    """Hold the host for one step. Yields the kernel lock, for a program that may outlive this process."""
    kept = take(disk, request)
    try:
        with serving(disk) as descriptor:
            take(disk, {**request, "held": True})  # the wait may have been long
            yield descriptor
            with contextlib.suppress(NodenameError):  # the next step reports a lock that was taken meanwhile
                take(disk, {**request, "held": True})
    finally:
        if not kept:
            release(disk, request["run"]["id"])


@remote("host_lock")
def hold(disk: Disk, request: Request | None) -> None:
    """Take or renew the lock, if there is a request, and wait for a kubeadm that an interrupted run left working."""
    if request:
        take(disk, request)
    with serving(disk):
        pass
