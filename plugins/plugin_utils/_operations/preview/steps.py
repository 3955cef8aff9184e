"""The steps that show a plan or a summary, and a rollout's progress."""

from __future__ import annotations

import json
from typing import Callable, TypedDict

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import Variable
from ..._model.inventory import CONTROL_PLANE_GROUPS
from ..resolve.variables import BATCHES
from . import batches


class Shown(TypedDict):
    """A plan's text and its problem, as JSON text."""

    plan: str


_PLAN = Variable("__preview_plan", Shown)


def conclude(context: Context, text: str, problem: str) -> None:
    """The plan is shown even if it cannot be carried out."""
    context.runner.show(text)
    if problem:
        raise NodenameError(problem)


def end_run(context: Context, summary: Callable[[], str]) -> Result:
    """One step shows the plan or the summary, so that no skipped task follows either."""
    text, problem = json.loads(context.read(_PLAN)["plan"]) if context.check else (summary(), "")
    conclude(context, text, problem)
    return {}


@step("preview.progress", Place.CONTROLLER, Effect.SAFEGUARDS, for_batch=True)
def show_progress(context: Context) -> Result:
    """The control planes have a play of their own, ahead of the workers'. The count runs through both."""
    batch, in_play = context.batch, context.play_hosts
    total = max(int(context.read(BATCHES, "localhost").get("total", 0)), len(in_play))
    control_plane = any(group in context.variables.get("group_names") for group in CONTROL_PLANE_GROUPS)
    before = in_play.index(batch[0]) + (0 if control_plane else total - len(in_play))
    context.runner.show(batches.position(batch, before, total))
    return {}
