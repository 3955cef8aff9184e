"""The steps that check etcd and take dead Nodes out."""

from __future__ import annotations

from typing import Sequence, TypedDict

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.removal import wait_for_volumes
from ....module_utils._kubeadm.etcd import leaving_members, named
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import Variable
from ..._naming.fleet import listed
from .. import etcd
from ..guard.dead import Burial
from ..guard.hosts import api_from_here
from .removal_plan import Removal, removal_of


class Progress(TypedDict, total=False):
    """The etcd members that are `planned` to be `leaving`, and the Nodes that were `fenced`, or `kept` after all."""

    changed: bool
    planned: bool
    leaving: list[str]
    fenced: list[str]
    kept: list[str]


ETCD_CHECK = Variable("__remove_etcd", Progress)
_FENCED = Variable("__remove_fenced", Progress)
_MEMBERS = Variable("__remove_members", Progress)


@step("removal.check_etcd", Place.DELEGATE, Effect.READS, for_batch=True)
def check_etcd(context: Context) -> Progress:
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


def _burial(context: Context, removal: Removal) -> Burial:
    return Burial(api_from_here(context, removal.route), context.settings, removal.assumed)


def _tell_kept(context: Context, removal: Removal, burial: Burial) -> None:
    if burial.kept and removal.strict:
        raise NodenameError(" ".join([*burial.kept.values(), "Run again to check it anew."]))
    context.notes += burial.kept.values()


def deleted(context: Context, names: Sequence[str]) -> Result:
    shown_as = {"diff": {"prepared": "\n".join(f"delete {name}" for name in names)}} if context.diff and names else {}
    return {"changed": bool(names), "deleted": names, **shown_as}


def _fenced(context: Context, removal: Removal) -> list[Node]:
    return [node for node in removal.dead if node["name"] in context.read(_FENCED).get("fenced", [])]


@step("removal.fence", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def fence(context: Context) -> Progress:
    """A dead machine writes to no volume, so one that stays attached holds nothing up."""
    removal = removal_of(context)
    burial = _burial(context, removal)
    nodes, changed = burial.fence(removal.dead)
    _tell_kept(context, removal, burial)
    names = [node["name"] for node in nodes]
    if attached := burial.api(wait_for_volumes, names, context.settings.volume_timeout, while_down=True)["attached"]:
        context.notes.append(f"These volumes are still attached to dead Nodes: {listed(attached)}.")
    return {"changed": changed, "fenced": names}


@step("removal.remove_dead_members", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def remove_dead_members(context: Context) -> Progress:
    removal = removal_of(context)
    burial = _burial(context, removal)
    nodes = burial.still_dead([node for node in _fenced(context, removal) if node["name"] in removal.dead_members])
    _tell_kept(context, removal, burial)
    queries = [removal.dead_members[node["name"]] for node in nodes]
    queries += removal.stray_members.values() if removal.may_remove_strays else []
    results = [etcd.remove_member(context, removal.route, query, dead=True) for query in queries]
    return {"changed": any(result["changed"] for result in results), "kept": list(burial.kept)}


@step("removal.delete_dead", Place.DELEGATE, Effect.CHANGES, for_batch=True)
def delete_dead(context: Context) -> Result:
    """A Node whose etcd member was spared stays too."""
    removal, spared = removal_of(context), context.read(_MEMBERS).get("kept", [])
    burial = _burial(context, removal)
    names = burial.delete([node for node in _fenced(context, removal) if node["name"] not in spared])
    _tell_kept(context, removal, burial)
    return deleted(context, names)
