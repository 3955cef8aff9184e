"""All that the loop uses of the world."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Callable, Mapping

from ....module_utils._aws.queue import Hooks, Queue
from ....module_utils._core.names import Ec2Names
from ..._engine.calls import ClusterCalls


@dataclass
class Services:
    """`api` runs an operation on the cluster, and `describe` asks EC2 about some instances of a region.

    Only the main thread may use `api`, because Ansible cannot run modules from several.
    """

    queue: Queue
    hooks: Hooks
    api: ClusterCalls
    describe: Callable[[list[str], str], Mapping[str, Ec2Names]]
    show: Callable[[str], None]
    clock: Callable[[], float] = time.time
