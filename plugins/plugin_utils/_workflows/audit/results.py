"""Hand an audit's result to people and to machines."""

from __future__ import annotations

import time

from ....module_utils._core.results import Result
from ..._audit import metrics, tables
from ..._audit.report import Report
from ..._engine.context import Context
from ..._engine.output import save, save_report
from ..._model.cluster import Cluster
from ..._model.findings import known_codes, reaches
from ..._naming.fleet import listed


def publish(context: Context, report: Report, cluster: Cluster, layout: tables.Layout) -> Result:
    """The step `audit.conclude` fails the run, so that the totals reach Ansible's statistics first."""
    settings, now = context.settings, time.time()
    threshold, ignored = settings.fail_on, known_codes(settings.ignore)
    failing = {found.code for _, found in report.all_findings() if reaches(found, threshold)} - ignored
    identity = {"id": None, "server": None, **cluster.parts.get("identity", {})}
    summary = {
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now)),
        "cluster": {**identity, "version": cluster.parts.get("version") or None},
        "totals": report.totals(),
        "verdict": "fail" if failing else "pass",
    }
    title = f"The cluster at {tables.printable(identity['server'])}\n\n" if identity["server"] else ""
    context.runner.show(("" if layout.shows_name else title) + tables.audit_table(report, context.runner.paint, layout))
    save_report(context, report, **summary)
    if settings.metrics:
        labels = {"audit": context.workflow.name, "cluster_id": identity["id"] or ""}
        save(settings.metrics, metrics.text(report, not failing, now, labels))
    return {"stats": {**report.totals(), "verdict": summary["verdict"]}, "failing": listed(sorted(failing))}
