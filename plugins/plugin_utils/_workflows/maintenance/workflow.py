"""Drain a host's own Node before the user works on it, and uncordon it afterwards."""

from __future__ import annotations

from ....module_utils._core.results import Result
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import ApiPolicy, HostWorkflow, Work
from ..._naming.fleet import Claims, Fleet, check_nodes_exist, decide_names
from ..._operations import drain_options, rolling
from ..._operations.guard import hosts
from ..._operations.own_node import drain_own, uncordon_own, wait_until_ready


@step("maintenance.drain", Place.DELEGATE, Effect.PREVIEWS)
def drain_for_maintenance(context: Context) -> Result:
    return drain_own(context, drain_options.before_maintenance(context.settings))


@step("maintenance.clear", Place.HOST, Effect.ACCOMPANIES)
def clear_for_maintenance(context: Context) -> Result:
    """The user's own tasks take the host down, so the guard has its say last."""
    hosts.require_may_stop(context)
    return {}


@step("maintenance.wait", Place.DELEGATE, Effect.ACCOMPANIES)
def wait_after_maintenance(context: Context) -> Result:
    return wait_until_ready(context)


@step("maintenance.uncordon", Place.DELEGATE, Effect.PREVIEWS)
def uncordon_after_maintenance(context: Context) -> Result:
    return uncordon_own(context)


class Maintenance(HostWorkflow):
    name = "maintenance"
    api = ApiPolicy.REQUIRED
    work = Work.DRAINS

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        rolling.check_hosts(fleet)
        decide_names(fleet, others)
        check_nodes_exist(fleet, fatal=True)
        if not fleet.problems:
            fleet.cluster.require()
