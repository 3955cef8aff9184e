"""Handle an SQS queue of AWS events."""

from __future__ import annotations

import time
from typing import Mapping, TypedDict

from ....module_utils._aws.queue import Hooks, Queue
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import Ec2Names
from ....module_utils._core.results import Result
from ....module_utils._core.secrets import hidden
from ....module_utils._core.text import capped
from ..._engine.calls import ConnectionFailed
from ..._engine.context import Context
from ..._engine.output import save
from ..._engine.step import Effect, Place, step
from ..._engine.variables import ROUTES, Routes, Variable
from ..._engine.workflow import ApiPolicy, NodeWorkflow
from ..._model.values import plain
from ..._naming.ec2_query import find_instances
from ..._operations.preview.evictions import foresee, planned_drain
from ..._operations.resolve.gather import cluster_of, hosts_by_instance
from . import driver
from .journal import Outcome, about_foreign, metrics
from .loop import Loop
from .preview import preview
from .services import Services

# How long an API that does not answer is waited for, while another control plane is left to try.
_FAILOVER_SECONDS = 5


class Lost(TypedDict):
    """What the next way takes over: when the run ends, and its `Outcome` so far."""

    until: float
    outcome: str


class Turn(TypedDict, total=False):
    lost: Lost


_WAYS = Variable("__events_route", Routes)
_TURN = Variable("__events_run", Turn)


@step("events.check_settings", Place.CONTROLLER, Effect.READS, for_batch=True)
def check_settings(context: Context) -> Result:
    if not context.settings.queue_url:
        raise NodenameError("There is no queue. Set nodename_queue_url to the URL of an SQS queue.")
    return {}


@step("events.choose_route", Place.CONTROLLER, Effect.READS, for_batch=True)
def choose_route(context: Context) -> Routes:
    """No message is received unless the cluster answers. The route that did comes first, and those that failed last."""
    cluster, routes = cluster_of(context), plain(context.read(ROUTES)["routes"])
    cluster.require()
    first = routes.index(cluster.route)
    return {"routes": [*routes[first:], *routes[:first]]}


def _services(context: Context, route: str, retry_seconds: int | None) -> Services:
    settings = context.settings
    queue = Queue(settings.queue_url, settings.aws_region, settings.aws_profile)

    def ask_ec2(ids: list[str], region: str) -> Mapping[str, Ec2Names]:
        return find_instances(settings, ids, region=region)

    return Services(
        queue=queue,
        hooks=Hooks(queue.region, settings.aws_profile),
        api=context.api_by(route, retry_seconds),
        describe=ask_ec2,
        show=context.runner.show,
    )


def _conclude(context: Context, outcome: Outcome, failures: list[str]) -> Result:
    context.notes += capped(
        [f"The message {key} stays in the queue: {why}" for key, why in outcome.left.items()], "message"
    )
    context.notes += [about_foreign(len(outcome.foreign))] if outcome.foreign else []
    context.notes += outcome.notes
    if problems := [*outcome.problems, *failures]:
        raise NodenameError(" ".join(capped(problems, "problem")))
    return {"changed": bool(outcome.done), "done": outcome.done, "left": [*outcome.left, *sorted(outcome.foreign)]}


def _show_plan(context: Context, route: str, services: Services) -> Result:
    outcome, decisions, nodes, last = preview(services, context.settings, hosts_by_instance(context))
    drains = (planned_drain(context.settings, node["name"], node["ready"]) for node in nodes)
    # All are cordoned together, so no pod moves to another of them.
    evictions = foresee(context, route, [[each for each in drains if each]])
    outcome.done += [*(f"evict {pod} from {name}" for name, pods in evictions.pods.items() for pod in pods), *last]
    plan = ["Plan:", *(f"  {line}" for line in outcome.done or ["nothing to do"])]
    context.runner.show("\n".join([*decisions, *plan, *evictions.sentences]))
    return _conclude(context, outcome, [evictions.problem] if evictions.problem else [])


def _save_metrics(context: Context, loop: Loop) -> None:
    settings = context.settings
    if settings.metrics and loop.inbox.last_poll:
        notes = [note for book in loop.ledger.books.values() for note in book.notes.values()]
        labels = {"queue": settings.queue_url.rpartition("/")[2]}
        try:
            save(settings.metrics, metrics(loop.journal.outcome.counts, loop.inbox.last_poll, notes, labels))
        except (NodenameError, OSError) as error:
            loop.journal.complain(f"nodename_metrics cannot be written: {error}")


@step("events.handle_queue", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def handle_queue(context: Context, route: str) -> Result:
    """One turn of a loop over the routes. It takes the run over if the turn before has `lost` its way to the API."""
    routes = plain(context.read(_WAYS)["routes"])
    lost = None if route == routes[0] else context.turn_before(_TURN).get("lost")
    if route != routes[0] and not lost:
        return {}
    services = _services(context, route, None if route == routes[-1] else _FAILOVER_SECONDS)
    if context.check:
        return _show_plan(context, route, services)
    until = lost["until"] if lost else time.time() + context.settings.queue_time
    loop = Loop(
        services, context.settings, until, hosts_by_instance(context), Outcome.loads(lost["outcome"]) if lost else None
    )
    outcome = loop.journal.outcome
    try:
        driver.run(loop, lambda: _save_metrics(context, loop))
    except (NodenameError, ConnectionFailed) as error:
        if route == routes[-1]:
            raise
        why = hidden(" ".join(str(error).split()))[-500:]
        context.notes.append(f"The way through {route} has failed, so {routes[routes.index(route) + 1]} is next: {why}")
        return {"changed": bool(outcome.done), "lost": {"until": until, "outcome": outcome.dumps()}}
    return _conclude(context, outcome, loop.failures())


class Events(NodeWorkflow):
    name = "events"
    api = ApiPolicy.NAMED
    asks_hosts = True

    def instances(self, context: Context) -> None:
        return None
