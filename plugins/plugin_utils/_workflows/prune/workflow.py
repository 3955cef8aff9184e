"""Delete the Nodes of dead instances, and say why each other Node that is not Ready stays."""

from __future__ import annotations

import time
from datetime import datetime

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._kube.nodes import Node
from ..._audit import tables
from ..._model.cluster import Cluster
from ..._model.inventory import CONTROL_PLANE_GROUPS, members
from ..._model.settings import Settings
from ..._model.values import allowed
from ..._naming.fleet import listed
from ..base.context import Context
from ..base.etcd import kubeadm_runs_etcd
from ..base.step import Effect, Place, step
from ..remove import proof
from ..remove.proof import Fate
from ..remove.removal import Removal, inspected_hosts, member_query, staying_control_plane
from ..resolve.gather import cluster_of
from ..resolve.instances import AboutAnyInstance
from .inferred import with_instances

_NO_ETCD_HOST = "but its etcd member has to go first: list a control plane that answers in kube_control_plane"


def too_recent(node: Node, after: int, now: float) -> str:
    seconds = int(now - datetime.strptime(node["since"], "%Y-%m-%dT%H:%M:%S%z").timestamp())
    young = after and seconds < after
    return f"it has been down for only {max(seconds, 0)} s, and nodename_prune_after is {after} s" if young else ""


def fates_in(cluster: Cluster, settings: Settings, now: float) -> dict[str, Fate]:
    """Those of the Nodes that are not Ready."""
    down = [node for node in cluster.nodes if not node["ready"]]
    recent = {node["name"]: too_recent(node, settings.prune_after, now) for node in down if node["instance_id"]}
    judged = proof.judge([node for node in down if not recent.get(node["name"])], cluster, settings)
    return {node["name"]: judged.get(node["name"]) or Fate(False, recent[node["name"]]) for node in down}


def _require_few(fates: dict[str, Fate], cluster: Cluster, limit: str) -> None:
    dead, most = [name for name, fate in fates.items() if fate.dead], allowed(limit, len(cluster.nodes))
    if len(dead) > most:
        raise NodenameError(
            f"{len(dead)} of {len(cluster.nodes)} Nodes seem dead, and nodename_prune_max ({limit}) allows {most}: "
            f"{listed(dead)}. If they are, run again with nodename_prune_max={len(dead)}. No Node was deleted."
        )


@step("prune.plan", Place.CONTROLLER, Effect.READS, for_batch=True)
def plan_prune(context: Context) -> Result:
    cluster, settings = cluster_of(context), context.settings
    if problems := settings.problems():
        raise NodenameError(" ".join(problems))
    cluster.require()
    cluster = with_instances(cluster, settings, context.notes)
    fates = fates_in(cluster, settings, time.time())
    _require_few(fates, cluster, settings.prune_max)
    removal = Removal(cluster.route, strict=False, witnesses=proof.witnesses_in(cluster.nodes))
    hosts = inspected_hosts(context, members(context.groups, CONTROL_PLANE_GROUPS))
    removal.etcd_host = staying_control_plane(hosts, cluster, [])
    for node in [cluster.index.by_name[name] for name, fate in fates.items() if fate.dead]:
        name = node["name"]
        if node["control_plane"] and kubeadm_runs_etcd(cluster):
            if not removal.etcd_host:
                fates[name] = Fate(False, f"{fates[name].reason}, {_NO_ETCD_HOST}")
                continue
            removal.dead_members[name] = member_query(name, node["addresses"], cluster)
        removal.dead.append(node)
    rows = [(name, "delete" if fate.dead else "keep", fate.reason) for name, fate in fates.items()]
    summary = f"Ready: {len(cluster.nodes) - len(rows)}. Not Ready: {len(rows)}. To delete: {len(removal.dead)}."
    context.runner.show("\n".join([*([tables.table(("NODE", "PLAN", "WHY"), rows)] if rows else []), summary]))
    return removal.result(context)


class Prune(AboutAnyInstance):
    name = "prune"
    steps = (plan_prune,)
    cluster_parts = ("kubeadm_config",)
    needs_cluster = True
    named_kubeconfig_only = True
