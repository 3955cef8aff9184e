"""The steps that show a plan and a rollout's progress."""

from __future__ import annotations

import json

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import Workflow
from ..._model.inventory import CONTROL_PLANE_GROUPS
from . import batches


def conclude(context: Context, text: str, problem: str) -> None:
    """The plan is shown even if it cannot be carried out."""
    context.runner.show(text)
    if problem:
        raise NodenameError(problem)


@step("preview.show", Place.CONTROLLER, Effect.READS, for_batch=True)
def show_plan(context: Context) -> Result:
    conclude(context, *json.loads(context.task_vars["__preview_plan"]["plan"]))
    return {}


@step("preview.progress", Place.CONTROLLER, Effect.ACCOMPANIES, for_batch=True)
def show_progress(context: Context) -> Result:
    """The control planes have a play of their own, ahead of the workers'. The count runs through both."""
    variables, batch = context.task_vars, context.batch
    in_play = [str(name) for name in variables["ansible_play_hosts_all"]]
    total = max(int(variables["hostvars"]["localhost"].get("__resolve_batches", {}).get("total", 0)), len(in_play))
    control_plane = any(group in variables["group_names"] for group in CONTROL_PLANE_GROUPS)
    before = in_play.index(batch[0]) + (0 if control_plane else total - len(in_play))
    context.runner.show(batches.position(batch, before, total))
    return {}


class Preview(Workflow):
    """Not a run of its own: the others use these steps."""

    name = "preview"
    steps = (show_plan, show_progress)
