"""Decide the names, print them, and save them where the user asks."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Mapping

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ..._audit import tables
from ..._audit.report import Report, Row
from ..._naming import host_vars
from ..._naming.fleet import Claims, Fleet, check_nodes_exist, decide_names
from ..base.context import Answer, Context
from ..base.output import diff, save_report, write_on_controller
from ..base.step import Effect, Place, step
from ..base.workflow import Workflow


def _host_vars_folder(context: Context, host: str) -> Path:
    if context.settings.host_vars_dir:
        return Path(context.settings.host_vars_dir).expanduser()
    inventory = context.inventory(host).first("inventory_dir")
    if not inventory or inventory == "None":
        raise NodenameError(f"{host} comes from no inventory file. Set nodename_host_vars_dir.")
    return Path(inventory, "host_vars")


def _write_host_vars(context: Context, results: Mapping[str, Answer]) -> Result:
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
    results = {str(host): json.loads(text) for host, text in context.task_vars["__resolve_fleet"]["hosts"].items()}
    rows = [(host, result["name"], result["source"]) for host, result in results.items()]
    context.runner.show(tables.table(("HOST", "NODE NAME", "SOURCE"), rows))
    save_report(context, Report({host: Row(name, source) for host, name, source in rows}))
    return _write_host_vars(context, results) if context.settings.write_host_vars else {}


class Names(Workflow):
    name = "names"
    steps = (report_names,)

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        """A dead host gets a name too, so that another tool can remove it."""
        decide_names(fleet, others, allow_unreachable=True)
        check_nodes_exist(fleet, fatal=True)
        for host, decision in fleet.decided():
            for warning in host.known.get("warnings", []) if decision.name != host.name else []:
                fleet.note(host.name, warning)
