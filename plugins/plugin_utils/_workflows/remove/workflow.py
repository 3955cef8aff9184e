"""Take Nodes out of the cluster for good. The Node goes last, so that a second run still finds what is left."""

from __future__ import annotations

import json
from typing import Sequence

from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.results import Result
from ....module_utils._kube.nodes import Node
from ..._engine import runs
from ..._engine.context import HOST_LOCK, Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import Workflow
from ..._model.host import Host
from ..._model.settings import Settings
from ..._naming import ec2_fleet
from ..._naming.fleet import listed
from ..._naming.instances import by_instance
from ..._naming.ownership import machine_of
from ..._operations import drain_options, etcd
from ..._operations.guard import hosts as guard_hosts
from ..._operations.guard import nodes as guard
from ..._operations.guard import rules
from ..._operations.guard.rules import Subject
from ..._operations.lock import LEASE, release_lease, take_lease, until_after
from ..._operations.own_node import drain_nodes
from ..._operations.preview import batches, screen
from ..._operations.preview.evictions import foresee, planned_drain
from ..._operations.preview.steps import conclude
from ..._operations.removal import steps as dead
from ..._operations.removal.inferred import with_instances
from ..._operations.removal.removal_plan import Removal, inspected_hosts, removal_of
from ..._operations.resolve.gather import cluster_of
from ..._operations.resolve.guarded import read_again, site
from ..._operations.resolve.patterns import named_hosts
from ..._operations.targets import split_targets
from . import remove_plan, targets

_HEADER = ("TARGET", "NODE", "PLAN")
_HOST_LOCK = HOST_LOCK._replace(variable="__remove_lock")
_LEASE = LEASE._replace(variable="__remove_lease")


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


@step("remove.plan", Place.CONTROLLER, Effect.READS, for_batch=True)
def plan_removal(context: Context) -> Result:
    given, settings = _given(context), context.settings
    if problems := settings.problems(drains=True):
        raise NodenameError(" ".join(problems))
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
    modes = {"check": context.check, "brief": context.check and not context.diff}
    leaving = [{**each.node, "instance_id": each.instance_id} for each in found if each.node]
    return {**removal.result(context), **modes, "rows": json.dumps(rows), "leaving": json.dumps(leaving)}


@step("remove.record", Place.DELEGATE, Effect.ACCOMPANIES, for_batch=True)
def record(context: Context) -> Result:
    """This comes first, so that a later run knows which machines the targets meant, however this one ends."""
    leaving = json.loads(context.task_vars["__remove_plan"]["leaving"])
    context.api_by(removal_of(context).route, "record_removed", {"nodes": leaving})
    return {}


@step("remove.show_plan", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def show_plan(context: Context) -> Result:
    """The rows are in the order of the removals."""
    removal, rows = removal_of(context), json.loads(context.task_vars["__remove_plan"]["rows"])
    drains = (planned_drain(context.settings, node["name"], node["ready"]) for node in removal.live)
    evictions = foresee(context, removal.route, [[each] for each in drains if each])
    order = {node["name"]: number for number, node in enumerate([*removal.dead, *removal.live])}
    rows.sort(key=lambda row: order.get(row[1], len(order)))
    kinds = (("dead Node", removal.dead, " at once"), ("live Node", removal.live, ", one at a time"))
    turns = [screen.counted(len(nodes), noun) + (how if len(nodes) > 1 else "") for noun, nodes, how in kinds if nodes]
    title = f"Plan: remove {', then '.join(turns) or 'no Node'}."
    table = screen.table(("PODS", *_HEADER), [[evictions.number_on(row[1]), *row] for row in rows], "target")
    conclude(context, screen.page(title, table, evictions.sentences), evictions.problem)
    return {"changed": bool(order)}


@step("remove.progress", Place.CONTROLLER, Effect.ACCOMPANIES, for_batch=True)
def show_progress(context: Context, node: str) -> Result:
    removal = removal_of(context)
    before = len(removal.dead) + [each["name"] for each in removal.live].index(node)
    context.runner.show(batches.position([removal.hosts[node]], before, len(removal.dead) + len(removal.live)))
    return {}


@step("remove.warn_of_volumes", Place.DELEGATE, Effect.READS, for_batch=True)
def warn_of_volumes(context: Context) -> Result:
    removal = removal_of(context)
    nodes = [*removal.dead, *removal.live]
    aliases = {node["name"]: [node["name"], node["hostname_label"] or node["name"]] for node in nodes}
    for name, bound in context.api_by(removal.route, "bindings", {"aliases": aliases})["bound"].items():
        if bound:
            context.notes.append(f"These are bound to the Node {name}, and cannot move to another: {listed(bound)}.")
    return {}


def _planned(context: Context, name: str) -> tuple[Removal, Node]:
    removal = removal_of(context)
    return removal, next(node for node in removal.live if node["name"] == name)


def _host(context: Context) -> Host:
    """The one that the task is delegated to, as the plan saw it."""
    return inspected_hosts(context, [str(context.delegate)])[str(context.delegate)]


@step("remove.lock_host", Place.DELEGATE, Effect.ACCOMPANIES, for_batch=True)
def lock_host(context: Context) -> Result:
    """The plan may be hours old by now, so the machine is checked before its Node is drained."""
    guard.refuse(rules.other_machine(machine_of(_host(context)), read_again(context, _host(context))))
    lock = until_after(context, _HOST_LOCK, "drain")
    lock = lock._replace(title=f"the host {context.delegate}", more_seconds=lock.more_seconds + _wait(context))
    context.with_lock(lambda request: context.module("host_lock", lock=request), lock)
    return {"held": True}


@step("remove.lock_control_planes", Place.DELEGATE, Effect.ACCOMPANIES, for_batch=True)
def lock_control_planes(context: Context, node: str) -> Result:
    route, lease = removal_of(context).route, until_after(context, _LEASE, "drain")
    lease = lease._replace(more_seconds=lease.more_seconds + _wait(context))
    take_lease(context, route, lease, [node], leaves=True)
    return {"held": True}


def _wait(context: Context) -> int:
    return int(context.settings.volume_timeout)


@step("remove.drain", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def drain(context: Context, node: str) -> Result:
    removal, planned = _planned(context, node)
    params = {"owner": context.work, **drain_options.before_reset(context.settings)}
    return drain_nodes(context, removal.route, [Subject(node, planned["uid"])], params)


@step("remove.wait_for_volumes", Place.DELEGATE, Effect.ACCOMPANIES, for_batch=True)
def wait_for_volumes(context: Context, node: str) -> Result:
    """Also makes sure once more of the Node, since the next steps cannot be undone."""
    removal, planned = _planned(context, node)
    waited = {"names": [node], "timeout": _wait(context)}
    if attached := context.api_by(removal.route, "wait_for_volumes", waited)["attached"]:
        raise NodenameError(
            f"These volumes are still attached after {_wait(context)} s: {listed(attached)}. The Node {shown(node)} "
            "stays cordoned. Stop what uses them, or raise nodename_volume_timeout, and run again."
        )
    guard.require_drained(context.calls(removal.route), Subject(node, planned["uid"]), context.work)
    return {}


@step("remove.remove_member", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def remove_member(context: Context, node: str) -> Result:
    removal = removal_of(context)
    return etcd.remove_member(context, site(context, removal.route), removal.live_members[node])


@step("remove.reset", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def reset(context: Context, node: str) -> Result:
    (removal, planned), host = _planned(context, node), _host(context)
    serving = [node] if planned["control_plane"] and node not in removal.live_members else []
    what = guard_hosts.Reset(machine_of(host), serving, removal.agents.get(node), removal.sockets[node], for_good=True)
    guard_hosts.reset(site(context, removal.route, _HOST_LOCK), read_again(context, host), what)
    return {"changed": True}


@step("remove.delete_password", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def delete_password(context: Context, node: str) -> Result:
    """So that another machine can take the name at once."""
    removal, planned = _planned(context, node)
    guard.look(context.calls(removal.route), [Subject(node, planned["uid"])])
    context.api_by(removal.route, "delete_secret", {"name": removal.passwords[node]})
    return {"changed": True}


@step("remove.delete", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def delete(context: Context, node: str) -> Result:
    removal, planned = _planned(context, node)
    return dead.deleted(
        context, [node] if guard.delete(context.calls(removal.route), Subject(node, planned["uid"])) else []
    )


@step("remove.unlock_control_planes", Place.DELEGATE, Effect.ACCOMPANIES, for_batch=True)
def unlock_control_planes(context: Context) -> Result:
    return release_lease(context, removal_of(context).route)


@step("remove.unlock_host", Place.DELEGATE, Effect.ACCOMPANIES, for_batch=True)
def unlock_host(context: Context) -> Result:
    context.module("host_lock", release=runs.this_run(context.work)["id"])
    return {}


class Remove(Workflow):
    name = targets.OWNER
    steps = (
        plan_removal,
        warn_of_volumes,
        record,
        dead.check_etcd,
        dead.fence,
        dead.remove_dead_members,
        dead.delete_dead,
        show_progress,
        lock_host,
        lock_control_planes,
        drain,
        wait_for_volumes,
        remove_member,
        reset,
        delete_password,
        delete,
        unlock_control_planes,
        unlock_host,
        show_plan,
    )
    cluster_parts = ("endpoint", "kubeadm_config", "removed", "leases")
    reads_hosts = False
    needs_cluster = True
    named_kubeconfig_only = True

    def programs(self, settings: Settings) -> tuple[str, ...]:
        return ("kubeadm",)
