"""Steps that write what differs. On a host that is as it should be they run nothing."""

from __future__ import annotations

import json
from functools import partial
from typing import Callable, Mapping

from ....module_utils._core.results import Result
from ....module_utils._host.writer import PlannedFile
from ....module_utils._kube.node_changes import Patch
from ..._components import kube_proxy_plan, kubeadm_plan, kubelet_plan
from ..._components.cluster_plan import Repair
from ..._components.kubeadm_config import HEADER
from ..._engine.context import Context
from ..._engine.output import diff
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import COMPONENTS, SHARED_PARTS, Workflow
from ..._operations.guard import hosts
from ..._operations.own_node import record_own_accounts
from ..._operations.resolve.guarded import site


def write_files(context: Context, texts: Mapping[str, str], write: Callable[..., object] | None = None) -> Result:
    """kubeadm's files may hold a token, so they are for root alone. `write` also restarts something, files or none."""
    old = context.host.snapshot["files"]
    files = [
        PlannedFile(
            path=path,
            digest=old[path]["digest"] if path in old else None,
            mode=kubeadm_plan.MODE if text.startswith(HEADER) else None,
        )
        for path, text in texts.items()
    ]
    if files or write:
        (write or partial(context.change_host, "host_files"))(root=context.settings.root, files=files, texts=texts)
    return context.outcome([diff(path, old[path]["text"] if path in old else "", text) for path, text in texts.items()])


def write_kubelet(context: Context, restart: bool) -> Result:
    """With `restart`, a joined host's kubelet restarts even if no file changes."""
    host = context.host
    texts, service = kubelet_plan.plan(host, context.decision)
    supervisor = host.snapshot["supervisor"]
    if texts and supervisor and supervisor["running"] and not host.joined:
        unit = supervisor["unit"]
        context.notes.append(f"{unit} is trying to join with its old settings. On the host: systemctl restart {unit}")
    if not (kubelet_plan.can_restart(host) if texts or restart else kubelet_plan.is_behind(host, service)):
        return write_files(context, texts)
    port, timeout = kubelet_plan.healthz_port(host), host.settings.restart_timeout
    decision = context.decision
    stops_pods = bool(restart or supervisor) and decision.route is not None and not context.check
    given = (site(context, decision.route), host, decision.name, stops_pods)
    written = write_files(context, texts, partial(hosts.restart_kubelet, *given, healthz_port=port, timeout=timeout))
    return {**written, "changed": True}


@step("configure.validate_kubeadm", Place.HOST, Effect.READS)
def validate_kubeadm(context: Context) -> Result:
    plan, settings = kubeadm_plan.plan(context.host, context.decision), context.settings
    if plan.validate:
        context.module(
            "host_files", root=settings.root, validate=plan.validate, version=plan.version, bin_dir=settings.bin_dir
        )
    return {}


@step("configure.kubeadm", Place.HOST, Effect.PREVIEWS)
def configure_kubeadm(context: Context) -> Result:
    return write_files(context, kubeadm_plan.plan(context.host, context.decision).texts)


@step("configure.repair_cluster", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def repair_cluster(context: Context, component: str) -> Result:
    planned = json.loads(context.task_vars["__resolve_fleet"]["repairs"])
    repairs = [Repair(*repair) for repair in planned.get(component, [])]
    if repairs and not context.check:
        context.api("patch", patches=[Patch(object=repair.object, patch=repair.patch) for repair in repairs])
    if component == "kubelet":
        record_own_accounts(context)
    return context.outcome([diff(repair.object, repair.before, repair.after) for repair in repairs])


@step("configure.kubelet", Place.HOST, Effect.PREVIEWS)
def configure_kubelet(context: Context) -> Result:
    return write_kubelet(context, restart=False)


@step("configure.kube_proxy", Place.HOST, Effect.PREVIEWS)
def configure_kube_proxy(context: Context) -> Result:
    texts = kube_proxy_plan.plan(context.host, context.decision.name)
    restart = partial(context.change_host, "host_files", restart="kube-proxy")
    return write_files(context, texts, restart if texts and not context.settings.sandbox else None)


class Configure(Workflow):
    name = "configure"
    steps = (validate_kubeadm, configure_kubeadm, repair_cluster, configure_kubelet, configure_kube_proxy)
    cluster_parts = SHARED_PARTS
    components = COMPONENTS
    repairs_cluster = True
    has_batches = True
    skips_converged = True


class ConfigureOne(Workflow):
    """The role of one component, which runs the steps of `Configure` that concern it."""

    repairs_cluster = True

    def __init__(self, component: str, *cluster_parts: str) -> None:
        self.name, self.components, self.cluster_parts = component, (component,), cluster_parts
