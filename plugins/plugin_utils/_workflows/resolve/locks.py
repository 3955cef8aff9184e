"""Steps that keep other runs off a host, and off the other control planes while one is down."""

from __future__ import annotations

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ..base import drain_options, runs
from ..base.context import HOST_LOCK, Context, Lock
from ..base.step import Effect, Place, step

# kubeadm may take this long on a control plane, and the Lease is not renewed meanwhile.
_KUBEADM_SECONDS = 600
LEASE = Lock("the cluster's control planes", "__resolve_lease", _KUBEADM_SECONDS)


def until_after(context: Context, lock: Lock, before: str) -> Lock:
    """`before` is what comes next: drain, pause, finish (the end of maintenance) or work."""
    settings = context.settings
    seconds = drain_options.longest(settings) if before == "drain" else 0
    seconds += settings.pause_before + settings.pause_after if before == "pause" else 0
    finishing = context.work if before == "finish" else ""
    return lock._replace(more_seconds=lock.more_seconds + seconds, finishing=finishing)


def _held(context: Context) -> Result:
    """Maintenance may reboot the host, which drops the lock."""
    return {"held": not context.workflow.maintains_hosts}


@step("lock.take_host", Place.HOST, Effect.ACCOMPANIES)
def lock_host(context: Context, before: str) -> Result:
    if context.settings.sandbox:
        return {}
    context.with_lock(
        lambda request: context.module("host_lock", lock=request), until_after(context, HOST_LOCK, before)
    )
    return _held(context)


@step("lock.take_control_planes", Place.DELEGATE, Effect.ACCOMPANIES)
def lock_control_planes(context: Context, before: str) -> Result:
    if not context.host.control_plane or context.decision.route is None:
        return {}
    hostvars, lease = context.task_vars["hostvars"], until_after(context, LEASE, before)
    names = [*(str(hostvars[host]["__resolve_node"]["name"]) for host in context.batch), *context.decision.old_names]
    # Bringing one back takes none down.
    going_down = None if lease.finishing else names
    context.with_lock(lambda request: context.api("take_lease", request=request, names=going_down), lease)
    return _held(context)


@step("lock.release_control_planes", Place.DELEGATE, Effect.ACCOMPANIES)
def unlock_control_planes(context: Context) -> Result:
    return release_lease(context, context.decision.route)


def release_lease(context: Context, route: str | None) -> Result:
    """This runs after failures too, whose own message matters more."""
    params = {"run_id": runs.this_run(context.work)["id"]}
    try:
        context.api_by(route, "release_lease", params, retry_seconds=10)
    except NodenameError as error:
        context.notes.append(f"the lock on the control planes was not released, and ends with this run. {error}")
    return {}


@step("lock.release_host", Place.HOST, Effect.ACCOMPANIES)
def unlock_host(context: Context) -> Result:
    if not context.settings.sandbox:
        context.module("host_lock", release=runs.this_run(context.work)["id"])
    return {}
