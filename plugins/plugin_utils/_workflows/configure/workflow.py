"""Steps that write what differs. On a host that is as it should be they run nothing."""

from __future__ import annotations

import json
from typing import Any, Mapping

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ..._components import kube_proxy_plan, kubeadm_plan, kubelet_plan
from ..._components.cluster_plan import Repair
from ..._components.kubeadm_config import HEADER
from ..base.context import ModuleFailed, Step, diff


def write_files(step: Step, texts: Mapping[str, str], **options: Any) -> dict[str, Any]:
    """kubeadm's files may hold a token, so they are for root alone."""
    old = step.host.snapshot["files"]
    files = [
        {
            "path": path,
            "digest": old.get(path, {}).get("digest"),
            "mode": kubeadm_plan.MODE if text.startswith(HEADER) else None,
        }
        for path, text in texts.items()
    ]
    if files or options.get("restart"):
        step.change_host("host_files", root=step.settings.root, files=files, texts=texts, **options)
    return step.outcome([diff(path, old.get(path, {}).get("text", ""), text) for path, text in texts.items()])


def kubelet(step: Step) -> dict[str, Any]:
    """An upgrade restarts the kubelet even if no file changes, to start the new program."""
    host = step.host
    texts, service = kubelet_plan.plan(host, step.decision)
    live = host.settled and host.layout.installed and not host.settings.sandbox
    owed = host.has(paths.RESTART_JOURNAL) or step.variables.get("__kubelet_restart")
    if not live or not (texts or owed or kubelet_plan.runs_otherwise(host, service)):
        return write_files(step, texts)
    port, timeout = kubelet_plan.healthz_port(host), host.settings.restart_timeout
    try:
        return {**write_files(step, texts, restart="kubelet", healthz_port=port, timeout=timeout), "changed": True}
    except ModuleFailed as error:
        if not step.variables.get("__kubelet_restart"):
            raise
        raise NodenameError(
            f"{error} The kubelet program stays at {host.tool('kubelet')} and the Node stays cordoned. Mend the cause "
            "and run again, or install the earlier kubelet."
        ) from None


def validate_kubeadm(step: Step) -> dict[str, Any]:
    plan, settings = kubeadm_plan.plan(step.host, step.decision), step.settings
    if plan.validate:
        step.module(
            "host_files", root=settings.root, validate=plan.validate, version=plan.version, bin_dir=settings.bin_dir
        )
    return {}


def kubeadm(step: Step) -> dict[str, Any]:
    return write_files(step, kubeadm_plan.plan(step.host, step.decision).texts)


def kube_proxy(step: Step) -> dict[str, Any]:
    texts = kube_proxy_plan.plan(step.host, step.decision.name)
    return write_files(step, texts, restart="kube-proxy" if texts and not step.settings.sandbox else None)


def repair_cluster(step: Step) -> dict[str, Any]:
    """`target` is the role whose repairs to make."""
    planned = json.loads(step.task_vars["__resolve_fleet"]["repairs"])
    repairs = [Repair(*repair) for repair in planned.get(step.args["target"], [])]
    if repairs and not step.check:
        patches = [{"object": repair.object, "patch": repair.patch} for repair in repairs]
        step.api(step.decision.plan["route"], "patch", {"patches": patches})
    return step.outcome([diff(repair.object, repair.before, repair.after) for repair in repairs])
