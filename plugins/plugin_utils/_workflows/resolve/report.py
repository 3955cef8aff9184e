"""Steps that print and save what was found."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.utils.color import stringc
from ansible.utils.display import Display

from ....module_utils._core.errors import NodenameError
from ..._audit import checks, tables
from ..._audit.checks import Report, Row
from ..._model import findings
from ..._model.inventory import NODE_GROUPS, members
from ..._naming import host_vars
from ..._naming.fleet import listed
from ..base.context import Step, diff, write_on_controller
from .decide import claims_outside, fleet_of

_COLOURS = {"error": "COLOR_ERROR", "warning": "COLOR_WARN", "info": "COLOR_VERBOSE", "ok": "COLOR_OK"}


def _paint(text: str, tone: str) -> str:
    return str(stringc(text, getattr(constants, _COLOURS[tone]))) if tone else text


def show(text: str) -> None:
    """A task's result would be printed as JSON, with its newlines escaped."""
    Display().display(f"\n{text}\n")


def _save(step: Step, report: Report) -> None:
    """The report is output, like the table: it is written in check mode too, and is no change."""
    if step.settings.report:
        write_on_controller(Path(step.settings.report).expanduser(), json.dumps(report.data(), indent=2) + "\n")


def _host_vars_folder(step: Step, host: str) -> Path:
    if step.settings.host_vars_dir:
        return Path(step.settings.host_vars_dir).expanduser()
    inventory = step.inventory(host).first("inventory_dir")
    if not inventory or inventory == "None":
        raise NodenameError(f"{host} comes from no inventory file. Set nodename_host_vars_dir.")
    return Path(inventory, "host_vars")


def _write_host_vars(step: Step, shares: dict[str, Any]) -> dict[str, Any]:
    planned = {}
    for host, share in shares.items():
        path = host_vars.location(_host_vars_folder(step, host), host)
        values = host_vars.variables(share["name"], share["flags"], "kube_override_hostname" in share["pins"])
        try:
            old = path.read_bytes().decode() if path.exists() else ""
        except (OSError, ValueError) as error:
            raise NodenameError(f"cannot read {path}: {error}. Mend the file.") from None
        planned[path] = old, host_vars.with_block(old, path, values)
    changes = {path: texts for path, texts in planned.items() if texts[0] != texts[1]}
    if not step.check:
        for path, (_, new) in changes.items():
            write_on_controller(path, new)
    return step.outcome([diff(str(path), *map(host_vars.block_of, texts)) for path, texts in changes.items()])


def report_names(step: Step) -> dict[str, Any]:
    shares = {str(host): json.loads(share) for host, share in step.task_vars["__resolve_fleet"]["hosts"].items()}
    rows = [(host, share["name"], share["source"]) for host, share in shares.items()]
    show(tables.table(("HOST", "NODE NAME", "SOURCE"), rows))
    _save(step, Report({host: Row(name, source) for host, name, source in rows}))
    return _write_host_vars(step, shares) if step.settings.write_host_vars else {}


def audit(step: Step) -> dict[str, Any]:
    fleet, threshold = fleet_of(step), step.settings.fail_on
    nodes = members(step.groups, NODE_GROUPS)
    whole = bool(nodes) and fleet.hosts.keys() >= set(nodes)
    ignored = findings.known_codes(step.settings.ignore)
    report = checks.audit(fleet.hosts, fleet.cluster, claims_outside(step), ignored, whole)
    show(tables.audit_table(report, _paint))
    _save(step, report)
    failing = {found.code for _, found in report.all_findings() if findings.reaches(found, threshold)} - ignored
    if failing:
        raise NodenameError(f"The audit found {listed(sorted(failing))}. Each is explained above.")
    return {}
