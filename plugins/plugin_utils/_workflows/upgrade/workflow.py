"""Take each host to a new version: kubeadm, a drain, then the kubelet."""

from __future__ import annotations

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._kube import node_changes
from ....module_utils._kube.nodes import UPGRADING
from ..._components.kubelet_plan import runtime_socket
from ..._engine.calls import ModuleFailed
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import RESOLVED
from ..._engine.workflow import COMPONENTS, SHARED_PARTS, ApiPolicy, Work
from ..._model.values import plain
from ..._naming.fleet import Claims, Fleet, decide_names
from ..._operations import drain_options, etcd, rolling
from ..._operations.files import write_kubelet
from ..._operations.guard import hosts
from ..._operations.own_node import drain_own, wait_until_ready
from ..._operations.publish import publish
from . import upgrade_plan
from .upgrade_plan import UpgradePlan

_RUNTIME_SOCKET = "kubeadm.alpha.kubernetes.io/cri-socket"


@step("upgrade.plan_pause", Place.CONTROLLER, Effect.SAFEGUARDS, for_batch=True)
def plan_pause(context: Context, before: str) -> Result:
    """`before` is upgrade or uncordon."""
    results = [context.read(RESOLVED, host) for host in context.batch]
    pause = upgrade_plan.batch_pause(
        {result["name"]: UpgradePlan(**plain(result["plan"])) for result in results}, before
    )
    if "prompt" in pause and not context.runner.can_ask():
        raise NodenameError(f"The run has lost its terminal, and cannot ask before the {before}. Run it again at one.")
    return pause


@step("upgrade.snapshot", Place.HOST, Effect.CHANGES)
def snapshot_etcd(context: Context) -> Result:
    return etcd.save_snapshot(context)


@step("upgrade.begin", Place.DELEGATE, Effect.CHANGES)
def begin_upgrade(context: Context) -> Result:
    """Until the end, the Node tells a later run that its upgrade is unfinished."""
    annotations = {UPGRADING: context.decision.version}
    # Without that file kubeadm needs this annotation, which a Node loses when it is deleted and registers again.
    if context.host.files.read(paths.INSTANCE_CONFIG) is None and (socket := runtime_socket(context.host)):
        annotations[_RUNTIME_SOCKET] = socket
    context.api(node_changes.annotate, context.decision.name, annotations)
    return {"changed": True}


@step("upgrade.kubeadm", Place.HOST, Effect.CHANGES)
def run_upgrade(context: Context) -> Result:
    command = ["apply", context.decision.version, "--yes"] if context.plan(UpgradePlan).apply else ["node"]
    args = [*command, *upgrade_plan.kubeadm_arguments(context.host)]
    return hosts.upgrade(context, args)


@step("upgrade.drain", Place.DELEGATE, Effect.PREVIEWS)
def drain_for_upgrade(context: Context) -> Result:
    return drain_own(context, drain_options.before_maintenance(context.settings, context.plan(UpgradePlan).was_ready))


@step("upgrade.restart_kubelet", Place.HOST, Effect.PREVIEWS)
def restart_kubelet(context: Context) -> Result:
    try:
        return write_kubelet(context, restart=True)
    except ModuleFailed as error:
        raise NodenameError(
            f"{error} The kubelet program stays at {context.host.tool('kubelet')} and the Node stays cordoned. "
            "Fix the cause and run again, or install the earlier kubelet."
        ) from None


@step("upgrade.wait", Place.DELEGATE, Effect.SAFEGUARDS)
def wait_for_upgrade(context: Context) -> Result:
    return wait_until_ready(context, context.decision.version)


@step("upgrade.end", Place.DELEGATE, Effect.CHANGES)
def end_upgrade(context: Context) -> Result:
    context.api(node_changes.annotate, context.decision.name, {UPGRADING: None})
    return {"changed": True}


@step("upgrade.publish", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def refresh_parameter(context: Context) -> Result:
    try:
        return publish(context, context.api)
    except NodenameError as error:
        raise NodenameError(
            f"{context.settings.join_parameter} was not refreshed: {error} Then run nodename.kube.publish_join."
        ) from None


class Upgrade(rolling.RollingWorkflow):
    name = upgrade_plan.OWNER
    api = ApiPolicy.NAMED
    cluster_parts = (*SHARED_PARTS, "version", "dns", "apiservers", "etcd_images", "kubeadm_config")
    work = Work.RUNS_KUBEADM
    components = COMPONENTS

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        rolling.check_hosts(fleet)
        decide_names(fleet, others)
        upgrade_plan.plan_fleet(fleet, check)
