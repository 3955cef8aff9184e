"""What the role resolve leaves for the workflows, beside the engine's own variables."""

from __future__ import annotations

from typing import TypedDict

from ..._engine.variables import Inspected, Variable


class Decided(TypedDict, total=False):
    """`hosts` has each host's `Resolved`, and `shared` the plans that are no single host's, all as JSON text."""

    hosts: dict[str, str]
    left_out: list[str]
    shared: dict[str, str]
    claims: str
    accounts: str
    batches: dict[str, list[str]]


class Batches(TypedDict, total=False):
    """Kept on localhost for the later plays, which read the other keys."""

    total: int


DECIDED = Variable("__resolve_fleet", Decided)
BATCHES = Variable("__resolve_batches", Batches)
INSTANCES = Variable("__resolve_instances", Inspected)
