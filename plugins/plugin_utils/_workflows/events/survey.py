"""One look at the cluster: match the new messages to Nodes, and review the notes of every Node that has some."""

from __future__ import annotations

import contextlib
from typing import Callable, Iterable, Mapping, NamedTuple, Sequence

from ....module_utils._aws.events import Kind, Notice
from ....module_utils._aws.queue import Message
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import Ec2Names
from ....module_utils._kube.nodes import Node
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._model.notes import ADVICE
from ..._model.settings import Settings
from ..._naming.instances import HOSTS
from ..._operations.guard import event_rules
from ..._operations.guard.event_acts import read_nodes
from . import lifetime
from .book import MOST_NOTES, Book, EventDecision, Verb, urgency
from .journal import Journal
from .services import Services
from .triage import Job, plan_job, read_notices

# How long EC2 is spared a question that it could not answer.
_REST_SECONDS = 600


class Sight(NamedTuple):
    """`books` are by the name of their Node, and `jobs` are those of the new messages."""

    nodes: list[Node]
    books: dict[str, Book]
    jobs: list[Job]

    def edited(self) -> list[Node]:
        return [self.books[node["name"]].edited() if node["name"] in self.books else node for node in self.nodes]


class Survey:
    """It changes nothing. `hosts` are the inventory's, by instance id."""

    def __init__(
        self, services: Services, settings: Settings, journal: Journal, hosts: Mapping[str, list[Host]]
    ) -> None:
        self._services, self._settings, self._journal, self._hosts = services, settings, journal, hosts
        self._ec2_rests_until = 0.0

    def look(self, messages: Sequence[Message], hooks: Callable[[list[Job]], Mapping[str, bool]]) -> Sight:
        """`hooks` tells for the new jobs, and any others, whether each lifecycle action is still on."""
        cluster = Cluster(nodes=read_nodes(self._services.api), parts={HOSTS: self._hosts})
        (jobs, instances), now = self._jobs(messages, cluster), self._services.clock()
        books: dict[str, Book] = {}
        for node in [node for node in cluster.nodes if node["notes"]]:
            with contextlib.suppress(NodenameError):  # An event for this Node will report it.
                books[node["name"]] = Book(node, self._settings, now)
        for job in jobs:
            self._enter(job, books, cluster, now)
        notes = [
            note
            for book in books.values()
            for note in book.notes.values()
            if lifetime.wants_state(note, book.node, now)
        ]
        instances.update(
            self._consult((note.instance, note.region) for note in notes if note.instance not in instances)
        )
        states, active = {key: each.get("state") for key, each in instances.items()}, hooks(jobs)
        for book in books.values():
            book.review(states, active)
        sight = Sight(cluster.nodes, books, jobs)
        _spare_the_last(sight)
        return sight

    def _enter(self, job: Job, books: dict[str, Book], cluster: Cluster, now: float) -> None:
        for task in [task for task in job.tasks if task.node]:
            node = cluster.index.by_name[task.node]
            try:
                book = books[task.node] = books.get(task.node) or Book(node, self._settings, now)
                if not book.add(task.key, task.note):
                    raise NodenameError(f"the Node has {MOST_NOTES} open events already.")
            except NodenameError as error:
                job.tasks.remove(task)
                job.reasons_to_stay.append(f"{task}: {error}")
                continue
            if node["instance_id"] == task.notice.instance_id:
                book.account = book.account or task.notice.account

    def _jobs(self, messages: Sequence[Message], cluster: Cluster) -> tuple[list[Job], dict[str, Ec2Names]]:
        """With what EC2 has said of their instances."""
        jobs, readable = [], {}
        ignored = Kind.REBALANCE_RECOMMENDATION if self._settings.on_rebalance == "ignore" else None
        for message in messages:
            try:
                readable[message] = [notice for notice in read_notices(message) if notice.kind is not ignored]
            except NodenameError as error:
                jobs.append(Job(message, reasons_to_stay=[f"it cannot be read. {error}"]))
        instances, unasked = self._identify([notice for found in readable.values() for notice in found], cluster)
        for message, found in readable.items():
            jobs.append(plan_job(message, found, cluster, instances))
            if any(notice.instance_id in unasked for notice in found):
                jobs[-1].reasons_to_stay.append("The EC2 API could not be asked.")
        return jobs, instances

    def _describe(
        self, wanted: Iterable[tuple[str, str]], report: Callable[[str], None]
    ) -> tuple[dict[str, Ec2Names], set[str]]:
        """What EC2 knows of some instances, each with its region, and the ids that it could not be asked about."""
        instances: dict[str, Ec2Names] = {}
        unasked: set[str] = set()
        by_region: dict[str, list[str]] = {}
        for instance_id, region in dict.fromkeys(wanted):
            by_region.setdefault(region or self._services.queue.region, []).append(instance_id)
        for region, ids in by_region.items():
            try:
                instances.update(self._services.describe(ids, region))
            except NodenameError as error:
                report(str(error))
                unasked.update(ids)
        return instances, unasked

    def _identify(self, notices: Sequence[Notice], cluster: Cluster) -> tuple[dict[str, Ec2Names], set[str]]:
        """The instances that no providerID names. Without `ec2_api`, EC2 only checks what the inventory says."""
        if not notices or all(node["instance_id"] for node in cluster.nodes):
            return {}, set()
        unknown = [(each.instance_id, each.region) for each in notices if each.instance_id not in cluster.by_instance]
        if self._settings.ec2_api:
            return self._describe(unknown, self._journal.complain)
        return self._consult(each for each in unknown if each[0] in self._hosts), set()

    def _consult(self, wanted: Iterable[tuple[str, str]]) -> dict[str, Ec2Names]:
        """For answers that only sharpen a verdict, so that a run does without them if it must."""
        now = self._services.clock()

        def report(error: str) -> None:
            self._ec2_rests_until = now + _REST_SECONDS
            self._journal.leave_out(f"Events are judged without the instances' states in EC2. {error}")

        return self._describe(wanted, report)[0] if now >= self._ec2_rests_until else {}


def _spare_the_last(sight: Sight) -> None:
    """The Nodes that were to take the pods may have gone since. Then advice gives one of its own back."""
    advised = [book for book in sight.books.values() if book.reasons() and book.reasons() <= ADVICE]
    nodes = sight.edited() if advised else []
    for book in sorted(advised, key=lambda book: book.node["control_plane"]):
        if why := event_rules.is_the_last(book.edited(), nodes):
            book.put_back(why)
            nodes = sight.edited()


def take_turns(nodes: Sequence[Node], settings: Settings, now: float) -> tuple[list[Book], list[Book]]:
    """The books of the Nodes whose advice starts now, and of those whose advice goes on waiting.

    Another handler's claims are passed over here, as it may be dead. The guard heeds those that are not dropped.
    """
    books = []
    for node in [node for node in nodes if node["notes"]]:
        with contextlib.suppress(NodenameError):
            books.append(Book(node, settings, now))
    due = [book for book in books if book.due() and not book.decisions]
    due.sort(key=lambda book: (min(urgency(book.notes[key]) for key in book.due()), book.node["name"]))
    view: dict[str, Node] = {node["name"]: {**node, "notes": ""} for node in nodes} if due else {}
    starting, waiting, full = [], [], ""
    for book in due:
        node, others = book.node, list(view.values())
        full = full or event_rules.over_the_cap(node, others, settings.advice_max)
        if why := full or event_rules.cordon_for_advice(node, others, settings.advice_max):
            book.decisions += [EventDecision(Verb.WAITS, book.notes[key], why) for key in book.due()]
            waiting.append(book)
        else:
            book.start_advice()
            view[node["name"]] = book.edited()
            starting.append(book)
    return starting, waiting
