"""The order in which a rollout takes the hosts."""

from __future__ import annotations

import itertools
from typing import Sequence

from ....module_utils._core.text import counted, listed
from ..._model import screen

_ROOM = 50


def _size(given: str, total: int) -> int:
    if given.endswith("%"):
        return int(int(given[:-1]) / 100 * total) or 1
    return int(given) if int(given) > 0 else total


def split(hosts: Sequence[str], sizes: Sequence[str]) -> list[list[str]]:
    """As Ansible's `serial` does. The last size is repeated."""
    found, done = [], 0
    for given in itertools.chain(sizes, itertools.repeat(sizes[-1])):
        if done >= len(hosts):
            break
        found.append(list(hosts[done : done + _size(given, len(hosts))]))
        done += len(found[-1])
    return found


def in_words(control_planes: int, worker_batches: Sequence[int]) -> str:
    parts = []
    if control_planes:
        parts.append(counted(control_planes, "control plane") + (", one at a time" if control_planes > 1 else ""))
    if worker_batches:
        runs = [(size, len(list(same))) for size, same in itertools.groupby(worker_batches)]
        sizes = listed([f"{counted(times, 'batch', 'batches')} of {size}" for size, times in runs], room=_ROOM)
        parts.append(f"{counted(sum(worker_batches), 'worker')} in {sizes}")
    return f"Batches: {'; then '.join(parts)}."


def position(names: Sequence[str], before: int, total: int) -> str:
    """For a batch that has `before` hosts ahead of it."""
    which = f"Host {before + 1}" if len(names) == 1 else f"Hosts {before + 1} to {before + len(names)}"
    return f"{which} of {total}: {listed(names, room=screen.WIDTH)}"
