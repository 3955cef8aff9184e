"""Drain a host's own Node before the user works on it, and uncordon it afterwards."""

from __future__ import annotations

from ....module_utils._core.results import Result
from ..._naming.fleet import Claims, Fleet, check_nodes_exist, decide_names
from ..base import drain_options
from ..base.context import Context
from ..base.own_node import drain_own, uncordon_own, wait_until_ready
from ..base.step import Effect, Place, step
from ..base.workflow import Workflow


@step("maintenance.drain", Place.DELEGATE, Effect.PREVIEWS)
def drain_for_maintenance(context: Context) -> Result:
    return drain_own(context, drain_options.before_maintenance(context.settings))


@step("maintenance.wait", Place.DELEGATE, Effect.ACCOMPANIES)
def wait_after_maintenance(context: Context) -> Result:
    return wait_until_ready(context)


@step("maintenance.uncordon", Place.DELEGATE, Effect.PREVIEWS)
def uncordon_after_maintenance(context: Context) -> Result:
    return uncordon_own(context)


class Maintenance(Workflow):
    name = "maintenance"
    steps = (drain_for_maintenance, wait_after_maintenance, uncordon_after_maintenance)
    needs_cluster = True
    maintains_hosts = True

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        decide_names(fleet, others)
        check_nodes_exist(fleet, fatal=True)
        if not fleet.problems:
            fleet.cluster.require()
