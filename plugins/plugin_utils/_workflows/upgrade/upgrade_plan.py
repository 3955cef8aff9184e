"""Work out from the cluster itself what is left of an upgrade, and refuse one that is not safe."""

from __future__ import annotations

from typing import Any, Mapping

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._kube.discovery import configured_version
from ....module_utils._kube.nodes import Node
from ..._audit import checks
from ..._components import kubeadm_history, kubelet_plan, programs_plan, removed_flags
from ..._model.cluster import Cluster
from ..._model.findings import known_codes
from ..._model.host import Host
from ..._model.settings import Settings
from ..._model.versions import KUBELET_SKEW, check_kubelet_fits, check_kubelets_keep_up, check_step, minor, release
from ..._naming.fleet import Decision, Fleet
from ..install.install_plan import require_kubeadm, require_real

OWNER = "upgrade"
# With these a host would come back as another Node, or the wrong one would be drained.
_NEVER_IGNORED = {"name_invalid", "kubelet_certificate_mismatch", "name_will_change", "node_missing", "node_stale"}
# The upgrade finishes these itself, or has its own rules for them.
_OWN_BUSINESS = {"upgrade_unfinished", "cordon_left", "version_skew"}


def _preflight(fleet: Fleet) -> None:
    hosts = {host.name: host for host, _ in fleet.decided()}
    for first in list(hosts.values())[:1]:
        ignored = (known_codes(first.settings.ignore) - _NEVER_IGNORED) | _OWN_BUSINESS
        for host, found in checks.audit(hosts, fleet.cluster, {}, ignored, whole=False).all_findings():
            with fleet.about(host):
                if found.severity == "error":
                    raise NodenameError(f"{found.code}: {found.message}.".replace("..", "."))


def _target(fleet: Fleet) -> str:
    versions = {host.settings.version for host, _ in fleet.decided()}
    if "" in versions or len(versions) > 1:
        given = ", ".join(sorted(version or "unset" for version in versions))
        raise NodenameError(f"kube_version is {given}. Set it to the one version to upgrade to, as in 1.34.3.")
    return next(iter(versions), "")


def _finished(node: Node, apiservers: dict[str, str], target: str) -> bool:
    at_target = release(node["kubelet_version"]) == target == apiservers.get(node["name"], target)
    return at_target and not node["upgrading_to"] and node["cordoned_by"] != OWNER


def _check_versions(node: Node, cluster: Cluster, selected: set[str], target: str) -> None:
    apiservers = cluster.part("apiservers") or {"": cluster.part("version")}
    if node["name"] in apiservers:
        for name, version in apiservers.items():
            check_step(f"the API server on {name}", version, target)
        kubelets = {each["name"]: each["kubelet_version"] for each in cluster.nodes if each["kubelet_version"]}
        check_kubelets_keep_up(target, kubelets)
    else:
        check_kubelet_fits(target, [target if name in selected else held for name, held in apiservers.items()])
    check_step("its kubelet", node["kubelet_version"], target, KUBELET_SKEW)


def _check_kubeadm_step(host: Host, node: Node, target: str) -> None:
    """Each version of kubeadm clears up after the one before. One that is already installed has yet to run."""
    held = host.tool("kubeadm")
    if held and minor(held) < minor(target):
        check_step("its kubeadm", held, target)
    else:
        check_step("its kubelet", node["kubelet_version"], target)


def _kubeadm_is_through(host: Host, node: Node, cluster: Cluster, target: str) -> bool:
    """The drain comes after kubeadm, so a cordon of ours speaks for it, if the cluster agrees. On a worker kubeadm
    is quick, and is run again."""
    marked = node["unschedulable"] and node["cordoned_by"] == OWNER and node["upgrading_to"] == target
    apiserver = (cluster.part("apiservers") or {}).get(node["name"])
    return marked and host.tool("kubeadm") == apiserver == target and _applied(cluster, target)


def _applied(cluster: Cluster, target: str) -> bool:
    return configured_version(cluster.part("kubeadm_config") or "") in ("", target)


def kubeadm_arguments(host: Host) -> list[str]:
    """kubeadm forgets patches, and would write the static pods and the kubelet's configuration without them."""
    given = host.settings.upgrade_args
    if any(argument.partition("=")[0] in ("--patches", "--config") for argument in given):
        return given
    folders = kubeadm_history.patch_folders(host)
    if len(folders) > 1:
        raise NodenameError(
            f"its kubeadm files name several folders of patches: {', '.join(folders)}. "
            "Give the right one as --patches in nodename_upgrade_args."
        )
    return [*(f"--patches={folder}" for folder in folders), *given]


def _pauses(settings: Settings) -> dict[str, int]:
    return {
        "ask_to_upgrade": settings.confirm_before,
        "wait_to_upgrade": settings.pause_before,
        "ask_to_uncordon": settings.confirm_after,
        "wait_to_uncordon": settings.pause_after,
    }


def batch_pause(plans: Mapping[str, Mapping[str, Any]], verb: str) -> dict[str, Any]:
    """From a batch's plans by node name: a question if any host asks for one, or else the longest wait."""
    pending = {name: plan for name, plan in plans.items() if plan["pending"]}
    if any(plan[f"ask_to_{verb}"] for plan in pending.values()):
        return {"prompt": f"Press Enter to {verb} {', '.join(pending)}, or Ctrl+C to stop"}
    seconds = max((plan[f"wait_to_{verb}"] for plan in pending.values()), default=0)
    return {"seconds": seconds} if seconds else {}


def _plan_host(fleet: Fleet, host: Host, decision: Decision, node: Node, target: str) -> None:
    if not host.joined:
        raise NodenameError("it has not joined the cluster. Run nodename.kube.install, or leave it out with --limit.")
    if host.has(paths.APISERVER_MANIFEST) != host.control_plane:
        where = "in" if host.control_plane else "not in"
        raise NodenameError(f"it is {where} kube_control_plane, which its static pods contradict. Correct its group.")
    pending = not _finished(node, fleet.cluster.part("apiservers") or {}, target)
    # A control plane works through its own API server when the endpoint drops.
    route = host.name if host.control_plane else fleet.cluster.route
    decision.plan.update(
        founder=False, pending=pending, version=target, route=route, apply=False, was_ready=node["ready"]
    )
    decision.plan["kubeadm"] = not _kubeadm_is_through(host, node, fleet.cluster, target)
    if pending:
        _check_kubeadm_step(host, node, target)
        removed_flags.check(kubelet_plan.plan(host, decision)[1], target)
        if host.files.read(paths.KUBEADM_FLAGS) is None:
            raise NodenameError(f"{paths.KUBEADM_FLAGS} is missing, and kubeadm needs it. Restore it, or join again.")
        decision.plan["source"] = programs_plan.source(host, target)
        programs_plan.plan(host, target, decision.plan["source"])
        kubeadm_arguments(host)
        decision.plan.update(_pauses(host.settings))


def _choose_leader(fleet: Fleet, target: str) -> None:
    """One control plane runs `kubeadm upgrade apply`, and the others `kubeadm upgrade node`."""
    apiservers = fleet.cluster.part("apiservers") or {}
    upgraded = [node for node in fleet.cluster.nodes if apiservers.get(node["name"]) == target]
    drained = any(_finished(node, apiservers, target) or node["cordoned_by"] == OWNER for node in upgraded)
    if not (drained and _applied(fleet.cluster, target)):
        waiting = [decision for host, decision in fleet.decided() if host.control_plane and decision.plan["pending"]]
        for decision in waiting[:1]:
            decision.plan["apply"] = True


def plan(fleet: Fleet) -> None:
    for host, _ in fleet.decided():
        with fleet.about(host.name):
            require_kubeadm(host, "upgrade")
    fleet.stop_on_problems()
    with fleet.about(""):
        target = _target(fleet)
        _preflight(fleet)
        fleet.cluster.require()
    fleet.stop_on_problems()
    selected = {decision.name for _, decision in fleet.decided()}
    for host, decision in fleet.decided():
        with fleet.about(host.name):
            node = fleet.cluster.node(decision.name)
            if not node:  # the audit stops short of the Node of a host that it cannot check
                raise NodenameError(f"the cluster has no Node {shown(decision.name)}. Run nodename.kube.audit.")
            _check_versions(node, fleet.cluster, selected, target)
            require_real(host, "upgrade")
            _plan_host(fleet, host, decision, node, target)
    fleet.stop_on_problems()
    _choose_leader(fleet, target)
