"""Steps of one host's rename."""

from __future__ import annotations

import json
from typing import Any

from ...module_utils import _paths
from ...module_utils._disk import digest
from ...module_utils._errors import NodenameError, shown
from ...module_utils._node_move import OWNER
from .. import _identity, _plan_drain, _plan_rename, _rename_record
from .._fleet import listed
from .._rename_record import Record
from .context import Step
from .install import runtime_socket
from .report import show


def check_rename(step: Step) -> dict[str, Any]:
    """Refuses what the cluster alone can tell, and prints the plan."""
    decision, plan = step.decision, step.decision.plan
    if not plan["pending"]:
        show(f"{step.name} already has the name {decision.name}.")
        return {}
    if plan["intact"]:
        bound = step.api(plan["route"], "bindings", {"aliases": {plan["old"]: plan["aliases"]}})["bound"][plan["old"]]
        if bound and not step.settings.accept_bound:
            raise NodenameError(
                f"these are bound to its name {shown(plan['old'])}, and would be stranded or deleted: {listed(bound)}. "
                "Move them first, or set nodename_rename_accept_bound=true."
            )
        if plan["evict_member"]:
            step.kubeadm("remove_etcd_member", address=plan["address"], check=True)
    lines = [
        f"  {number}. {line}" for number, line in enumerate(_plan_rename.steps(decision, step.host.control_plane), 1)
    ]
    show("\n".join([f"{step.name}: {plan['old']} -> {decision.name} ({decision.source})", *lines]))
    return {"changed": step.check}


def describe_node(step: Step) -> dict[str, Any]:
    plan = step.decision.plan
    if step.host.control_plane and plan["route"] == step.name and plan["join"]:
        raise NodenameError("no other control plane in the inventory answers. Bring one back, then run again.")
    if not plan["intact"]:
        return {"record": step.host.snapshot["rename_record"]}
    node = step.api(plan["route"], "describe_node", {"name": plan["old"]})["node"]
    node = {**node, "provider_id": node["provider_id"] or step.decision.provider_id}
    return {"record": Record(plan["old"], step.decision.name, plan["address"], plan["join_settings"], node).dumps()}


def _record(step: Step) -> Record:
    return _rename_record.load(step.task_vars["__rename_record"]["record"])


def save_record(step: Step) -> dict[str, Any]:
    old = step.host.snapshot["rename_record"]
    file = {"path": _paths.RENAME_RECORD, "digest": old and digest(old), "mode": 0o600}
    step.module("host_files", files=[file], texts={_paths.RENAME_RECORD: _record(step).dumps()})
    return {"changed": True}


def drop_record(step: Step) -> dict[str, Any]:
    step.module("host_files", remove=[_paths.RENAME_RECORD])
    return {"changed": True}


def drain_old(step: Step) -> dict[str, Any]:
    plan = step.decision.plan
    params = {
        "names": [plan["old"]],
        "owner": OWNER,
        "check": False,
        "undo": True,
        **_plan_drain.options(step.settings),
    }
    return {"changed": step.api(plan["route"], "drain", params)["changed"]}


def leave(step: Step) -> dict[str, Any]:
    return step.kubeadm("leave", socket=runtime_socket(step))


def replace_node(step: Step) -> dict[str, Any]:
    record = _record(step)
    step.api(step.decision.plan["route"], "replace_node", {"old": record.old, "new": record.new, "node": record.node})
    return {"changed": True}


def put_back(step: Step) -> dict[str, Any]:
    return {} if step.check else step.kubeadm("put_back")


def restore_node(step: Step) -> dict[str, Any]:
    record = _record(step)
    step.api(step.decision.plan["route"], "restore_node", {"name": record.new, "node": record.node})
    return {"changed": True}


def verify_name(step: Step) -> dict[str, Any]:
    name, identity = step.decision.name, _identity.identify(step.host)
    for component in ("certificate", "kubelet_running", "kubelet"):
        held = [claim.name for claim in identity.claims(component)]
        if held != [name]:
            raise NodenameError(f"after the rename, {component} has {json.dumps(held)}, not {shown(name)}. Run audit.")
    return {}
