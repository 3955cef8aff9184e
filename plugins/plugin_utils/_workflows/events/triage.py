"""Decide what becomes of a message, without I/O."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Mapping, NamedTuple, Sequence

from ....module_utils._aws.events import Kind, Notice, notices
from ....module_utils._aws.queue import Message
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import Ec2Names
from ....module_utils._kube.match import NoMatch
from ..._model.cluster import Cluster
from ..drain.drain_targets import match_other

# A Node that is Ready this long after its instance stopped is running again.
OUTDATED_SECONDS = 600


class Task(NamedTuple):
    """A notice, and the Node that it is about."""

    notice: Notice
    node: str

    def __str__(self) -> str:
        return f"{self.notice.kind.words} of {self.notice.instance_id} (Node {self.node})"


@dataclass
class Job:
    """The work for one message. It is deleted when its `tasks` are done, unless there are `reasons_to_stay`."""

    message_id: str
    tasks: list[Task] = field(default_factory=list)
    reasons_to_stay: list[str] = field(default_factory=list)

    @property
    def drains(self) -> list[Task]:
        return [task for task in self.tasks if not task.notice.stays]


def read_notices(message: Message) -> list[Notice]:
    """Those that call for a drain, or for the completion of a launch."""
    try:
        return [notice for notice in notices(message.body) if notice.hook or not notice.stays]
    except (TypeError, ValueError):
        # jmespath's errors quote the event.
        raise NodenameError("The event has a field of the wrong type.") from None


def urgency(notice: Notice) -> tuple[Kind, float]:
    return notice.kind, notice.deadline or float("inf")


def plan_job(
    message: Message, found: Sequence[Notice], cluster: Cluster, instances: Mapping[str, Ec2Names], now: float
) -> Job:
    """`instances` are what the EC2 API knows, by id."""
    job, strangers = Job(message.id), []
    for notice in found:
        about = f"{notice.kind.words} of {notice.instance_id}"
        try:
            task = Task(notice, match_other({"instance_id": notice.instance_id}, cluster, instances).node)
        except NoMatch:
            strangers.append(notice)
            continue
        except NodenameError as error:
            job.reasons_to_stay.append(f"{about}: {error}")
            continue
        ready = cluster.index.by_name[task.node]["ready"]
        if notice.kind is Kind.LAUNCH and not ready:
            job.reasons_to_stay.append(f"{task}: the Node is not Ready yet.")
        elif not (notice.kind is Kind.STATE_CHANGE and ready and now - message.sent > OUTDATED_SECONDS):
            job.tasks.append(task)
    # A scheduled change lists instances from all over the account. Kept for those, it would drain ours again and again.
    job.reasons_to_stay += [
        f"{notice.kind.words} of {notice.instance_id}: the instance has no Node here."
        for notice in strangers
        if not (job.tasks and notice.kind is Kind.SCHEDULED_CHANGE)
    ]
    return job
