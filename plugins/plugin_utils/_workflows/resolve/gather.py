"""Steps that read the hosts and the cluster. A host that fails here is reported by the step that decides."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ....module_utils._aws.imds import choose_endpoint
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.paths import ADMIN_KUBECONFIGS
from ....module_utils._core.secrets import hidden
from ..._installers import kubespray
from ..._model import inventory as inventory_module
from ..._model.cluster import CONTROLLER, Cluster
from ..._model.host import Host
from ..._model.inventory import CONTROL_PLANE_GROUPS, NODE_GROUPS, Variables
from ..._model.settings import Settings
from ..base import runs
from ..base.context import ModuleFailed, Step
from ..base.workflow import Purpose, purpose_of
from . import misread

# For an API that is not the last hope, or that the playbook can report on.
_SHORT_PATIENCE = 3
# A playbook that restarts control planes expects their API to drop.
_OPERATING_PATIENCE = 45


def _why(error: Exception) -> str:
    text = hidden(" ".join(str(error).split()))[-500:].rstrip(".")
    return (
        f"it is unreachable: {text}." if isinstance(error, AnsibleConnectionFailure) else f"it cannot be read: {text}."
    )


def snapshot(
    step: Step, settings: Settings, tools: tuple[str, ...] = (), imds: bool = False, may_found: bool = False
) -> dict[str, Any]:
    if imds and settings.imds_endpoint:
        choose_endpoint(settings.imds_endpoint, {})
    result = step.module(
        "host_snapshot",
        root=settings.root,
        layout=settings.layout,
        paths=[settings.kube_proxy_config] if settings.kube_proxy_config else [],
        tools=list(tools),
        bin_dir=settings.bin_dir if tools else "",
        imds={"endpoint": settings.imds_endpoint} if imds else None,
        api_endpoint=settings.api_endpoint if may_found and not settings.sandbox else None,
    )
    return dict(result["snapshot"])


def _look(step: Step, host: Host, purpose: Purpose) -> None:
    settings = host.settings
    imds = settings.ec2 and not (settings.ec2_api and host.known["instance_id"])
    tools = purpose.tools(bool(settings.values.get("kube_version")))
    may_found = purpose.name == "install" and host.control_plane
    host.snapshot = snapshot(step, settings, tools, imds, may_found)
    if step.check or settings.sandbox or not purpose.changes_hosts:
        return
    if host.snapshot["lock"] and purpose.name != "maintenance":
        runs.require_over(host.snapshot["lock"], settings, "the host")
    if host.pending and purpose.operates:
        step.module("host_lock")
        host.snapshot = snapshot(step, settings, tools, imds)


def inspect(step: Step) -> dict[str, Any]:
    """`target` is another inventory host that the task is delegated to."""
    name = str(step.args.get("target") or step.name)
    inventory = step.inventory(name)
    variables: Variables = inventory if "target" in step.args else step.variables
    groups = variables.get("group_names") or []
    host = Host(name, inventory_module.read_settings(variables), any(group in groups for group in CONTROL_PLANE_GROUPS))
    try:
        refusal = name == "localhost" and "target" not in step.args and step.variables.get("__nodename_refusal")
        if refusal:
            raise NodenameError(refusal)
        host.known = inventory_module.read_known(variables)
        host.known["kubespray"] = kubespray.features_ignoring_the_name(variables, step.groups)
        host.pins = inventory_module.read_pins(variables, inventory)
        _look(step, host, purpose_of(step))
    except (ModuleFailed, AnsibleError) as error:
        host.error, host.unreachable = _why(error), isinstance(error, AnsibleConnectionFailure)
    except NodenameError as error:
        host.error = str(error)
    return {"host": host.dumps()}


def inspected(step: Step) -> dict[str, Host]:
    hostvars = step.task_vars["hostvars"]
    return {name: Host.loads(hostvars[name]["__resolve_host"]["host"]) for name in step.batch}


def _in_sandbox(step: Step, host: str) -> bool:
    return str(step.inventory(host).first("nodename_root") or "/").strip() != "/"


def _control_plane_routes(step: Step, hosts: dict[str, Host]) -> tuple[list[str], dict[str, str]]:
    """Those outside the batch come first, since the batch may be about to restart."""
    names = inventory_module.members(step.groups, CONTROL_PLANE_GROUPS)
    outside = [name for name in names if name not in hosts]
    real = [name for name in outside if not _in_sandbox(step, name)]
    inside = [hosts[name] for name in names if name in hosts]
    admins = [host for host in inside if any(map(host.has, ADMIN_KUBECONFIGS))]
    usable = [host.name for host in admins if not host.pending and not host.settings.sandbox]
    return real + usable, {host.name: host.error for host in inside if host.error}


def routes(step: Step) -> dict[str, Any]:
    """Where to try kubectl. A kubeconfig that nobody named may be another cluster's, so it comes last, if at all."""
    misread.refuse_cut_lists(step.task_vars)
    misread.refuse_byte_order_mark(step.groups["all"], step.task_vars["ansible_inventory_sources"])
    purpose, settings = purpose_of(step), step.settings
    _ = settings.api_timeout  # read_cluster would take its error for the API's
    if not (purpose.needs_cluster or purpose.name == "audit" or settings.check_nodes):
        return {"routes": [], "failures": {}}
    hosts = {} if purpose.name == "drain" else inspected(step)
    if any(host.error and not host.unreachable for host in hosts.values()) and purpose.name != "audit":
        return {"routes": [], "failures": {}}
    found, failures = ([], {}) if settings.sandbox else _control_plane_routes(step, hosts)
    if settings.kubeconfig or settings.kube_context:
        # Only a control plane can share its certificates.
        found = [*found, CONTROLLER] if purpose.name in ("install", "rename") else [CONTROLLER]
    elif purpose.name == "drain":
        sandboxes = (_in_sandbox(step, name) for name in inventory_module.members(step.groups, NODE_GROUPS))
        found += (
            [CONTROLLER] if os.environ.get("KUBECONFIG") or not (found or settings.sandbox or any(sandboxes)) else []
        )
    elif os.environ.get("KUBECONFIG") and not (found or purpose.operates or settings.sandbox):
        members = [host for host in hosts.values() if host.unreachable or host.snapshot.get("has_kubeconfig")]
        found = [CONTROLLER] if members else []
    return {"routes": found, "failures": failures}


def read_cluster(step: Step) -> dict[str, Any]:
    """One turn of a loop over the routes. Within a loop, the registered variable holds the turn before."""
    if step.task_vars.get("__resolve_cluster", {}).get("answered"):
        return {"answered": True}
    purpose, route = purpose_of(step), str(step.args["target"])
    last = route == step.task_vars["__resolve_routes"]["routes"][-1]
    limited = _OPERATING_PATIENCE if purpose.operates else _SHORT_PATIENCE
    patience = None if last and purpose.needs_cluster and purpose.name != "drain" else limited
    try:
        found = step.api(route, "read", {"parts": list(purpose.parts)}, patience=patience)["cluster"]
    except (NodenameError, AnsibleError) as error:
        absent = isinstance(error, ModuleFailed) and error.result.get("no_kubeconfig")
        why = str(error) if isinstance(error, NodenameError) else _why(error)
        return {} if absent else {"failures": {route: why}}
    return {"answered": True, "cluster": json.dumps({"route": route, **found})}


def cluster_of(step: Step) -> Cluster:
    failures = dict(step.task_vars["__resolve_routes"]["failures"])
    for turn in step.task_vars["__resolve_cluster"].get("results", []):
        if "cluster" in turn:
            return Cluster(**json.loads(turn["cluster"]))
        failures.update(turn.get("failures", {}))
    return Cluster(failures={str(route): str(why) for route, why in failures.items()})
