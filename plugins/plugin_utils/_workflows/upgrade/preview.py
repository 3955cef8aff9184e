"""The plan that `upgrade --check` shows."""

from __future__ import annotations

from ....module_utils._core.results import Result
from ..base.context import Context
from ..base.step import Effect, Place, step
from ..install.programs import where_from
from ..preview import rollout
from ..preview.evictions import planned_drain
from ..preview.screen import counted
from .upgrade_plan import UpgradePlan


def _pauses(plan: UpgradePlan) -> list[str]:
    wishes = (
        ("upgrade", plan.ask_to_upgrade, plan.wait_to_upgrade),
        ("uncordon", plan.ask_to_uncordon, plan.wait_to_uncordon),
    )
    return [f"{'Asks' if ask else f'Waits {wait} s'} before the {what}" for what, ask, wait in wishes if ask or wait]


@step("upgrade.plan_host", Place.CONTROLLER, Effect.PREVIEWS)
def plan_host(context: Context) -> Result:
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
    parts, decision = rollout.parts_in(context, "__upgrade_part"), context.decision
    pending = sum(bool(part.cells) for part in parts.values())
    title = f"Plan: upgrade {pending} of {counted(len(parts), 'host')} to {decision.version}."
    title += f" Already at that version: {len(parts) - pending}." if pending < len(parts) else ""
    return rollout.plan(context, decision.route, parts, sizes, title, ("HOST", "FROM", "TO"))
