"""The bridge between Ansible's action interface and a step."""

from __future__ import annotations

import os
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.interrupt import interrupted_when
from .._workflows.base.context import Step
from .._workflows.base.runs import main_pid


class StepAction(ActionBase):
    def perform(self, step: Step) -> dict[str, Any]:
        raise NotImplementedError

    def about(self, step: Step) -> str:
        """How the step's errors and warnings start."""
        return f"{step.name}: "

    def _refuse_free_strategy(self, step: Step) -> None:
        """A step for the whole batch needs every host to have come as far."""
        strategy = str(self._templar.template(self._task.get_play().strategy))
        if self._task.run_once and len(step.batch) > 1 and strategy.endswith(("free", "host_pinned")):
            raise NodenameError(
                f"The play has the strategy {strategy}, but the roles of nodename.kube decide for all hosts at once. "
                "Set `strategy: linear` on this play. Nothing was changed."
            )

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = {**super().run(tmp, task_vars), "changed": False}
        discovered: dict[str, Any] = {}

        def execute(module: str, args: dict[str, Any]) -> dict[str, Any]:
            answer: dict[str, Any] = self._execute_module(module_name=module, module_args=args, task_vars=task_vars)
            # Passed on, or Ansible would look for the host's Python again at every task.
            discovered.update(answer.get("ansible_facts") or {})
            return answer

        task = self._task
        step = Step(task.args, task_vars or {}, self._templar.template, execute, bool(task.check_mode), bool(task.diff))
        try:
            self._refuse_free_strategy(step)
            main = main_pid()
            # A worker outlives a main process that was killed, and would go on draining.
            with interrupted_when(lambda: main not in (os.getppid(), os.getpid())):
                result.update(self.perform(step))
        except NodenameError as error:
            result.update(failed=True, msg=self.about(step) + " ".join(str(error).split()))
        for note in step.notes:
            Display().warning(self.about(step) + note)
        if discovered:
            result["ansible_facts"] = {**discovered, **result.get("ansible_facts", {})}
        return result
