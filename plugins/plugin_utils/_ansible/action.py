"""The bridge between Ansible's action interface and a step."""

from __future__ import annotations

import os
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.interrupt import interrupted_when
from ...module_utils._core.results import Result
from .._engine.calls import ConnectionFailed
from .._engine.context import Context
from .._engine.runs import main_pid
from .._workflows.registry import workflow_of
from .runner import AnsibleRunner


class StepAction(ActionBase):
    def perform(self, context: Context) -> Result:
        raise NotImplementedError

    def about(self, context: Context) -> str:
        """How the step's errors and warnings start."""
        return f"{context.name}: "

    def _refuse_free_strategy(self, context: Context) -> None:
        """A step for the whole batch needs every host to have come as far."""
        if self._task.run_once and len(context.batch) > 1:
            strategy = str(self._templar.template(self._task.get_play().strategy))
            if strategy.endswith(("free", "host_pinned")):
                raise NodenameError(
                    f"The play has the strategy {strategy}, but the roles of nodename.kube decide for all hosts at "
                    "once. Set `strategy: linear` on this play. Nothing was changed."
                )

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result = {**super().run(tmp, task_vars), "changed": False}
        task, given, main = self._task, task_vars or {}, main_pid()
        runner = AnsibleRunner(self, given)
        workflow = workflow_of(runner.variables(given, templated=False))
        delegate = str(task.delegate_to) if task.delegate_to else None
        context = Context(given, runner, workflow, bool(task.check_mode), bool(task.diff), delegate)
        try:
            self._refuse_free_strategy(context)
            # A worker outlives a main process that was killed, and would go on draining.
            with context.cleanup, interrupted_when(lambda: main not in (os.getppid(), os.getpid())):
                result.update(self.perform(context))
        except NodenameError as error:
            result.update(failed=True, msg=self.about(context) + " ".join(str(error).split()))
        except ConnectionFailed as error:
            raise error.cause from None
        for note in context.notes:
            Display().warning(self.about(context) + note)
        if runner.discovered:
            result["ansible_facts"] = {**runner.discovered, **result.get("ansible_facts", {})}
        return result
