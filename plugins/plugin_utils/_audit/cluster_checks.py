"""Compare a host with its Node, and check the objects that all Nodes share."""

from __future__ import annotations

from typing import Collection, Iterator

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._kube.nodes import Node
from ...module_utils._kube.platforms import NO_SSH
from .._model.cluster import Cluster
from .._model.findings import Finding, finding
from .._naming import identity
from .._naming.ownership import require_own
from .._naming.unfinished import is_renaming
from . import controller_checks, node_checks
from .host_checks import AuditedHost
from .shared_checks import CONFIGURE, fixed_proxy_name

_NODE_DELETED = (
    "If it has the address of a control plane whose Node was deleted, that one's etcd member may be left, which "
    "install removes with nodename_replace_dead=true."
)


def host_findings(subject: AuditedHost, cluster: Cluster) -> Iterator[Finding]:
    host = subject.host
    if is_renaming(host, cluster):
        message = f"{paths.RENAME_RECORD} records a rename that has not finished. The Node may be cordoned or gone."
        yield finding("rename_unfinished", "node", f"{message} {subject.fix('rename')}")
    elif host.pending:
        message = f"kubeadm's init or join was started and has not finished, says a marker in {paths.STATE}."
        yield finding("join_unfinished", "node", f"{message} The host may be half set up. {subject.fix('install')}")
    if host.has(paths.RESTART_JOURNAL):
        message = f"{paths.RESTART_JOURNAL} records new files that the kubelet has not been seen to run with."
        yield finding("restart_unfinished", "kubelet", f"{message} Its next start may fail. {subject.fix()}")


def _predecessors(subject: AuditedHost, cluster: Cluster) -> str:
    """What to say of the control planes that are down, and have the name or an address of a host yet to join."""
    notes = {subject.name: node_checks.etcd_member(subject.node)} if subject.node else {}
    for address in subject.host.addresses:
        for node in cluster.by_address.get(address, []):
            if note := node_checks.etcd_member(node):
                held = f"The Node {shown(node['name'])} has this host's address {address}, and is not Ready."
                notes.setdefault(node["name"], f"{held} {note}")
    return " ".join(filter(None, notes.values()))


def _missing(subject: AuditedHost, cluster: Cluster) -> Finding:
    host = subject.host
    others = [shown(node["name"]) for node in cluster.by_instance.get(host.instance_id, [])]
    hint = f" Its instance has the Node {', '.join(others)}." if others else ""
    restart = f"Fix: fix the host's other findings, then on the host: systemctl restart {subject.unit}"
    fix = restart if host.joined else subject.fix("install")
    if not host.joined:
        hint += f" {_predecessors(subject, cluster) or (_NODE_DELETED if host.control_plane else '')}"
    return finding(
        "node_missing",
        "node",
        f"The cluster has no Node {shown(subject.name)}, the name from {subject.origin}.{hint} Nothing is scheduled "
        f"here, and a drain by that name fails or is skipped. {fix}",
    )


def node_findings(subject: AuditedHost, cluster: Cluster) -> Iterator[Finding]:
    node, instance_id, name = subject.node, subject.host.instance_id, subject.name
    if not node:
        yield _missing(subject, cluster)
        return
    if not subject.host.joined:
        try:
            require_own(subject.host, node, proof=True)
        except NodenameError as error:
            problem, _, remedy = str(error).partition(". ")
            code = "node_stale" if node["instance_id"] and instance_id else "node_conflict"
            held = f"The host has not joined, and {problem}. It cannot join."
            yield finding(code, "node", f"{held} {_predecessors(subject, cluster)} Fix: {remedy}")
            return
        if not (subject.host.pending or subject.host.has(paths.RENAME_RECORD)) and node_checks.etcd_member(node):
            held = f"The host has not joined, but the control plane {shown(name)} is its Node, and is not Ready."
            effect = "If it ran etcd, its etcd member may be left, and keeps it from joining."
            fix = subject.fix("install", "-e nodename_replace_dead=true")
            yield finding("node_not_ready", "node", f"{held} {effect} {fix}")
    if instance_id:
        yield from node_checks.provider_id(node, instance_id, subject.fix())
    if instance_id and node["instance_id"] in (None, instance_id):
        yield from controller_checks.provider_id(node, subject.host.ec2)
        yield from controller_checks.first_address(node, subject.host.ec2)
    yield from controller_checks.initialised(node)
    for other in cluster.by_instance.get(instance_id, []):
        if other["name"] != name:
            yield finding(
                "duplicate_instance_id",
                "node",
                f"The Node {shown(other['name'])} also has the providerID of {instance_id}, and {subject.expected}. "
                f"Events for the instance may drain the wrong Node. Fix: kubectl delete node {other['name']}",
            )
    yield from node_checks.hostname_label(node)


def daemon_set_findings(subject: AuditedHost, cluster: Cluster) -> Iterator[Finding]:
    container = cluster.parts.get("kube_proxy")
    if not container or not subject.node or identity.follows_node(container):
        return
    name, source = fixed_proxy_name(cluster)
    if not name:
        name, source = subject.host.hostname, f"{identity.OS_HOSTNAME}, as the DaemonSet passes no name"
    if name and name.strip().lower() != subject.name:
        yield finding(
            "kube_proxy_name_mismatch",
            "kube_proxy",
            f"kube-proxy uses {shown(name)} (from {source}), but {subject.expected}. "
            f"Services with a Local traffic policy do not answer here. {CONFIGURE}",
        )


def _stray_fix(node: Node) -> str:
    """A Ready Node has a machine."""
    return "add its host to the inventory" + ("" if node["ready"] else f". {node_checks.if_gone(node)}")


def nodes_without_host(cluster: Cluster, names: Collection[str | None]) -> Iterator[Finding]:
    """None among the `names` stands for hosts whose name is unknown."""
    doubt = ", unless it is one of those whose name is unknown" if None in names else ""
    for node in cluster.nodes:
        if node["name"] not in names and node["platform"] not in NO_SSH:
            yield finding(
                "node_without_host",
                "",
                f"The cluster has the Node {shown(node['name'])} ({node['provider_id'] or 'no providerID'}), but no "
                f"host in the inventory has that name{doubt}. Upgrades pass it by. Fix: {_stray_fix(node)}",
            )
