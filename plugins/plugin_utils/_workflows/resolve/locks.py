"""Steps that keep other runs off a host, and off the other control planes while one is down."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.errors import NodenameError
from ..base import runs
from ..base.context import HOST_LOCK, Lock, Step
from ..drain import drain_plan

# kubeadm may take this long on a control plane, and the Lease is not renewed meanwhile.
_KUBEADM_SECONDS = 600
_LEASE = Lock("the cluster's control planes", "__resolve_lease", _KUBEADM_SECONDS)


def _for(step: Step, lock: Lock) -> Lock:
    """`target` is what comes next: a drain, a pause, the end of maintenance, or other work."""
    settings, coming = step.settings, step.args.get("target")
    waits = drain_plan.longest(settings) if coming == "drain" else 0
    waits += settings.pause_before + settings.pause_after if coming == "pause" else 0
    return lock._replace(more_seconds=lock.more_seconds + waits, finishing="maintenance" if coming == "finish" else "")


def _held(step: Step) -> dict[str, Any]:
    """Maintenance may reboot the host, which drops the lock."""
    return {"held": step.work != "maintenance"}


def lock_host(step: Step) -> dict[str, Any]:
    if step.check or step.settings.sandbox:
        return {}
    step.with_lock(lambda request: step.module("host_lock", lock=request), _for(step, HOST_LOCK))
    return _held(step)


def unlock_host(step: Step) -> dict[str, Any]:
    if not (step.check or step.settings.sandbox):
        step.module("host_lock", release=runs.this_run(step.work)["id"])
    return {}


def _needs_lease(step: Step) -> bool:
    return step.host.control_plane and not step.check and step.decision.plan["route"] is not None


def lock_control_planes(step: Step) -> dict[str, Any]:
    if not _needs_lease(step):
        return {}
    plan, hostvars = step.decision.plan, step.task_vars["hostvars"]
    names = [*(str(hostvars[host]["__resolve_node"]["name"]) for host in step.batch), *plan.get("aliases", [])]
    lease = _for(step, _LEASE)
    # Bringing one back takes none down.
    params = {"names": None if lease.finishing else names}
    step.with_lock(lambda request: step.api(plan["route"], "take_lease", {"request": request, **params}), lease)
    return _held(step)


def unlock_control_planes(step: Step) -> dict[str, Any]:
    """This runs after failures too, whose own message matters more."""
    try:
        if _needs_lease(step):
            params = {"run_id": runs.this_run(step.work)["id"]}
            step.api(step.decision.plan["route"], "release_lease", params, patience=10)
    except NodenameError as error:
        step.notes.append(f"the lock on the control planes was not released, and ends with this run. {error}")
    return {}
