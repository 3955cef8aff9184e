"""Hand a step's way to the cluster and to its host over to the guard."""

from __future__ import annotations

import dataclasses

from ..._engine.context import HOST_LOCK, Context, Lock
from ..._model.cluster import CONTROLLER
from ..._model.host import Host
from ..guard.hosts import Site
from .gather import snapshot


def site(context: Context, route: str | None, lock: Lock = HOST_LOCK) -> Site:
    """A control plane reads the cluster for itself, unless the run's `route` is the controller's."""
    here = CONTROLLER if route == CONTROLLER else context.delegate or context.name
    return Site(
        run=context.module,
        change=lambda module, **args: context.change_host(module, lock, **args),
        api=context.calls(here),
    )


def read_again(context: Context, host: Host) -> Host:
    return dataclasses.replace(host, snapshot=snapshot(context, host.settings, imds=bool(host.snapshot.get("ec2"))))
