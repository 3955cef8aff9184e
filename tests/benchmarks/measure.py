"""What a command costs, with all the processes that it starts."""

import json
import os
import subprocess
import tempfile
from typing import NamedTuple

from tests.support import ansible

REPEATS = 3


class Cost(NamedTuple):
    """CPU seconds, and the peak memory in MB of the largest process."""

    cpu: float
    memory: float


def _once(argv, env):
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(argv, env=ansible.environment(env), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        assert process.returncode == 0, log.read()[-3000:]
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def playbook(name, inventory, *args, env=None, repeats=REPEATS):
    """The cheapest of several runs, as noise only ever adds."""
    # A process that this one forks would start with its memory on record. A shell's child starts afresh.
    argv = ["sh", "-c", '"$@"; exit $?', "sh", "ansible-playbook", str(name), "-i", str(inventory), *args]
    return min(_once(argv, env) for _ in range(repeats))


def write_play(path, tasks, hosts="all"):
    path.write_text(json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": tasks}]))
    return path


def row(work, result, target=""):
    print(f"{work:<58}{result:<30}{target and 'target: '}{target}".rstrip(), flush=True)
