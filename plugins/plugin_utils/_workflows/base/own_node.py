"""What several workflows do to Nodes, mostly to that of the task's own host."""

from __future__ import annotations

from typing import Mapping, Sequence

from ....module_utils._core.results import Result
from ..._model.values import plain
from ..._naming.fleet import listed
from .context import Answer, Context

_STEADY_SECONDS = 20


def done_in(context: Context, answer: Answer) -> Result:
    """The task's result for a drain or an uncordon."""
    done = list(answer["done"])
    shown_as = {"diff": {"prepared": "\n".join(done)}} if context.diff and done else {}
    return {"changed": bool(done), "done": done, **shown_as}


def drain_nodes(context: Context, route: str | None, names: Sequence[str], params: Mapping[str, object]) -> Result:
    """Whatever the drain has to wait for is shown before the wait."""
    first = answer = context.api_by(route, "drain", {"names": names, "check": context.check, **params})
    while "resume" in answer:
        rest = plain(answer["resume"])
        context.runner.show("\n".join([f"Still draining {listed(rest['names'])}.", *answer["news"]]))
        answer = context.api_by(route, "resume_drain", rest)
    return done_in(context, first)


def drain_own(context: Context, options: Mapping[str, object], name: str = "") -> Result:
    """The cordon is marked with the workflow's name, so that only that workflow lifts it."""
    names = [name or context.decision.name]
    return drain_nodes(context, context.decision.route, names, {"owner": context.work, **options})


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
