"""What a command costs, with all the processes that it starts."""

import json
import statistics
import sys
from typing import NamedTuple

from tests.support import ansible

REPEATS = 3
# Each round measures both sides of a ratio, so that a slow spell of the machine hits both.
ROUNDS = 5
# A child starts with its parent's memory on record, so a small process stands between this one and the command.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Cost(NamedTuple):
    """CPU seconds, and the peak memory in MB of the largest process."""

    cpu: float
    memory: float


def _once(argv, env):
    done = ansible.run(sys.executable, "-c", _METER, *argv, env=env, timeout=3600)
    assert done.code == 0, done.output[-3000:]
    cpu, kilobytes = map(float, done.output.split()[-2:])
    return Cost(cpu, kilobytes / 1024)


def command(*argv, env=None, repeats=REPEATS):
    """The cheapest of several runs, as noise only ever adds."""
    return min(_once(argv, env) for _ in range(repeats))


def playbook(name, inventory, *args, env=None, repeats=REPEATS):
    return command("ansible-playbook", name, "-i", inventory, *args, env=env, repeats=repeats)


def write_play(path, tasks, hosts="all"):
    path.write_text(json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": tasks}]))
    return path


def median_and_range(ratios, unit):
    return f"{statistics.median(ratios):.2f} {unit} ({min(ratios):.2f} to {max(ratios):.2f})"


def row(work, result, target=""):
    print(f"{work:<54}{result:<46}{target and 'target: '}{target}".rstrip(), flush=True)
