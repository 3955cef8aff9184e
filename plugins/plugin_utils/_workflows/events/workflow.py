"""Handle an SQS queue of AWS events."""

from __future__ import annotations

from typing import Mapping

from ....module_utils._aws.ec2_api import describe
from ....module_utils._aws.queue import Hooks, Queue
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import Ec2Names
from ....module_utils._core.results import Result
from ..._model.values import plain
from ..base.context import Context
from ..base.step import Effect, Place, step
from ..resolve.gather import cluster_of, hosts_by_instance
from ..resolve.instances import AboutAnyInstance
from .loop import Loop, Services

_LISTED = 10


@step("events.check_settings", Place.CONTROLLER, Effect.READS, for_batch=True)
def check_settings(context: Context) -> Result:
    if problems := context.settings.problems(drains=True):
        raise NodenameError(" ".join(problems))
    if not context.settings.queue_url:
        raise NodenameError("There is no queue. Set nodename_queue_url to the URL of an SQS queue.")
    return {}


@step("events.choose_route", Place.CONTROLLER, Effect.READS, for_batch=True)
def choose_route(context: Context) -> Result:
    """No message is received unless the cluster answers."""
    cluster = cluster_of(context)
    cluster.require()
    return {"route": cluster.route, "via": cluster.route or context.name}


def _services(context: Context, route: str) -> Services:
    settings = context.settings
    queue = Queue(settings.queue_url, settings.aws_region, settings.aws_profile)

    def ask_ec2(ids: list[str], region: str) -> Mapping[str, Ec2Names]:
        return describe(ids, None, region, settings.aws_profile, settings.ec2_endpoint_url, wait_timeout=0)["instances"]

    return Services(
        queue=queue,
        hooks=Hooks(queue.region, settings.aws_profile),
        api=lambda operation, params: plain(dict(context.api_by(route, operation, params))),
        describe=ask_ec2,
        show=context.runner.show,
    )


def _some(lines: list[str]) -> list[str]:
    return [*lines[:_LISTED], *([f"There are {len(lines) - _LISTED} more."] if len(lines) > _LISTED else [])]


@step("events.handle_queue", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def handle_queue(context: Context) -> Result:
    services = _services(context, plain(context.task_vars["__events_route"]["route"]))
    loop = Loop(services, context.settings, hosts_by_instance(context))
    outcome = loop.preview() if context.check else loop.run()
    context.notes += _some([f"The message {key} stays in the queue: {why}" for key, why in outcome.left.items()])
    if outcome.problems:
        raise NodenameError(" ".join(_some(outcome.problems)))
    return {"changed": bool(outcome.done), "done": outcome.done, "left": list(outcome.left)}


class Events(AboutAnyInstance):
    name = "events"
    steps = (check_settings, choose_route, handle_queue)
    asks_hosts = True
    always_reads_cluster = True
    named_kubeconfig_only = True
