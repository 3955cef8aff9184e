"""The plan that `renew --check` shows, and the summary that a real run ends with."""

from __future__ import annotations

from typing import Sequence

from ....module_utils._core.results import Result
from ....module_utils._core.text import counted
from ....module_utils._host.components import CREDENTIALS
from ..._audit.expiry_checks import in_words
from ..._engine.context import Context
from ..._engine.output import diff
from ..._engine.step import Effect, Place, step
from ..._model import screen
from ..._operations.kubeconfig import SAVED
from ..._operations.preview import rollout
from ..._operations.preview.steps import end_run
from .renew_plan import RenewPlan, kubeadm_name
from .variables import CONTROL_PLANE, KUBELET, PART, RESCUED


def _certificates(names: Sequence[str]) -> str:
    own = [name for name in names if name != "kubelet"]
    words = [counted(len(own), "certificate")] if len(own) > 2 else own
    return ", ".join([*words, *(["kubelet"] if "kubelet" in names else [])]) or "-"


def _components(names: Sequence[str]) -> str:
    return ", ".join(name.removeprefix("kube-") for name in dict.fromkeys(names)) or "-"


@step("renew.plan_host", Place.CONTROLLER, Effect.PREVIEWS)
def plan_host(context: Context) -> Result:
    plan, part = context.plan(RenewPlan), rollout.Part(context.host.control_plane)
    if not plan.pending:
        return {}
    renewed = [*plan.certificates, *(["kubelet"] if plan.kubelet else [])]
    readers = [
        name
        for name, files in CREDENTIALS.items()
        if name in plan.stale or set(map(kubeadm_name, files)) & set(renewed)
    ]
    expires = in_words(plan.expires) if plan.expires else "lost" if plan.kubelet else "-"
    restarted = [*readers, *(["kubelet"] if plan.restart_kubelet or plan.rescue else [])]
    part.cells = [context.name, expires, _certificates(renewed), _components(restarted)]
    part.remarks = ["Locked out, and so would be renewed ahead of the rollout"] if plan.rescue else []
    shown = diff(context.name, "", "".join(f"renew {name}\n" for name in renewed))
    return {**context.outcome([shown]), **part.result(changed=True)}


def _saved(context: Context, verb: str) -> list[str]:
    saved = context.read(SAVED)
    return [f"The admin kubeconfig {verb} saved as {saved['path']}."] if saved.get("path") else []


@step("renew.plan", Place.CONTROLLER, Effect.READS, for_batch=True)
def plan_renewal(context: Context, sizes: object) -> Result:
    parts = rollout.parts_in(context, PART)
    title = f"Plan: renew {len(parts)} of {counted(len(context.batch), 'host')}."
    more = ["The API is down, so the Nodes are checked once it is back."] if context.plan(RenewPlan).api_is_down else []
    header = ("HOST", "FIRST EXPIRY", "RENEW", "RESTART")
    return rollout.plan(context, None, parts, sizes, title, header, [*more, *_saved(context, "would be")])


def _done(context: Context, host: str) -> tuple[list[str], list[str]]:
    """What was renewed on it, and what was restarted."""
    parts = [context.read(variable, host) for variable in (RESCUED, CONTROL_PLANE, KUBELET)]
    renewed = [name for part in parts for name in part.get("renewed", [])]
    return list(dict.fromkeys(renewed)), [name for part in parts for name in part.get("restarted", [])]


def _summary(context: Context) -> str:
    done = {host: both for host in context.batch if any(both := _done(context, host))}
    rows = [(host, _certificates(renewed), _components(restarted)) for host, (renewed, restarted) in done.items()]
    title = f"Summary: {len(rows)} of {counted(len(context.batch), 'host')} renewed."
    title += "" if rows else f" Nothing is due within {counted(context.settings.certificate_days, 'day')}."
    more = _saved(context, "is")
    if not more and any("admin.conf" in renewed for renewed, _ in done.values()):
        more = ["Copies of admin.conf keep their old certificate. To renew one, set nodename_save_kubeconfig."]
    return screen.page(title, screen.table(("HOST", "RENEWED", "RESTARTED"), rows, "host"), more)


@step("renew.report", Place.CONTROLLER, Effect.READS, for_batch=True)
def report(context: Context) -> Result:
    return end_run(context, lambda: _summary(context))
