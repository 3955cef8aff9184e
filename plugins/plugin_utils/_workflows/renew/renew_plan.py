"""Work out which certificates are due, from their files and from what the components serve."""

from __future__ import annotations

import json
import posixpath
import time
from dataclasses import dataclass, field

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.text import listed
from ....module_utils._core.workflow_names import RENEW
from ..._audit import expiry_checks
from ..._components import kubeadm_config
from ..._edit import yaml_files
from ..._installers.kubeadm import SIGNERS
from ..._installers.registry import layout_of
from ..._model.cluster import Cluster, through_host
from ..._model.decision import Decision
from ..._model.host import Host
from ..._naming.fleet import Fleet
from ..._operations.guard import rules
from ..._operations.guard.hosts import is_control_plane
from ..._operations.join.join_plan import cluster_version, require_real
from ..._operations.kubeconfig import KubeconfigPlan

# What a new certificate takes from the cluster's settings.
_INHERITED = ("certificateValidityPeriod", "encryptionAlgorithm")
_ETCD_CA = f"{paths.PKI}/etcd/ca"


@dataclass
class RenewPlan(KubeconfigPlan):
    pending: bool = False
    # A control plane that is locked out. It gets its certificates before the rollout, which needs the API.
    rescue: bool = False
    api_is_down: bool = False
    # Whether the kubelet gets a certificate, and whether it is restarted.
    kubelet: bool = False
    restart_kubelet: bool = False
    # As `kubeadm certs renew` names them.
    certificates: list[str] = field(default_factory=list)
    # The components that run with older credentials than their files have.
    stale: list[str] = field(default_factory=list)
    # When the first of those that are due expires, or 0.
    expires: int = 0
    # For kubeadm.
    config: str = ""


def kubeadm_name(path: str) -> str:
    return (
        posixpath.relpath(path, paths.PKI if path.endswith(".crt") else paths.KUBERNETES)
        .removesuffix(".crt")
        .replace("/", "-")
    )


def _own(host: Host) -> dict[str, int]:
    """When each certificate that kubeadm has signed expires. Those of an external etcd are its administrator's."""
    stacked = host.has(paths.ETCD_MANIFEST)
    found = {
        path: dates for path, dates in host.snapshot["dates"].items() if path in SIGNERS and is_control_plane(host)
    }
    for path in [path for path, dates in found.items() if "error" in dates]:
        raise NodenameError(
            f"cannot renew {path}: {found[path]['error']}. Restore it, or make a new one with `kubeadm init phase`."
        )
    return {path: dates["end"] for path, dates in found.items() if stacked or SIGNERS[path] != _ETCD_CA}


def _kubelet_end(host: Host) -> int:
    """0 if its certificate is lost."""
    return host.snapshot["dates"].get(host.certificate_file, {}).get("end", 0) if host.snapshot["has_kubeconfig"] else 0


def is_locked_out(host: Host) -> bool:
    """Whether it is a control plane with a certificate that has expired, in a file or in use."""
    if not (host.snapshot and host.has(paths.APISERVER_MANIFEST)):
        return False
    ends = [dates.get("end", 0) for path, dates in host.snapshot["dates"].items() if path in SIGNERS]
    served = any(each["expired"] for each in host.snapshot.get("components", {}).values())
    return served or min([*ends, _kubelet_end(host)]) < time.time()


def _require_signers(fleet: Fleet, host: Host, due: list[str], now: float) -> None:
    for signer in dict.fromkeys([f"{paths.PKI}/ca", *(SIGNERS[path] for path in due)]):
        if not host.has(f"{signer}.key"):
            raise NodenameError(
                f"there is no {signer}.key, so the cluster has an external CA, which alone can sign its certificates. "
                "`kubeadm certs generate-csr` makes the requests for it."
            )
        end = host.snapshot["dates"].get(f"{signer}.crt", {}).get("end", 0)
        remedy = "kubeadm renews no authority, so follow Kubernetes' guide Manual Rotation of CA Certificates."
        if end < now:
            raise NodenameError(f"the authority {signer}.crt has expired, or cannot be read. {remedy}")
        if end - now < host.settings.certificate_days * expiry_checks.DAY:
            fleet.note(host.name, f"the authority {signer}.crt expires on {expiry_checks.in_words(end)}. {remedy}")


def _config(host: Host, decision: Decision, cluster: Cluster) -> str:
    """The overrides come before the cluster's settings, which cannot be read while the API is down."""
    held = yaml_files.document(cluster.part("kubeadm_config") or "", "the ConfigMap kubeadm-config")
    given = {**held, **kubeadm_config.overrides(host.settings).get("ClusterConfiguration", {})}
    endpoint = (cluster.part("endpoint") or {}).get("endpoint") or host.settings.api_endpoint
    settings = {key: given[key] for key in _INHERITED if given.get(key) and is_control_plane(host)}
    version = host.tool("kubeadm") if is_control_plane(host) else cluster_version(cluster)
    shared = {"ClusterConfiguration": {**settings, **({"controlPlaneEndpoint": endpoint} if endpoint else {})}}
    return kubeadm_config.for_phases(host, decision.name, version, shared) if version else ""


def _plan_control_plane(fleet: Fleet, host: Host, plan: RenewPlan, now: float) -> list[int]:
    """Returns when those that are due expire."""
    if not (host.has(paths.APISERVER_MANIFEST) and host.control_plane and host.tool("kubeadm")):
        raise NodenameError(
            "a control plane needs kubeadm, its static pods and a place in kube_control_plane. Correct that."
        )
    horizon, components = now + host.settings.certificate_days * expiry_checks.DAY, host.snapshot["components"]
    due = {path: end for path, end in _own(host).items() if host.settings.renew_all or end < max(horizon, now)}
    _require_signers(fleet, host, list(due), now)
    plan.certificates = list(map(kubeadm_name, due))
    plan.stale = [name for name, each in components.items() if each["stale"]]
    # An interrupted rescue, or a renewal by hand, leaves new files and a control plane that is still down.
    halted = plan.api_is_down and (plan.stale or not all(each["running"] for each in components.values()))
    plan.rescue = bool(halted or is_locked_out(host))
    if plan.api_is_down and (problem := rules.copied_control_plane(host, layout_of(host).provider_id())):
        raise NodenameError(problem)
    return list(due.values())


def _plan_host(fleet: Fleet, host: Host, decision: Decision, now: float) -> RenewPlan:
    cluster, kubelet_end = fleet.cluster, _kubelet_end(host)
    if host.pending:
        raise NodenameError("its init or join is unfinished. Run nodename.kube.install first.")
    plan = RenewPlan(saves_kubeconfig=bool(host.settings.save_kubeconfig), api_is_down=not cluster.live)
    if not host.joined:
        fleet.note(host.name, "it has not joined the cluster, or was reset, and so has no certificate to renew.")
        return plan
    plan.kubelet = not kubelet_end or expiry_checks.needs_renewal(host, host.certificate_file, now)
    plan.restart_kubelet = plan.kubelet or host.has(paths.RESTART_JOURNAL)
    ends = _plan_control_plane(fleet, host, plan, now) if is_control_plane(host) else []
    if plan.kubelet and cluster.live and (problem := rules.no_claim(cluster.node(decision.name), decision.name, host)):
        raise NodenameError(problem)
    plan.expires = min([*ends, *([kubelet_end] if plan.kubelet and kubelet_end else [])], default=0)
    plan.pending = bool(plan.certificates or plan.stale or plan.restart_kubelet or plan.rescue)
    plan.config = _config(host, decision, cluster) if plan.pending else ""
    return plan


def plan_fleet(fleet: Fleet) -> None:
    plans: dict[str, RenewPlan] = {}
    for host, decision in fleet.decided():
        with fleet.ruling_out(host.name):
            layout_of(host).require_allowed(RENEW)
            require_real(host, RENEW)
            plans[host.name] = _plan_host(fleet, host, decision, time.time())
    fleet.stop_on_problems()
    rescued = [name for name, plan in plans.items() if plan.rescue]
    if not (fleet.cluster.live or rescued):
        remedy = (
            " If the control planes' certificates have expired, include them in the run."
            if fleet.cluster.failures
            else ""
        )
        raise NodenameError(f"{fleet.cluster.silence}{remedy} Nothing was changed.")
    for host, decision in fleet.decided():
        decision.route = (
            host.name
            if host.control_plane and host.joined
            else fleet.cluster.route
            if fleet.cluster.live
            else rescued[0]
        )
    if unsigned := [
        host.name for host, decision in fleet.decided() if plans[host.name].kubelet and not through_host(decision.route)
    ]:
        fleet.report(
            "", f"Only a control plane can sign a certificate for {listed(unsigned)}. List one in kube_control_plane."
        )
    fleet.plans.update(plans)
    fleet.shared["idle"] = json.dumps([name for name, plan in plans.items() if not plan.pending])
    fleet.shared.update({"rescue": json.dumps(rescued)} if rescued else {})
