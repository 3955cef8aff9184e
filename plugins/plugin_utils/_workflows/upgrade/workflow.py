"""Steps of one host's upgrade."""

from __future__ import annotations

from typing import Any

from ....module_utils._core.paths import INSTANCE_CONFIG
from ....module_utils._kube.nodes import UPGRADING
from ..._components.kubelet_plan import runtime_socket
from ..base.context import Step
from .upgrade_plan import batch_pause, kubeadm_arguments

_RUNTIME_SOCKET = "kubeadm.alpha.kubernetes.io/cri-socket"


def plan_pause(step: Step) -> dict[str, Any]:
    """`target` is what comes next: upgrade or uncordon."""
    nodes = [step.task_vars["hostvars"][host]["__resolve_node"] for host in step.batch]
    return batch_pause({node["name"]: node["plan"] for node in nodes}, step.args["target"])


def mark_upgrade(step: Step) -> dict[str, Any]:
    """`target` is begin or end. In between, the Node tells a later run that its upgrade is unfinished."""
    decision, begins = step.decision, step.args["target"] == "begin"
    annotations = {UPGRADING: decision.plan["version"] if begins else None}
    # Without that file kubeadm needs this annotation, which a Node loses when it is deleted and registers again.
    if begins and step.host.files.read(INSTANCE_CONFIG) is None and (socket := runtime_socket(step.host)):
        annotations[_RUNTIME_SOCKET] = socket
    if not step.check:
        step.api(decision.plan["route"], "annotate", {"name": decision.name, "annotations": annotations})
    return {"changed": True}


def upgrade(step: Step) -> dict[str, Any]:
    plan = step.decision.plan
    args = ["apply", plan["version"], "--yes"] if plan["apply"] else ["node"]
    return {"changed": True} if step.check else step.kubeadm("upgrade", args=[*args, *kubeadm_arguments(step.host)])
