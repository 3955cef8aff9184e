"""The steps that every workflow may use."""

from __future__ import annotations

from ..._engine.workflow import Workflow
from ..lock import lock_control_planes, lock_host, unlock_control_planes, unlock_host
from .decide import decide_batch
from .gather import find_routes, inspect_host, inspect_instance, read_cluster


class Resolve(Workflow):
    """Not a run of its own: each of the others names itself in `__resolve_workflow` and imports these steps."""

    name = "resolve"
    steps = (
        inspect_host,
        find_routes,
        read_cluster,
        inspect_instance,
        decide_batch,
        lock_host,
        lock_control_planes,
        unlock_control_planes,
        unlock_host,
    )
