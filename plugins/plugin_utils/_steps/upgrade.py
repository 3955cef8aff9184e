"""Steps of one host's upgrade."""

from __future__ import annotations

from typing import Any

from ...module_utils._nodes import UPGRADING
from .context import Step


def mark_upgrade(step: Step) -> dict[str, Any]:
    """`target` is begin or end. In between, the Node tells a later run that its upgrade is unfinished."""
    decision = step.decision
    annotations = {UPGRADING: decision.plan["version"] if step.args["target"] == "begin" else None}
    if not step.check:
        step.api(decision.plan["route"], "annotate", {"name": decision.name, "annotations": annotations})
    return {"changed": True}


def upgrade(step: Step) -> dict[str, Any]:
    plan = step.decision.plan
    args = ["apply", plan["version"], "--yes"] if plan["apply"] else ["node"]
    return {"changed": True} if step.check else step.kubeadm("upgrade", args=[*args, *step.settings.upgrade_args])
