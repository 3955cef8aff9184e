"""One turn notes the new messages on their Nodes and cordons those, evicts for a moment, and settles what is done.

The queue and the Nodes are the only record. A message is deleted last, and all that comes before can be done twice.
A turn neither waits nor starts a thread.
"""

from __future__ import annotations

from typing import Iterable, Mapping, Sequence

from ....module_utils._aws.queue import Message
from ..._model.host import Host
from ..._model.notes import Note, NoteState
from ..._model.settings import Settings
from . import lifetime
from .book import Book, urgency
from .drains import Drains, Ending
from .heartbeats import Heartbeats, waits_for_drain
from .inbox import HIDE_SECONDS, Inbox
from .journal import Journal, Outcome
from .ledger import Ledger
from .pruning import Pruner
from .services import Services
from .settle import Settler
from .survey import Survey
from .triage import Job, Task

# A flood of messages holds up the drains no longer than this.
GATHER_SECONDS = 5.0
# More would hold up the next cordon.
_SETTLED_AT_ONCE = 10


def _tasks(jobs: Iterable[Job]) -> Iterable[Task]:
    return (task for job in jobs for task in job.tasks)


class Loop:
    """It polls `until` then. `hosts` are the inventory's, by instance id, and `outcome` is that of the run so far."""

    def __init__(
        self,
        services: Services,
        settings: Settings,
        until: float,
        hosts: Mapping[str, list[Host]] | None = None,
        outcome: Outcome | None = None,
    ) -> None:
        self._clock, self._settings, self.until = services.clock, settings, until
        self.journal = journal = Journal(services, outcome)
        self.inbox = Inbox(services, journal.complain)
        self.heartbeats = Heartbeats(services, journal.complain)
        self.ledger = Ledger(services, settings, journal, Survey(services, settings, journal, hosts or {}))
        self._drains = Drains(services, settings, journal)
        self._settler = Settler(services, settings, journal, self.inbox)
        self._pruner = Pruner(services, settings, journal)
        self._jobs: list[Job] = []
        # Messages whose Nodes changed under their work.
        self._again: list[Message] = []
        # When each Node's drain failed, and why.
        self._stuck: dict[str, tuple[float, str]] = {}
        self._flowing_since: float | None = None
        self._unsettled_look = False

    @property
    def busy(self) -> bool:
        """Whether there is work that the run may not end without."""
        looking = self.inbox.waiting or self._again or self.ledger.drained or not self.ledger.next_look
        return bool(looking or self._unsettled_look or self._jobs or self._drains)

    @property
    def hurried(self) -> bool:
        """Whether the next turn can settle more at once."""
        return bool(self._finished()) and not self._gathering()

    def failures(self) -> list[str]:
        """Those that no later attempt has made good."""
        by_message = list(self._settler.failures.values())
        by_node = [*(why for _, why in self._stuck.values()), *self.ledger.errors.values()]
        return list(
            dict.fromkeys([*by_message, *(why for why in by_node if not any(why in each for each in by_message))])
        )

    def turn(self) -> None:
        try:
            messages, self._again = [*self._again, *filter(self._admit, self.inbox.take())], []
            if messages or self._clock() >= self.ledger.next_look or (self.ledger.drained and not self._drains):
                self._look(messages)
            if not self._gathering():
                self._work()
        finally:
            self.journal.flush()

    def _admit(self, message: Message) -> bool:
        """Work that has failed is tried again only while the run polls."""
        if message.id in self._settler.failures and self._clock() >= self.until:
            self.inbox.leave(message.id)
            return False
        return True

    def _gathering(self) -> bool:
        """All doomed Nodes are cordoned before any pod is evicted, so that none moves from one of them to another."""
        now = self._clock()
        self._flowing_since = (self._flowing_since or now) if self.inbox.flowing else None
        return self._flowing_since is not None and now - self._flowing_since < GATHER_SECONDS

    def _look(self, messages: Sequence[Message]) -> None:
        for job in self.ledger.look(messages, self._hooks):
            self._take_on(job)
        self._unsettled_look = True
        self._follow()

    def _work(self) -> None:
        if self.ledger.advice_is_due:
            self.ledger.advise()
            self._follow()
        for ending in self._drains.round(set(self.heartbeats.over)):
            self._end_drain(ending)
        self._settle()
        self.journal.announce()
        if self._unsettled_look and not self._drains.urgent:
            self._unsettled_look = False
            self._pruner.prune(self.ledger.books.values(), len(self.ledger.nodes))

    def _hooks(self, new: list[Job]) -> dict[str, bool]:
        """Whether each action is still on. Auto Scaling is asked first about one that is old enough to be outdated."""
        for task in filter(waits_for_drain, _tasks(new)):
            age = self._clock() - task.note.time
            if lifetime.SKEW_SECONDS < age < lifetime.LONGEST_ACTION and task.key not in self.heartbeats.over:
                self.heartbeats.send(task)
        tasks = filter(waits_for_drain, _tasks([*self._jobs, *new]))
        return {task.key: task.key not in self.heartbeats.over for task in tasks}

    def _take_on(self, job: Job) -> None:
        missed = [self.ledger.missed[task.node] for task in job.tasks if task.node in self.ledger.missed]
        errors = dict.fromkeys(each["error"] for each in missed if each["error"])
        if missed and not errors:
            self._again.append(job.message)
            return
        self._settler.failures.pop(job.message.id, None)
        job.tasks = [task for task in job.tasks if task.node not in self.ledger.missed]
        for task in [task for task in job.tasks if not task.notice.stays]:
            self._stuck.pop(task.node, None)
        for error in errors:
            self._settler.fail(job, error)
        self._jobs.append(job)

    def _follow(self) -> None:
        """Run the drains that the notes ask for. That of a Node which has missed its edit stays as it is."""
        books, asked = self.ledger.books, {(task.node, task.key) for job in self._jobs for task in job.undrained()}
        for book in books.values():
            self._drains.follow(book.node, self._to_drain(book, asked))
        self._drains.keep_only(books.keys() | self.ledger.missed.keys())
        for name in self._stuck.keys() - self.ledger.missed.keys():
            if name not in books or not any(note.state is NoteState.DRAINING for note in books[name].notes.values()):
                del self._stuck[name]
        self._keep_hooks()

    def _to_drain(self, book: Book, asked: set[tuple[str, str]]) -> dict[str, Note]:
        """Advice whose drain has failed rests as long as a message would."""
        name = book.node["name"]
        resting = name in self._stuck and not self._stuck[name][0] + HIDE_SECONDS <= self._clock() < self.until
        running, done = self._drains.keys(name), self.ledger.drained.get(name, ())
        return {
            key: note
            for key, note in book.notes.items()
            if book.needs_drain(key, (name, key) in asked)
            and (note.kind.going or key in running or not (resting or key in done))
        }

    def _is_draining(self, task: Task) -> bool:
        return task.key in self._drains.keys(task.node)

    def _keep_hooks(self) -> None:
        self.heartbeats.keep(filter(self._is_draining, _tasks(self._jobs)))

    def _end_drain(self, ending: Ending) -> None:
        name = ending.node
        jobs = [job for job in self._jobs if any(task.node == name and task.key in ending.keys for task in job.tasks)]
        if ending.called_off:
            self._again += [job.message for job in jobs]
            self._jobs = [job for job in self._jobs if job not in jobs]
            self.ledger.next_look = 0
        elif ending.problem:
            self._stuck[name] = (self._clock(), ending.problem)
            self.journal.failed(name, ending.problem)
            # If it is the way to the API that has failed, this look will show it.
            self.ledger.next_look = 0
            for job in jobs:
                self._settler.fail(job, ending.problem)
                job.tasks = [task for task in job.tasks if task.node != name]
        else:
            self._stuck.pop(name, None)
            self.ledger.drained[name] = ending.keys.union(self.ledger.drained.get(name, ()))
            self.journal.say(f"{name}: drained.")
            for job in jobs:
                job.drained.add(name)

    def _finished(self) -> list[Job]:
        return [job for job in self._jobs if not any(map(self._is_draining, job.tasks))]

    def _settle(self) -> None:
        """A message that only stays costs no call."""
        finished = sorted(self._finished(), key=lambda job: sorted(urgency(task.note) for task in job.tasks))
        later = set(
            [job for job in finished if job.tasks or not (job.foreign or job.reasons_to_stay)][_SETTLED_AT_ONCE:]
        )
        self._again += self._settler.settle([job for job in finished if job not in later], self.ledger.books)
        settled = set(finished) - later
        self._jobs = [job for job in self._jobs if job not in settled]
        self._keep_hooks()
