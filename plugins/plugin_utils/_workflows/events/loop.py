"""Each turn receives all that waits, cordons its Nodes, evicts for a few seconds, and settles the finished messages.

The queue is the only record. A message is deleted last, and all that comes before can be done twice.
"""

from __future__ import annotations

import itertools
import math
import time
from dataclasses import dataclass, field
from typing import Callable, Mapping, Sequence

from ....module_utils._aws.events import Notice
from ....module_utils._aws.queue import Hooks, Message, Queue
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import Ec2Names
from ....module_utils._core.wait import wait_until
from ....module_utils._kube.drain import Progress
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._model.settings import Settings
from ..._naming.instances import HOSTS
from ..base import drain_options
from ..base.context import Answer
from .inbox import Inbox, repeating
from .schedule import Drain, deadline_of
from .triage import Job, plan_job, read_notices, urgency

# A third of the shortest timeout that a hook can have.
HEARTBEAT_SECONDS = 10.0
_TICK_SECONDS = 0.2
_LONGEST_POLL = 10
# The cordon is that of the playbook drain, and is lifted like it.
_OWNER = "drain"


@dataclass
class Services:
    """`api` runs an operation on the cluster, and `describe` asks EC2 about some instances of a region."""

    queue: Queue
    hooks: Hooks
    api: Callable[[str, Mapping[str, object]], Answer]
    describe: Callable[[list[str], str], Mapping[str, Ec2Names]]
    show: Callable[[str], None]


@dataclass
class Outcome:
    """`done` lists the changes, `left` says why each message stays in the queue, and `problems` fail the run."""

    done: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class Loop:
    """Only the main thread uses the cluster, because Ansible cannot run modules from several."""

    def __init__(self, services: Services, settings: Settings, hosts: Mapping[str, list[Host]] | None = None) -> None:
        """`hosts` are the inventory's, by instance id."""
        self._services, self._settings, self._hosts = services, settings, hosts or {}
        self._inbox = Inbox(services.queue, self._complain)
        self._outcome = Outcome()
        self._polls_until = time.monotonic() + settings.queue_time
        self._jobs: list[Job] = []
        self._drains: dict[str, Drain] = {}
        # The messages whose work failed, and why.
        self._failures: dict[str, str] = {}
        self._next_heartbeat: dict[Notice, float] = {}
        self._expired: set[Notice] = set()

    def run(self) -> Outcome:
        with self._inbox.opened(), repeating(self._keep_hooks_alive, _TICK_SECONDS):
            wait_until(self._turn, bool, itertools.repeat(_TICK_SECONDS))
        self._outcome.problems += dict.fromkeys(self._failures.values())
        return self._outcome

    def preview(self) -> Outcome:
        """What `run` would do with the messages that wait now."""
        with self._inbox.opened():
            messages: list[Message] = []
            while batch := self._inbox.gather(1):
                messages += batch
            jobs = self._plan(messages)
        tasks = sorted((task for job in jobs for task in job.drains), key=lambda task: urgency(task.notice))
        done = self._outcome.done
        done += [f"drain for the {task}" for task in tasks]
        if names := list(dict.fromkeys(task.node for task in tasks)):
            options = {**drain_options.options(self._settings), "taint": self._settings.drain_taint}
            done += self._services.api("drain", {"names": names, "owner": _OWNER, "check": True, **options})["done"]
        for job in jobs:
            done += [f"complete the hook for the {task}" for task in job.tasks if task.notice.hook]
            if job.reasons_to_stay:
                self._outcome.left[job.message_id] = " ".join(job.reasons_to_stay)
            else:
                done.append(f"delete the message {job.message_id}")
        self._services.show("\n".join(["Plan:", *(f"  {line}" for line in done or ["nothing to do"])]))
        return self._outcome

    def _turn(self) -> bool:
        """Returns whether the run is over. Messages that were left before do not keep it going."""
        seconds_left = self._polls_until - time.monotonic()
        messages = self._inbox.gather(1 if self._jobs else max(1, min(math.ceil(seconds_left), _LONGEST_POLL)))
        news = any(message.id not in self._outcome.left for message in messages)
        for message in messages:
            if message.id in self._failures and seconds_left <= 0:
                self._inbox.leave(message.id)
        self._start(self._plan([each for each in messages if each.id not in self._failures or seconds_left > 0]))
        self._settle()
        self._evict()
        self._settle()
        return not self._jobs and (self._inbox.failed or (not news and time.monotonic() >= self._polls_until))

    def _plan(self, messages: Sequence[Message]) -> list[Job]:
        jobs, readable = [], {}
        for message in messages:
            try:
                readable[message] = read_notices(message)
            except NodenameError as error:
                jobs.append(Job(message.id, reasons_to_stay=[f"it cannot be read. {error}"]))
        notices = [notice for found in readable.values() for notice in found]
        cluster = Cluster(**self._services.api("read", {"parts": []})["cluster"]) if notices else Cluster()
        cluster.parts[HOSTS] = self._hosts
        instances, unasked = self._ask_ec2(notices, cluster)
        for message, found in readable.items():
            jobs.append(plan_job(message, found, cluster, instances, time.time()))
            if any(notice.instance_id in unasked for notice in found):
                jobs[-1].reasons_to_stay.append("The EC2 API could not be asked.")
        return jobs

    def _ask_ec2(self, notices: Sequence[Notice], cluster: Cluster) -> tuple[dict[str, Ec2Names], set[str]]:
        """What EC2 knows of the instances that no providerID names, and the ids that it could not be asked about."""
        instances: dict[str, Ec2Names] = {}
        unasked: set[str] = set()
        by_region: dict[str, list[str]] = {}
        if self._settings.ec2_api and not all(node["instance_id"] for node in cluster.nodes):
            for notice in notices:
                if notice.instance_id not in cluster.by_instance:
                    by_region.setdefault(notice.region or self._services.queue.region, []).append(notice.instance_id)
        for region, ids in by_region.items():
            try:
                instances.update(self._services.describe(ids, region))
            except NodenameError as error:
                self._complain(str(error))
                unasked.update(ids)
        return instances, unasked

    def _start(self, jobs: Sequence[Job]) -> None:
        """Cordon all the new Nodes before any pod is evicted, so that none moves from one of them to another."""
        now, running = time.time(), set(self._drains)
        self._jobs = [*self._jobs, *jobs]
        for job in jobs:
            self._failures.pop(job.message_id, None)
            for task in job.drains:
                self._services.show(f"Draining for the {task}.")
                new = Drain(task.node, task.notice.kind, drain_options.attempts(self._settings), now, now)
                self._drains.setdefault(task.node, new).hurry(task.notice.kind, deadline_of(task.notice, now))
        fresh = [drain for drain in self._by_urgency() if drain.node not in running]
        if not fresh:
            return
        groups = [[drain.node for drain in alike] for _, alike in itertools.groupby(fresh, lambda drain: drain.kind)]
        params = {"groups": groups, "owner": _OWNER, "taint": self._settings.drain_taint}
        for node, progress in self._on_nodes("cordon_groups", params).items():
            if progress["error"] or not self._drains[node].attempts:
                self._end_drain(node, progress["error"])

    def _evict(self) -> None:
        now = time.time()
        for task in [task for job in self._jobs for task in job.drains if task.notice in self._expired]:
            if task.node in self._drains:
                self._drains[task.node].hurry(task.notice.kind, now)
        orders = list(filter(None, (drain.order(now) for drain in self._by_urgency())))
        if not orders:
            return
        params = {"orders": orders, "selector": self._settings.drain_selector}
        for node, progress in self._on_nodes("evict_round", params).items():
            if not progress["blocked"]:
                self._end_drain(node, progress["error"])
            elif why := self._drains[node].after_blocked_round(time.time()):
                self._end_drain(node, f"{progress['blocked']} The Node stays cordoned. {why}")

    def _by_urgency(self) -> list[Drain]:
        return sorted(self._drains.values(), key=lambda drain: (drain.kind, drain.deadline))

    def _on_nodes(self, operation: str, params: Mapping[str, object]) -> Mapping[str, Progress]:
        progress: Mapping[str, Progress] = self._services.api(operation, params)["progress"]
        self._outcome.done += [line for each in progress.values() for line in each["done"]]
        return progress

    def _end_drain(self, node: str, problem: str) -> None:
        del self._drains[node]
        for job in self._jobs if problem else []:
            if any(task.node == node for task in job.drains):
                self._fail(job, problem)
                job.tasks = [task for task in job.tasks if task.node != node]

    def _settle(self) -> None:
        """Complete the hooks of the jobs whose drains are over, and only then delete their messages."""
        finished = [job for job in self._jobs if not any(task.node in self._drains for task in job.drains)]
        for job in sorted(finished, key=lambda job: sorted(urgency(task.notice) for task in job.tasks)):
            try:
                self._finish(job)
            except NodenameError as error:
                self._fail(job, str(error))
            if job.reasons_to_stay:
                self._leave(job)
            self._jobs = [other for other in self._jobs if other is not job]

    def _finish(self, job: Job) -> None:
        for task in job.tasks:
            if task.notice.hook and self._services.hooks.complete(task.notice, task.notice.hook):
                self._outcome.done.append(f"complete the hook for the {task}")
        if not job.reasons_to_stay:
            self._inbox.delete(job.message_id)
            self._outcome.left.pop(job.message_id, None)
            self._outcome.done.append(f"delete the message {job.message_id}")
            handled = ", ".join(f"the {task} is handled" for task in job.tasks) or "it calls for nothing"
            self._services.show(f"Deleted the message {job.message_id}: {handled}.")

    def _leave(self, job: Job) -> None:
        why = " ".join(job.reasons_to_stay)
        self._inbox.leave(job.message_id)
        if self._outcome.left.get(job.message_id) != why:
            self._services.show(f"The message {job.message_id} stays in the queue: {why}")
        self._outcome.left[job.message_id] = why

    def _fail(self, job: Job, problem: str) -> None:
        job.reasons_to_stay.append(problem)
        self._failures[job.message_id] = " ".join(job.reasons_to_stay)

    def _complain(self, problem: str) -> None:
        if problem not in self._outcome.problems:
            self._outcome.problems.append(problem)
            self._services.show(problem)

    def _keep_hooks_alive(self) -> None:
        """Runs in a thread. The first heartbeat goes out at once, as the message may have waited in the queue."""
        notices = {task.notice for job in self._jobs for task in job.drains}
        self._expired = self._expired & notices
        self._next_heartbeat = {notice: self._next_heartbeat.get(notice, 0) for notice in notices}
        for notice, due in self._next_heartbeat.items():
            if notice.hook and notice not in self._expired and time.monotonic() >= due:
                self._next_heartbeat[notice] = time.monotonic() + HEARTBEAT_SECONDS
                try:
                    if not self._services.hooks.keep_alive(notice, notice.hook):
                        self._expired.add(notice)
                except NodenameError as error:
                    self._complain(str(error))
