"""Steps that read the hosts, and what has been read. A host that fails here is reported by the step that decides."""

from __future__ import annotations

import json
from typing import Collection

from ....module_utils._aws.imds import choose_endpoint
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.paths import APISERVER_MANIFEST, KUBEADM_FLAGS
from ....module_utils._core.secrets import hidden
from ....module_utils._host import inspection, lock
from ....module_utils._host.snapshot_types import Snapshot
from ....module_utils._kube import discovery
from ..._engine import runs
from ..._engine.calls import ConnectionFailed, ModuleFailed
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import INSPECTED, READINGS, RESOLVED, ROUTES, Inspected
from ..._engine.workflow import Reads, Work
from ..._installers.ansible_projects import AnsibleProject, project_of
from ..._installers.registry import features_ignoring_the_name, probe
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._model.inventory import (
    OWN_CONTROL_PLANES,
    Variables,
    read_known,
    read_pins,
    read_settings,
)
from ..._model.settings import Settings
from ..._model.values import plain
from ..._naming.instances import HOSTS, by_instance
from .variables import INSTANCES


def why_unread(error: Exception) -> str:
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
    if reads.credentials and not settings.sandbox:
        from ....module_utils._host import components  # few workflows need it

        found["components"] = context.machine.run(components.look) if APISERVER_MANIFEST in found["present"] else {}
        held = found["certificate"]
        if held.get("damaged") if held else KUBEADM_FLAGS in found["files"]:
            found["certificate"] = {"file": ""}  # the host has joined, and its flags or its Node tell as what
    if reads.invitation and not (settings.version or settings.sandbox or found["certificate"]):
        given = (settings.api_endpoint, settings.join_token, settings.ca_cert_hashes)
        found["cluster_version"] = context.machine.run(discovery.version_by_token, *given) if all(given) else ""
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


def _place(context: Context, host: Host, project: AnsibleProject) -> None:
    """Groups with everyday names make no control plane, and choose no host for a change, on their own."""
    evident = project.certain or bool(host.snapshot.get("supervisor"))
    host.control_plane = project.server and evident
    by_default = "__nodename_pattern" in context.variables and "nodename_hosts" not in context.variables
    if host.snapshot and by_default and context.workflow.work is not Work.READS and not evident:
        groups = project.grouping
        raise NodenameError(
            f"it is in {groups.servers} or {groups.agents}, but nothing else shows that it is for {project.layout}. "
            f"If it is, set nodename_layout to {project.layout}. If not, list it in kube_control_plane or kube_node."
        )


def read_host(context: Context, name: str, variables: Variables) -> Host:
    groups = variables.get("group_names") or []
    host = Host(name, read_settings(variables), any(group in groups for group in OWN_CONTROL_PLANES))
    inventory = context.inventory(name)
    project = project_of(context.groups, name, inventory)
    try:
        host.known = read_known(variables)
        host.known["warnings"] = features_ignoring_the_name(variables, context.groups)
        host.pins = read_pins(variables, inventory, project.pins() if project else None)
        if project and project.certain:
            host.control_plane, host.known["layout"] = project.server, project.layout
            host.known["warnings"] = project.warnings()
        _look(context, host)
        if project:
            _place(context, host, project)
    except (ModuleFailed, ConnectionFailed) as error:
        host.error, host.unreachable = why_unread(error), isinstance(error, ConnectionFailed) and error.unreachable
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
    earlier = context.read(RESOLVED)
    host.earlier_plan = plain(earlier.get("plan", {}))
    if context.workflow.work is Work.RUNS_KUBEADM:
        host.earlier_machine = plain(earlier.get("machine", []))
    return {"host": host.dumps()}


def inspected(context: Context, among: Collection[str] | None = None) -> dict[str, Host]:
    """The batch's hosts, or only some of them."""
    names = [name for name in context.batch if among is None or name in among]
    return {name: Host.loads(context.read(INSPECTED, name)["host"]) for name in names}


@step("resolve.inspect_instance", Place.DELEGATE, Effect.READS, for_batch=True)
def inspect_instance(context: Context, host: str) -> Inspected:
    return {"host": context.runner.set_aside(read_host(context, host, context.inventory(host)).dumps())}


def hosts_by_instance(context: Context) -> dict[str, list[Host]]:
    """Those that `read_cluster` found a use for. A host that was asked replaces what the inventory says about it."""
    turns, asked = context.turns(READINGS), context.turns(INSTANCES)
    known = [text for turn in turns if "hosts" in turn for text in json.loads(context.runner.kept(turn["hosts"]))]
    hosts = {
        host.name: host for host in map(Host.loads, [*known, *(context.runner.kept(turn["host"]) for turn in asked)])
    }
    return by_instance(hosts.values())


def cluster_of(context: Context) -> Cluster:
    failures = dict(context.read(ROUTES)["failures"])
    refusals: dict[str, str] = {}
    for turn in context.turns(READINGS):
        if "cluster" in turn:
            cluster = Cluster(**json.loads(context.runner.kept(turn["cluster"])))
            cluster.parts[HOSTS] = hosts_by_instance(context)
            return cluster
        failures.update(turn.get("failures", {}))
        refusals.update(turn.get("refusals", {}))
    if refusals:
        raise NodenameError(Cluster(failures=refusals).reasons)
    return Cluster(failures={str(route): str(why) for route, why in failures.items()})
