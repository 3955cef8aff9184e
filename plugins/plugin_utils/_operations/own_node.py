"""What several workflows do to Nodes, mostly to that of the task's own host."""

from __future__ import annotations

import json
from typing import Mapping, Sequence

from ...module_utils._core.results import Result
from .._engine.context import Answer, Context
from .._naming.ownership import machine_of
from .guard import nodes as guard
from .guard.rules import Subject

_STEADY_SECONDS = 20


def done_in(context: Context, answer: Answer) -> Result:
    """The task's result for a drain or an uncordon."""
    done = list(answer["done"])
    shown_as = {"diff": {"prepared": "\n".join(done)}} if context.diff and done else {}
    return {"changed": bool(done), "done": done, **shown_as}


def drain_nodes(context: Context, route: str | None, nodes: Sequence[Subject], params: Mapping[str, object]) -> Result:
    given = {"check": context.check, "exclude_lb": context.settings.drain_exclude_lb, **params}
    return done_in(context, guard.drain(context.calls(route), nodes, given, context.runner.show))


def own_subject(context: Context, name: str = "") -> Subject:
    return Subject(name or context.decision.name, machine=machine_of(context.host))


def drain_own(context: Context, options: Mapping[str, object], name: str = "") -> Result:
    """The cordon's reason is the workflow's name, so that only that workflow ends it."""
    return drain_nodes(
        context, context.decision.route, [own_subject(context, name)], {"owner": context.work, **options}
    )


def record_own_accounts(context: Context) -> Result:
    """Those that the hosts' metadata has told. Like a lock, that is a note for later runs and no change."""
    accounts = json.loads(context.task_vars["__resolve_fleet"]["accounts"])
    if accounts and not context.check and context.decision.route is not None:
        context.api("record_accounts", accounts=accounts)
    return {}


def uncordon_own(context: Context) -> Result:
    names = [context.decision.name]
    return done_in(context, context.api("uncordon", names=names, owner=context.work, check=context.check))


def wait_until_ready(context: Context, version: str = "") -> Result:
    """A control plane's new kubelet reports Ready and then restarts the static pods, so it is watched for a while."""
    host, decision = context.host, context.decision
    params = {"name": decision.name, "timeout": context.settings.ready_timeout, "version": version}
    if supervisor := host.snapshot.get("supervisor"):
        params.update(unit=supervisor["unit"])
    if host.control_plane and host.snapshot["apiserver"] and decision.route:
        params.update(server=f"https://{host.snapshot['apiserver']}", steady=_STEADY_SECONDS)
    context.api_by(decision.route, "wait", params, retry_seconds=0)
    return {}
