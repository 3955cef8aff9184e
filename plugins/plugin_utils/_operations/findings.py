"""Hand an audit's result to people and to machines."""

from __future__ import annotations

import os
import time
from typing import TypedDict

from ...module_utils._core.errors import NodenameError
from ...module_utils._core.results import Result
from ...module_utils._core.secrets import hidden
from ...module_utils._core.text import listed
from .._audit import commands, metrics, tables
from .._audit.report import Report
from .._engine.context import Context
from .._engine.output import save, save_report
from .._engine.step import Effect, Place, step
from .._engine.variables import Variable
from .._engine.workflow import SHARED_PARTS, ApiPolicy
from .._model import screen
from .._model.cluster import CONTROLLER, Cluster
from .._model.findings import known_codes, reaches
from .._model.setting_types import Setting, Topic

AUDITED_PARTS = (*SHARED_PARTS, "dns", "version", "apiservers", "identity")
# The settings that say which cluster, hosts and names are meant. A pin is for one host, and so is not among them.
_CARRIED = (Topic.NAMES, Topic.FILES, Topic.API)


class Failing(TypedDict):
    """The codes that fail the run, in words."""

    failing: str


_VERDICT = Variable("__audit_result", Failing)


def _unnamed_kubeconfig() -> str:
    """The one that kubectl has found by itself. Of several, the first that exists stands for them."""
    paths = [path for path in os.environ.get("KUBECONFIG", "").split(os.pathsep) if os.path.isfile(path)]
    return paths[0] if paths else os.path.expanduser("~/.kube/config")


def _invocation(context: Context, cluster: Cluster) -> commands.Invocation:
    """The playbooks that delete never use a kubeconfig that nobody named, so a fix names the one that was read."""
    settings, (options, typed) = context.settings, context.runner.given()
    variables = {
        name: value
        for name, value in settings.values.items()
        if name in typed and name in Setting.ALL and Setting.ALL[name].about.topic in _CARRIED
        if hidden(str(value)) == str(value) and "__hidden__" not in str(value)
    }
    if cluster.route != CONTROLLER:
        return commands.Invocation(options, variables)
    kubeconfig = os.path.expanduser(settings.kubeconfig) or _unnamed_kubeconfig()
    if context.workflow.api is ApiPolicy.CONTROLLER or not settings.kubeconfig:
        variables["nodename_kubeconfig"] = kubeconfig
    return commands.Invocation(options, variables, settings.kubeconfig and kubeconfig, settings.kube_context)


def publish(context: Context, report: Report, cluster: Cluster, layout: tables.Columns) -> Result:
    """The step `findings.conclude` fails the run, so that the totals reach Ansible's statistics first."""
    settings, now = context.settings, time.time()
    given = _invocation(context, cluster)
    report.reword(lambda message: commands.completed(message, given))
    threshold, ignored = settings.fail_on, known_codes(settings.ignore)
    failing = {found.code for _, found in report.all_findings() if reaches(found, threshold)} - ignored
    identity = {"id": None, "server": None, **cluster.parts.get("identity", {})}
    summary = {
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now)),
        "cluster": {**identity, "version": cluster.parts.get("version") or None},
        "totals": report.totals(),
        "verdict": "fail" if failing else "pass",
    }
    title = f"The cluster at {screen.printable(identity['server'])}\n\n" if identity["server"] else ""
    context.runner.show(("" if layout.shows_name else title) + tables.audit_table(report, context.runner.paint, layout))
    save_report(context, report, **summary)
    if settings.metrics:
        labels = {"audit": context.workflow.name, "cluster_id": identity["id"] or ""}
        save(settings.metrics, metrics.text(report, not failing, now, labels))
    return {"stats": {**report.totals(), "verdict": summary["verdict"]}, "failing": listed(sorted(failing))}


@step("findings.conclude", Place.CONTROLLER, Effect.READS, for_batch=True)
def conclude(context: Context) -> Result:
    if failing := context.read(_VERDICT)["failing"]:
        raise NodenameError(f"The audit found {failing}. Each is explained above.")
    return {}
