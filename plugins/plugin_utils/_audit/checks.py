"""Audit a fleet: every host against itself, the other hosts and the cluster."""

from __future__ import annotations

import contextlib
from typing import Collection, Iterator, Mapping

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._kube.platforms import NO_MACHINE
from .._model.cluster import Cluster
from .._model.findings import Finding, finding
from .._model.host import Host
from .._naming import identity, precedence
from .._naming.fleet import Claims, duplicates
from .._naming.ownership import Ownership, State, ownership
from . import cluster_checks, host_checks, node_checks, registration_checks, shared_checks, state_checks
from .host_checks import AuditedHost, RenameObstacle, is_valid
from .report import Report, Row


def _sentence(error: object) -> str:
    """Errors are worded to follow a host's name."""
    text = str(error)
    first = text.partition(" ")[0]
    return first.capitalize() + text[len(first) :] if first.isalpha() and first.islower() else text


def _against_inventory(subject: AuditedHost) -> Iterator[Finding]:
    host, name = subject.host, subject.name
    if not is_valid(name):
        fix = subject.fix("rename") if subject.node else f"Fix: reset the host, then: {subject.command('install')}"
        yield finding("name_invalid", "certificate", f"The host's name is not valid: {subject.expected}. {fix}")
        return
    try:
        pin = precedence.pinned_name(host.pins)
    except NodenameError as error:
        yield finding("name_invalid", "certificate", _sentence(error))
        return
    rename = subject.command("rename")
    if pin and pin != name:
        message = f"The inventory pins {shown(pin)}, but {subject.expected}. The other playbooks refuse the host."
        yield finding("pin_mismatch", "certificate", f"{message} Fix: correct the pin, or: {rename}")
    with contextlib.suppress(NodenameError):  # a joined host has no use for a strategy that fails
        if not pin and precedence.strategy_name(host) != name:
            yield finding(
                "strategy_differs",
                "certificate",
                f"The strategy {host.settings.strategy} gives {shown(precedence.strategy_name(host))}, but "
                f"{subject.expected}. Nothing breaks: a joined host keeps its name. Fix: none is needed, but to "
                f"change the name: {rename}",
            )


def _subject(host: Host, owned: Ownership, cluster: Cluster, row: Row, obstacle: RenameObstacle) -> AuditedHost:
    row.name, row.source, origin = precedence.choose(host, owned)
    return AuditedHost(host, identity.identify(host), row.name, origin, cluster.node(row.name), obstacle)


def _in_tree_provider(subject: AuditedHost) -> Iterator[Finding]:
    needed = precedence.in_tree_name(subject.host)
    if needed not in ("", subject.name):
        yield finding(
            "in_tree_provider",
            "kubelet",
            f"The kubelet has --cloud-provider=aws, so it takes EC2's name {shown(needed)} whatever its override says, "
            f"but {subject.expected}. It cannot keep its Node. Fix: move to an external cloud provider, or join the "
            "host again under EC2's name",
        )


def _conflict(host: Host, owned: Ownership) -> Finding:
    stale = owned.node and host.instance_id and owned.node["instance_id"] not in (None, host.instance_id)
    effect = "The other playbooks refuse the host."
    if stale and owned.node:
        effect += f" {node_checks.etcd_member(owned.node)}"
    return finding(
        "node_stale" if stale else "node_conflict", "node", f"{_sentence(owned.problem)} {effect} Fix: {owned.remedy}"
    )


def _against_node(subject: AuditedHost, cluster: Cluster, row: Row) -> None:
    node, host = subject.node, subject.host
    row.findings += cluster_checks.node_findings(subject, cluster)
    row.findings += cluster_checks.daemon_set_findings(subject, cluster)
    if node and host.joined:
        explained = any(each.severity == "error" or each.code == "not_checked" for each in row.findings)
        row.findings += [] if node["ready"] or explained else [state_checks.not_ready(node)]
        row.findings += state_checks.node_findings(node, cluster, renaming=host.has(paths.RENAME_RECORD))


def _audit_readable(host: Host, cluster: Cluster, row: Row, obstacle: RenameObstacle) -> None:
    unread = host.ec2_error
    try:
        owned = ownership(host, cluster)
        subject = _subject(host, owned, cluster, row, obstacle)
    except NodenameError as error:
        blind = str(error) == unread or host.joined
        row.findings.append(finding("not_checked" if blind else "name_invalid", "", _sentence(error)))
        return
    row.checked = {claim.component for claim in subject.identity.names} | {"os"}
    row.checked |= {"dns"} if any(found.servers for found in subject.identity.cluster_dns) else set()
    row.node = owned.node["name"] if owned.node else None
    row.findings += [finding("not_checked", "os", _sentence(unread))] if unread else []
    on_host = host_checks.audit(subject, cluster.parts.get("dns") or [])
    if owned.state is State.CONFLICT:
        # There is no one name to compare with, and the fixes for the rest would be refused.
        row.checked &= {"os"}
        row.findings += [_conflict(host, owned), *(each for each in on_host if each.code == "not_checked")]
        return
    row.findings += cluster_checks.host_findings(subject, cluster)
    row.findings += [*_against_inventory(subject), *_in_tree_provider(subject)] if host.joined else []
    row.findings += [*on_host, *registration_checks.findings(subject)]
    if cluster.live:
        row.checked |= {"node"} | ({"kube_proxy"} if cluster.parts.get("kube_proxy") and subject.node else set())
        _against_node(subject, cluster, row)


def _audit_one(host: Host, cluster: Cluster, obstacle: RenameObstacle) -> Row:
    row = Row(expiries={path: each["end"] for path, each in host.snapshot.get("dates", {}).items() if "end" in each})
    try:
        if host.error:
            with contextlib.suppress(NodenameError):
                row.name, row.source, _ = precedence.decide_unreachable(host, cluster)
            node = cluster.node(row.name) if host.unreachable else None
            down = f" Its Node is not Ready. {node_checks.if_gone(node)}" if node and not node["ready"] else ""
            raise NodenameError(host.error + down)
        _audit_readable(host, cluster, row, obstacle)
    except NodenameError as error:
        row.findings.append(finding("not_checked", "", _sentence(error)))
    return row


def _audit_shared(report: Report, cluster: Cluster, sandbox: bool, whole: bool) -> Iterator[Finding]:
    if cluster.live:
        yield from shared_checks.shared_findings(cluster)
        yield from state_checks.shared_findings(cluster)
        if whole:
            names = {name for row in report.rows.values() for name in (row.name, row.node or row.name)}
            yield from cluster_checks.nodes_without_host(cluster, names)
            for node in cluster.nodes:
                if node["name"] not in names and node["platform"] not in NO_MACHINE:
                    yield from state_checks.node_findings(node, cluster)
    elif sandbox and not cluster.failures:
        yield finding("not_checked", "node", "The Nodes were not checked, as nodename_root is a folder.", "info")
    else:
        severity = "error" if cluster.failures else "warning"
        yield finding("not_checked", "node", f"The Nodes were not checked. {cluster.silence}", severity)


def audit(
    hosts: Mapping[str, Host],
    cluster: Cluster,
    others: Claims,
    ignored: Collection[str],
    whole: bool,
    obstacle: RenameObstacle = lambda host, name: "",
) -> Report:
    """`whole` says that `hosts` are all of the inventory's nodes."""
    report = Report({name: _audit_one(host, cluster, obstacle) for name, host in hosts.items()})
    claims = {name: (row.name, hosts[name].instance_id) for name, row in report.rows.items()}
    for code, sharing, problem, remedy in duplicates({**others, **claims}):
        for name in filter(hosts.__contains__, sharing):
            text = f"There is a {problem}. One Node stands for them all. Fix: {remedy}"
            report.rows[name].findings.append(finding(code, "certificate", text))
    sandbox = any(host.snapshot and host.settings.sandbox for host in hosts.values())
    report.findings = list(_audit_shared(report, cluster, sandbox, whole))
    return report.ignoring(ignored)
