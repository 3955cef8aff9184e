"""Label Nodes with their zone, region and instance type, as a cloud controller would."""

from __future__ import annotations

from ....module_utils._aws import imds
from ....module_utils._core import paths
from ....module_utils._core.results import Result
from ....module_utils._kube import node_changes
from ..._components import topology
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._model.values import plain
from ..._operations.own_node import done_in
from .install_plan import InstallPlan
from .variables import LABELS_READ, Labels


@step("install.read_labels", Place.HOST, Effect.READS)
def read_labels(context: Context) -> Labels:
    placement = context.machine.run(imds.read_placement, context.settings.imds_endpoint)
    return {"labels": topology.labels_for(placement)}


@step("install.label", Place.DELEGATE, Effect.PREVIEWS)
def label_node(context: Context) -> Result:
    """A host that joins by token alone has no other way to the API, but a kubelet may set these on its own Node."""
    labels, decision = plain(context.read(LABELS_READ)["labels"]), context.decision
    if context.check and not context.plan(InstallPlan).has_node:
        return done_in(context, {"done": [f"label {decision.name} {key}={value}" for key, value in labels.items()]})
    api = context.api_by(context.name, kubeconfig=paths.KUBELET_KUBECONFIG) if decision.route is None else context.api
    return done_in(context, api(node_changes.label, decision.name, labels, context.check))
