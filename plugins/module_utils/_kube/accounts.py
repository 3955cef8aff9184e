"""Note on a Node which AWS account its instance is in, so that other credentials never take it for gone."""

from __future__ import annotations

from typing import Iterable, Mapping, TypedDict

from .._core.remote import on_cluster
from .._core.results import Result
from .api import MERGE_PATCH, NODES, Api, ApiError
from .nodes import ACCOUNT, Node, summarise

_AT_ONCE = 8


class Owner(TypedDict):
    instance_id: str
    account: str


def unrecorded(nodes: Iterable[Node], accounts: Mapping[str, str]) -> dict[str, Owner]:
    """By the name of each Node that lacks its account. `accounts` are by instance id."""
    return {
        node["name"]: Owner(instance_id=key, account=accounts[key])
        for node in nodes
        if (key := node["instance_id"]) and accounts.get(key, "") not in ("", node["account"])
    }


@on_cluster
def record(api: Api, accounts: Mapping[str, Owner]) -> Result:
    """`accounts` are by the name of a Node. No run depends on this, so a failure is only told."""

    def note(name: str) -> None:
        node, owner = summarise(api.get(f"{NODES}/{name}")), accounts[name]
        if node["instance_id"] == owner["instance_id"] and node["account"] != owner["account"]:
            change = {"metadata": {"uid": node["uid"], "annotations": {ACCOUNT: owner["account"]}}}
            api.request("PATCH", f"{NODES}/{name}", change, MERGE_PATCH, retry=False)

    try:
        api.at_once(note, accounts, _AT_ONCE)
    except ApiError as error:
        return {"notes": [f"The AWS account was not noted on the Nodes, as the annotation {ACCOUNT}. {error}"]}
    return {}
