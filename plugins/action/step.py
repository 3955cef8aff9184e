# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the step that a role's task names in `do`, with the task's other arguments."""

from __future__ import annotations

from ..module_utils._core.results import Result
from ..plugin_utils._ansible.action import StepAction
from ..plugin_utils._ansible.command_line import playbooks
from ..plugin_utils._engine.context import Context
from ..plugin_utils._engine.step import dispatch
from ..plugin_utils._model.values import plain
from ..plugin_utils._workflows.registry import preload, step_named

preload(playbooks())


class ActionModule(StepAction):
    def perform(self, context: Context) -> Result:
        arguments = plain(dict(self._task.args))
        return dispatch(step_named(arguments.pop("do")), context, arguments)

    def about(self, context: Context) -> str:
        return "" if step_named(self._task.args["do"]).for_batch else f"{context.name}: "
