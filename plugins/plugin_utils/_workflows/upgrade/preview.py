"""What `upgrade` says before it begins, and the plan that it shows with --check."""

from __future__ import annotations

import json

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import Variable
from ..._naming.fleet import listed
from ..._operations.preview import rollout, screen
from ..._operations.preview.evictions import planned_drain
from ..._operations.preview.screen import counted
from ..._operations.programs import where_from
from ..._operations.resolve.variables import DECIDED
from .upgrade_plan import Outlook, UpgradePlan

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
    if not behind:
        return {}
    return {"plan": json.dumps([screen.page("", [], behind), ""]), "later": {"planned_on": context.name}}


def _pauses(plan: UpgradePlan) -> list[str]:
    wishes = (
        ("upgrade", plan.ask_to_upgrade, plan.wait_to_upgrade),
        ("uncordon", plan.ask_to_uncordon, plan.wait_to_uncordon),
    )
    return [f"{'Asks' if ask else f'Waits {wait} s'} before the {what}" for what, ask, wait in wishes if ask or wait]


@step("upgrade.plan_host", Place.CONTROLLER, Effect.PREVIEWS)
def plan_host(context: Context) -> rollout.Planned:
    plan, decision, settings = context.plan(UpgradePlan), context.decision, context.settings
    part = rollout.Part(context.host.control_plane)
    if plan.pending:
        part.cells = [context.name, plan.old_version, decision.version]
        part.remarks = [where_from(context), *_pauses(plan)]
        if plan.snapshot and settings.snapshots:
            part.remarks.append("A snapshot of etcd is saved first")
        if plan.was_ready or settings.always_cordon:
            part.drain = planned_drain(settings, decision.name, plan.was_ready, settings.fail_if_drain_fails)
        else:
            part.remarks.append("Not Ready, and so not drained")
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
