"""Answer the lifecycle hooks of the messages whose drains are over, and only then delete them."""

from __future__ import annotations

from typing import Mapping, Sequence

from ....module_utils._aws.events import Kind
from ....module_utils._aws.queue import Message
from ....module_utils._core.errors import NodenameError
from ..._model.notes import NoteState
from ..._model.settings import Settings
from ..._operations.guard import event_acts
from ..._operations.guard.event_acts import Action, Completion
from .book import Book
from .inbox import Inbox
from .journal import Journal
from .services import Services
from .triage import Job, Task


def action_of(task: Task, books: Mapping[str, Book]) -> Action | None:
    """None if the task has no hook, or if its event was called off or has been overtaken. Such a hook times out."""
    notes = books[task.node].notes if task.node in books else {}
    if task.notice.kind is Kind.LAUNCH:
        live = [each for each in notes.values() if each.kind.going and each.state is not NoteState.OVER]
        wanted = not any(each.time > task.note.time for each in live)
    else:
        wanted = task.key not in notes or notes[task.key].holds
    return Action(task.notice, task.notice.hook, task.node, task.uid) if task.notice.hook and wanted else None


class Settler:
    """`failures` says of each message whose work has failed why it did."""

    def __init__(self, services: Services, settings: Settings, journal: Journal, inbox: Inbox) -> None:
        self._services, self._settings, self._journal, self._inbox = services, settings, journal, inbox
        self.failures: dict[str, str] = {}
        self._refused: set[str] = set()

    def fail(self, job: Job, problem: str) -> None:
        job.reasons_to_stay.append(problem)
        self.failures[job.message.id] = " ".join(job.reasons_to_stay)

    def settle(self, jobs: Sequence[Job], books: Mapping[str, Book]) -> list[Message]:
        """Returns the messages whose Nodes turned out not to be drained after all. Each gets one more go."""
        asked = [(job, task, action) for job in jobs for task in job.tasks if (action := action_of(task, books))]
        actions = [action for _, _, action in asked]
        completions = event_acts.complete(self._services.api, self._settings, self._services.hooks, actions)
        again = {}
        for (job, task, _), completion in zip(asked, completions):
            if completion.refusal and task.notice.kind.going and job.message.id not in self._refused:
                again[job.message.id] = job.message
            else:
                self._answered(job, task, completion)
        self._refused.update(again)
        for job in [job for job in jobs if job.message.id not in again]:
            self._refused.discard(job.message.id)
            self._finish(job)
        return list(again.values())

    def _answered(self, job: Job, task: Task, completion: Completion) -> None:
        if completion.by_us:
            self._journal.outcome.done.append(f"complete the hook for the {task}")
            self._journal.count("hooks")
            self._journal.say(f"Completed the hook for the {task}.")
        elif completion.refusal and task.notice.kind is Kind.LAUNCH:
            job.reasons_to_stay.append(f"{task}: {completion.refusal}.")
        elif completion.refusal or completion.error:
            self._journal.count("errors")
            self.fail(job, completion.error or f"The hook for the {task} was not completed: {completion.refusal}.")

    def _finish(self, job: Job) -> None:
        key, journal = job.message.id, self._journal
        if not (job.reasons_to_stay or job.foreign):
            try:
                self._inbox.delete(key)
            except NodenameError as error:
                journal.count("errors")
                self.fail(job, str(error))
            else:
                journal.deleted(job)
                return
        self._inbox.leave(key)
        journal.left(job)
