"""Delete the Nodes of the workers whose instances an event has seen off, once they are proven dead."""

from __future__ import annotations

from typing import Iterable

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.text import listed
from ....module_utils._kube.nodes import Node
from ..._model.notes import NoteState
from ..._model.settings import Settings
from ..._model.values import allowed
from ..._operations.guard import dead, death
from . import lifetime
from .book import Book
from .journal import Journal
from .services import Services

_PAUSE_SECONDS = 10


def suspects(books: Iterable[Book]) -> list[Node]:
    """One that no providerID vouches for gets the instance that its event was matched by."""
    found: list[Node] = []
    for book in [book for book in books if not (book.node["ready"] or book.node["control_plane"])]:
        node = book.node
        gone = {
            note.instance
            for note in book.notes.values()
            if lifetime.is_final(note) and note.state is not NoteState.OVER
        }
        if len(gone) == 1:
            found.append({**node, "instance_id": gone.pop()} if death.is_inferred(node) else node)
    return found


def too_many(nodes: list[Node], total: int, settings: Settings) -> str:
    most = allowed(settings.prune_max, total)
    if len(nodes) <= most:
        return ""
    return (
        f"{len(nodes)} of {total} Nodes seem dead, and nodename_prune_max ({settings.prune_max}) allows {most}: "
        f"{listed([node['name'] for node in nodes])}. If they are, run prune with nodename_prune_max={len(nodes)}."
    )


class Pruner:
    """A kubelet must have been silent for a while, so the notes bring a Node back here until it is proven dead."""

    def __init__(self, services: Services, settings: Settings, journal: Journal) -> None:
        self._services, self._settings, self._journal = services, settings, journal
        self._next_try: dict[str, float] = {}

    def prune(self, books: Iterable[Book], total: int) -> None:
        """A failure here stops no drain."""
        nodes, now = suspects(books) if self._settings.events_prune else [], self._services.clock()
        if all(now < self._next_try.get(node["uid"], 0) for node in nodes):
            return
        self._next_try = {node["uid"]: now + _PAUSE_SECONDS for node in nodes}
        if problem := too_many(nodes, total, self._settings):
            self._journal.complain(problem)
            return
        try:
            deleted, kept = dead.remove_if_dead(self._services.api, self._settings, nodes)
        except NodenameError as error:
            self._journal.complain(f"Dead Nodes could not be deleted: {error}")
            return
        for name in deleted:
            self._journal.outcome.done.append(f"delete the Node {name}")
            self._journal.count("pruned")
            self._journal.say(f"{name}: deleted the Node, as its instance is proven dead.")
        for name, why in kept.items():
            # The reason may count seconds.
            if self._journal.is_news((name, "kept"), "".join(filter(str.isalpha, why))):
                self._journal.say(f"{name}: not deleted yet. {why}")
