"""Keep the lifecycle actions of the running drains from timing out, and learn which are over."""

from __future__ import annotations

from typing import Callable, Iterable

from ....module_utils._aws.events import Kind
from ....module_utils._core.errors import NodenameError
from .services import Services
from .triage import Task

# A third of the shortest timeout that a hook can have.
HEARTBEAT_SECONDS = 10.0


def waits_for_drain(task: Task) -> bool:
    return bool(task.notice.hook) and task.notice.kind is Kind.TERMINATION and not task.notice.stays


class Heartbeats:
    """`beat` may run in a thread. `over` has the keys of the actions that Auto Scaling no longer waits on."""

    def __init__(self, services: Services, complain: Callable[[str], None]) -> None:
        self._services, self._complain = services, complain
        self._tasks: dict[str, Task] = {}
        self._due: dict[str, float] = {}
        self.over: set[str] = set()

    def keep(self, tasks: Iterable[Task]) -> None:
        """These, and no others. The first heartbeat goes out at once, as the message may have waited in the queue."""
        self._tasks = {task.key: task for task in tasks if waits_for_drain(task)}
        self._due = {key: self._due.get(key, 0) for key in self._tasks}

    def send(self, task: Task) -> None:
        self._due = {**self._due, task.key: self._services.clock() + HEARTBEAT_SECONDS}
        try:
            if task.notice.hook and not self._services.hooks.keep_alive(task.notice, task.notice.hook):
                self.over.add(task.key)
        except NodenameError as error:
            self._complain(str(error))

    def beat(self) -> None:
        for key, task in self._tasks.items():
            if key in self._tasks and key not in self.over and self._services.clock() >= self._due.get(key, 0):
                self.send(task)
