"""Compare all that holds a name, and change nothing."""

from __future__ import annotations

import dataclasses
import functools

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ..._audit import checks, settings_checks, tables
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import ApiPolicy, HostWorkflow, Reads
from ..._model.findings import known_codes
from ..._model.host import Host
from ..._model.inventory import NODE_GROUPS, members
from ..._operations import renaming
from ..._operations.findings import AUDITED_PARTS, publish
from ..._operations.resolve.decide import claims_outside, fleet_of

# The first only tells whether to offer a rename, and the others matter only with overrides. So none needs a permission.
_IF_NEEDED = ("endpoint", "kubeadm_config", "overrides")


@step("audit.run", Place.CONTROLLER, Effect.READS, for_batch=True)
def run_audit(context: Context) -> Result:
    if refusal := context.name == "localhost" and context.variables.get("__nodename_refusal"):
        raise NodenameError(f"{refusal} To audit with a kubeconfig alone: ansible-playbook nodename.kube.audit_cluster")
    fleet, nodes = fleet_of(context), members(context.groups, NODE_GROUPS)
    whole = bool(nodes) and fleet.hosts.keys() >= set(nodes)
    ignored = known_codes(context.settings.ignore)
    unread = {part: fleet.cluster.errors.pop(part) for part in _IF_NEEDED if part in fleet.cluster.errors}
    obstacle = functools.partial(renaming.obstacle, fleet)
    report = checks.audit(fleet.hosts, fleet.cluster, claims_outside(context), ignored, whole, obstacle)
    settings_checks.add(
        report, fleet.hosts, dataclasses.replace(fleet.cluster, errors={**fleet.cluster.errors, **unread})
    )
    report = report.ignoring(ignored)
    return publish(context, report, fleet.cluster, tables.HOSTS)


class Audit(HostWorkflow):
    name = "audit"
    api = ApiPolicy.ALWAYS
    cluster_parts = (*AUDITED_PARTS, *_IF_NEEDED)

    def reads(self, host: Host) -> Reads:
        return Reads(dates=True)
