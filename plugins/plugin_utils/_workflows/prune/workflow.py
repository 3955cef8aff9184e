"""Delete the Nodes of dead instances, and say why each other Node that is not Ready stays."""

from __future__ import annotations

import json
import time

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._core.text import counted, listed
from ....module_utils._kube.accounts import record as record_accounts
from ....module_utils._kube.accounts import unrecorded
from ....module_utils._kube.nodes import Node, seconds_of
from ....module_utils._kube.removal import DEAD, unfence
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import ApiPolicy, NodeWorkflow
from ..._model import screen
from ..._model.cluster import Cluster
from ..._model.inventory import CONTROL_PLANE_GROUPS, members
from ..._model.settings import Settings
from ..._model.values import allowed
from ..._naming.instances import HOSTS
from ..._operations.etcd import kubeadm_runs_etcd
from ..._operations.guard import proof
from ..._operations.guard.death import DeathVerdict, Sightings, is_inferred, region_of
from ..._operations.join.join_plan import member_query
from ..._operations.own_node import done_in
from ..._operations.removal.inferred import with_instances
from ..._operations.removal.removal_plan import (
    REMOVAL,
    PlannedRemoval,
    Removal,
    inspected_hosts,
    removal_of,
    staying_control_plane,
)
from ..._operations.removal.steps import DELETED
from ..._operations.resolve.gather import cluster_of

_NO_ETCD_HOST = "but its etcd member has to go first: list a control plane that answers in kube_control_plane"


def too_recent(node: Node, after: int, now: float) -> str:
    seconds = int(now - seconds_of(node["since"]))
    young = after and seconds < after
    return f"it has been down for only {max(seconds, 0)} s, and nodename_prune_after is {after} s" if young else ""


def verdicts_in(cluster: Cluster, settings: Settings, now: float) -> tuple[dict[str, DeathVerdict], Sightings]:
    """Those of the Nodes that are not Ready."""
    down = [node for node in cluster.nodes if not node["ready"]]
    recent = {node["name"]: too_recent(node, settings.prune_after, now) for node in down if node["instance_id"]}
    suspects = [node for node in down if not recent.get(node["name"])]
    judged, ec2 = proof.judge(suspects, cluster.nodes, cluster.part("leases") if suspects else {}, settings)
    return {node["name"]: judged.get(node["name"]) or DeathVerdict(False, recent[node["name"]]) for node in down}, ec2


def _require_sight(cluster: Cluster, ec2: Sightings) -> None:
    """One region that cannot be asked holds up no other, but a timer must not go on proving nothing in silence."""
    named = [node for node in cluster.nodes if node["instance_id"] in ec2.unknown and not is_inferred(node)]
    if ec2.errors and not ec2.found:
        raise NodenameError(f"{next(iter(ec2.errors.values()))} No Node was deleted.")
    if named and not ec2.found:
        raise NodenameError(
            f"EC2 knows neither {named[0]['instance_id']} nor another Node's instance in "
            f"{region_of(named[0]) or 'the default region'}, so the credentials or the region may be wrong. "
            "Check nodename_aws_profile and nodename_aws_region. No Node was deleted."
        )


def _require_few(verdicts: dict[str, DeathVerdict], cluster: Cluster, limit: str) -> None:
    dead, most = [name for name, verdict in verdicts.items() if verdict.dead], allowed(limit, len(cluster.nodes))
    if len(dead) > most:
        raise NodenameError(
            f"{len(dead)} of {len(cluster.nodes)} Nodes seem dead, and nodename_prune_max ({limit}) allows {most}: "
            f"{listed(dead)}. If they are, run again with nodename_prune_max={len(dead)}. No Node was deleted."
        )


@step("prune.plan", Place.CONTROLLER, Effect.READS, for_batch=True)
def plan_prune(context: Context) -> PlannedRemoval:
    cluster, settings = cluster_of(context), context.settings
    cluster.require()
    cluster = with_instances(cluster, cluster.parts[HOSTS], settings, context.notes)
    verdicts, ec2 = verdicts_in(cluster, settings, time.time())
    _require_sight(cluster, ec2)
    context.notes += [
        f"The instances in {region or 'the default region'} were not checked. {why}"
        for region, why in ec2.errors.items()
    ]
    _require_few(verdicts, cluster, settings.prune_max)
    removal = Removal(cluster.route, strict=False)
    hosts = inspected_hosts(context, members(context.groups, CONTROL_PLANE_GROUPS))
    removal.etcd_host = staying_control_plane(hosts, cluster, [])
    for node in [cluster.index.by_name[name] for name, verdict in verdicts.items() if verdict.dead]:
        name = node["name"]
        if node["control_plane"] and kubeadm_runs_etcd(cluster):
            if not removal.etcd_host:
                verdicts[name] = DeathVerdict(False, f"{verdicts[name].reason}, {_NO_ETCD_HOST}")
                continue
            removal.dead_members[name] = member_query(name, node["addresses"], cluster)
        removal.dead.append(node)
    rows = [(name, "delete" if verdict.dead else "keep", verdict.reason) for name, verdict in verdicts.items()]
    summary = f"Ready: {len(cluster.nodes) - len(rows)}. Not Ready: {len(rows)}. To delete: {len(removal.dead)}."
    context.runner.show("\n".join([*screen.table(("NODE", "PLAN", "WHY"), rows), summary]))
    revived = [node for node in cluster.nodes if node["ready"] and DEAD in node["reasons"]]
    accounts = unrecorded(cluster.nodes, ec2.accounts)
    more = {"revived": json.dumps(revived), "accounts": json.dumps(accounts)} if revived or accounts else {}
    return {**removal.result(context), "more": more}


@step("prune.mend", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def mend_nodes(context: Context) -> Result:
    """An interrupted run may have left our taint on a Node that is Ready again."""
    planned, api = context.read(REMOVAL)["more"], context.api_by(removal_of(context).route)
    if not context.check:
        api(record_accounts, json.loads(planned["accounts"]))
    return done_in(context, api(unfence, json.loads(planned["revived"]), context.check))


@step("prune.report", Place.CONTROLLER, Effect.READS, for_batch=True)
def report(context: Context) -> Result:
    planned, deleted = [node["name"] for node in removal_of(context).dead], context.read(DELETED).get("deleted", [])
    names, start = (planned, "Plan: delete {}") if context.check else (deleted, "Summary: {} deleted")
    title = start.format(counted(len(names), "Node") if names else "no Node")
    context.runner.show(screen.page(screen.fitted(title, names, 3) if names else f"{title}.", [], []))
    return {}


class Prune(NodeWorkflow):
    name = "prune"
    drains = False
    api = ApiPolicy.NAMED
    cluster_parts = ("kubeadm_config", "leases")

    def instances(self, context: Context) -> None:
        return None
