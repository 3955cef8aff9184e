"""Decide the names, print them, and save them where the user asks."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Mapping

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._core.text import sentences
from ..._audit.report import Report, Row
from ..._engine.context import Context
from ..._engine.output import diff, save_report, write_on_controller
from ..._engine.step import Effect, Place, step
from ..._engine.variables import RESOLVED, Resolved
from ..._engine.workflow import HostWorkflow
from ..._installers.ansible_projects import AnsibleProject, project_of
from ..._installers.base import Supervisor
from ..._installers.registry import known_layout, needs_inventory_name
from ..._model import screen
from ..._model.host import Host
from ..._model.inventory import CONTROL_PLANE_GROUPS, grouping_of, members
from ..._naming import host_vars
from ..._naming.fleet import Claims, Fleet, check_nodes_exist, decide_names
from ..._operations.resolve.gather import inspected
from ..._operations.resolve.variables import DECIDED


def _host_vars_folder(context: Context, host: str) -> Path:
    if context.settings.host_vars_dir:
        return Path(context.settings.host_vars_dir).expanduser()
    inventory = context.inventory(host).first("inventory_dir")
    if not inventory or inventory == "None":
        raise NodenameError(f"{host} comes from no inventory file. Set nodename_host_vars_dir.")
    return Path(inventory, "host_vars")


def _write_host_vars(context: Context, results: Mapping[str, Resolved]) -> Result:
    planned = {}
    for host, result in results.items():
        path = host_vars.location(_host_vars_folder(context, host), host)
        values = host_vars.variables(result["name"], result["flags"], "kube_override_hostname" in result["pins"])
        try:
            old = path.read_bytes().decode() if path.exists() else ""
        except (OSError, ValueError) as error:
            raise NodenameError(f"cannot read {path}: {error}. Fix the file.") from None
        planned[path] = old, host_vars.with_block(old, path, values)
    changes = {path: texts for path, texts in planned.items() if texts[0] != texts[1]}
    if not context.check:
        for path, (_, new) in changes.items():
            write_on_controller(path, new)
    return context.outcome([diff(str(path), *map(host_vars.block_of, texts)) for path, texts in changes.items()])


@step("names.report", Place.CONTROLLER, Effect.PREVIEWS, for_batch=True)
def report_names(context: Context) -> Result:
    results = {str(host): json.loads(text) for host, text in context.read(DECIDED)["hosts"].items()}
    _, warnings, problems = _for_projects(context)
    if problems:
        raise NodenameError(" ".join([*sentences(problems), "Nothing was changed."]))
    for host in inspected(context, members(context.groups, CONTROL_PLANE_GROUPS)).values():
        for warning in needs_inventory_name(host, context.groups) if results[host.name]["name"] != host.name else []:
            warnings.setdefault(warning, []).append(host.name)
    context.notes += sentences(warnings)
    rows = [(host, result["name"], result["source"]) for host, result in results.items()]
    context.runner.show("\n".join(screen.table(("HOST", "NODE NAME", "SOURCE"), rows)))
    save_report(context, Report({host: Row(name, source) for host, name, source in rows}))
    return _write_host_vars(context, results) if context.settings.write_host_vars else {}


def project_variables(project: AnsibleProject, host: Host, name: str) -> tuple[dict[str, object], list[str]]:
    """What to set for a host, and the warnings."""
    installer = known_layout(host).installer if host.snapshot else None
    if project.adds_id or (isinstance(installer, Supervisor) and installer.adds_to_name(host)):
        return {}, ["with-node-id would add to its name, so no variable is set for it. Run nodename.kube.configure."]
    cautions = [
        f"{source} cannot be evaluated yet. A node-name in it may beat the name that is decided here."
        for source in project.unknown()
    ]
    return project.naming(name), cautions


def _for_projects(context: Context) -> tuple[dict[str, Result], dict[str, list[str]], dict[str, list[str]]]:
    """Each variable's value by host, and the hosts by warning and by problem."""
    variables: dict[str, Result] = {}
    warnings: dict[str, list[str]] = {}
    problems: dict[str, list[str]] = {}
    for name, host in inspected(context).items() if grouping_of(context.groups) else ():
        inventory = context.inventory(name)
        if project := project_of(context.groups, name, inventory):
            try:
                values, cautions = project_variables(project, host, context.read(RESOLVED, name)["name"])
            except NodenameError as error:
                problems.setdefault(str(error), []).append(name)
                continue
            for key, value in values.items():
                variables.setdefault(key, {})[name] = value
            for caution in cautions:
                warnings.setdefault(caution, []).append(name)
    return variables, warnings, problems


@step("names.list_variables", Place.CONTROLLER, Effect.READS, for_batch=True)
def list_variables(context: Context) -> Result:
    """The user's own values may hold a token, so the task hides its result. `report_names` tells of any problem."""
    return {"variables": _for_projects(context)[0]}


class Names(HostWorkflow):
    name = "names"

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        """A dead host gets a name too, so that another tool can remove it."""
        decide_names(fleet, others, allow_unreachable=True)
        check_nodes_exist(fleet, fatal=True)
        for host, decision in fleet.decided():
            for warning in host.known.get("warnings", []) if decision.name != host.name else []:
                fleet.note(host.name, warning)
