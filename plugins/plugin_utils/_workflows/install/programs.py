"""The steps of the role programs, which `install` and `upgrade` both use."""

from __future__ import annotations

from typing import Sequence

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ..._components import programs_plan
from ..base.context import Context
from ..base.step import Effect, Place, step
from ..configure.workflow import write_files


@step("programs.plan", Place.CONTROLLER, Effect.READS)
def plan_programs(context: Context) -> Result:
    """The role's tasks read `check`, since `ansible_check_mode` overlooks a play's or a task's own setting."""
    decision = context.decision
    return {**programs_plan.plan(context.host, decision.version, decision.programs_source), "check": context.check}


@step("programs.verify", Place.HOST, Effect.ACCOMPANIES)
def verify_programs(context: Context, programs: Sequence[str]) -> Result:
    version = context.decision.version
    if lacking := programs_plan.lacking(context.host, version, programs):
        raise NodenameError(f"after installing {version}, {lacking}. Remove the copies that hide the new programs.")
    return write_files(context, programs_plan.units(context.host) if "kubelet" in programs else {})
