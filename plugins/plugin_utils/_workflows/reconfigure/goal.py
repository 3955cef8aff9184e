"""What the whole run is to reach, and what rules it out before any host is asked."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import NamedTuple

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.text import listed
from ....module_utils._core.workflow_names import RECONFIGURE
from ..._components import overrides, setting_limits, setting_paths
from ..._components.overrides import CLUSTER_KIND, SHARED, Record
from ..._components.setting_paths import Path, Values
from ..._installers.layout import KUBELET_KIND
from ..._installers.registry import layout_of
from ..._model.cluster import Cluster
from ..._model.decision import Plan
from ..._model.host import Host
from ..._model.settings import Settings
from ..._model.versions import minor
from ..._naming.fleet import Fleet
from ..._operations.guard.hosts import is_control_plane
from ..._operations.join.join_plan import cluster_version, require_real

# The first kubeadm that can check a configuration.
_OLDEST = 28


@dataclass
class ReconfigurePlan(Plan):
    # Whether an interrupted run has left a static pod with files that it has not been seen to run with.
    settle: bool = False
    # Whether that run has left the Node cordoned.
    cordoned: bool = False


class Goal(NamedTuple):
    """`values` are what the overrides want, with their secrets hidden, and `owned` all settings that are ours to set.

    Only the `shared` kinds go into the cluster's ConfigMaps. `before` and `after` are the run's records, as text.
    """

    values: Values
    owned: list[Path]
    shared: list[str]
    before: str
    after: str

    def dumps(self) -> str:
        return json.dumps(self._replace(values=list(self.values.items())))  # type: ignore[arg-type]

    @classmethod
    def loads(cls, text: str) -> Goal:
        values, owned, *rest = json.loads(text)
        return cls({tuple(path): value for path, value in values}, list(map(tuple, owned)), *rest)

    def for_kind(self, kind: str, settings: Settings) -> Values:
        """With the secrets, which only a host's own settings have."""
        own = overrides.given(settings).get(kind, {})
        found = {path: own.get(path, value) for path, value in self.values.items() if path[0] == kind}
        if "__hidden" in str(found):
            raise NodenameError(
                f"another host's {kind} holds a secret. Give all hosts the same nodename_kubeadm_overrides."
            )
        return found


def _agreed(fleet: Fleet) -> dict[str, Values]:
    """A host that lacks a kind follows those that have it."""
    found: dict[str, tuple[Values, str]] = {}
    for host, _ in fleet.decided():
        with fleet.about(host.name):
            for kind, values in overrides.given(host.settings).items():
                first, name = found.setdefault(kind, (values, host.name))
                if others := setting_paths.differences(first, {**dict.fromkeys(first), **values}):
                    raise NodenameError(
                        f"nodename_kubeadm_overrides has another {'.'.join(others[0].path)} than for {name}, but a "
                        f"cluster has one {kind}. Make them agree, and give a single host its own setting with a patch."
                    )
    return {kind: values for kind, (values, _) in found.items()}


def _check_host(fleet: Fleet, host: Host, name: str) -> None:
    node, version = fleet.cluster.node(name), host.tool("kubeadm")
    if not (host.fully_joined and node):
        raise NodenameError(
            f"it has not joined the cluster as {shown(name)}. Run nodename.kube.install, or use --limit."
        )
    if not version or minor(version) < _OLDEST:
        raise NodenameError(
            f"it has {f'kubeadm {version}' if version else 'no kubeadm'}, and needs 1.{_OLDEST} or later."
        )
    if node["upgrading_to"] or (is_control_plane(host) and minor(version) != minor(cluster_version(fleet.cluster))):
        raise NodenameError("its upgrade is unfinished. Run nodename.kube.upgrade first.")
    if host.has(paths.APISERVER_MANIFEST) != host.control_plane:
        raise NodenameError("its static pods contradict its group. Correct kube_control_plane.")
    for change in overrides.flag_changes(host):
        if why := setting_limits.refusal(change.path):
            raise NodenameError(f"{change}. {why}")


def _possible(fleet: Fleet, values: Values) -> Values:
    """Those that the run may set. Any other has to be as the overrides want it already."""
    cluster = fleet.cluster
    for kind in {path[0] for path in values} & {CLUSTER_KIND, KUBELET_KIND}:
        if not overrides.held_document(cluster, kind):
            raise NodenameError(f"The cluster has no ConfigMap with its {kind}. Is this a kubeadm cluster?")
    for change in overrides.in_cluster(cluster, values):
        if why := setting_limits.refusal(change.path):
            fleet.report("", f"{change}. {why}")
    held = {kind for kind in SHARED if overrides.held_document(cluster, kind)}
    return {path: value for path, value in values.items() if path[0] in held and not setting_limits.refusal(path)}


def _goal(fleet: Fleet, values: Values, cluster: Cluster) -> Goal:
    """A control plane that the run leaves out would differ from the cluster's settings, and no audit would see it."""
    record, names = overrides.record_of(cluster), {decision.name for _, decision in fleet.decided()}
    left_out = [node for node in cluster.nodes if node["name"] not in names]
    shared = [kind for kind in SHARED if kind != CLUSTER_KIND or not any(node["control_plane"] for node in left_out)]
    recorded = {path for path in record.applied | record.tried if not setting_limits.refusal(path)}
    owned = frozenset({*recorded, *values})
    kept = {path for path in record.applied if path[0] not in shared or path not in values}
    applied = frozenset({*kept, *(path for path, value in values.items() if value is not None and path[0] in shared)})
    before, after = (
        Record(record.applied, owned - record.applied),
        Record(applied, owned - applied if left_out else frozenset()),
    )
    return Goal(values, sorted(owned), shared, before.dumps(), after.dumps())


def plan_fleet(fleet: Fleet) -> None:
    cluster, plans = (
        fleet.cluster,
        {
            name: ReconfigurePlan(settle=host.has(paths.POD_JOURNAL))
            for name, host in fleet.hosts.items()
            if host.snapshot
        },
    )
    for host, decision in fleet.decided():
        with fleet.about(host.name):
            layout_of(host).require_allowed(RECONFIGURE)
            require_real(host, RECONFIGURE)
            decision.route = host.name if host.control_plane else cluster.route
            node = cluster.node(decision.name)
            plans[host.name].cordoned = bool(node and node["unschedulable"] and RECONFIGURE in node["reasons"])
    fleet.stop_on_problems()
    fleet.plans.update(plans)
    if unsettled := [name for name, plan in plans.items() if plan.settle]:
        fleet.shared["unsettled"] = listed(unsettled)
        if not cluster.live:
            return
    with fleet.about(""):
        cluster.require()
        for host, decision in fleet.decided():
            with fleet.about(host.name):
                _check_host(fleet, host, decision.name)
        values = _possible(fleet, overrides.wanted(_agreed(fleet), overrides.record_of(cluster)))
        fleet.shared["goal"] = _goal(fleet, values, cluster).dumps()
