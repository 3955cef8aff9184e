"""What several workflows do to Nodes, mostly to that of the task's own host."""

from __future__ import annotations

import json
from typing import Sequence

from ...module_utils._core.results import Result
from ...module_utils._kube import accounts, drain, node_changes
from .._engine.context import Context
from .._model.cluster import through_host
from .._naming.ownership import machine_of
from .drain_options import DrainOptions
from .guard import nodes as guard
from .guard.rules import Subject
from .resolve.variables import DECIDED

_STEADY_SECONDS = 20


def done_in(context: Context, answer: Result) -> Result:
    """The task's result for a drain or an uncordon."""
    done = list(answer["done"])
    shown_as = {"diff": {"prepared": "\n".join(done)}} if context.diff and done else {}
    return {"changed": bool(done), "done": done, **shown_as}


def drain_nodes(
    context: Context, route: str | None, nodes: Sequence[Subject], owner: str, options: DrainOptions
) -> Result:
    return done_in(
        context, guard.drain(context.api_by(route), nodes, owner, options, context.check, context.runner.show)
    )


def own_subject(context: Context, name: str = "") -> Subject:
    return Subject(name or context.decision.name, machine=machine_of(context.host))


def drain_own(context: Context, options: DrainOptions, name: str = "") -> Result:
    """The cordon's reason is the workflow's name, so that only that workflow ends it."""
    return drain_nodes(context, context.decision.route, [own_subject(context, name)], context.work, options)


def record_own_accounts(context: Context) -> Result:
    """Those that the hosts' metadata has told. Like a lock, that is a note for later runs and no change."""
    known = json.loads(context.read(DECIDED)["accounts"])
    if known and not context.check and context.decision.route is not None:
        context.api(accounts.record, known)
    return {}


def uncordon_own(context: Context) -> Result:
    names = [context.decision.name]
    return done_in(context, context.api(drain.uncordon, names, context.work, context.check))


def wait_until_ready(context: Context, version: str = "") -> Result:
    """A control plane's new kubelet reports Ready and then restarts the static pods, so it is watched for a while."""
    host, decision = context.host, context.decision
    supervisor, serves = (
        host.snapshot.get("supervisor"),
        host.control_plane and host.snapshot["apiserver"] and through_host(decision.route),
    )
    context.api_by(decision.route, retry_seconds=0, any_cluster=True)(
        node_changes.wait,
        decision.name,
        context.settings.ready_timeout,
        version=version,
        server=f"https://{host.snapshot['apiserver']}" if serves else "",
        steady=_STEADY_SECONDS if serves else 0,
        unit=supervisor["unit"] if supervisor else "kubelet",
    )
    return {}
