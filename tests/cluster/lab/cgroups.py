"""The lab's own subtree in every cgroup hierarchy: the one record of which processes are the lab's.

Process ids are read from it at each use and never stored, so a recycled id cannot be entered or killed.
"""

import hashlib
import os
import shlex
import signal
from contextlib import suppress
from pathlib import Path

from .waiting import eventually

MOUNTS = Path("/sys/fs/cgroup")
MEMORY_LIMIT = "8G"


class Cgroups:
    def __init__(self, state):
        self._record = state / "cgroups"
        self._name = "nodename-lab-" + hashlib.sha256(bytes(state)).hexdigest()[:12]

    def create(self, children):
        """Hang the subtree below the caller's own cgroup, so that the caller's limits still apply."""
        tops = []
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            mount = MOUNTS / (controllers.replace("name=", "") or "unified")
            if mount.is_dir():
                tops.append(mount / path.lstrip("/") / self._name)
        self._record.write_text("".join(f"{top}\n" for top in tops))
        for top in tops:
            for group in (top, *(top / child for child in children)):
                group.mkdir(exist_ok=True)
                # A new cpuset is empty, and accepts no process until it is filled.
                for setting in ("cpuset.cpus", "cpuset.mems"):
                    if (group / setting).exists():
                        (group / setting).write_text((group.parent / setting).read_text())
        (self._top("memory") / "memory.limit_in_bytes").write_text(MEMORY_LIMIT)

    def inside(self, child):
        """Words to put before a command so that it runs in `child`, or not at all."""
        moves = [f"echo $$ >{shlex.quote(str(top / child / 'cgroup.procs'))}" for top in self._tops()]
        assert moves, "the lab is not up"
        return ["sh", "-ec", "; ".join([*moves, 'exec "$@"']), "sh"]

    def procs_file(self, child):
        return self._top("systemd") / child / "cgroup.procs"

    def pids(self, child):
        return _read_pids(self.procs_file(child)) if self._tops() else []

    def destroy(self, child=""):
        """Kill every process in the subtree, or in one child, and remove it. Their mounts and interfaces go too."""
        eventually(lambda: self._try_destroy([top / child for top in self._tops()]), 60, interval=0.1)

    def _try_destroy(self, tops):
        groups = [Path(folder) for top in tops for folder, _, _ in os.walk(top, topdown=False)]
        # An id of 0 stands for a process outside our PID namespace, and to kill() it would mean our own group.
        for pid in {pid for group in groups for pid in _read_pids(group / "cgroup.procs")} - {0}:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for group in groups:
            with suppress(OSError):
                group.rmdir()
        left = [str(top) for top in tops if top.exists()]
        assert not left, f"still in use: {left}"

    def _tops(self):
        lines = self._record.read_text().splitlines() if self._record.exists() else []
        return [top for top in map(Path, lines) if top.name == self._name and MOUNTS in top.parents]

    def _top(self, hierarchy):
        return next(top for top in self._tops() if MOUNTS / hierarchy in top.parents)


def _read_pids(path):
    try:
        return [int(word) for word in path.read_text().split()]
    except OSError:
        return []
