"""Take Nodes out of the cluster for good. The Node goes last, so that a second run still finds what is left."""

from __future__ import annotations

import json
from typing import Sequence

from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.results import Result
from ....module_utils._core.text import counted, listed
from ....module_utils._kube import node_move, removed
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import ApiPolicy, NodeWorkflow, Reads
from ..._model import screen
from ..._model.decision import Decision
from ..._model.host import Host
from ..._naming import ec2_fleet
from ..._naming.instances import by_instance
from ..._operations.preview.evictions import foresee, planned_drain
from ..._operations.preview.steps import conclude
from ..._operations.removal.inferred import with_instances
from ..._operations.removal.removal_plan import REMOVAL, Removal, inspected_hosts, removal_of
from ..._operations.removal.steps import DELETED
from ..._operations.resolve.decide import resolved
from ..._operations.resolve.gather import cluster_of
from ..._operations.resolve.patterns import named_hosts
from ..._operations.targets import split_targets
from . import remove_plan, targets

_HEADER = ("TARGET", "NODE", "PLAN")


def _given(context: Context) -> Sequence[object]:
    """The inventory's nodename_hosts tells the other playbooks which hosts are Nodes, and chooses none for removal."""
    given = split_targets(context.variables.get("nodename_targets"))
    pattern = None if context.runner.is_from_inventory("nodename_hosts") else context.variables.get("nodename_hosts")
    if pattern and "nodename_targets" in context.variables:
        raise NodenameError(
            f"Both nodename_targets and nodename_hosts ({shown(pattern)}) are set, so it is unclear what is to be "
            "removed. Give only one of them. No Node was touched."
        )
    given = given or (named_hosts(context, pattern) if pattern else [])
    if not given:
        raise NodenameError(
            "There is no target. Set nodename_targets to names, ids or addresses, or give -e nodename_hosts=PATTERN."
        )
    return given


def _turns(context: Context, found: Sequence[targets.RemovalTarget], removal: Removal) -> list[tuple[str, str]]:
    """Each host that answers, in order, with what has been decided for it."""
    hosts, turns = {each.node["name"]: each.host for each in found if each.node and each.host}, []
    for node, host in ((node, hosts[node["name"]]) for node in removal.live):
        decision = Decision(node["name"], "registered", route=removal.route)
        turns.append((host.name, resolved(context, host, decision, remove_plan.host_plan(node, host, removal))))
    return turns


@step("remove.plan", Place.CONTROLLER, Effect.READS, for_batch=True)
def plan_removal(context: Context) -> Result:
    given, settings = _given(context), context.settings
    cluster, inspected = cluster_of(context), inspected_hosts(context, context.groups["all"])
    cluster.require()
    ec2_fleet.ask(inspected.values())
    found = targets.find(given, inspected, cluster)
    removal = remove_plan.plan(found, inspected, cluster, settings)
    if removal.dead and not removal.assumed:
        inferred = with_instances(cluster, by_instance(inspected.values()), settings, context.notes)
        removal.dead = [inferred.index.by_name[node["name"]] for node in removal.dead]
    reasons = remove_plan.why_dead(removal.dead, cluster, settings)
    rows = [remove_plan.in_words(target, removal, reasons) for target in found]
    if not context.check:
        context.runner.show("\n".join(screen.table(_HEADER, rows)))
    leaving = [{**each.node, "instance_id": each.instance_id} for each in found if each.node]
    more = {"rows": json.dumps(rows), "leaving": json.dumps(leaving)}
    # A plain check has nothing to learn from the hosts' own tasks.
    turns = [] if context.check and not context.diff else _turns(context, found, removal)
    switches = {"check": context.check, "leaving": bool(leaving), "hosts": list(dict(turns))}
    return {
        **removal.result(context),
        **switches,
        "more": more,
        "turns": [text for _, text in turns],
        "id": context.cluster_id,
    }


@step("remove.record", Place.DELEGATE, Effect.SAFEGUARDS, for_batch=True)
def record(context: Context) -> Result:
    """This comes first, so that a later run knows which machines the targets meant, however this one ends."""
    leaving = json.loads(context.read(REMOVAL)["more"]["leaving"])
    context.api_by(removal_of(context).route)(removed.record, leaving)
    return {}


def _show_plan(context: Context) -> Result:
    """The rows are in the order of the removals."""
    removal, rows = removal_of(context), json.loads(context.read(REMOVAL)["more"]["rows"])
    drains = (planned_drain(context.settings, node["name"], node["ready"]) for node in removal.live)
    evictions = foresee(context, removal.route, [[each] for each in drains if each])
    order = {node["name"]: number for number, node in enumerate([*removal.dead, *removal.live])}
    rows.sort(key=lambda row: order.get(row[1], len(order)))
    kinds = (("dead Node", removal.dead, " at once"), ("live Node", removal.live, ", one at a time"))
    turns = [counted(len(nodes), noun) + (how if len(nodes) > 1 else "") for noun, nodes, how in kinds if nodes]
    title = f"Plan: remove {', then '.join(turns) or 'no Node'}."
    table = screen.table(("PODS", *_HEADER), [[evictions.number_on(row[1]), *row] for row in rows], "target")
    conclude(context, screen.page(title, table, evictions.sentences), evictions.problem)
    return {"changed": bool(order), "in_plan": True}


def _summary(context: Context) -> str:
    """A live Node's failure ends the run before this. A dead one is kept if it shows life after all."""
    removal, deleted = removal_of(context), context.read(DELETED).get("deleted", [])
    results = {node["name"]: "deleted, as it was dead" if node["name"] in deleted else "kept" for node in removal.dead}
    results.update({node["name"]: "drained and removed" for node in removal.live})
    planned = json.loads(context.read(REMOVAL)["more"]["rows"])
    rows = [(target, node, results.get(node, "already removed")) for target, node, _ in planned]
    title = f"Summary: {counted(len(deleted) + len(removal.live), 'Node')} removed."
    return screen.page(title, screen.table(("TARGET", "NODE", "RESULT"), rows, "target"), [])


@step("remove.report", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def report(context: Context) -> Result:
    if context.check:
        return _show_plan(context)
    context.runner.show(_summary(context))
    return {}


@step("remove.warn_of_volumes", Place.DELEGATE, Effect.READS, for_batch=True)
def warn_of_volumes(context: Context) -> Result:
    removal = removal_of(context)
    nodes = [*removal.dead, *removal.live]
    aliases = {node["name"]: [node["name"], node["hostname_label"] or node["name"]] for node in nodes}
    for name, bound in context.api_by(removal.route)(node_move.bindings, aliases)["bound"].items():
        if bound:
            context.notes.append(f"These are bound to the Node {name}, and cannot move to another: {listed(bound)}.")
    return {}


class Remove(NodeWorkflow):
    name = targets.OWNER
    api = ApiPolicy.NAMED
    cluster_parts = ("endpoint", "kubeadm_config", "removed", "leases")

    def reads(self, host: Host) -> Reads:
        return Reads(("kubeadm",))
