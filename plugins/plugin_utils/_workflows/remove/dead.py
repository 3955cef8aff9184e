"""The steps that check etcd and take dead Nodes out. The proof is checked again before each deletion."""

from __future__ import annotations

from typing import Sequence

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._kube.nodes import Node
from ....module_utils._kubeadm.etcd import leaving_members, named
from ..._naming.fleet import listed
from ..base import etcd
from ..base.context import Answer, Context
from ..base.step import Effect, Place, step
from . import proof
from .removal import Removal, removal_of


@step("remove.check_etcd", Place.DELEGATE, Effect.READS, for_batch=True)
def check_etcd(context: Context) -> Result:
    """Plays all the removals through, so that the first is not made if the last would cost the quorum."""
    removal, members, planned = removal_of(context), etcd.members(context), []
    for queries in (removal.dead_members, removal.stray_members, removal.live_members):
        for about, query in queries.items():
            try:
                leaving = leaving_members(members, query, dead=queries is not removal.live_members)
            except NodenameError as error:
                raise NodenameError(f"{about}: {error} Nothing was changed.") from None
            if leaving and queries is removal.stray_members and not removal.may_remove_strays:
                raise NodenameError(
                    f"{about}: the dead etcd member {named(leaving)} has its address, so it cannot join. "
                    "Set nodename_replace_dead=true to remove that member first. Nothing was changed."
                )
            if leaving:
                context.runner.show(f"{about}: the etcd member {named(leaving)} is to be removed.")
                planned.append(named(leaving))
            members = [each for each in members if each not in leaving]
    return {"planned": bool(planned), "leaving": planned}


def heed(context: Context, removal: Removal, objections: Sequence[str]) -> None:
    if objections and removal.strict:
        raise NodenameError(" ".join([*objections, "Run again to check it anew."]))
    context.notes += objections


def on_nodes(context: Context, removal: Removal, operation: str, nodes: Sequence[Node], **params: object) -> Answer:
    answer = context.api_by(removal.route, operation, {"nodes": nodes, **params})
    heed(context, removal, list(answer.get("kept", {}).values()))
    return answer


def delete(context: Context, removal: Removal, nodes: Sequence[Node], dead: bool) -> Result:
    if removal.recorded:
        on_nodes(context, removal, "record_removed", nodes)
    done = list(on_nodes(context, removal, "delete_nodes", nodes, dead=dead)["done"])
    shown_as = {"diff": {"prepared": "\n".join(f"delete {name}" for name in done)}} if context.diff and done else {}
    return {"changed": bool(done), "deleted": done, **shown_as}


def _still_dead(context: Context, removal: Removal, nodes: Sequence[Node]) -> list[Node]:
    asked = [node for node in nodes if node["name"] not in removal.assumed]
    fates = proof.fates(asked, removal.witnesses, context.settings)
    alive = {name: fate.reason for name, fate in fates.items() if not fate.dead}
    heed(context, removal, [f"The Node {name} stays after all: {reason}." for name, reason in alive.items()])
    return [node for node in nodes if node["name"] not in alive]


@step("remove.fence", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def fence(context: Context) -> Result:
    """A dead machine writes to no volume, so one that stays attached holds nothing up."""
    removal = removal_of(context)
    answer = on_nodes(context, removal, "fence", removal.dead)
    names = [node["name"] for node in removal.dead if node["name"] not in answer["kept"]]
    waited = {"names": names, "timeout": context.settings.volume_timeout}
    if attached := context.api_by(removal.route, "wait_for_volumes", waited)["attached"]:
        context.notes.append(f"These volumes are still attached to dead Nodes: {listed(attached)}.")
    return {"changed": answer["changed"], "fenced": names}


@step("remove.remove_dead_members", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def remove_dead_members(context: Context) -> Result:
    """etcd itself gives the last word: a member that answers is never removed."""
    removal, fenced = removal_of(context), context.task_vars["__remove_fenced"].get("fenced", [])
    nodes = [node for node in removal.dead if node["name"] in removal.dead_members and node["name"] in fenced]
    queries = [removal.dead_members[node["name"]] for node in _still_dead(context, removal, nodes)]
    queries += removal.stray_members.values() if removal.may_remove_strays else []
    results = [etcd.remove_member(context, query, dead=True) for query in queries]
    return {"changed": any(result["changed"] for result in results)}


@step("remove.delete_dead", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def delete_dead(context: Context) -> Result:
    removal, fenced = removal_of(context), context.task_vars["__remove_fenced"]["fenced"]
    nodes = _still_dead(context, removal, [node for node in removal.dead if node["name"] in fenced])
    return delete(context, removal, nodes, dead=True)
