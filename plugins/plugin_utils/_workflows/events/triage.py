"""Read a message, and find the Nodes that it is about, without I/O."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Mapping, NamedTuple, Sequence

from ....module_utils._aws.events import FAILED, WARM_POOL, Kind, Notice, notices
from ....module_utils._aws.queue import Message
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.names import Ec2Names
from ....module_utils._kube.match import NoMatch
from ....module_utils._kube.nodes import Node
from ..._model.cluster import Cluster
from ..._model.notes import Note, NoteState
from ..._operations.targets import match_other

# An event's time is in whole seconds. Within that second, its message tells which of two came first.
_ALMOST_A_SECOND = 0.999


class Task(NamedTuple):
    """A notice, its note and that note's key, and its Node. A launch into a warm pool has no Node."""

    notice: Notice
    note: Note
    key: str
    node: str = ""
    uid: str = ""

    def __str__(self) -> str:
        return f"{self.note} (Node {self.node})" if self.node else str(self.note)


@dataclass(eq=False)
class Job:
    """The work for one message. It is deleted when its `tasks` are done, unless it has to stay.

    One that is `foreign` is about an instance that has no Node here. `drained` has the Nodes that are done.
    """

    message: Message
    tasks: list[Task] = field(default_factory=list)
    reasons_to_stay: list[str] = field(default_factory=list)
    foreign: bool = False
    drained: set[str] = field(default_factory=set)

    def undrained(self) -> list[Task]:
        return [task for task in self.tasks if task.node not in self.drained]


def read_notices(message: Message) -> list[Notice]:
    """Without the launches that put no instance into service and wait for no answer."""
    try:
        found = list(notices(message.body, may_be_empty=False))
    except (TypeError, ValueError):
        # jmespath's errors quote the event.
        raise NodenameError("The event has a field of the wrong type.") from None
    return [each for each in found if each.hook or each.kind is not Kind.LAUNCH or each.what not in (FAILED, WARM_POOL)]


def _task(notice: Notice, message: Message) -> Task:
    time = message.sent if notice.time is None else min(notice.time + _ALMOST_A_SECOND, message.sent)
    note = Note(
        kind=notice.kind,
        instance=notice.instance_id,
        time=round(time, 3),
        state=NoteState.OVER if notice.stays else NoteState.WAITING,
        stays=notice.stays,
        what=notice.what,
        region=notice.region[:32],
        deadline=notice.deadline or 0,
        end=notice.end or 0,
    )
    return Task(notice, note, notice.key or message.id[-12:])


def _node_of(notice: Notice, cluster: Cluster, instances: Mapping[str, Ec2Names]) -> Node:
    """Names and addresses pass from one instance to the next, and an instance that is off keeps no Node Ready."""
    node = cluster.index.by_name[match_other({"instance_id": notice.instance_id}, cluster, instances).node]
    described = instances.get(notice.instance_id)
    state = described.get("state") if described else notice.what
    inferred = not node["instance_id"] and notice.instance_id not in node["name"]
    if inferred and node["ready"] and state in ("stopped", "terminated"):
        raise NodenameError(f"the instance is {state}, but the Node {shown(node['name'])} is Ready.")
    return node


def plan_job(message: Message, found: Sequence[Notice], cluster: Cluster, instances: Mapping[str, Ec2Names]) -> Job:
    """`instances` are what the EC2 API knows, by id."""
    job, strangers = Job(message), []
    for notice in found:
        task, matters = _task(notice, message), bool(notice.hook) or not notice.stays
        if notice.kind is Kind.LAUNCH and notice.what == WARM_POOL:
            job.tasks.append(task)
            continue
        try:
            node = _node_of(notice, cluster, instances)
            job.tasks.append(task._replace(node=node["name"], uid=node["uid"]))
        except NoMatch:
            strangers += [notice] if matters else []
        except NodenameError as error:
            job.reasons_to_stay += [f"{task}: {error}"] if matters else []
    # A scheduled change lists instances from all over the account.
    job.foreign = any(not (job.tasks and notice.kind is Kind.SCHEDULED_CHANGE) for notice in strangers)
    return job
