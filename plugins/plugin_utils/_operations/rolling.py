"""What the workflows that take hosts down in turn have in common. The role rolling has the procedure."""

from __future__ import annotations

import os

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.results import Result
from .._components import fleet_plan
from .._engine.context import Context
from .._engine.step import Effect, Place, step
from .._engine.workflow import ApiPolicy, HostWorkflow, Work
from .._model.settings import Settings
from .._naming.fleet import Claims, Fleet, check_nodes_exist, decide_names
from . import drain_options
from .guard import hosts, rules
from .own_node import drain_own, uncordon_own, wait_until_ready

_HOOKS = ("before_drain", "before_uncordon", "after_uncordon")


def hooks_of(settings: Settings) -> dict[str, str]:
    """The user's task files, by when they run."""
    given = {when: getattr(settings, f"tasks_{when}") for when in _HOOKS}
    return {when: os.path.abspath(os.path.expanduser(path)) for when, path in given.items() if path}


def require_hooks(settings: Settings) -> None:
    for when, path in hooks_of(settings).items():
        if not os.path.isfile(path):
            raise NodenameError(f"nodename_tasks_{when} names {shown(path)}, which is no file. Correct the path.")


def check_hosts(fleet: Fleet) -> None:
    """Each must be the instance that the inventory names and that the run has checked, and have its task files."""
    for host in fleet.hosts.values():
        with fleet.about(host.name):
            require_hooks(host.settings)
        if problem := rules.misnamed(host) or rules.replaced(host):
            fleet.report(host.name, problem)


@step("rolling.confirm", Place.HOST, Effect.SAFEGUARDS)
def confirm(context: Context) -> Result:
    """The plan may be hours old by now. For the acts that run elsewhere, and so cannot ask the machine themselves."""
    hosts.require_same_machine(context)
    return {}


@step("rolling.drain", Place.DELEGATE, Effect.PREVIEWS)
def drain(context: Context) -> Result:
    return drain_own(context, drain_options.before_maintenance(context.settings))


@step("rolling.clear", Place.HOST, Effect.SAFEGUARDS)
def clear(context: Context) -> Result:
    """Ordinary tasks take the host down next, so the guard has its say last."""
    hosts.require_may_stop(context)
    return {}


@step("rolling.wait", Place.DELEGATE, Effect.SAFEGUARDS)
def wait(context: Context) -> Result:
    return wait_until_ready(context)


@step("rolling.uncordon", Place.DELEGATE, Effect.PREVIEWS)
def uncordon(context: Context) -> Result:
    return uncordon_own(context)


class RollingWorkflow(HostWorkflow):
    """It takes hosts down in turn."""

    default_steps = "rolling"
    api = ApiPolicy.NAMED
    work = Work.DRAINS

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        check_hosts(fleet)
        decide_names(fleet, others)
        check_nodes_exist(fleet, fatal=True)
        if not fleet.problems:
            fleet.cluster.require()

    def arrange(self, fleet: Fleet, changing: list[str]) -> None:
        fleet.batches = fleet_plan.batches(fleet)
