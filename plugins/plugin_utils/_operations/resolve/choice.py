"""Hold a run to the cluster that the user chose, whatever becomes of the kubeconfig or the inventory meanwhile."""

from __future__ import annotations

import contextlib
import json
import os
from typing import Sequence

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._kube.identity import other_cluster
from ....module_utils._kube.kubectl import Kubectl
from ..._engine.context import Context
from ..._model.cluster import CONTROLLER
from ..._model.inventory import INVENTORY_CLUSTER
from . import misread


def _current_context(context: Context) -> str:
    binary, config = map(os.path.expanduser, (context.settings.kubectl, context.settings.kubeconfig))
    with contextlib.suppress(NodenameError), Kubectl(binary, config) as kubectl:  # reading the cluster says why
        return kubectl.run("config", "current-context", retry=False).strip()
    return ""


def hold(context: Context, routes: Sequence[str]) -> Result:
    """What later steps go by: the kubeconfig's `context`, and the cluster that an earlier reading has found.

    A rollout reads the cluster again for each batch, and stays with its context. A playbook that is given Nodes may be
    imported twice, and then nothing tells whether a new context was meant for it, so that is refused.
    """
    settings, workflow = context.settings, context.workflow
    if CONTROLLER in routes and not settings.kubeconfig:
        misread.refuse_unread_inventory(context.groups["all"], context.task_vars["ansible_inventory_sources"])
    access = json.dumps([workflow.name, settings.kubectl, settings.kubeconfig, settings.kube_context])
    before = context.task_vars.get("__resolve_routes", {})
    again = before.get("access") == access and (workflow.needs_cluster or not workflow.reads_hosts)
    chosen = str(before["context"]) if again and workflow.reads_hosts else ""
    if CONTROLLER in routes and not (chosen or settings.kube_context):
        chosen = _current_context(context)
    return {"access": access, "context": chosen, "expected": context.cluster_id if again else ""}


def objection(context: Context, found: str) -> str:
    """Why the cluster with this id is not the run's. A uid cannot be compared with a URL."""
    listed, expected = context.variables.get(INVENTORY_CLUSTER), context.task_vars["__resolve_routes"]["expected"]
    if listed and listed != found and ("//" in listed) == ("//" in found):
        return (
            f"the inventory lists the Nodes of the cluster {listed}, but this leads to {found}. "
            "Give the inventory plugin its kubeconfig and context, and set no others. Nothing was changed."
        )
    return other_cluster(expected, found) if expected and ("//" in expected) == ("//" in found) else ""
