"""The harmful acts of the playbook events. Each looks again, asks for the verdict, and only then acts."""

from __future__ import annotations

import uuid
from typing import Any, Collection, Iterator, Mapping, NamedTuple, Sequence

from ....module_utils._aws.events import WARM_POOL, Hook, Kind, Notice
from ....module_utils._aws.queue import Hooks
from ....module_utils._core.errors import NodenameError
from ....module_utils._kube import cluster_read, drain, event_notes
from ....module_utils._kube.drain import Order, Progress
from ....module_utils._kube.event_notes import Edit, Written
from ....module_utils._kube.nodes import Node
from ..._engine.calls import ClusterCalls
from ..._model import notes
from ..._model.settings import Settings
from . import event_rules


class Action(NamedTuple):
    """A lifecycle action, and the Node that it is about. One that enters a warm pool needs none."""

    notice: Notice
    hook: Hook
    node: str
    uid: str


class Completion(NamedTuple):
    """`refusal` is the guard's and `error` is AWS's. With neither, the action is over, though not always `by_us`."""

    by_us: bool = False
    refusal: str = ""
    error: str = ""


def read_nodes(api: ClusterCalls) -> list[Node]:
    nodes: list[Node] = api(cluster_read.read, [])["cluster"]["nodes"]
    return nodes


def edit_of(node: Node) -> Edit:
    """One that changes nothing, and applies only to the Node as it was seen."""
    return Edit(
        name=node["name"],
        uid=node["uid"],
        seen_notes=node["notes"],
        seen_reasons=sorted(event_rules.standing(node)),
        notes=node["notes"],
        added={},
        ended=[],
        account="",
    )


def write(api: ClusterCalls, edits: Sequence[Edit], check: bool = False) -> dict[str, Written]:
    return dict(api(event_notes.write, edits, check)["written"]) if edits else {}


def cordon_for_advice(api: ClusterCalls, settings: Settings, edits: Sequence[Edit]) -> dict[str, Written]:
    """Claim the Nodes, read all, and only then cordon. Of two handlers at once, one at least sees the other's claim.

    A cordon applies only while its own claim stands, so anyone may drop a claim. An edit that is refused is `stale`.
    """
    token = uuid.uuid4().hex
    claims = {edit["name"]: notes.with_claim(edit["seen_notes"], token) for edit in edits}
    claiming = write(api, [{**edit, "notes": claims[edit["name"]], "added": {}, "ended": []} for edit in edits])
    nodes = read_nodes(api)
    claimed = {node["name"]: node for node in nodes if node["notes"] == claims.get(node["name"])}
    allowed: list[Edit] = []
    withdrawn: list[Edit] = []
    for edit in [edit for edit in edits if edit["name"] in claimed]:
        claim = claims[edit["name"]]
        if event_rules.cordon_for_advice(claimed[edit["name"]], nodes, settings.advice_max):
            withdrawn.append({**edit, "seen_notes": claim, "notes": edit["seen_notes"], "added": {}, "ended": []})
        else:
            allowed.append({**edit, "seen_notes": claim})
    written = write(api, [*allowed, *withdrawn])
    missed = {name: Written(done=[], stale=not each["error"], error=each["error"]) for name, each in claiming.items()}
    return {**missed, **{edit["name"]: written[edit["name"]] for edit in allowed}}


def drop_claims(api: ClusterCalls, nodes: Sequence[Node]) -> None:
    """A run that was killed leaves its claims behind."""
    write(api, [{**edit_of(node), "notes": notes.dumps(notes.load(node))} for node in nodes])


def evict(
    api: ClusterCalls, settings: Settings, orders: Sequence[Order], advised: Collection[str]
) -> dict[str, Progress]:
    """One round. The operation itself checks each Node's uid and cordon, which is all that a doomed Node needs.

    The Nodes that are only `advised` must also leave room for their pods. One that is refused counts as called off.
    """
    nodes = read_nodes(api) if advised else []
    by_name = {node["name"]: node for node in nodes}
    refused = [name for name in advised if event_rules.evict_for_advice(by_name.get(name), nodes)]
    progress = dict.fromkeys(refused, Progress(done=[], blocked="", error="", called_off=True))
    if rest := [order for order in orders if order["name"] not in refused]:
        progress.update(api(drain.evict_round, rest, settings.drain_selector)["progress"])
    return progress


def _refusal(action: Action, found: Mapping[str, Any]) -> str:
    if action.notice.kind is Kind.TERMINATION:
        return event_rules.complete_termination(found[action.node]["node"], action.uid, found[action.node]["pods"])
    if action.notice.what == WARM_POOL:
        return ""
    return event_rules.complete_launch(found[action.node]["node"], action.uid)


def complete(api: ClusterCalls, settings: Settings, hooks: Hooks, actions: Sequence[Action]) -> Iterator[Completion]:
    """One for each action. Without `drain_nodes`, no pod has to leave."""
    names = sorted({action.node for action in actions if action.node})
    with_pods = [each.node for each in actions if each.notice.kind is Kind.TERMINATION and settings.drain_nodes]
    found = api(event_notes.inspect, names, settings.drain_selector, with_pods)["found"] if names else {}
    for action in actions:
        try:
            refusal = _refusal(action, found)
            yield Completion(not refusal and hooks.complete(action.notice, action.hook), refusal)
        except NodenameError as error:
            yield Completion(error=str(error))
