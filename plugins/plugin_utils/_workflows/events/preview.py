"""What a run would do with the messages that wait, and with the notes on the Nodes."""

from __future__ import annotations

from typing import Mapping, NamedTuple

from ....module_utils._aws.events import Kind
from ....module_utils._aws.queue import Message
from ....module_utils._kube.nodes import Node
from ..._model.host import Host
from ..._model.settings import Settings
from ..._operations.guard import event_acts, event_rules
from . import pruning
from .book import Book
from .inbox import Inbox
from .journal import Journal, Outcome, in_words
from .services import Services
from .settle import action_of
from .survey import Survey, take_turns
from .triage import Job


class Preview(NamedTuple):
    """`decisions` are in words, `drained` are the Nodes to empty, and `last` is what is done after that."""

    outcome: Outcome
    decisions: list[str]
    drained: list[Node]
    last: list[str]


def _messages(inbox: Inbox) -> list[Message]:
    while not (inbox.calm or inbox.failed):
        inbox.receive(1)
    return inbox.take()


def _settling(job: Job, books: Mapping[str, Book], outcome: Outcome) -> list[str]:
    lines = []
    for task in [task for task in job.tasks if action_of(task, books)]:
        launch = task.node and task.notice.kind is Kind.LAUNCH
        if why := launch and event_rules.complete_launch(books[task.node].edited(), task.uid):
            job.reasons_to_stay.append(f"{task}: {why}.")
        else:
            lines.append(f"complete the hook for the {task}")
    if job.reasons_to_stay:
        outcome.left[job.message.id] = " ".join(job.reasons_to_stay)
    elif job.foreign:
        outcome.foreign.add(job.message.id)
    else:
        lines.append(f"delete the message {job.message.id}")
    return lines


def preview(services: Services, settings: Settings, hosts: Mapping[str, list[Host]]) -> Preview:
    """Every lifecycle action counts as on, since only a heartbeat could tell."""
    journal = Journal(services)
    inbox = Inbox(services, journal.complain)
    try:
        messages = _messages(inbox)
    finally:
        inbox.give_back()
    survey = Survey(services, settings, journal, hosts)
    sight = survey.look(
        messages, lambda jobs: {task.key: True for job in jobs for task in job.tasks if task.notice.hook}
    )
    starting, waiting = take_turns(sight.edited(), settings, services.clock())
    decisions = [
        f"{book.node['name']}: {in_words(each)}"
        for book in [*sight.books.values(), *starting, *waiting]
        for each in book.decisions
    ]
    for book in starting:
        sight.books[book.node["name"]].start_advice()
    edits = list(filter(None, map(Book.edit, sight.books.values())))
    for name, written in event_acts.write(services.api, edits, check=True).items():
        journal.outcome.done += written["done"] or [f"note the events of {name}"]
    asked = {(task.node, task.key) for job in sight.jobs for task in job.tasks}
    drained = [
        book.node
        for name, book in sight.books.items()
        if any(book.needs_drain(key, (name, key) in asked) for key in book.notes)
    ]
    last = [line for job in sight.jobs for line in _settling(job, sight.books, journal.outcome)]
    suspects = pruning.suspects(sight.books.values()) if settings.events_prune else []
    if problem := pruning.too_many(suspects, len(sight.nodes), settings):
        journal.complain(problem)
    else:
        last += [f"delete the Node {node['name']}, if it is proven dead" for node in suspects]
    return Preview(journal.outcome, decisions, drained, last)
