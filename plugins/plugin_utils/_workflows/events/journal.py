"""What a run tells: its log, its result, Kubernetes Events and metrics."""

from __future__ import annotations

import json
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Iterable

from ....module_utils._kube import event_notes
from ....module_utils._kube.event_notes import Announcement
from ....module_utils._kube.nodes import Node
from ..._audit.metrics import Labels, Samples, metric
from ..._model.notes import Note
from .book import EventDecision, Verb
from .services import Services
from .triage import Job

_COUNT_SECONDS = 60
_EVENT_REASONS = {
    Verb.STARTED: "Cordoned",
    Verb.NOTED: "MaintenanceNoted",
    Verb.ENDED: "ReasonEnded",
    Verb.CALLED_OFF: "CalledOff",
    Verb.WAITS: "Waiting",
}
_SENTENCES = {
    Verb.NOTED: "the {note} is noted for {start}",
    Verb.WAITS: "the {note} waits its turn",
    Verb.STARTED: "cordoned for the {note}",
    Verb.OUTDATED: "the {note} is outdated",
    Verb.ENDED: "the {note} has ended",
    Verb.CALLED_OFF: "the {note} is called off",
}


@dataclass
class Outcome:
    """`done` lists the changes, `left` says why each message stays in the queue, and `problems` fail the run.

    `foreign` messages stay too, and are only counted. `notes` say what was left out. `counts` are for the metrics.
    """

    done: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    foreign: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def dumps(self) -> str:
        return json.dumps({**vars(self), "foreign": sorted(self.foreign)})

    @classmethod
    def loads(cls, text: str) -> Outcome:
        held = json.loads(text)
        return cls(**{**held, "foreign": set(held["foreign"]), "counts": Counter(held["counts"])})


def stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def in_words(decision: EventDecision) -> str:
    sentence = _SENTENCES[decision.verb].format(note=decision.note, start=stamp(decision.note.deadline))
    return f"{sentence}, as {decision.why}." if decision.why else f"{sentence}."


def about_foreign(count: int) -> str:
    subject = "1 message stays" if count == 1 else f"{count} messages stay"
    return f"{subject} in the queue, as the instance has no Node here."


class Journal:
    """Any thread may write. The main one prints, with `flush`."""

    def __init__(self, services: Services, outcome: Outcome | None = None) -> None:
        self._services, self.outcome = services, outcome or Outcome()
        self._lines: list[str] = []
        self._news: list[Announcement] = []
        self._may_announce = True
        self._told: dict[object, str] = {}
        self._foreign_told, self._next_count = self.outcome.counts["foreign"], 0.0

    def say(self, line: str) -> None:
        self._lines.append(f"{stamp(self._services.clock())} {line}")

    def is_news(self, about: object, words: str) -> bool:
        """Whether the words differ from the last about the same thing."""
        new, self._told[about] = self._told.get(about) != words, words
        return new

    def failed(self, node: str, problem: str) -> None:
        self.count("errors")
        if self.is_news(node, problem):
            self.say(f"{node}: {problem}")

    def deleted(self, job: Job) -> None:
        key = job.message.id
        self.outcome.left.pop(key, None)
        self.outcome.foreign.discard(key)
        self.outcome.done.append(f"delete the message {key}")
        self.count("deleted")
        if job.tasks:
            self.say(f"Deleted the message {key}, about the {', the '.join(map(str, job.tasks))}.")

    def left(self, job: Job) -> None:
        key, why = job.message.id, " ".join(job.reasons_to_stay)
        if why and self.outcome.left.get(key) != why:
            self.outcome.counts["left"] += key not in self.outcome.left
            self.outcome.left[key] = why
            self.outcome.foreign.discard(key)
            self.say(f"The message {key} stays in the queue: {why}")
        elif not why and key not in self.outcome.foreign:
            self.outcome.left.pop(key, None)
            self.outcome.foreign.add(key)
            self.count("foreign")

    def decided(self, node: Node, decisions: Iterable[EventDecision]) -> None:
        for decision in decisions:
            note, words = decision.note, in_words(decision)
            if not self.is_news((node["uid"], note.kind, note.time), words):
                continue
            self.say(f"{node['name']}: {words}")
            self.outcome.counts[f"{note.kind.name.lower()} {decision.verb.name.lower()}"] += 1
            if decision.verb in _EVENT_REASONS and self._may_announce:
                self._news.append(
                    Announcement(
                        name=node["name"],
                        uid=node["uid"],
                        time=stamp(self._services.clock()),
                        reason=_EVENT_REASONS[decision.verb],
                        message=words[0].upper() + words[1:],
                        warning=decision.verb is Verb.STARTED,
                    )
                )

    def count(self, what: str) -> None:
        self.outcome.counts[what] += 1

    def complain(self, problem: str) -> None:
        self.count("errors")
        if problem not in self.outcome.problems:
            self.outcome.problems.append(problem)
            self.say(problem)

    def leave_out(self, note: str) -> None:
        if note not in self.outcome.notes:
            self.outcome.notes.append(note)
            self.say(note)

    def announce(self) -> None:
        news, self._news = self._news, []
        refusal = self._services.api(event_notes.announce, news)["refusal"] if news else ""
        if refusal == "Forbidden":
            self._may_announce = False
            self.leave_out("No Kubernetes Events are recorded. Allow `create` on events in the namespace default.")
        elif refusal:
            self.leave_out(f"Some Kubernetes Events could not be recorded ({refusal}).")

    def flush(self) -> None:
        foreign, now = self.outcome.counts["foreign"], self._services.clock()
        if foreign > self._foreign_told and now >= self._next_count:
            self.say(about_foreign(foreign - self._foreign_told))
            self._foreign_told, self._next_count = foreign, now + _COUNT_SECONDS
        if lines := [self._lines.pop(0) for _ in range(len(self._lines))]:
            self._services.show("\n".join(lines))


def metrics(counts: Counter[str], last_poll: float, notes: Iterable[Note], common: Labels) -> str:
    """`notes` are those on the Nodes."""
    states = Counter(note.state.value for note in notes)
    decisions = [(key.split(), count) for key, count in sorted(counts.items()) if " " in key]
    found: list[tuple[str, str, Samples]] = [
        ("last_poll_timestamp_seconds", "When the queue last answered.", [({}, int(last_poll))]),
        (
            "messages_total",
            "Messages, by what became of them.",
            [({"outcome": each}, counts[each]) for each in ("deleted", "left", "foreign")],
        ),
        (
            "decisions_total",
            "Decisions, by the kind of event.",
            [({"kind": kind, "decision": verb}, count) for (kind, verb), count in decisions],
        ),
        ("hooks_completed_total", "Lifecycle hooks that were completed.", [({}, counts["hooks"])]),
        ("nodes_pruned_total", "Dead Nodes that were deleted.", [({}, counts["pruned"])]),
        ("errors_total", "Drains and calls that failed.", [({}, counts["errors"])]),
        (
            "open",
            "Events that are noted on the Nodes and not over.",
            [({"state": each}, states[each]) for each in ("waiting", "draining", "cordoned")],
        ),
    ]
    return "".join(metric(f"nodename_events_{name}", meaning, common, samples) for name, meaning, samples in found)
