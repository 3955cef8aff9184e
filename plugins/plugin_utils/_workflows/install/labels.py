"""Label Nodes with their zone, region and instance type, as a cloud controller would."""

from __future__ import annotations

from ....module_utils._core import paths
from ....module_utils._core.results import Result
from ..._components import topology
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._model.values import plain
from ..._operations.own_node import done_in
from .install_plan import InstallPlan


@step("install.read_labels", Place.HOST, Effect.READS)
def read_labels(context: Context) -> Result:
    placement = context.module("host_placement", endpoint=context.settings.imds_endpoint)["placement"]
    return {"labels": topology.labels_for(placement)}


@step("install.label", Place.DELEGATE, Effect.PREVIEWS)
def label_node(context: Context) -> Result:
    """A host that joins by token alone has no other way to the API, but a kubelet may set these on its own Node."""
    labels, decision = plain(context.task_vars["__install_labels"]["labels"]), context.decision
    if context.check and not context.plan(InstallPlan).has_node:
        return done_in(context, {"done": [f"label {decision.name} {key}={value}" for key, value in labels.items()]})
    params = {"name": decision.name, "labels": labels, "check": context.check}
    if decision.route is None:
        return done_in(context, context.api_by(context.name, "label", params, kubeconfig=paths.KUBELET_KUBECONFIG))
    return done_in(context, context.api_by(decision.route, "label", params))
