"""Compare all that holds a name, and change nothing."""

from __future__ import annotations

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ..._audit import checks, tables
from ..._model.findings import known_codes, reaches
from ..._model.inventory import NODE_GROUPS, members
from ..._naming.fleet import listed
from ..base.context import Context
from ..base.output import save_report
from ..base.step import Effect, Place, step
from ..base.workflow import SHARED_PARTS, Workflow
from ..resolve.decide import claims_outside, fleet_of


@step("audit.run", Place.CONTROLLER, Effect.READS, for_batch=True)
def run_audit(context: Context) -> Result:
    fleet, threshold = fleet_of(context), context.settings.fail_on
    nodes = members(context.groups, NODE_GROUPS)
    whole = bool(nodes) and fleet.hosts.keys() >= set(nodes)
    ignored = known_codes(context.settings.ignore)
    report = checks.audit(fleet.hosts, fleet.cluster, claims_outside(context), ignored, whole)
    context.runner.show(tables.audit_table(report, context.runner.paint))
    save_report(context, report)
    failing = {found.code for _, found in report.all_findings() if reaches(found, threshold)} - ignored
    if failing:
        raise NodenameError(f"The audit found {listed(sorted(failing))}. Each is explained above.")
    return {}


class Audit(Workflow):
    name = "audit"
    steps = (run_audit,)
    cluster_parts = (*SHARED_PARTS, "dns", "version", "apiservers")
    always_reads_cluster = True
