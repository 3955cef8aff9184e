"""Compare all that holds a name in the Kubernetes API, and change nothing."""

from __future__ import annotations

import time

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ..._audit import api_audit, tables
from ..._audit.instance_checks import Instances
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import ApiPolicy, NodeWorkflow
from ..._model.findings import known_codes
from ..._operations.findings import AUDITED_PARTS, publish
from ..._operations.resolve import input_checks
from . import api_read

# An audit reports an API that is down, and does not wait for it.
_RETRY_SECONDS = 3


@step("audit_cluster.run", Place.CONTROLLER, Effect.READS, for_batch=True)
def run_cluster_audit(context: Context) -> Result:
    """One step reads and checks, so that thousands of Nodes never pass through Ansible's variables."""
    settings = context.settings
    if problems := context.misspelt:
        raise NodenameError(" ".join(problems))
    input_checks.refuse_failed_inventory(context.variables)
    if not settings.kubeconfig:
        input_checks.refuse_unread_inventory(context.groups["all"], context.inventory_sources)
    # Taken first: a Lease that is read later is only the fresher for it.
    now, ignored = time.time(), known_codes(settings.ignore)
    cluster = api_read.cluster(context.kubectl(_RETRY_SECONDS), (*AUDITED_PARTS, "leases"))
    if settings.node_proxy:
        cluster.parts["kubelets"] = api_read.kubelets(context.kubectl(0), cluster.nodes)
    if settings.join_parameter:
        cluster.parts["published"] = api_read.published(settings)
    instances = api_read.instances(cluster, settings, now) if settings.ec2 and settings.ec2_api else Instances()
    return publish(context, api_audit.audit(cluster, instances, settings, now).ignoring(ignored), cluster, tables.NODES)


class AuditCluster(NodeWorkflow):
    name = "audit_cluster"
    drains = False
    api = ApiPolicy.CONTROLLER
