"""Every workflow, and every step, by name."""

from __future__ import annotations

from .._engine.workflow import Workflow
from .._model.inventory import Variables
from .._operations.preview.steps import Preview
from .._operations.resolve.workflow import Resolve
from .audit.workflow import Audit, AuditCluster
from .configure.workflow import Configure, ConfigureOne
from .drain.workflow import Drain
from .events.workflow import Events
from .install.workflow import Install
from .maintenance.workflow import Maintenance
from .names.workflow import Names
from .prune.workflow import Prune
from .remove.workflow import Remove
from .rename.workflow import Rename
from .upgrade.workflow import Upgrade

WORKFLOWS: dict[str, Workflow] = {
    workflow.name: workflow
    for workflow in (
        Resolve(),
        Preview(),
        Names(),
        Audit(),
        AuditCluster(),
        Configure(),
        ConfigureOne("kubelet", "kubelet_config"),
        ConfigureOne("kubeadm"),
        ConfigureOne("kube_proxy", "kube_proxy", "kube_proxy_config"),
        Drain(),
        Maintenance(),
        Events(),
        Install(),
        Upgrade(),
        Rename(),
        Remove(),
        Prune(),
    )
}
STEPS = {declared.name: declared for workflow in WORKFLOWS.values() for declared in workflow.steps}


def workflow_of(variables: Variables) -> Workflow:
    """The role resolve, imported by a user, decides as the playbook names does."""
    return WORKFLOWS[variables.get("__resolve_workflow") or Names.name]
