"""Steps of one host's rename."""

from __future__ import annotations

import json
from typing import Any

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._kube.node_move import OWNER
from ..._naming.fleet import listed
from ..._naming.identity import identify
from ..._naming.ownership import machine_of
from ..base.context import Step
from ..drain import drain_plan
from ..install.workflow import runtime_socket
from ..resolve.report import show
from . import rename_plan, rename_record
from .rename_record import Record


def _refuse_bound(step: Step) -> None:
    plan = step.decision.plan
    bound = step.api(plan["route"], "bindings", {"aliases": {plan["old"]: plan["aliases"]}})["bound"][plan["old"]]
    if bound and not step.settings.accept_bound:
        raise NodenameError(
            f"these are bound to its name {shown(plan['old'])}, and would be stranded or deleted: {listed(bound)}. "
            "Move them first, or set nodename_rename_accept_bound=true."
        )


def check_rename(step: Step) -> dict[str, Any]:
    """Refuses what the cluster alone can tell, and prints the plan."""
    decision, plan = step.decision, step.decision.plan
    if not plan["pending"]:
        show(f"{step.name} already has the name {decision.name}.")
        return {}
    if plan["in_use"] == plan["old"]:
        _refuse_bound(step)
    if plan["evict_member"]:
        step.serve("remove_etcd_member", check=True, **plan["member"])
    lines = [
        f"  {number}. {line}" for number, line in enumerate(rename_plan.steps(decision, step.host.control_plane), 1)
    ]
    show("\n".join([f"{step.name}: {plan['old']} -> {decision.name} ({decision.source})", *lines]))
    return {"changed": step.check}


def _record(step: Step) -> Record:
    return rename_record.load(step.task_vars["__rename_record"]["record"])


def describe_node(step: Step) -> dict[str, Any]:
    """As long as the old Node is there, it is the better record."""
    plan, saved = step.decision.plan, step.host.snapshot["rename_record"]
    if step.host.control_plane and plan["route"] == step.name and plan["join"]:
        raise NodenameError("no other control plane in the inventory answers. Bring one back, then run again.")
    if not plan["describe"]:
        return {"record": saved, "uid": ""}
    found = step.api(plan["route"], "describe_node", {"name": plan["old"], "machine": machine_of(step.host)._asdict()})
    node = {**found["node"], "provider_id": found["node"]["provider_id"] or step.decision.provider_id}
    record = Record(plan["old"], step.decision.name, plan["address"], plan["join_settings"], node)
    return {"record": record.dumps(), "uid": found["uid"]}


def save_record(step: Step) -> dict[str, Any]:
    step.kubeadm("save_record", {"text": _record(step).dumps()})
    return {"changed": True}


def drop_record(step: Step) -> dict[str, Any]:
    step.change_host("host_files", remove=[paths.RENAME_RECORD])
    return {"changed": True}


def call_off(step: Step) -> dict[str, Any]:
    return step.kubeadm("call_off_rename")


def stash(step: Step) -> dict[str, Any]:
    return step.kubeadm("stash")


def drain_old(step: Step) -> dict[str, Any]:
    """The Node that the kubelet runs pods for is the new one, if an interrupted join got that far."""
    plan = step.decision.plan
    params = {"names": [plan["in_use"]], "owner": OWNER, "check": step.check, "undo": True}
    if plan["in_use"] == plan["old"]:
        _refuse_bound(step)
    return {"changed": step.api(plan["route"], "drain", {**params, **drain_plan.options(step.settings)})["changed"]}


def leave(step: Step) -> dict[str, Any]:
    return step.kubeadm("leave", socket=runtime_socket(step))


def _is_external(step: Step) -> bool:
    carried = step.decision.plan["join_settings"].get("nodeRegistration", {}).get("kubeletExtraArgs", [])
    given = [step.settings.cloud_provider, step.host.layout.service.option("cloud-provider")]
    return "external" in given or {"name": "cloud-provider", "value": "external"} in carried


def replace_node(step: Step) -> dict[str, Any]:
    record, uid = _record(step), str(step.task_vars["__rename_record"]["uid"])
    params = {"old": record.old, "uid": uid, "new": record.new, "node": record.node, "external": _is_external(step)}
    step.api(step.decision.plan["route"], "replace_node", params)
    return {"changed": True}


def put_back(step: Step) -> dict[str, Any]:
    return {} if step.check else step.kubeadm("put_back")


def restore_node(step: Step) -> dict[str, Any]:
    record = _record(step)
    step.api(step.decision.plan["route"], "restore_node", {"name": record.new, "node": record.node})
    return {"changed": True}


def verify_name(step: Step) -> dict[str, Any]:
    name, identity = step.decision.name, identify(step.host)
    for component in ("certificate", "kubelet_running", "kubelet"):
        held = [claim.name for claim in identity.claims(component)]
        if held != [name]:
            raise NodenameError(f"after the rename, {component} has {json.dumps(held)}, not {shown(name)}. Run audit.")
    return {}
