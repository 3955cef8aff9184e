# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Show only what a person needs to read."""

from __future__ import annotations

DOCUMENTATION = r"""
name: brief
type: stdout
short_description: Show tables, plans, progress, changes, warnings and errors, and nothing else
version_added: 2.0.0
author: The nodename.kube maintainers (!UNKNOWN)
description:
  - Leaves out the banners of plays and tasks, and every task that was skipped or changed nothing.
  - A task that changes something gets one line for all its hosts, and with C(--diff) its differences.
  - An error is shown once, however many hosts have it, and also if a rescue block raises it again.
  - The messages of your own M(ansible.builtin.debug) tasks are shown. What C(no_log) hides stays hidden.
requirements:
  - Set as the stdout callback.
"""

EXAMPLES = r"""
# For one run:
#   ANSIBLE_STDOUT_CALLBACK=nodename.kube.brief ansible-playbook -i INVENTORY nodename.kube.install --check
#
# For all runs, in ansible.cfg:
#   [defaults]
#   stdout_callback = nodename.kube.brief
"""

from typing import Any

from ansible import constants, context
from ansible.plugins.callback import CallbackBase

from ..plugin_utils._ansible.digest import Digest, error_in, message_in

_DEBUG = ("debug", "ansible.builtin.debug", "ansible.legacy.debug")


def _parts(result: Any) -> tuple[str, Any, dict[str, Any]]:
    """The host's name, the task and its result. ansible-core 2.19 made these public, and the old names are to go."""
    host, task, data = (
        getattr(result, name if hasattr(result, name) else f"_{name}") for name in ("host", "task", "result")
    )
    return str(host.get_name()), task, data


def _title(task: Any) -> str:
    return str(task.name or task.action)


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "nodename.kube.brief"

    def __init__(self) -> None:
        super().__init__()
        self._digest = Digest()
        self._item_errors: dict[str, list[str]] = {}

    def _show(self, lines: list[str], colour: str | None = None) -> None:
        for line in lines:
            self._display.display(line, color=colour)

    def _end_task(self) -> None:
        self._show(self._digest.take_changes(), constants.COLOR_CHANGED)
        self._show(self._digest.take_repeats(), constants.COLOR_ERROR)

    def _fail(self, result: Any, ignored: bool) -> None:
        """A loop's own message says only that an item failed."""
        host, task, data = _parts(result)
        self._handle_warnings(data)
        texts = self._item_errors.pop(host, None) or [error_in(data)]
        if ignored:
            return
        for text in texts:
            self._show(self._digest.error("" if task.run_once else host, _title(task), text), constants.COLOR_ERROR)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._end_task()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._end_task()

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self._end_task()

    def v2_runner_item_on_ok(self, result: Any) -> None:
        host, task, data = _parts(result)
        self._handle_warnings(data)
        if task.action in _DEBUG and "results" not in data:
            self._show(message_in(host, data))

    def v2_runner_on_ok(self, result: Any) -> None:
        self.v2_runner_item_on_ok(result)
        host, task, data = _parts(result)
        self._item_errors.pop(host, None)
        self._digest.hosts.add(host)
        # A step that only plans counts as changed in Ansible's recap, and the plan says what would change.
        if data.get("changed") and not data.get("in_plan"):
            self._digest.change("" if task.run_once else host, _title(task), bool(task.check_mode))

    def v2_runner_item_on_failed(self, result: Any) -> None:
        host, _, data = _parts(result)
        self._item_errors.setdefault(host, []).append(error_in(data))

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._fail(result, ignore_errors)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._fail(result, bool(_parts(result)[1].ignore_unreachable))

    def v2_on_file_diff(self, result: Any) -> None:
        host, task, data = _parts(result)
        if data.get("changed") and data.get("diff") and (text := self._get_diff(data["diff"]).strip()):
            self._show([f"{_title(task)}:" if task.run_once else f"{host}: {_title(task)}:", f"{text}\n"])

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._end_task()
        totals = {str(host): stats.summarize(host) for host in sorted(stats.processed)}
        failed = any(each["failures"] or each["unreachable"] for each in totals.values())
        colour = constants.COLOR_ERROR if failed else constants.COLOR_OK
        self._show([self._digest.last_line(totals, bool(context.CLIARGS.get("check")))], colour)
