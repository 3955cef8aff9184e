"""Try every plan on the controller, so that no host is written to unless all can be."""

from __future__ import annotations

import json
from typing import Collection

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._core.text import listed
from .._installers.registry import layout_of
from .._model.cluster import through_host
from .._model.decision import Decision
from .._model.host import Host
from .._model.settings import Settings
from .._naming.fleet import Fleet
from . import cluster_plan, kube_proxy_plan, kubeadm_plan, kubelet_plan, kubelet_start
from .cluster_plan import Repair


def resumes_init(host: Host) -> bool:
    """The marker alone shows nothing: the host may have been reset since, and a cluster started elsewhere."""
    return host.has(paths.INIT_PENDING) and host.has(paths.APISERVER_MANIFEST)


def initialises(fleet: Fleet, host: Host) -> bool:
    """The first control plane initialises the cluster, unless there already is one."""
    if resumes_init(host):
        return True
    if fleet.control_planes[:1] != [host.name] or fleet.cluster.live:
        return False
    return host.joined or not any(fleet.hosts[name].joined for name in fleet.control_planes if name in fleet.hosts)


def _kubelet_has_work(fleet: Fleet, host: Host, decision: Decision) -> bool:
    """A run that is to start a kubelet which is known to fail is refused. Any other only warns."""
    texts, service = kubelet_plan.plan(host, decision)
    work = bool(texts) or kubelet_plan.is_behind(host, service)
    if not decision.programs_source:  # a new kubelet has been checked with its plan
        start = kubelet_start.as_installed(host, decision, fleet.cluster, service)
        if problem := kubelet_start.problem(start):
            if start.version and (decision.old_names or (work and kubelet_plan.can_restart(host))):
                raise NodenameError(problem)
            fleet.note(host.name, problem)
    return work


def _has_work(fleet: Fleet, host: Host, decision: Decision, components: Collection[str]) -> bool:
    """Every plan is made, so that each can refuse. A file with a secret may seem to differ when it does not."""
    work: list[object] = []
    if "kubelet" in components:
        work.append(_kubelet_has_work(fleet, host, decision))
    if "kubeadm" in components:
        work.append(kubeadm_plan.plan(host, decision).texts)
    if "kube_proxy" in components:
        work.append(kube_proxy_plan.plan(host, decision.name))
    return any(work)


def check_hosts(fleet: Fleet, components: Collection[str]) -> list[str]:
    """Returns the hosts on which something may have to be written or restarted."""
    changing = []
    for host, decision in fleet.decided() if components else ():
        with fleet.about(host.name):
            layout_of(host).installer.require_writable(host, layout_of(host).service)
            if decision.initialises is None:
                decision.initialises = initialises(fleet, host)
            changing += [host.name] if _has_work(fleet, host, decision, components) else []
    return changing


def batches(fleet: Fleet) -> dict[str, list[str]]:
    """The batch sizes that are set. Ansible itself would overlook one in the inventory."""
    found = {}
    for setting in ("batch", "join_batch"):
        given: dict[str, list[str]] = {}
        for host, _ in fleet.decided():
            with fleet.about(host.name):
                if sizes := getattr(host.settings, setting):
                    given.setdefault(",".join(sizes), []).append(host.name)
                    found[setting] = sizes
        with fleet.about(""):
            if len(given) > 1:
                values = " but ".join(f"{sizes} for {listed(hosts)}" for sizes, hosts in given.items())
                raise NodenameError(f"{vars(Settings)[setting].variable} is {values}. Give one value, or use --limit.")
    return found


def repairs(fleet: Fleet, components: Collection[str]) -> dict[str, list[Repair]]:
    """By component. A cluster is changed only if it is evidently the hosts' own."""
    cluster = fleet.cluster
    real = [(host, decision) for host, decision in fleet.decided() if not host.settings.sandbox]
    members = [decision for host, decision in real if host.joined and cluster.node(decision.name)]
    found: dict[str, list[Repair]] = {}
    if real and (members or through_host(cluster.route)):
        with fleet.about(""):
            if "kubelet" in components:
                found["kubelet"] = list(cluster_plan.kubelet(cluster, members))
            if "kube_proxy" in components and any(host.settings.kube_proxy == "daemonset" for host, _ in real):
                found["kube_proxy"] = list(cluster_plan.kube_proxy(cluster))
    return found


def share_repairs(fleet: Fleet, components: Collection[str]) -> None:
    fleet.shared["repairs"] = json.dumps(repairs(fleet, components))
