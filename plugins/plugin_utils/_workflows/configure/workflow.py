"""Steps that write what differs. On a host that is as it should be they run nothing."""

from __future__ import annotations

import json

from ....module_utils._core.results import Result
from ....module_utils._host import writer
from ....module_utils._kube import node_changes
from ....module_utils._kube.node_changes import Patch
from ..._components import fleet_plan, kube_proxy_plan, kubeadm_plan
from ..._components.cluster_plan import Repair
from ..._engine.context import Context
from ..._engine.output import diff
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import COMPONENTS, SHARED_PARTS, HostWorkflow, Work
from ..._naming.fleet import Fleet
from ..._operations.files import write_files, write_kubelet
from ..._operations.own_node import record_own_accounts
from ..._operations.resolve.variables import DECIDED


@step("configure.validate_kubeadm", Place.HOST, Effect.READS)
def validate_kubeadm(context: Context) -> Result:
    plan, settings = kubeadm_plan.plan(context.host, context.decision), context.settings
    if plan.validate:
        context.machine.run(writer.validate, settings.root, plan.validate, plan.version, settings.bin_dir)
    return {}


@step("configure.kubeadm", Place.HOST, Effect.PREVIEWS)
def configure_kubeadm(context: Context) -> Result:
    return write_files(context, kubeadm_plan.plan(context.host, context.decision).texts)


@step("configure.repair_cluster", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def repair_cluster(context: Context, component: str) -> Result:
    planned = json.loads(context.read(DECIDED)["shared"]["repairs"])
    repairs = [Repair(*repair) for repair in planned.get(component, [])]
    if repairs and not context.check:
        context.api(node_changes.patch, [Patch(object=repair.object, patch=repair.patch) for repair in repairs])
    # A cluster that is being installed may not exist yet.
    if component == "kubelet" and context.workflow.work is not Work.RUNS_KUBEADM:
        record_own_accounts(context)
    return context.outcome([diff(repair.object, repair.before, repair.after) for repair in repairs])


@step("configure.kubelet", Place.HOST, Effect.PREVIEWS)
def configure_kubelet(context: Context) -> Result:
    return write_kubelet(context, restart=False)


@step("configure.kube_proxy", Place.HOST, Effect.PREVIEWS)
def configure_kube_proxy(context: Context) -> Result:
    texts = kube_proxy_plan.plan(context.host, context.decision.name)
    return write_files(context, texts, "" if context.settings.sandbox else "kube-proxy")


class ConfigureOne(HostWorkflow):
    """The role of one component, which runs the steps of `Configure` that concern it."""

    work = Work.WRITES

    def arrange(self, fleet: Fleet, changing: list[str]) -> None:
        fleet_plan.share_repairs(fleet, self.components)


class ConfigureKubelet(ConfigureOne):
    name = "kubelet"
    components = (name,)
    cluster_parts = ("kubelet_config",)


class ConfigureKubeadm(ConfigureOne):
    name = "kubeadm"
    components = (name,)


class ConfigureKubeProxy(ConfigureOne):
    name = "kube_proxy"
    components = (name,)
    cluster_parts = ("kube_proxy", "kube_proxy_config")


class Configure(ConfigureOne):
    name = "configure"
    components = COMPONENTS
    cluster_parts = SHARED_PARTS

    def arrange(self, fleet: Fleet, changing: list[str]) -> None:
        """The later plays leave out the hosts that need no change. One stays, for the tasks that repair the cluster."""
        super().arrange(fleet, changing)
        fleet.batches = {**fleet_plan.batches(fleet), "changing": changing or list(fleet.hosts)[:1]}
