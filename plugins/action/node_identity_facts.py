# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the host in one execution, and makes sense of its files on the controller."""

from __future__ import annotations

from ..module_utils._core.results import Result
from ..plugin_utils._ansible.action import StepAction
from ..plugin_utils._engine.context import Context
from ..plugin_utils._model.host import Host
from ..plugin_utils._model.settings import Settings
from ..plugin_utils._model.values import plain
from ..plugin_utils._naming import identity
from ..plugin_utils._operations.resolve.gather import snapshot


class ActionModule(StepAction):
    _VALID_ARGS = frozenset(("root", "layout"))

    def perform(self, context: Context) -> Result:
        given = {f"nodename_{option}": value for option, value in plain(dict(self._task.args)).items()}
        errors = {variable: error for variable, error in context.settings.errors.items() if variable not in given}
        settings = Settings({**context.settings.values, **given}, errors)
        host = Host(context.name, settings, snapshot=plain(snapshot(context, settings)))
        return {"ansible_facts": {"node_identity": identity.facts(host)}}
