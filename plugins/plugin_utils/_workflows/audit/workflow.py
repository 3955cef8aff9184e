"""Compare all that holds a name, and change nothing: on the hosts, or from the Kubernetes API alone."""

from __future__ import annotations

import time
from typing import TypedDict

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ..._audit import api_audit, checks, tables
from ..._audit.instance_checks import Instances
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import Variable
from ..._engine.workflow import SHARED_PARTS, ApiPolicy, HostWorkflow, NodeWorkflow, Reads
from ..._model.findings import known_codes
from ..._model.host import Host
from ..._model.inventory import NODE_GROUPS, members
from ..._operations.resolve import misread
from ..._operations.resolve.decide import claims_outside, fleet_of
from . import api_read
from .results import publish

_PARTS = (*SHARED_PARTS, "dns", "version", "apiservers", "identity")
# An audit reports an API that is down, and does not wait for it.
_RETRY_SECONDS = 3


class Verdict(TypedDict):
    """The codes that fail the run, in words."""

    failing: str


_VERDICT = Variable("__audit_result", Verdict)


@step("audit.run", Place.CONTROLLER, Effect.READS, for_batch=True)
def run_audit(context: Context) -> Result:
    if refusal := context.name == "localhost" and context.variables.get("__nodename_refusal"):
        raise NodenameError(f"{refusal} To audit with a kubeconfig alone: ansible-playbook nodename.kube.audit_cluster")
    fleet, nodes = fleet_of(context), members(context.groups, NODE_GROUPS)
    whole = bool(nodes) and fleet.hosts.keys() >= set(nodes)
    ignored = known_codes(context.settings.ignore)
    report = checks.audit(fleet.hosts, fleet.cluster, claims_outside(context), ignored, whole)
    return publish(context, report, fleet.cluster, tables.HOSTS)


@step("audit.run_cluster", Place.CONTROLLER, Effect.READS, for_batch=True)
def run_cluster_audit(context: Context) -> Result:
    """One step reads and checks, so that thousands of Nodes never pass through Ansible's variables."""
    settings = context.settings
    if problems := context.misspelt:
        raise NodenameError(" ".join(problems))
    misread.refuse_failed_inventory(context.variables)
    if not settings.kubeconfig:
        misread.refuse_unread_inventory(context.groups["all"], context.inventory_sources)
    # Taken first: a Lease that is read later is only the fresher for it.
    now, ignored = time.time(), known_codes(settings.ignore)
    cluster = api_read.cluster(context.kubectl(_RETRY_SECONDS), (*_PARTS, "leases"))
    if settings.node_proxy:
        cluster.parts["kubelets"] = api_read.kubelets(context.kubectl(0), cluster.nodes)
    instances = api_read.instances(cluster, settings, now) if settings.ec2 and settings.ec2_api else Instances()
    return publish(context, api_audit.audit(cluster, instances, settings, now).ignoring(ignored), cluster, tables.NODES)


@step("audit.conclude", Place.CONTROLLER, Effect.READS, for_batch=True)
def conclude(context: Context) -> Result:
    if failing := context.read(_VERDICT)["failing"]:
        raise NodenameError(f"The audit found {failing}. Each is explained above.")
    return {}


class Audit(HostWorkflow):
    name = "audit"
    api = ApiPolicy.ALWAYS
    cluster_parts = _PARTS

    def reads(self, host: Host) -> Reads:
        return Reads(dates=True)


class AuditCluster(NodeWorkflow):
    name = "audit_cluster"
    drains = False
    api = ApiPolicy.CONTROLLER
