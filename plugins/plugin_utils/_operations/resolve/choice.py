"""Hold a run to the cluster that the user chose, whatever becomes of the kubeconfig or the inventory meanwhile."""

from __future__ import annotations

import contextlib
import json
from typing import Sequence

from ....module_utils._core.errors import NodenameError
from ....module_utils._kube.identity import other_cluster
from ....module_utils._kube.kubectl import Kubectl
from ..._engine.context import Context, access_of
from ..._engine.variables import ROUTES, Access, Routes
from ..._engine.workflow import HostWorkflow
from ..._model.cluster import CONTROLLER
from ..._model.inventory import INVENTORY_CLUSTER
from . import input_checks


def _current_context(access: Access) -> str:
    # Without one, reading the cluster says why.
    with contextlib.suppress(NodenameError), Kubectl(access["kubectl"], access["kubeconfig"]) as kubectl:
        return kubectl.run("config", "current-context", retry=False).strip()
    return ""


def hold(context: Context, routes: Sequence[str]) -> Routes:
    """What later steps go by: the kubeconfig's `context`, and the cluster that an earlier reading has found.

    A rollout reads the cluster again for each batch, and stays with its context. A playbook that is given Nodes may be
    imported twice, and then nothing tells whether a new context was meant for it, so that is refused.
    """
    workflow, access, before = context.workflow, access_of(context.settings), context.read(ROUTES)
    if CONTROLLER in routes and not access["kubeconfig"]:
        input_checks.refuse_unread_inventory(context.groups["all"], context.inventory_sources)
    key, per_host = json.dumps([workflow.name, access]), isinstance(workflow, HostWorkflow)
    again = before.get("key") == key and (workflow.api.waits or not per_host)
    if again and per_host:
        access["context"] = str(before["access"]["context"])
    if CONTROLLER in routes and not access["context"]:
        access["context"] = _current_context(access)
    return {"access": access, "key": key, "expected": context.cluster_id if again else ""}


def objection(context: Context, found: str) -> str:
    """Why the cluster with this id is not the run's. A uid cannot be compared with a URL."""
    listed, expected = context.variables.get(INVENTORY_CLUSTER), context.read(ROUTES)["expected"]
    if listed and listed != found and ("//" in listed) == ("//" in found):
        return (
            f"the inventory lists the Nodes of the cluster {listed}, but this leads to {found}. "
            "Give the inventory plugin its kubeconfig and context, and set no others. Nothing was changed."
        )
    return other_cluster(expected, found) if expected and ("//" in expected) == ("//" in found) else ""
