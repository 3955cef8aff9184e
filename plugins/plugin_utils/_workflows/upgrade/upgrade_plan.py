"""Work out from the cluster itself what is left of an upgrade, and refuse one that is not safe."""

from __future__ import annotations

import contextlib
import json
from dataclasses import dataclass
from typing import Mapping, NamedTuple

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.results import Result
from ....module_utils._core.text import sentences
from ....module_utils._core.workflow_names import UPGRADE
from ....module_utils._kube.discovery import configured_version
from ....module_utils._kube.nodes import Node
from ..._audit import checks
from ..._components import kubeadm_history, kubelet_start, programs_plan
from ..._installers.registry import layout_of
from ..._model.cluster import Cluster
from ..._model.decision import Decision, Plan
from ..._model.findings import known_codes
from ..._model.host import Host
from ..._model.versions import KUBELET_SKEW, check_kubelet_fits, check_kubelets_keep_up, check_step, minor, release
from ..._naming.fleet import Fleet
from ..._operations.etcd import stacked_etcd
from ..._operations.join.join_plan import require_real
from . import hazards

OWNER = UPGRADE
# With these a host would come back as another Node, or the wrong one would be drained.
_NEVER_IGNORED = {"name_invalid", "kubelet_certificate_mismatch", "name_will_change", "node_missing", "node_stale"}
# The upgrade finishes these itself, or has its own rules for them.
_OWN_BUSINESS = {"upgrade_unfinished", "cordon_left", "version_skew"}


@dataclass
class UpgradePlan(Plan):
    pending: bool = False
    # That of the Node's kubelet.
    old_version: str = ""
    # Whether kubeadm has yet to run, and whether with `upgrade apply` rather than `upgrade node`.
    kubeadm: bool = False
    apply: bool = False
    # Whether the host runs an etcd that kubeadm is about to replace.
    snapshot: bool = False
    # Whether any look of this run found the Node Ready.
    was_ready: bool = False
    ask_to_upgrade: bool = False
    wait_to_upgrade: int = 0
    ask_to_uncordon: bool = False
    wait_to_uncordon: int = 0
    # The minor version for which a worker's place in the whole run has been checked.
    checked_minor: int = 0


class Outlook(NamedTuple):
    """What the user is told of the whole run. `left_behind` has the version of each Node that it leaves as it is."""

    left_behind: dict[str, str]
    nodes: int
    warnings: list[str]
    # By setting, the hosts that want a question.
    asking: dict[str, list[str]]


def batch_pause(plans: Mapping[str, UpgradePlan], before: str) -> Result:
    """From a batch's plans by node name: a question if any host asks for one, or else the longest wait."""
    wishes = {
        name: (plan.ask_to_upgrade, plan.wait_to_upgrade)
        if before == "upgrade"
        else (plan.ask_to_uncordon, plan.wait_to_uncordon)
        for name, plan in plans.items()
        if plan.pending
    }
    if any(ask for ask, _ in wishes.values()):
        return {"prompt": f"Press Enter to {before} {', '.join(wishes)}, or Ctrl+C to stop"}
    seconds = max((wait for _, wait in wishes.values()), default=0)
    return {"seconds": seconds} if seconds else {}


def _preflight(fleet: Fleet) -> None:
    hosts = {host.name: host for host, _ in fleet.decided()}
    for first in list(hosts.values())[:1]:
        ignored = (known_codes(first.settings.ignore) - _NEVER_IGNORED) | _OWN_BUSINESS
        for host, found in checks.audit(hosts, fleet.cluster, {}, ignored, whole=False).all_findings():
            with fleet.about(host):
                if found.severity == "error":
                    raise NodenameError(f"{found.code}: {found.message}.".replace("..", "."))


def _wanted_version(fleet: Fleet) -> str:
    versions = {host.settings.version for host, _ in fleet.decided()}
    if "" in versions or len(versions) > 1:
        given = ", ".join(sorted(version or "unset" for version in versions))
        raise NodenameError(f"kube_version is {given}. Set it to the one version to upgrade to, as in 1.34.3.")
    return next(iter(versions), "")


def _finished(node: Node, apiservers: dict[str, str], version: str) -> bool:
    at_version = release(node["kubelet_version"]) == version == apiservers.get(node["name"], version)
    return at_version and not node["upgrading_to"] and node["cordoned_by"] != OWNER


def _check_versions(node: Node, cluster: Cluster, selected: set[str], version: str) -> None:
    """`selected` are the Nodes that have the version by the time of this one's turn."""
    apiservers = cluster.part("apiservers") or {"": cluster.part("version")}
    if node["name"] in apiservers:
        for name, held in apiservers.items():
            check_step(f"the API server on {name}", held, version)
        kubelets = {each["name"]: each["kubelet_version"] for each in cluster.nodes if each["kubelet_version"]}
        check_kubelets_keep_up(version, kubelets)
    else:
        check_kubelet_fits(version, [version if name in selected else held for name, held in apiservers.items()])
    check_step("its kubelet", node["kubelet_version"], version, KUBELET_SKEW)


def _check_kubeadm_step(host: Host, node: Node, version: str) -> None:
    """Each version of kubeadm clears up after the one before. One that is already installed has yet to run."""
    held = host.tool("kubeadm")
    if held and minor(held) < minor(version):
        check_step("its kubeadm", held, version)
    else:
        check_step("its kubelet", node["kubelet_version"], version)


def _kubeadm_is_through(host: Host, node: Node, cluster: Cluster, version: str) -> bool:
    """The drain comes after kubeadm, so a cordon of ours speaks for it, if the cluster agrees. On a worker kubeadm
    is quick, and is run again."""
    marked = node["unschedulable"] and node["cordoned_by"] == OWNER and node["upgrading_to"] == version
    apiserver = (cluster.part("apiservers") or {}).get(node["name"])
    return marked and host.tool("kubeadm") == apiserver == version and _configured_for(cluster, version)


def _configured_for(cluster: Cluster, version: str) -> bool:
    return configured_version(cluster.part("kubeadm_config") or "") in ("", version)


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


def _plan_host(fleet: Fleet, host: Host, decision: Decision, node: Node, version: str) -> UpgradePlan:
    if not host.joined:
        raise NodenameError("it has not joined the cluster. Run nodename.kube.install, or leave it out with --limit.")
    if host.has(paths.APISERVER_MANIFEST) != host.control_plane:
        where = "in" if host.control_plane else "not in"
        raise NodenameError(f"it is {where} kube_control_plane, which its static pods contradict. Correct its group.")
    decision.initialises, decision.version = False, version
    # A control plane works through its own API server when the endpoint drops.
    decision.route = host.name if host.control_plane else fleet.cluster.route
    if _finished(node, fleet.cluster.part("apiservers") or {}, version):
        return UpgradePlan()
    _check_kubeadm_step(host, node, version)
    if host.files.read(paths.KUBEADM_FLAGS) is None:
        raise NodenameError(f"{paths.KUBEADM_FLAGS} is missing, and kubeadm needs it. Restore it, or join again.")
    kubeadm = not _kubeadm_is_through(host, node, fleet.cluster, version)
    kubelet_start.require_new(host, decision, fleet.cluster, rewritten=kubeadm)
    if kubeadm:
        hazards.check_kubeadm_release(host, decision.name, version)
    decision.programs_source = programs_plan.source(host, version)
    kubeadm_arguments(host)
    return UpgradePlan(
        pending=True,
        old_version=node["kubelet_version"],
        kubeadm=kubeadm,
        snapshot=kubeadm and host.control_plane and stacked_etcd(fleet.cluster),
        was_ready=node["ready"] or bool(host.earlier_plan.get("was_ready")),
        ask_to_upgrade=host.settings.confirm_before,
        wait_to_upgrade=host.settings.pause_before,
        ask_to_uncordon=host.settings.confirm_after,
        wait_to_uncordon=host.settings.pause_after,
        checked_minor=minor(version),
    )


def _is_applied(cluster: Cluster, version: str) -> bool:
    """One control plane runs `kubeadm upgrade apply`, and the others `kubeadm upgrade node`."""
    apiservers = cluster.part("apiservers") or {}
    upgraded = [node for node in cluster.nodes if apiservers.get(node["name"]) == version]
    drained = any(_finished(node, apiservers, version) or node["cordoned_by"] == OWNER for node in upgraded)
    return drained and _configured_for(cluster, version)


def _warnings(fleet: Fleet, plans: Mapping[str, UpgradePlan], version: str) -> list[str]:
    """The same hazards refuse the run where they are grave."""
    cluster = fleet.cluster
    found: dict[str, list[str]] = {}
    pending = [(host, decision, plans[host.name]) for host, decision in fleet.decided() if plans[host.name].pending]
    if any(plan.snapshot and hazards.replaces_etcd(host.settings.upgrade_args) for host, _, plan in pending):
        with fleet.about(""):
            found[hazards.etcd_warning(cluster, version)] = []
    for host, decision, plan in pending:
        with fleet.about(host.name):
            if plan.apply:
                hazards.check_kubeadm_accepts(cluster.nodes, version, host.settings.upgrade_args)
            if node := cluster.node(decision.name):
                found.setdefault(hazards.runtime_warning(node, version), []).append(host.name)
    return sentences({text: hosts for text, hosts in found.items() if text})


def _known_finished(node: Node, apiservers: dict[str, str], version: str) -> bool:
    with contextlib.suppress(NodenameError):  # a Node that has not reported yet has no version
        return _finished(node, apiservers, version)
    return False


def _outlook(fleet: Fleet, plans: Mapping[str, UpgradePlan], version: str) -> Outlook:
    selected, apiservers = {decision.name for _, decision in fleet.decided()}, fleet.cluster.part("apiservers") or {}
    left_behind = {
        node["name"]: node["kubelet_version"]
        for node in fleet.cluster.nodes
        if node["name"] not in selected and not _known_finished(node, apiservers, version)
    }
    asking = {
        "upgrade_node_confirm": [name for name, plan in plans.items() if plan.ask_to_upgrade],
        "upgrade_node_post_upgrade_confirm": [name for name, plan in plans.items() if plan.ask_to_uncordon],
    }
    asking = {setting: hosts for setting, hosts in asking.items() if hosts}
    return Outlook(left_behind, len(fleet.cluster.nodes), _warnings(fleet, plans, version), asking)


def plan_fleet(fleet: Fleet, check: bool = False) -> None:
    for host, _ in fleet.decided():
        with fleet.about(host.name):
            layout_of(host).require_allowed("upgrade")
    fleet.stop_on_problems()
    with fleet.about(""):
        version = _wanted_version(fleet)
        _preflight(fleet)
        fleet.cluster.require()
    fleet.stop_on_problems()
    plans: dict[str, UpgradePlan] = {}
    selected = {decision.name for _, decision in fleet.decided()}
    for host, decision in fleet.decided():
        with fleet.about(host.name):
            node = fleet.cluster.node(decision.name)
            if not node:  # the audit stops short of the Node of a host that it cannot check
                raise NodenameError(f"the cluster has no Node {shown(decision.name)}. Run nodename.kube.audit.")
            # In check mode the control planes are still old in a worker's batch, so the first play's word holds.
            foreseen = check and host.earlier_plan.get("checked_minor") == minor(version)
            ahead = set(fleet.cluster.part("apiservers") or ()) if foreseen else selected
            _check_versions(node, fleet.cluster, ahead, version)
            require_real(host, "upgrade")
            plans[host.name] = _plan_host(fleet, host, decision, node, version)
    fleet.stop_on_problems()
    waiting = [plan for name, plan in plans.items() if fleet.hosts[name].control_plane and plan.pending]
    if waiting and not _is_applied(fleet.cluster, version):
        waiting[0].apply = True
    fleet.plans.update(plans)
    fleet.shared["outlook"] = json.dumps(_outlook(fleet, plans, version))
