"""Keep the notes and cordons on the Nodes in line with the events."""

from __future__ import annotations

from typing import Callable, Iterable, Mapping, Sequence

from ....module_utils._aws.events import Kind
from ....module_utils._aws.queue import Message
from ....module_utils._kube.event_notes import Written
from ....module_utils._kube.nodes import Node
from ..._model.notes import is_claimed
from ..._model.settings import Settings
from ..._operations.guard import event_acts
from .book import Book, urgency
from .journal import Journal
from .services import Services
from .survey import Survey, take_turns
from .triage import Job

# With no message, the Nodes are looked at this often, or less in a cluster that takes long to list.
LOOK_SECONDS = 5.0
_LOOK_SHARE = 20
_LONGEST_GAP = 60
# How often in a row it looks again at once, after another's write came before its own.
_RACES = 5


def _urgency_of(book: Book) -> tuple[Kind, float, float]:
    return min((urgency(note) for note in book.notes.values() if note.holds), default=(Kind.LAUNCH, 0, 0))


class Ledger:
    """`nodes`, and the `books` of those with notes, are as the last look has left them.

    A Node that has `missed` its edit has no book until the next.
    """

    def __init__(self, services: Services, settings: Settings, journal: Journal, survey: Survey) -> None:
        self._services, self._settings, self._journal, self._survey = services, settings, journal, survey
        self.nodes: list[Node] = []
        self.books: dict[str, Book] = {}
        self.missed: dict[str, Written] = {}
        # The keys of the notes whose drains are done, by Node, until the notes say so.
        self.drained: dict[str, frozenset[str]] = {}
        # With 0, the run may not end without that look.
        self.next_look = 0.0
        self.advice_is_due = False
        self._races = 0

    def look(self, messages: Sequence[Message], hooks: Callable[[list[Job]], Mapping[str, bool]]) -> list[Job]:
        began = self._services.clock()
        sight = self._survey.look(messages, hooks)
        now = self._services.clock()
        self.next_look = now + max(LOOK_SECONDS, min(_LOOK_SHARE * (now - began), _LONGEST_GAP))
        for name in self.drained.keys() & sight.books.keys():
            sight.books[name].mark_drained(self.drained[name])
        books = sorted(sight.books.values(), key=_urgency_of)
        self.nodes, self.books, self.missed = sight.nodes, {}, {}
        self._record(books, event_acts.write(self._services.api, list(filter(None, map(Book.edit, books)))))
        self.drained = {
            name: self.drained[name] for name in self.drained.keys() & self.missed.keys() - self.errors.keys()
        }
        self.advice_is_due = any(book.due() for book in self.books.values())
        return sight.jobs

    @property
    def errors(self) -> dict[str, str]:
        return {name: each["error"] for name, each in self.missed.items() if each["error"]}

    def advise(self) -> None:
        """Start the advice whose turn it is."""
        self.advice_is_due, api = False, self._services.api
        starting, waiting = take_turns(self.nodes, self._settings, self._services.clock())
        for book in waiting:
            self._journal.decided(book.node, book.decisions)
        if starting:
            event_acts.drop_claims(api, [book.node for book in waiting if is_claimed(book.node)])
            edits = list(filter(None, map(Book.edit, starting)))
            self._record(starting, event_acts.cordon_for_advice(api, self._settings, edits))

    def _record(self, books: Iterable[Book], written: Mapping[str, Written]) -> None:
        for book in books:
            name = book.node["name"]
            result = written.get(name)
            if result and (result["stale"] or result["error"]):
                self.missed[name] = result
                self.books.pop(name, None)
                continue
            self.books[name] = book
            if result:
                self._journal.outcome.done += result["done"] or [f"note the events of {name}"]
                self._journal.decided(book.node, book.decisions)
        for name, error in self.errors.items():
            self._journal.failed(name, error)
        edited = written.keys() - self.missed.keys()
        self.nodes = [self.books[node["name"]].edited() if node["name"] in edited else node for node in self.nodes]
        if written:
            self._races = self._races + 1 if any(each["stale"] for each in written.values()) else 0
            self.next_look = 0 if 0 < self._races <= _RACES else self.next_look
