"""Steps that keep other runs off a host, and off the other control planes while one is down."""

from __future__ import annotations

from typing import Sequence

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.results import Result
from ...module_utils._core.text import listed
from ...module_utils._host import lock as locks
from ...module_utils._kube import lease as leases
from .._engine import runs
from .._engine.context import HOST_LOCK, Context, Lock
from .._engine.step import Effect, Place, step
from .._engine.variables import LEASE_HELD, RESOLVED
from .._engine.workflow import Work
from . import drain_options
from .guard import nodes as guard
from .guard.hosts import is_control_plane

# kubeadm may take this long on a control plane, and the Lease is not renewed meanwhile.
_KUBEADM_SECONDS = 600
LEASE = Lock("the cluster's control planes", LEASE_HELD, _KUBEADM_SECONDS)


def lasting_through(context: Context, lock: Lock, before: str) -> Lock:
    """`before` is what comes next: drain, volumes, pause, finish (the end of maintenance) or work."""
    settings = context.settings
    seconds = drain_options.longest(settings) if before == "drain" else 0
    seconds += settings.pause_before + settings.pause_after if before == "pause" else 0
    seconds += settings.volume_timeout if before == "volumes" else 0
    finishing = context.work if before == "finish" else ""
    return lock._replace(more_seconds=lock.more_seconds + seconds, finishing=finishing)


def _held(context: Context) -> Result:
    """Maintenance may reboot the host, which drops the lock."""
    return {"held": context.workflow.work is not Work.DRAINS}


@step("lock.take_host", Place.HOST, Effect.SAFEGUARDS)
def lock_host(context: Context, before: str) -> Result:
    if context.settings.sandbox:
        return {}
    context.with_lock(
        lambda request: context.machine.run(locks.hold, request), lasting_through(context, HOST_LOCK, before)
    )
    return _held(context)


def _take_lease(context: Context, route: str | None, lease: Lock, names: Sequence[str]) -> None:
    """The Lease keeps other runs out. One that has ended may still have left a control plane down."""
    context.with_lock(lambda request: context.api_by(route)(leases.take, request), lease)
    # Bringing one back takes none down, and the guard looks again before each later act.
    if not (lease.finishing or context.read(lease.variable).get("held")):
        try:
            guard.require_spare(context.api_by(route), names, leaves=False)
        except NodenameError:
            _release_lease(context, route)
            raise


@step("lock.take_control_planes", Place.DELEGATE, Effect.SAFEGUARDS)
def lock_control_planes(context: Context, before: str) -> Result:
    decision, lease = context.decision, lasting_through(context, LEASE, before)
    if not is_control_plane(context.host) or decision.route is None:
        return {}
    batch = [name for name in context.batch if context.read(RESOLVED, name).get("control_plane")]
    if len(batch) > 1 and not lease.finishing:
        raise NodenameError(
            f"the control planes {listed(batch)} are in one batch, and two may not be down at once. "
            "Give the play `serial: 1`, and list them in kube_control_plane."
        )
    _take_lease(context, decision.route, lease, [decision.name, *decision.old_names])
    return _held(context)


@step("lock.release_control_planes", Place.DELEGATE, Effect.SAFEGUARDS)
def unlock_control_planes(context: Context) -> Result:
    return _release_lease(context, context.decision.route)


def _release_lease(context: Context, route: str | None) -> Result:
    """This runs after failures too, whose own message matters more."""
    try:
        context.api_by(route, retry_seconds=10)(leases.release, runs.this_run(context.work)["id"])
    except NodenameError as error:
        context.notes.append(f"the lock on the control planes was not released, and ends with this run. {error}")
    return {}


@step("lock.release_host", Place.HOST, Effect.SAFEGUARDS)
def unlock_host(context: Context) -> Result:
    if not context.settings.sandbox:
        context.machine.run(locks.release, runs.this_run(context.work)["id"])
    return {}
