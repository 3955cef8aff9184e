"""The step that decides for the whole batch at once."""

from __future__ import annotations

import json
from dataclasses import asdict

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.text import sentences
from ....module_utils._kube.accounts import Owner
from ..._components import fleet_plan
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import Resolved
from ..._engine.workflow import HostWorkflow, Work
from ..._model.decision import Decision, Plan
from ..._model.host import Host
from ..._model.inventory import NODE_GROUPS, OWN_CONTROL_PLANES, members, read_pins
from ..._naming import ec2_fleet, precedence
from ..._naming.fleet import Claims, Fleet
from .. import rolling
from ..guard.hosts import is_control_plane
from .gather import cluster_of, inspected
from .patterns import require_exclusions
from .variables import DECIDED, Decided


def _pin(context: Context, host: str) -> str | None:
    inventory = context.inventory(host)
    try:
        return precedence.pinned_name(read_pins(inventory, inventory))
    except NodenameError:  # reported when that host is run
        return None


def claims_outside(context: Context) -> Claims:
    """The names of the play's earlier batches, and the pins of the nodes that the batch leaves out."""
    everyone = context.play_hosts
    batch = context.batch
    start = everyone.index(batch[0])
    earlier = context.read(DECIDED, everyone[start - 1]) if start else Decided()
    if "claims" in earlier:
        return {name: claim for name, claim in json.loads(earlier["claims"]).items() if name not in batch}
    outside = sorted(set(members(context.groups, NODE_GROUPS)).difference(batch))
    pins = {name: _pin(context, name) for name in outside}
    # A pin that even the implicit localhost has was given with -e, and is meant for the hosts of this run.
    given = _pin(context, "localhost") if any(pins.values()) and "localhost" not in context.groups["all"] else None
    return {name: [pin, None] for name, pin in pins.items() if pin and pin != given}


def fleet_of(context: Context) -> Fleet:
    hosts = inspected(context)
    ec2_fleet.ask(hosts.values())
    return Fleet(hosts, cluster_of(context), members(context.groups, OWN_CONTROL_PLANES))


def resolved(context: Context, host: Host, decision: Decision, whole: Plan) -> str:
    """The host's `Resolved`, as JSON text."""
    plan = asdict(whole)
    result: Resolved = {
        "host": host.name,
        "work": context.workflow.name,
        "check": context.check,
        "name": decision.name,
        "source": decision.source,
        "flags": precedence.kubelet_flags(host, decision.provider_id),
        "pins": host.pins,
        "machine": [host.instance_id or "", host.machine_id],
        "control_plane": is_control_plane(host),
        "via": decision.route or host.name,
        # A supervisor takes its API server and its etcd member down with it, so those restart one at a time.
        "throttle": int(host.control_plane and bool(host.snapshot.get("supervisor"))),
        "escalate": not host.settings.sandbox,
        "hooks": rolling.hooks_of(host.settings),
        "plan": {key: value for key, value in plan.items() if isinstance(value, int)},
        "whole_plan": json.dumps(plan),
        "known": json.dumps(host.known),
        "decision": json.dumps(vars(decision)),
    }
    return json.dumps(result)


def _accounts(fleet: Fleet) -> dict[str, Owner]:
    """By the name of each Node that lacks the record, or that does not exist yet."""
    return {
        decision.name: Owner(instance_id=decision.instance_id, account=account)
        for host, decision in fleet.decided()
        if decision.instance_id and (account := host.snapshot.get("account")) and not host.settings.sandbox
        if not (node := fleet.cluster.node(decision.name)) or node["account"] != account
    }


@step("resolve.decide", Place.CONTROLLER, Effect.READS, for_batch=True)
def decide_batch(context: Context) -> Decided:
    workflow, fleet, others = context.workflow, fleet_of(context), claims_outside(context)
    if not isinstance(workflow, HostWorkflow):
        raise NodenameError(f"the workflow {workflow.name} is aimed at Nodes, and decides for no host.")
    if workflow.work is not Work.READS:
        require_exclusions(context)
    for host in fleet.hosts.values() if workflow.work is not Work.READS else ():
        for problem in host.settings.problems(workflow.work is Work.DRAINS, workflow.work is Work.RUNS_KUBEADM):
            fleet.report(host.name, problem)
    workflow.plan(fleet, others, context.check)
    workflow.arrange(fleet, fleet_plan.check_hosts(fleet, workflow.components))
    fleet.stop_on_problems()
    context.notes += sentences(fleet.notes)
    results = {
        host.name: resolved(context, host, decision, fleet.plans.get(host.name, Plan()))
        for host, decision in fleet.decided()
    }
    for name, why in fleet.left_out.items():
        results[name] = json.dumps({"host": name, "left_out": why, "missed": name in fleet.missed})
    return {
        "hosts": results,
        "left_out": list(fleet.left_out),
        "shared": fleet.shared,
        "claims": json.dumps({**others, **fleet.claims()}),
        "accounts": json.dumps(_accounts(fleet)),
        "batches": fleet.batches,
    }
