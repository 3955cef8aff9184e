"""What Ansible does for a step: run modules, evaluate variables and print."""

from __future__ import annotations

import contextlib
import tempfile
from pathlib import Path
from typing import Any, Mapping

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError, AnsiblePromptNoninteractive
from ansible.inventory.manager import InventoryManager, split_host_pattern
from ansible.utils.color import stringc
from ansible.utils.display import Display
from ansible.utils.vars import load_extra_vars
from jinja2 import Undefined, UndefinedError

from ...module_utils._core.errors import NodenameError
from .._engine.calls import ConnectionFailed
from .._model.inventory import Variables
from .._model.values import plain
from .command_line import repeatable_options, typed_variables

_COLOURS = {"error": "COLOR_ERROR", "warning": "COLOR_WARN", "info": "COLOR_VERBOSE", "ok": "COLOR_OK"}


class AnsibleRunner:
    """`discovered` must reach the task's result, or Ansible would look for the host's Python again at every task."""

    def __init__(self, action: Any, task_vars: Mapping[str, object]) -> None:
        self._action, self._task_vars = action, task_vars
        self.discovered: dict[str, object] = {}

    def execute(self, module: str, args: Mapping[str, object]) -> Mapping[str, Any]:
        try:
            answer: Mapping[str, Any] = self._action._execute_module(module, dict(args), task_vars=self._task_vars)
        except AnsibleError as error:
            raise ConnectionFailed(error, isinstance(error, AnsibleConnectionFailure)) from None
        self.discovered.update(answer.get("ansible_facts") or {})
        return answer

    def variables(self, variables: Mapping[str, object], templated: bool) -> Variables:
        def read(name: str) -> object:
            try:
                value = variables[name] if templated else self._action._templar.template(variables[name])
                if isinstance(value, Undefined):
                    value._fail_with_undefined_error()
                return plain(value)  # newer releases template the parts of a value only when they are read
            except (AnsibleError, UndefinedError) as error:
                raise NodenameError(str(error)) from None

        return Variables(variables, read)

    def show(self, text: str) -> None:
        """The callbacks json and jsonl need the standard output for themselves."""
        Display().display(f"\n{text}\n", stderr="json" in str(constants.DEFAULT_STDOUT_CALLBACK).rpartition(".")[2])

    def match_hosts(self, pattern: str) -> tuple[list[str], dict[str, bool]]:
        def hosts(text: str) -> list[str]:
            # Like Ansible's own lookup inventory_hostnames, which also disregards --limit.
            with contextlib.suppress(AnsibleError):
                return [host.name for host in inventory.get_hosts(text)]
            return []

        inventory = InventoryManager(self._action._loader, parse=False)
        groups: Any = self._task_vars["groups"]
        for group, names in groups.items():
            inventory.add_group(group)
            for name in names:
                inventory.add_host(name, group=group)
        return hosts(pattern), {part: bool(hosts(part.lstrip("!&"))) for part in split_host_pattern(pattern)}

    def is_from_inventory(self, name: str) -> bool:
        variables: Any = self._task_vars
        own = variables["hostvars"][variables["inventory_hostname"]]
        if name not in own or name in load_extra_vars(self._action._loader):
            return False
        return bool(
            self.variables(own, templated=True).get(name) == self.variables(variables, templated=False).get(name)
        )

    def set_aside(self, text: str) -> str:
        """Only the user can read the folder, and Ansible deletes it when the run ends."""
        with tempfile.NamedTemporaryFile(dir=constants.DEFAULT_LOCAL_TMP, delete=False) as file:
            file.write(text.encode())
        return file.name

    def kept(self, reference: str) -> str:
        return Path(reference).read_bytes().decode()

    def given(self) -> tuple[list[str], set[str]]:
        return list(repeatable_options()), typed_variables()

    def can_ask(self) -> bool:
        """Only the main process has the terminal, so it is given an empty question with no time to answer."""
        try:
            Display().prompt_until("", seconds=0)
        except AnsiblePromptNoninteractive:
            return False
        return True

    def paint(self, text: str, tone: str) -> str:
        return str(stringc(text, getattr(constants, _COLOURS[tone]))) if tone else text
