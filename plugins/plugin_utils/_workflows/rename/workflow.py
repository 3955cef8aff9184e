"""Move a host to another name. A kubelet may change only the Node that its certificate names, so it joins again."""

from __future__ import annotations

import json

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.results import Result
from ....module_utils._kube.node_move import OWNER, CarriedNode, carried_labels
from ..._edit import yaml_files
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import COMPONENTS, Workflow
from ..._installers.registry import is_nominal, layout_of
from ..._model.values import plain
from ..._naming.fleet import Claims, Fleet, listed
from ..._naming.identity import identify
from ..._naming.ownership import machine_of
from ..._operations import drain_options
from ..._operations.guard import hosts
from ..._operations.guard import nodes as guard
from ..._operations.guard.rules import Subject
from ..._operations.join.steps import remove_own_member, runtime_socket_of
from ..._operations.own_node import drain_own, own_subject, uncordon_own, wait_until_ready
from ..._operations.preview import rollout, screen
from ..._operations.preview.evictions import planned_drain
from ..._operations.resolve.gather import cluster_of
from ..._operations.resolve.guarded import read_again, site
from ..._operations.resolve.patterns import named_hosts
from . import rename_plan, rename_record
from .rename_plan import RenamePlan
from .rename_record import Record


def _refuse_bound(context: Context, plan: RenamePlan) -> None:
    if plan.in_use != plan.old:
        return
    bound = context.api("bindings", aliases={plan.old: context.decision.old_names})["bound"][plan.old]
    if bound and not context.settings.accept_bound:
        raise NodenameError(
            f"these are bound to its name {shown(plan.old)}, and would be stranded or deleted: {listed(bound)}. "
            "Move them first, or set nodename_rename_accept_bound=true."
        )


@step("rename.check", Place.DELEGATE, Effect.PREVIEWS)
def check_rename(context: Context) -> Result:
    """Refuses what the cluster alone can tell, and prints the host's steps. Check mode keeps them for its plan."""
    decision, plan, part = context.decision, context.plan(RenamePlan), rollout.Part(context.host.control_plane)
    if not plan.pending:
        if plan.call_off:
            context.runner.show(f"{context.name} keeps the name {decision.name}, so its rename is called off.")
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
    left = rename_plan.in_words(plan, decision.name, context.host.control_plane)
    lines = [f"{number}. {line}" for number, line in enumerate(left, 1)]
    part.cells = [f"{context.name}: {plan.old} -> {decision.name} ({decision.source})"]
    part.drain = planned_drain(context.settings, plan.in_use, plan.in_use_ready) if plan.drain else None
    part.remarks = ["The etcd member is removed, and added again by the join"] if plan.remove_member else []
    if not context.check:
        context.runner.show("\n  ".join([*part.cells, *lines]))
    return {**part.result(changed=context.check), "steps": lines}


@step("rename.list_skipped", Place.CONTROLLER, Effect.READS, for_batch=True)
def list_skipped(context: Context) -> Result:
    if pattern := context.variables.get("nodename_hosts"):
        named_hosts(context, pattern)
    skipped = {}
    for name in context.batch:
        results = context.task_vars["hostvars"][name]
        if why := results["__resolve_node"].get("left_out") or results["__rename_check"].get("left_out"):
            skipped[name] = why
    context.notes += [f"{name} is skipped: {why}" for name, why in skipped.items()]
    return {"left_out": list(skipped), "check": context.check, "via": cluster_of(context).route or context.name}


@step("rename.plan", Place.DELEGATE, Effect.READS, for_batch=True)
def plan_renames(context: Context, sizes: object) -> Result:
    """The steps are spelled out for one host alone. The later plays have nothing to add, even to --diff."""
    parts, skipped = rollout.parts_in(context, "__rename_check"), context.task_vars["__rename_skipped"]["left_out"]
    pending = [name for name, part in parts.items() if part.cells]
    title = f"Plan: rename {len(pending)} of {screen.counted(len(context.batch), 'host')}."
    named = [name for name in parts if not parts[name].cells]
    lists = {"Already has the name": named, "Skipped, as the warnings say": plain(skipped)}
    more = [f"{what}: {screen.some(names)}." for what, names in lists.items() if names]
    if len(pending) == 1:
        more += ["Steps:", *plain(context.task_vars["hostvars"][pending[0]]["__rename_check"]["steps"])]
    elif pending:
        more.append("Each host is drained, leaves and joins again. Its Node is replaced, with its labels and taints.")
    planned = rollout.plan(context, cluster_of(context).route, parts, sizes, title, ("HOST: FROM -> TO",), more)
    return {**planned, "later": {"planned_on": context.name, "left_out": ["all"]}}


def _for_new_name(node: CarriedNode, own_keys: tuple[str, ...], provider_id: str) -> CarriedNode:
    """Without what the installer has made of the old name."""
    return {
        **node,
        "labels": {key: value for key, value in node["labels"].items() if not key.startswith(own_keys)},
        "annotations": {key: value for key, value in node["annotations"].items() if not key.startswith(own_keys)},
        "provider_id": provider_id if is_nominal(node["provider_id"]) else node["provider_id"] or provider_id,
        "old_provider_id": node["provider_id"],
    }


@step("rename.read_node", Place.DELEGATE, Effect.READS)
def read_node(context: Context, drained: bool) -> Result:
    """As long as the old Node is there, it is a better record than the one on the host."""
    host, decision, plan = context.host, context.decision, context.plan(RenamePlan)
    if host.control_plane and decision.route == context.name and plan.join:
        raise NodenameError("no other control plane in the inventory answers. Bring one back, then run again.")
    if drained and plan.drain:
        guard.require_drained(context.calls(decision.route), own_subject(context, plan.in_use), context.work)
    if not plan.has_old_node:
        return {"record": host.snapshot["rename_record"], "uid": ""}
    found = context.api("describe_node", name=plan.old, machine=machine_of(host)._asdict())
    node = _for_new_name(plain(found["node"]), layout_of(host).installer.own_keys, decision.provider_id)
    record = Record(plan.old, decision.name, plan.address, decision.join_settings, node, plan.intact and not drained)
    return {"record": record.dumps(), "uid": found["uid"]}


def _record(context: Context) -> Record:
    """A record from an earlier release may have labels that hold the old name."""
    record = rename_record.load(context.task_vars["__rename_record"]["record"])
    return record._replace(node={**record.node, "labels": carried_labels(record.node["labels"], record.old)})


@step("rename.save_record", Place.HOST, Effect.CHANGES)
def save_record(context: Context) -> Result:
    return context.kubeadm("save_record", {"text": _record(context).dumps()})


@step("rename.set_aside", Place.HOST, Effect.CHANGES)
def set_aside(context: Context) -> Result:
    """This comes before the drain and the loss of the etcd member, as it fails on a full disk."""
    return context.kubeadm("set_aside")


@step("rename.drain", Place.DELEGATE, Effect.PREVIEWS)
def drain_for_rename(context: Context) -> Result:
    plan = context.plan(RenamePlan)
    _refuse_bound(context, plan)
    return drain_own(context, drain_options.before_reset(context.settings), plan.in_use)


@step("rename.uncordon", Place.DELEGATE, Effect.PREVIEWS)
def uncordon_old_node(context: Context) -> Result:
    return uncordon_own(context)


@step("rename.call_off", Place.HOST, Effect.CHANGES)
def call_off(context: Context) -> Result:
    return context.kubeadm("call_off_rename")


@step("rename.remove_member", Place.DELEGATE, Effect.CHANGES)
def remove_old_member(context: Context) -> Result:
    return remove_own_member(context)


@step("rename.leave", Place.HOST, Effect.CHANGES)
def leave(context: Context) -> Result:
    host, decision, plan = context.host, context.decision, context.plan(RenamePlan)
    serving = [decision.name, plan.old] if host.control_plane and not plan.remove_member else []
    what = hosts.Reset(machine_of(host), serving, plan.agent, "" if plan.agent else runtime_socket_of(context), False)
    hosts.reset(site(context, decision.route), read_again(context, host), what)
    return {"changed": True}


def _has_external_provider(context: Context) -> bool:
    joined_with = yaml_files.dig(context.decision.join_settings, "nodeRegistration", "kubeletExtraArgs") or []
    given = [context.settings.cloud_provider, layout_of(context.host).service.option("cloud-provider")]
    return "external" in given or {"name": "cloud-provider", "value": "external"} in joined_with


@step("rename.replace_node", Place.DELEGATE, Effect.CHANGES)
def replace_node(context: Context) -> Result:
    record, uid = _record(context), str(context.task_vars["__rename_record"]["uid"])
    installer = layout_of(context.host).installer
    embedded = installer.has_cloud_controller(record.node["labels"], record.node.get("old_provider_id", ""))
    external = embedded or _has_external_provider(context)
    if uid:
        guard.delete(context.calls(context.decision.route), Subject(record.old, uid))
    context.api("create_successor", new=record.new, node=record.node, external=external)
    return {"changed": True}


@step("rename.free_passwords", Place.DELEGATE, Effect.CHANGES)
def free_passwords(context: Context) -> Result:
    """A password that an earlier machine has left under the new name would keep the agent out."""
    record, installer = _record(context), layout_of(context.host).installer
    passwords = {name: installer.password_secret(name) for name in (record.old, record.new)}
    context.api("free_passwords", new=record.new, machine=machine_of(context.host)._asdict(), passwords=passwords)
    return {"changed": True}


@step("rename.start_agent", Place.HOST, Effect.CHANGES)
def start_agent(context: Context) -> Result:
    params = {"agent": context.plan(RenamePlan).agent, "timeout": context.settings.ready_timeout}
    context.change_host("host_agent", operation="start", params=params)
    return {"changed": True}


@step("rename.wait", Place.DELEGATE, Effect.ACCOMPANIES)
def wait_for_new_node(context: Context) -> Result:
    return wait_until_ready(context)


@step("rename.restore_node", Place.DELEGATE, Effect.CHANGES)
def restore_node(context: Context) -> Result:
    record = _record(context)
    context.api("restore_node", name=record.new, node=record.node)
    return {"changed": True}


@step("rename.verify", Place.CONTROLLER, Effect.ACCOMPANIES)
def verify_name(context: Context) -> Result:
    """An agent's kubelet may have no process of its own."""
    name, found = context.decision.name, identify(context.host)
    optional = () if context.plan(RenamePlan).by_kubeadm else ("kubelet_running",)
    for component in ("certificate", "kubelet_running", "kubelet"):
        held = [claim.name for claim in found.claims(component)]
        if set(held) != {name} and (held or component not in optional):
            raise NodenameError(f"after the rename, {component} has {json.dumps(held)}, not {shown(name)}. Run audit.")
    return {}


@step("rename.drop_record", Place.HOST, Effect.CHANGES)
def drop_record(context: Context) -> Result:
    context.change_host("host_files", remove=[paths.RENAME_RECORD])
    return {"changed": True}


class Rename(Workflow):
    name = OWNER
    steps = (
        check_rename,
        list_skipped,
        plan_renames,
        uncordon_old_node,
        read_node,
        save_record,
        set_aside,
        drain_for_rename,
        call_off,
        remove_old_member,
        leave,
        replace_node,
        free_passwords,
        start_agent,
        wait_for_new_node,
        restore_node,
        verify_name,
        drop_record,
    )
    cluster_parts = ("version", "endpoint", "kubeadm_config")
    needs_cluster = True
    prefers_control_planes = True
    components = COMPONENTS
    runs_kubeadm = True
    has_batches = True
    takes_hosts_down = True

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        rename_plan.plan_fleet(fleet, others, check)
