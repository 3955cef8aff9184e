"""The steps that check etcd and take dead Nodes out."""

from __future__ import annotations

from typing import Sequence, TypedDict

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._core.text import listed
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.removal import wait_for_volumes
from ....module_utils._kubeadm.etcd import leaving_members, named
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import Variable
from .. import etcd
from ..guard.dead import DeadNodes
from ..guard.hosts import api_from_here
from .removal_plan import Removal, removal_of


class RemovalProgress(TypedDict, total=False):
    """The etcd members that are `planned` to be `leaving`, and the Nodes that were `fenced`, `kept` or `deleted`."""

    changed: bool
    planned: bool
    leaving: list[str]
    fenced: list[str]
    kept: list[str]
    deleted: list[str]


ETCD_CHECK = Variable("__remove_etcd", RemovalProgress)
DELETED = Variable("__remove_deleted", RemovalProgress)
_FENCED = Variable("__remove_fenced", RemovalProgress)
_MEMBERS = Variable("__remove_members", RemovalProgress)


@step("removal.check_etcd", Place.DELEGATE, Effect.READS, for_batch=True)
def check_etcd(context: Context) -> RemovalProgress:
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


def _dead_nodes(context: Context, removal: Removal) -> DeadNodes:
    return DeadNodes(api_from_here(context, removal.route), context.settings, removal.assumed)


def _tell_kept(context: Context, removal: Removal, dead_nodes: DeadNodes) -> None:
    if dead_nodes.kept and removal.strict:
        raise NodenameError(" ".join([*dead_nodes.kept.values(), "Run again to check it anew."]))
    context.notes += dead_nodes.kept.values()


def deleted(context: Context, names: Sequence[str]) -> Result:
    shown_as = {"diff": {"prepared": "\n".join(f"delete {name}" for name in names)}} if context.diff and names else {}
    return {"changed": bool(names), "deleted": names, **shown_as}


def _fenced(context: Context, removal: Removal) -> list[Node]:
    return [node for node in removal.dead if node["name"] in context.read(_FENCED).get("fenced", [])]


@step("removal.fence", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def fence(context: Context) -> RemovalProgress:
    """A dead machine writes to no volume, so one that stays attached holds nothing up."""
    removal = removal_of(context)
    dead_nodes = _dead_nodes(context, removal)
    nodes, changed = dead_nodes.fence(removal.dead)
    _tell_kept(context, removal, dead_nodes)
    names = [node["name"] for node in nodes]
    if attached := dead_nodes.api(wait_for_volumes, names, context.settings.volume_timeout, while_down=True)[
        "attached"
    ]:
        context.notes.append(f"These volumes are still attached to dead Nodes: {listed(attached)}.")
    return {"changed": changed, "fenced": names}


@step("removal.remove_dead_members", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def remove_dead_members(context: Context) -> RemovalProgress:
    removal = removal_of(context)
    dead_nodes = _dead_nodes(context, removal)
    nodes = dead_nodes.still_dead([node for node in _fenced(context, removal) if node["name"] in removal.dead_members])
    _tell_kept(context, removal, dead_nodes)
    queries = [removal.dead_members[node["name"]] for node in nodes]
    queries += removal.stray_members.values() if removal.may_remove_strays else []
    results = [etcd.remove_member(context, removal.route, query, dead=True) for query in queries]
    return {"changed": any(result["changed"] for result in results), "kept": list(dead_nodes.kept)}


@step("removal.delete_dead", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def delete_dead(context: Context) -> Result:
    """A Node whose etcd member was spared stays too."""
    removal, spared = removal_of(context), context.read(_MEMBERS).get("kept", [])
    dead_nodes = _dead_nodes(context, removal)
    names = dead_nodes.delete([node for node in _fenced(context, removal) if node["name"] not in spared])
    _tell_kept(context, removal, dead_nodes)
    return deleted(context, names)
