"""What `upgrade` says before it begins, the plan that it shows with --check, and its summary."""

from __future__ import annotations

import json
from typing import Sequence, TypedDict

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._core.text import counted, listed
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import RESOLVED, Variable
from ..._model import screen
from ..._operations.preview import rollout
from ..._operations.preview.evictions import planned_drain
from ..._operations.preview.steps import end_run
from ..._operations.programs import where_from
from ..._operations.resolve.variables import DECIDED
from .upgrade_plan import Outlook, UpgradePlan


class Announced(TypedDict):
    """The sentences on the Nodes that are left behind, as JSON text."""

    behind: str


_ANNOUNCED = Variable("__upgrade_announced", Announced)
_PART = Variable("__upgrade_part", rollout.Planned)


def _outlook(context: Context) -> Outlook:
    return Outlook(*json.loads(context.read(DECIDED)["shared"]["outlook"]))


def left_behind(outlook: Outlook, version: str) -> list[str]:
    nodes = [f"{name} ({held or 'no version'})" for name, held in outlook.left_behind.items()]
    which = f"{len(nodes)} of the cluster's {counted(outlook.nodes, 'Node')}"
    why = "A Node is upgraded only if its host is in the inventory, in nodename_hosts and in --limit."
    return [f"This run does not take {which} to {version}: {listed(nodes)}. {why}"] if nodes else []


def _unanswerable(context: Context, outlook: Outlook) -> list[str]:
    """Without a terminal, Ansible's pause goes on as if the answer were yes."""
    if not outlook.asking or context.runner.can_ask():
        return []
    settings = " and ".join(f"{setting} is set for {listed(hosts)}" for setting, hosts in outlook.asking.items())
    return [
        f"{settings}, but there is no terminal to ask at. Run the upgrade in the foreground of one, or set "
        f"{' and '.join(outlook.asking)} to false."
    ]


@step("upgrade.announce", Place.CONTROLLER, Effect.READS, for_batch=True)
def announce(context: Context) -> Result:
    """A real run names the Nodes that it leaves behind twice, as its start has long scrolled away by its end."""
    outlook = _outlook(context)
    unanswerable, behind = _unanswerable(context, outlook), left_behind(outlook, context.decision.version)
    if context.check:
        context.notes += unanswerable
        return {}
    if unanswerable:
        raise NodenameError(f"{unanswerable[0]} Nothing was changed.")
    context.notes += [*behind, *outlook.warnings]
    return {"behind": json.dumps(behind)}


def _pauses(plan: UpgradePlan) -> list[str]:
    wishes = (
        ("upgrade", plan.ask_to_upgrade, plan.wait_to_upgrade),
        ("uncordon", plan.ask_to_uncordon, plan.wait_to_uncordon),
    )
    return [
        f"{'Would ask' if ask else f'Would wait {wait} s'} before the {what}"
        for what, ask, wait in wishes
        if ask or wait
    ]


@step("upgrade.plan_host", Place.CONTROLLER, Effect.PREVIEWS)
def plan_host(context: Context) -> rollout.Planned:
    plan, decision, settings = context.plan(UpgradePlan), context.decision, context.settings
    part = rollout.Part(context.host.control_plane)
    if plan.pending:
        part.cells = [context.name, plan.old_version, decision.version]
        part.remarks = [where_from(context), *_pauses(plan)]
        if plan.snapshot and settings.snapshots:
            part.remarks.append("A snapshot of etcd would be saved first")
        if plan.was_ready or settings.always_cordon:
            part.drain = planned_drain(settings, decision.name, plan.was_ready, settings.fail_if_drain_fails)
        else:
            part.remarks.append("Not Ready, and so would not be drained")
    return part.result(changed=plan.pending)


@step("upgrade.plan", Place.DELEGATE, Effect.READS, for_batch=True)
def plan_upgrade(context: Context, sizes: object) -> Result:
    parts, decision = rollout.parts_in(context, _PART), context.decision
    pending = sum(bool(part.cells) for part in parts.values())
    title = f"Plan: upgrade {pending} of {counted(len(parts), 'host')} to {decision.version}."
    title += f" Already at that version: {len(parts) - pending}." if pending < len(parts) else ""
    outlook = _outlook(context)
    title += f" Left behind: {counted(len(outlook.left_behind), 'Node')}." if outlook.left_behind else ""
    more = [*left_behind(outlook, decision.version), *outlook.warnings]
    return rollout.plan(context, decision.route, parts, sizes, title, ("HOST", "FROM", "TO"), more)


def _summary(context: Context) -> str:
    """A failure ends the run before this, so each host has done what its own turn found left to do."""
    version = context.decision.version
    upgraded: list[Sequence[str]] = []
    others: list[Sequence[str]] = []
    for name in context.batch:
        resolved = context.read(RESOLVED, name)
        plan = UpgradePlan(**json.loads(resolved["whole_plan"]))
        result = f"upgraded from {plan.old_version}" if plan.pending else "had that version"
        (upgraded if plan.pending else others).append((name, resolved["name"], version, result))
    title = f"Summary: {len(upgraded)} of {counted(len(context.batch), 'host')} upgraded to {version}."
    title += f" Already at that version: {len(others)}." if others else ""
    table = screen.table(("HOST", "NODE", "VERSION", "RESULT"), [*upgraded, *others], "host")
    return screen.page(title, table, json.loads(context.read(_ANNOUNCED)["behind"]))


@step("upgrade.report", Place.CONTROLLER, Effect.READS, for_batch=True)
def report(context: Context) -> Result:
    return end_run(context, lambda: _summary(context))
