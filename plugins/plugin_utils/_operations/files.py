"""Write a host's files, and restart what reads them."""

from __future__ import annotations

from typing import Mapping

from ...module_utils._core.results import Result
from ...module_utils._host import writer
from ...module_utils._host.writer import PlannedFile
from .._components import kubeadm_plan, kubelet_plan
from .._components.kubeadm_config import HEADER
from .._engine.context import Context
from .._engine.output import diff
from .._model.host import Host
from .guard import hosts


def planned_files(host: Host, texts: Mapping[str, str]) -> list[PlannedFile]:
    """kubeadm's files may hold a token, so they are for root alone."""
    old = host.snapshot["files"]
    return [
        PlannedFile(
            path=path,
            digest=old[path]["digest"] if path in old else None,
            mode=kubeadm_plan.MODE if text.startswith(HEADER) else None,
        )
        for path, text in texts.items()
    ]


def _outcome(context: Context, texts: Mapping[str, str]) -> Result:
    old = context.host.snapshot["files"]
    return context.outcome([diff(path, old[path]["text"] if path in old else "", text) for path, text in texts.items()])


def write_files(context: Context, texts: Mapping[str, str], reader: str = "") -> Result:
    """`reader` is a unit other than the kubelet's, which is restarted if it runs."""
    if texts:
        context.machine.change(
            writer.write_files, context.settings.root, planned_files(context.host, texts), texts, reader
        )
    return _outcome(context, texts)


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
    hosts.restart_kubelet(context, planned_files(host, texts), texts, stops_pods=bool(restart or supervisor))
    return {**_outcome(context, texts), "changed": True}
