"""Find work that was left half done, on a host or on its Node, and Nodes that are not well."""

from __future__ import annotations

import contextlib
import shlex
from typing import Iterator

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._core.workflow_names import DRAIN
from ...module_utils._kube.nodes import Node
from .._model import versions
from .._model.cluster import Cluster
from .._model.findings import Finding, finding
from .._model.notes import ADVICE, GOING

_PLAYBOOK = "ansible-playbook nodename.kube"


def _cordon(node: Node) -> Iterator[Finding]:
    name, owner = node["name"], node["cordoned_by"]
    held = f"The Node {shown(name)} is still cordoned by {owner}, so it gets no new pods."
    uncordon = f"{_PLAYBOOK}.uncordon -e nodename_targets={shlex.quote(name)}"
    if owner == DRAIN:
        yield finding("node_drained", "node", f"{held} Fix: remove the Node, or to use it again: {uncordon}")
    elif owner in ADVICE | GOING:
        yield finding("node_drained", "node", f"{held} Fix: let events lift it, or to call the event off: {uncordon}")
    else:
        yield finding("cordon_left", "node", f"{held} Fix: run that {owner} again, or if it was called off: {uncordon}")


def _version(node: Node, cluster: Cluster) -> Iterator[Finding]:
    """A managed cluster's patch level is its provider's business, so only minor versions count there."""
    apiservers = cluster.parts.get("apiservers") or {}
    kubelet, servers = node["kubelet_version"], [*apiservers.values()] or [cluster.parts.get("version") or ""]
    with contextlib.suppress(NodenameError):  # a Node that has not reported yet has no version
        newest = versions.release(max(servers, key=versions.numbers))
        held = f"The Node {shown(node['name'])} runs the kubelet {kubelet}, and the API server is {newest}."
        fix = f"Fix: upgrade with your installer; for kubeadm: {_PLAYBOOK}.upgrade -e kube_version={newest}"
        gaps = [versions.minor(server) - versions.minor(kubelet) for server in servers]
        if min(gaps) < 0 or max(gaps) > versions.KUBELET_SKEW:
            yield finding("version_skew", "node", f"{held} Kubernetes does not support that. {fix}")
        elif max(gaps) or (apiservers and versions.release(kubelet) != newest):
            yield finding("version_differs", "node", f"{held} That works, but an upgrade has passed it by. {fix}")


def node_findings(node: Node, cluster: Cluster, renaming: bool = False) -> Iterator[Finding]:
    """With `renaming`, the host's record has told of the cordon."""
    if node["upgrading_to"]:
        yield finding(
            "upgrade_unfinished",
            "node",
            f"The upgrade of the Node {shown(node['name'])} to {shown(node['upgrading_to'])} has not finished. It may "
            f"be cordoned, or run two versions. Fix: {_PLAYBOOK}.upgrade -e kube_version="
            f"{shlex.quote(node['upgrading_to'])}",
        )
    else:
        yield from _version(node, cluster)
    if node["unschedulable"] and node["cordoned_by"] and not renaming:
        yield from _cordon(node)


def not_ready(node: Node) -> Finding:
    return finding(
        "node_not_ready",
        "node",
        f"The Node {shown(node['name'])} is not Ready ({node['ready_message'] or 'it gives no reason'}), so it runs no "
        "new pods. Fix: check the network plugin, and read the kubelet's journal on the host",
    )


def shared_findings(cluster: Cluster) -> Iterator[Finding]:
    apiservers = cluster.parts.get("apiservers") or {}
    if len(set(apiservers.values())) > 1:
        held = ", ".join(f"{version} on {node}" for node, version in sorted(apiservers.items()))
        newest = max(apiservers.values(), key=versions.numbers)
        yield finding(
            "upgrade_unfinished",
            "",
            f"The API servers differ: {held}. Clients get another answer from each. "
            f"Fix: upgrade with your installer; for kubeadm: {_PLAYBOOK}.upgrade -e kube_version={newest}",
        )
