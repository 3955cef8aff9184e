"""Steps that read the hosts and the cluster. A host that fails here is reported by the step that decides."""

from __future__ import annotations

import json
import os
from typing import Collection

from ....module_utils._aws.imds import choose_endpoint
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.secrets import hidden
from ....module_utils._host import inspection, lock
from ....module_utils._host.snapshot_types import Snapshot
from ....module_utils._kube import cluster_read, discovery
from ....module_utils._kube.operations import NoKubeconfig
from ..._engine import runs
from ..._engine.calls import ConnectionFailed, ModuleFailed
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import INSPECTED, READINGS, RESOLVED, ROUTES, Inspected, Reading, Routes
from ..._engine.workflow import ApiPolicy, HostWorkflow, NodeWorkflow, Reads, Work
from ..._installers.deployers import Deployer, deployer_of
from ..._installers.registry import ADMIN_KUBECONFIGS, features_ignoring_the_name, probe
from ..._model.cluster import CONTROLLER, Cluster
from ..._model.host import Host
from ..._model.inventory import (
    CONTROL_PLANE_GROUPS,
    NODE_GROUPS,
    OWN_CONTROL_PLANES,
    Variables,
    grouping_of,
    members,
    read_known,
    read_pins,
    read_settings,
)
from ..._model.settings import Settings
from ..._model.values import plain
from ..._naming.instances import HOSTS, by_instance
from . import choice, instances, misread
from .variables import INSTANCES

# For an API that is not the last hope, or that the playbook can report on.
_SHORT_SECONDS = 3
# A playbook that restarts control planes expects their API to drop.
_RESTARTING_SECONDS = 45


def _why(error: Exception) -> str:
    text = hidden(" ".join(str(error).split()))[-500:].rstrip(".")
    unreachable = isinstance(error, ConnectionFailed) and error.unreachable
    return f"it is unreachable: {text}." if unreachable else f"it cannot be read: {text}."


def snapshot(context: Context, settings: Settings, reads: Reads | None = None, imds: bool = False) -> Snapshot:
    reads = reads or Reads()
    if imds and settings.imds_endpoint:
        choose_endpoint(settings.imds_endpoint, {})
    wanted, endpoint = probe(settings, reads.dates), settings.imds_endpoint if imds else None
    bin_dir = settings.bin_dir if reads.tools else ""
    found = context.machine.run(inspection.inspect, settings.root, wanted, reads.tools, bin_dir, endpoint)
    if reads.endpoint and settings.api_endpoint and not (settings.sandbox or found["certificate"]):
        found["endpoint_in_use"] = context.machine.run(discovery.serves_a_cluster, settings.api_endpoint)
    return found


def _look(context: Context, host: Host) -> None:
    settings, workflow = host.settings, context.workflow
    imds, reads = settings.ec2 and not (settings.ec2_api and host.known["instance_id"]), workflow.reads(host)
    host.snapshot = snapshot(context, settings, reads, imds)
    if context.check or settings.sandbox or not workflow.components:
        return
    if host.snapshot["lock"]:
        runs.require_over(host.snapshot["lock"], settings, "the host")
    if host.pending and workflow.work is Work.RUNS_KUBEADM:
        context.machine.run(lock.hold, None)
        host.snapshot = snapshot(context, settings, reads._replace(endpoint=False), imds)


def _place(context: Context, host: Host, deployer: Deployer) -> None:
    """Groups with everyday names make no control plane, and choose no host for a change, on their own."""
    evident = deployer.certain or bool(host.snapshot.get("supervisor"))
    host.control_plane = deployer.server and evident
    by_default = "__nodename_pattern" in context.variables and "nodename_hosts" not in context.variables
    if host.snapshot and by_default and context.workflow.work is not Work.READS and not evident:
        groups = deployer.grouping
        raise NodenameError(
            f"it is in {groups.servers} or {groups.agents}, but nothing else shows that it is for {deployer.layout}. "
            f"If it is, set nodename_layout to {deployer.layout}. If not, list it in kube_control_plane or kube_node."
        )


def read_host(context: Context, name: str, variables: Variables) -> Host:
    groups = variables.get("group_names") or []
    host = Host(name, read_settings(variables), any(group in groups for group in OWN_CONTROL_PLANES))
    inventory = context.inventory(name)
    deployer = deployer_of(context.groups, name, inventory)
    try:
        host.known = read_known(variables)
        host.known["warnings"] = features_ignoring_the_name(variables, context.groups)
        host.pins = read_pins(variables, inventory, deployer.pins() if deployer else None)
        if deployer and deployer.certain:
            host.control_plane, host.known["layout"] = deployer.server, deployer.layout
            host.known["warnings"] = deployer.warnings()
        _look(context, host)
        if deployer:
            _place(context, host, deployer)
    except (ModuleFailed, ConnectionFailed) as error:
        host.error, host.unreachable = _why(error), isinstance(error, ConnectionFailed) and error.unreachable
    except NodenameError as error:
        host.error = str(error)
    return host


@step("resolve.inspect", Place.HOST, Effect.READS)
def inspect_host(context: Context) -> Inspected:
    """A playbook that has no hosts runs on localhost instead, only to refuse."""
    refusal = context.name == "localhost" and context.variables.get("__nodename_refusal")
    if refusal:
        return {"host": Host(context.name, context.settings, error=refusal).dumps()}
    if misspelt := context.misspelt:
        return {"host": Host(context.name, context.settings, error=" ".join(misspelt)).dumps(), "misspelt": misspelt}
    host = read_host(context, context.name, context.variables)
    host.earlier_plan = plain(context.read(RESOLVED).get("plan", {}))
    return {"host": host.dumps()}


def inspected(context: Context, among: Collection[str] | None = None) -> dict[str, Host]:
    """The batch's hosts, or only some of them."""
    names = [name for name in context.batch if among is None or name in among]
    return {name: Host.loads(context.read(INSPECTED, name)["host"]) for name in names}


def _in_sandbox(context: Context, host: str) -> bool:
    return str(context.inventory(host).first("nodename_root") or "/").strip() != "/"


def _unread_control_planes(context: Context, hosts: dict[str, Host], certain: bool) -> list[str]:
    """Those that are `certain` to be control planes, or else those that only a group's everyday name suggests."""
    found = []
    for name in members(context.groups, CONTROL_PLANE_GROUPS):
        if name not in hosts and not _in_sandbox(context, name):
            deployer = deployer_of(context.groups, name, context.inventory(name))
            found += [name] if (not deployer or deployer.certain) == certain else []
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
    misread.refuse_cut_lists(context)
    per_host = isinstance(context.workflow, HostWorkflow)
    nodes = context.batch if per_host else members(context.groups, NODE_GROUPS)
    misread.refuse_near_misses(context, nodes)
    misread.refuse_byte_order_mark(context.groups["all"], context.inventory_sources)
    workflow, settings = context.workflow, context.settings
    misread.refuse_failed_inventory(context.variables)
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
    return {"routes": found, "failures": failures, **choice.hold(context, found)}


@step("resolve.read_cluster", Place.DELEGATE, Effect.READS, for_batch=True)
def read_cluster(context: Context, route: str) -> Reading:
    """One turn of a loop over the routes."""
    if context.turn_before(READINGS).get("answered"):
        return {"answered": True}
    workflow, last = context.workflow, route == context.read(ROUTES)["routes"][-1]
    limited = _RESTARTING_SECONDS if workflow.work is Work.RUNS_KUBEADM else _SHORT_SECONDS
    seconds = None if last and workflow.api.waits else limited
    try:
        found = context.api_by(route, seconds, any_cluster=True)(cluster_read.read_first, workflow.cluster_parts)
    except (NodenameError, ConnectionFailed) as error:
        absent = isinstance(error, ModuleFailed) and error.result.get("kind") == NoKubeconfig.__name__
        why = str(error) if isinstance(error, NodenameError) else _why(error)
        return {} if absent else {"failures": {route: why}}
    if problem := choice.objection(context, str(found["id"])):
        return {"refusals": {route: problem}}
    cluster = {"route": route, **found["cluster"]}
    known, to_read = instances.survey(context, Cluster(**cluster))
    hosts = json.dumps([host.dumps() for host in known])
    return {"answered": True, "id": found["id"], "cluster": json.dumps(cluster), "hosts": hosts, "to_read": to_read}


@step("resolve.inspect_instance", Place.DELEGATE, Effect.READS, for_batch=True)
def inspect_instance(context: Context, host: str) -> Inspected:
    return {"host": read_host(context, host, context.inventory(host)).dumps()}


def hosts_by_instance(context: Context) -> dict[str, list[Host]]:
    """Those that `read_cluster` found a use for. A host that was asked replaces what the inventory says about it."""
    turns, asked = context.turns(READINGS), context.turns(INSTANCES)
    known = [text for turn in turns for text in json.loads(turn.get("hosts", "[]"))]
    hosts = {host.name: host for host in map(Host.loads, [*known, *(turn["host"] for turn in asked)])}
    return by_instance(hosts.values())


def cluster_of(context: Context) -> Cluster:
    failures = dict(context.read(ROUTES)["failures"])
    refusals: dict[str, str] = {}
    for turn in context.turns(READINGS):
        if "cluster" in turn:
            cluster = Cluster(**json.loads(turn["cluster"]))
            cluster.parts[HOSTS] = hosts_by_instance(context)
            return cluster
        failures.update(turn.get("failures", {}))
        refusals.update(turn.get("refusals", {}))
    if refusals:
        raise NodenameError(Cluster(failures=refusals).reasons)
    return Cluster(failures={str(route): str(why) for route, why in failures.items()})
