"""Steps that find a way to the API, and read the cluster through it."""

from __future__ import annotations

import json
import os

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._kube import cluster_read
from ....module_utils._kube.operations import NoKubeconfig
from ..._engine.calls import ConnectionFailed, ModuleFailed
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import READINGS, ROUTES, Reading, Routes
from ..._engine.workflow import ApiPolicy, HostWorkflow, NodeWorkflow, Work
from ..._installers.ansible_projects import project_of
from ..._installers.registry import ADMIN_KUBECONFIGS
from ..._model.cluster import CONTROLLER, Cluster
from ..._model.host import Host
from ..._model.inventory import (
    CONTROL_PLANE_GROUPS,
    NODE_GROUPS,
    grouping_of,
    members,
)
from . import choice, input_checks, instances
from .gather import cluster_of, inspected, why_unread

# For an API that is not the last hope, or that the playbook can report on.
_SHORT_SECONDS = 3
# A playbook that restarts control planes expects their API to drop.
_RESTARTING_SECONDS = 45


def _in_sandbox(context: Context, host: str) -> bool:
    return str(context.inventory(host).first("nodename_root") or "/").strip() != "/"


def _unread_control_planes(context: Context, hosts: dict[str, Host], certain: bool) -> list[str]:
    """Those that are `certain` to be control planes, or else those that only a group's everyday name suggests."""
    found = []
    for name in members(context.groups, CONTROL_PLANE_GROUPS):
        if name not in hosts and not _in_sandbox(context, name):
            project = project_of(context.groups, name, context.inventory(name))
            found += [name] if (not project or project.certain) == certain else []
    return found


def _control_plane_routes(context: Context, hosts: dict[str, Host]) -> tuple[list[str], dict[str, str]]:
    """Those outside the batch come first, since the batch may be about to restart."""
    real = _unread_control_planes(context, hosts, certain=True)
    names = members(context.groups, CONTROL_PLANE_GROUPS)
    borrowed = grouping_of(context.groups)
    inside = [hosts[name] for name in names if name in hosts and (hosts[name].control_plane or not borrowed)]
    admins = [host for host in inside if any(map(host.has, ADMIN_KUBECONFIGS))]
    usable = [host.name for host in admins if not host.pending and not host.settings.sandbox]
    return real + usable, {host.name: host.error for host in inside if host.error}


def _any_supervised(hosts: dict[str, Host]) -> bool:
    return any(host.snapshot.get("supervisor") for host in hosts.values())


def _unnamed_kubeconfig(context: Context, hosts: dict[str, Host], found: list[str]) -> bool:
    """Whether to try a kubeconfig that nobody named. It may be another cluster's, so it comes last, if at all."""
    workflow, settings, in_environment = context.workflow, context.settings, bool(os.environ.get("KUBECONFIG"))
    if workflow.api.named_only:
        return False
    if isinstance(workflow, NodeWorkflow):
        sandboxes = (_in_sandbox(context, name) for name in members(context.groups, NODE_GROUPS))
        return in_environment or not (found or settings.sandbox or any(sandboxes))
    joined = any(host.unreachable or host.snapshot.get("has_kubeconfig") for host in hosts.values())
    return in_environment and joined and not (found or settings.sandbox)


@step("resolve.find_routes", Place.CONTROLLER, Effect.READS, for_batch=True)
def find_routes(context: Context) -> Routes:
    """Where to try kubectl, and in which order."""
    input_checks.refuse_cut_lists(context)
    per_host = isinstance(context.workflow, HostWorkflow)
    nodes = context.batch if per_host else members(context.groups, NODE_GROUPS)
    input_checks.refuse_near_misses(context, nodes)
    input_checks.refuse_byte_order_mark(context.groups["all"], context.inventory_sources)
    workflow, settings = context.workflow, context.settings
    input_checks.refuse_failed_inventory(context.variables)
    _ = settings.api_timeout  # read_cluster would take its error for the API's
    if workflow.api is ApiPolicy.OPTIONAL and not settings.check_nodes:
        return {"routes": [], "failures": {}}
    hosts = inspected(context) if per_host else {}
    if any(host.error and not host.unreachable for host in hosts.values()) and workflow.api is not ApiPolicy.ALWAYS:
        return {"routes": [], "failures": {}}
    found, failures = ([], {}) if settings.sandbox else _control_plane_routes(context, hosts)
    if settings.kubeconfig or settings.kube_context:
        found = [*found, CONTROLLER] if workflow.api is ApiPolicy.CONTROL_PLANE else [CONTROLLER]
    elif _unnamed_kubeconfig(context, hosts, found):
        found = [*found, CONTROLLER]
    elif not (found or settings.sandbox) and (not per_host or _any_supervised(hosts)):
        found = _unread_control_planes(context, hosts, certain=False)
    outage = any(map(workflow.explains_outage, hosts.values()))
    return {"routes": found, "failures": failures, "outage": outage, **choice.hold(context, found)}


@step("resolve.read_cluster", Place.DELEGATE, Effect.READS, for_batch=True)
def read_cluster(context: Context, route: str) -> Reading:
    """One turn of a loop over the routes."""
    if context.turn_before(READINGS).get("answered"):
        return {"answered": True}
    workflow, last = context.workflow, route == context.read(ROUTES)["routes"][-1]
    limited = _RESTARTING_SECONDS if workflow.work is Work.RUNS_KUBEADM else _SHORT_SECONDS
    seconds = _SHORT_SECONDS if context.read(ROUTES).get("outage") else None if last and workflow.api.waits else limited
    try:
        found = context.api_by(route, seconds, any_cluster=True)(cluster_read.read_first, workflow.cluster_parts)
    except (NodenameError, ConnectionFailed) as error:
        absent = isinstance(error, ModuleFailed) and error.result.get("kind") == NoKubeconfig.__name__
        why = str(error) if isinstance(error, NodenameError) else why_unread(error)
        return {} if absent else {"failures": {route: why}}
    if problem := choice.objection(context, str(found["id"])):
        return {"refusals": {route: problem}}
    cluster = {"route": route, **found["cluster"]}
    known, to_read = instances.survey(context, Cluster(**cluster))
    held, hosts = (context.runner.set_aside(json.dumps(each)) for each in (cluster, [host.dumps() for host in known]))
    return {"answered": True, "id": found["id"], "cluster": held, "hosts": hosts, "to_read": to_read}


@step("resolve.require_cluster", Place.CONTROLLER, Effect.READS, for_batch=True)
def require_cluster(context: Context) -> Result:
    """For a workflow that needs nothing but the API. Its tasks are delegated to `via`."""
    if problems := context.misspelt + context.settings.problems():
        raise NodenameError(" ".join(problems))
    cluster = cluster_of(context)
    cluster.require()
    return {"via": cluster.route or context.name}
