"""The steps for a host that answers. Its Node goes last, so that a second run still finds what is left."""

from __future__ import annotations

from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.results import Result
from ....module_utils._core.text import listed
from ....module_utils._kube import removal, removed, tokens
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._operations import drain_options, etcd
from ..._operations.guard import hosts, nodes
from ..._operations.guard.rules import Subject
from ..._operations.own_node import drain_nodes
from ..._operations.removal.steps import deleted
from .remove_plan import RemovePlan


def _node(context: Context) -> Subject:
    plan = context.plan(RemovePlan)
    return Subject(context.decision.name, plan.uid, machine_id=plan.machine_id)


@step("remove.drain", Place.DELEGATE, Effect.PREVIEWS)
def drain(context: Context) -> Result:
    options = drain_options.before_reset(context.settings)
    return drain_nodes(context, context.decision.route, [_node(context)], context.work, options)


@step("remove.wait_for_volumes", Place.DELEGATE, Effect.SAFEGUARDS)
def wait_for_volumes(context: Context) -> Result:
    """Also makes sure once more of the Node, since the next steps cannot be undone."""
    name, seconds = context.decision.name, context.settings.volume_timeout
    if attached := context.api(removal.wait_for_volumes, [name], seconds)["attached"]:
        raise NodenameError(
            f"these volumes are still attached after {seconds} s: {listed(attached)}. The Node {shown(name)} "
            "stays cordoned. Stop what uses them, or raise nodename_volume_timeout, and run again."
        )
    nodes.require_drained(context.api, _node(context), context.work)
    return {}


@step("remove.remove_member", Place.DELEGATE, Effect.CHANGES)
def remove_member(context: Context) -> Result:
    member = context.plan(RemovePlan).member
    return etcd.remove_member(context, context.decision.route, member) if member else {}


@step("remove.reset", Place.HOST, Effect.CHANGES)
def reset(context: Context) -> Result:
    plan = context.plan(RemovePlan)
    serving = [context.decision.name] if plan.control_plane and not plan.member else []
    return hosts.reset(context, serving, plan.agent, plan.socket, for_good=True)


@step("remove.delete", Place.DELEGATE, Effect.CHANGES)
def delete(context: Context) -> Result:
    """An agent's password goes first, so that another machine can take the name at once."""
    node, password = _node(context), context.plan(RemovePlan).password
    if password and nodes.look(context.api, [node]):
        context.api(tokens.delete_secret, password)
    context.api(removed.renew, node.uid)
    return deleted(context, [node.name] if nodes.delete(context.api, node) else [])
