"""Move a host to another name. A kubelet may change only the Node that its certificate names, so it joins again."""

from __future__ import annotations

import json
from typing import TypedDict

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.results import Result
from ....module_utils._core.text import counted, listed
from ....module_utils._host import agent as agents
from ....module_utils._host import writer
from ....module_utils._kube import node_move
from ....module_utils._kube.node_move import OWNER, CarriedNode, carried_labels
from ....module_utils._kubeadm.kubeadm import Kubeadm
from ..._edit import yaml_files
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import RESOLVED, Variable
from ..._engine.workflow import COMPONENTS, ApiPolicy, Work
from ..._installers.registry import is_name_only, layout_of, membership_of
from ..._model import screen
from ..._model.values import plain
from ..._naming.fleet import Claims, Fleet
from ..._naming.identity import identify
from ..._naming.ownership import machine_of
from ..._operations import drain_options, rolling
from ..._operations.guard import hosts
from ..._operations.guard import nodes as guard
from ..._operations.guard.rules import Subject
from ..._operations.join.steps import remove_own_member, runtime_socket_of
from ..._operations.own_node import drain_own, own_subject, uncordon_own, wait_until_ready
from ..._operations.preview import rollout
from ..._operations.preview.evictions import planned_drain
from ..._operations.preview.steps import end_run
from ..._operations.resolve.gather import cluster_of
from ..._operations.resolve.patterns import named_hosts
from . import rename_plan, rename_record
from .rename_plan import RenamePlan
from .rename_record import RenameRecord


class Skipped(TypedDict):
    left_out: list[str]
    check: bool
    via: str


class Carried(TypedDict):
    """The rename's record as text, and the uid and the machine id of the old Node if that is still there."""

    record: str
    uid: str
    machine_id: str


_RENAMED = "renamed from"
_CHECKED = Variable("__rename_check", rollout.Planned)
_SKIPPED = Variable("__rename_skipped", Skipped)
_CARRIED = Variable("__rename_record", Carried)


def _refuse_bound(context: Context, plan: RenamePlan) -> None:
    if plan.in_use != plan.old:
        return
    bound = context.api(node_move.bindings, {plan.old: context.decision.old_names})["bound"][plan.old]
    if bound and not context.settings.accept_bound:
        raise NodenameError(
            f"these are bound to its name {shown(plan.old)}, and would be stranded or deleted: {listed(bound)}. "
            "Move them first, or set nodename_rename_accept_bound=true."
        )


@step("rename.check", Place.DELEGATE, Effect.PREVIEWS)
def check_rename(context: Context) -> rollout.Planned:
    """Refuses what the cluster alone can tell, and prints the host's steps. Check mode keeps them for its plan."""
    decision, plan, part = context.decision, context.plan(RenamePlan), rollout.Part(context.host.control_plane)
    if not plan.pending:
        if plan.call_off:
            verb = "would be" if context.check else "is"
            context.runner.show(f"{context.name} keeps the name {decision.name}, so its rename {verb} called off.")
        elif not context.check:
            context.runner.show(f"{context.name} already has the name {decision.name}.")
        return part.result(changed=plan.call_off and context.check)
    try:
        _refuse_bound(context, plan)
        if plan.remove_member:
            remove_own_member(context, check=True)
    except NodenameError as error:
        if plan.resumed or not context.settings.skip_refused:
            raise
        return {"left_out": str(error)}
    left = rename_plan.in_words(plan, decision.name, context.host)
    lines = [f"{number}. {line}" for number, line in enumerate(left, 1)]
    part.cells = [f"{context.name}: {plan.old} -> {decision.name} ({decision.source})"]
    part.drain = planned_drain(context.settings, plan.in_use, plan.in_use_ready) if plan.drain else None
    part.remarks = ["The etcd member would be removed, and added again by the join"] if plan.remove_member else []
    if not context.check:
        context.runner.show("\n  ".join([*part.cells, *lines]))
    return {**part.result(changed=context.check), "steps": lines}


@step("rename.list_skipped", Place.CONTROLLER, Effect.READS, for_batch=True)
def list_skipped(context: Context) -> Skipped:
    if pattern := context.variables.get("nodename_hosts"):
        named_hosts(context, pattern)
    skipped = {}
    for name in context.batch:
        if why := context.read(RESOLVED, name).get("left_out") or context.read(_CHECKED, name).get("left_out"):
            skipped[name] = why
    context.notes += [f"{name} is skipped: {why}" for name, why in skipped.items()]
    return {"left_out": list(skipped), "check": context.check, "via": cluster_of(context).route or context.name}


@step("rename.plan", Place.DELEGATE, Effect.READS, for_batch=True)
def plan_renames(context: Context, sizes: object) -> Result:
    """The steps are spelled out for one host alone. The later plays have nothing to add, even to --diff."""
    parts, skipped = rollout.parts_in(context, _CHECKED), context.read(_SKIPPED)["left_out"]
    pending = [name for name, part in parts.items() if part.cells]
    title = f"Plan: rename {len(pending)} of {counted(len(context.batch), 'host')}."
    named = [name for name in parts if not parts[name].cells]
    lists = {"Already has the name": named, "Skipped, as the warnings say": plain(skipped)}
    more = [f"{what}: {listed(names, room=screen.WIDTH)}." for what, names in lists.items() if names]
    if len(pending) == 1:
        more += ["Steps:", *plain(context.read(_CHECKED, pending[0])["steps"])]
    elif pending:
        more.append("Each host would be drained, leave and join again. Its new Node would get the labels and taints.")
    planned = rollout.plan(context, cluster_of(context).route, parts, sizes, title, ("HOST: FROM -> TO",), more)
    return {**planned, "later": {"left_out": ["all"]}}


def _outcome(context: Context, host: str) -> tuple[str, str, str]:
    if host in context.read(_SKIPPED)["left_out"]:
        return host, "-", "skipped"
    resolved = context.read(RESOLVED, host)
    plan = RenamePlan(**json.loads(resolved["whole_plan"]))
    unchanged = "called off" if plan.call_off else "had that name"
    return host, resolved["name"], f"{_RENAMED} {plan.old}" if plan.pending else unchanged


def _summary(context: Context) -> str:
    """A failure ends the run before this. Hosts that were skipped come first, and then those that were renamed."""
    rows = [_outcome(context, host) for host in context.batch]
    rows.sort(key=lambda row: (row[2] != "skipped", not row[2].startswith(_RENAMED)))
    renamed, skipped = sum(row[2].startswith(_RENAMED) for row in rows), len(context.read(_SKIPPED)["left_out"])
    title = f"Summary: {renamed} of {counted(len(rows), 'host')} renamed."
    title += f" Skipped, as the warnings say: {skipped}." if skipped else ""
    return screen.page(title, screen.table(("HOST", "NODE", "RESULT"), rows, "host"), [])


@step("rename.report", Place.CONTROLLER, Effect.READS, for_batch=True)
def report(context: Context) -> Result:
    return end_run(context, lambda: _summary(context))


def _for_new_name(node: CarriedNode, own_keys: tuple[str, ...], provider_id: str) -> CarriedNode:
    """Without what the installer has made of the old name."""
    return {
        **node,
        "labels": {key: value for key, value in node["labels"].items() if not key.startswith(own_keys)},
        "annotations": {key: value for key, value in node["annotations"].items() if not key.startswith(own_keys)},
        "provider_id": provider_id if is_name_only(node["provider_id"]) else node["provider_id"] or provider_id,
        "old_provider_id": node["provider_id"],
    }


def _read_old_node(context: Context) -> tuple[CarriedNode, Subject]:
    """What carries over, and the very Node that it was read from."""
    old = context.plan(RenamePlan).old
    found = context.api(node_move.describe, old, machine_of(context.host)._asdict())
    node = _for_new_name(found["node"], membership_of(context.host).own_keys, context.decision.provider_id)
    return node, Subject(old, found["uid"], machine_id=found["machine_id"])


@step("rename.read_node", Place.DELEGATE, Effect.READS)
def read_node(context: Context, drained: bool) -> Carried:
    """As long as the old Node is there, it is a better record than the one on the host."""
    host, decision, plan = context.host, context.decision, context.plan(RenamePlan)
    if host.control_plane and decision.route == context.name and plan.join:
        raise NodenameError("no other control plane in the inventory answers. Bring one back, then run again.")
    if drained and plan.drain:
        guard.require_drained(context.api, own_subject(context, plan.in_use), context.work)
    if not plan.has_old_node:
        return {"record": host.snapshot["rename_record"] or "", "uid": "", "machine_id": ""}
    node, old = _read_old_node(context)
    record = RenameRecord(
        plan.old, decision.name, plan.address, decision.join_settings, node, plan.intact and not drained
    )
    return {"record": record.dumps(), "uid": old.uid, "machine_id": old.machine_id}


def _record(context: Context) -> RenameRecord:
    """A record from an earlier release may have labels that hold the old name."""
    record = rename_record.load(context.read(_CARRIED)["record"])
    return record._replace(node={**record.node, "labels": carried_labels(record.node["labels"], record.old)})


@step("rename.save_record", Place.HOST, Effect.CHANGES)
def save_record(context: Context) -> Result:
    return context.machine.change(Kubeadm.save_record, _record(context).dumps())


@step("rename.set_aside", Place.HOST, Effect.CHANGES)
def set_aside(context: Context) -> Result:
    """This comes before the drain and the loss of the etcd member, as it fails on a full disk."""
    return context.machine.change(Kubeadm.set_aside)


@step("rename.drain", Place.DELEGATE, Effect.PREVIEWS)
def drain_for_rename(context: Context) -> Result:
    plan = context.plan(RenamePlan)
    _refuse_bound(context, plan)
    return drain_own(context, drain_options.before_reset(context.settings), plan.in_use)


@step("rename.uncordon_old", Place.DELEGATE, Effect.PREVIEWS)
def uncordon_old_node(context: Context) -> Result:
    return uncordon_own(context)


@step("rename.call_off", Place.HOST, Effect.CHANGES)
def call_off(context: Context) -> Result:
    return context.machine.change(Kubeadm.call_off_rename)


@step("rename.remove_member", Place.DELEGATE, Effect.CHANGES)
def remove_old_member(context: Context) -> Result:
    return remove_own_member(context)


@step("rename.leave", Place.HOST, Effect.CHANGES)
def leave(context: Context) -> Result:
    host, decision, plan = context.host, context.decision, context.plan(RenamePlan)
    serving = [decision.name, plan.old] if host.control_plane and not plan.remove_member else []
    return hosts.reset(context, serving, plan.agent, "" if plan.agent else runtime_socket_of(context), for_good=False)


def _has_external_provider(context: Context) -> bool:
    joined_with = yaml_files.dig(context.decision.join_settings, "nodeRegistration", "kubeletExtraArgs") or []
    given = [context.settings.cloud_provider, layout_of(context.host).service.option("cloud-provider")]
    return "external" in given or {"name": "cloud-provider", "value": "external"} in joined_with


@step("rename.replace_node", Place.DELEGATE, Effect.CHANGES)
def replace_node(context: Context) -> Result:
    record, carried = _record(context), context.read(_CARRIED)
    old = Subject(record.old, str(carried["uid"]), machine_id=str(carried["machine_id"]))
    membership = membership_of(context.host)
    embedded = membership.has_cloud_controller(record.node["labels"], record.node.get("old_provider_id", ""))
    external = embedded or _has_external_provider(context)
    # It may have gained a reason for its cordon during the reset, such as a spot warning.
    if old.uid and guard.look(context.api, [old]):
        record = record._replace(node=_read_old_node(context)[0])
        guard.delete(context.api, old)
    context.api(node_move.create_successor, record.new, record.node, external)
    return {"changed": True}


@step("rename.free_passwords", Place.DELEGATE, Effect.CHANGES)
def free_passwords(context: Context) -> Result:
    """A password that an earlier machine has left under the new name would keep the agent out."""
    record, membership = _record(context), membership_of(context.host)
    passwords = {name: membership.password_secret(name) for name in (record.old, record.new)}
    context.api(node_move.free_passwords, record.new, machine_of(context.host)._asdict(), passwords)
    return {"changed": True}


@step("rename.start_agent", Place.HOST, Effect.CHANGES)
def start_agent(context: Context) -> Result:
    agent = context.plan(RenamePlan).agent
    return context.machine.change(agents.start, agent, context.settings.ready_timeout) if agent else {}


@step("rename.wait", Place.DELEGATE, Effect.SAFEGUARDS)
def wait_for_new_node(context: Context) -> Result:
    return wait_until_ready(context)


@step("rename.uncordon", Place.DELEGATE, Effect.CHANGES)
def restore_node(context: Context) -> Result:
    record = _record(context)
    context.api(node_move.restore, record.new, record.node)
    return {"changed": True}


@step("rename.verify", Place.CONTROLLER, Effect.SAFEGUARDS)
def verify_name(context: Context) -> Result:
    name, found = context.decision.name, identify(context.host)
    optional = membership_of(context.host).optional_components
    for component in ("certificate", "kubelet_running", "kubelet"):
        held = [claim.name for claim in found.claims(component)]
        if set(held) != {name} and (held or component not in optional):
            raise NodenameError(f"after the rename, {component} has {json.dumps(held)}, not {shown(name)}. Run audit.")
    return {}


@step("rename.drop_record", Place.HOST, Effect.CHANGES)
def drop_record(context: Context) -> Result:
    return context.machine.change(writer.remove_files, [paths.RENAME_RECORD])


class Rename(rolling.RollingWorkflow):
    name = OWNER
    api = ApiPolicy.CONTROL_PLANE
    cluster_parts = ("version", "endpoint", "kubeadm_config")
    work = Work.RUNS_KUBEADM
    components = COMPONENTS

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        rolling.check_hosts(fleet)
        rename_plan.plan_fleet(fleet, others, check)
