"""Audit a cluster without its hosts: every Node against the other objects of the API, and against EC2."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from ...module_utils._core.errors import NodenameError, shown
from ...module_utils._kube.nodes import Node
from ...module_utils._kube.platforms import NO_MACHINE, VIRTUAL
from .._edit import yaml_files
from .._model.cluster import Cluster
from .._model.findings import Finding, finding
from .._model.settings import Settings
from .._naming import identity
from . import controller_checks, instance_checks, join_checks, node_checks, object_checks, shared_checks, state_checks
from .instance_checks import Instances
from .report import Report, Row

_PLAYBOOK = "ansible-playbook nodename.kube"
_FIX_MISSING = "Fix: run nodename.kube.audit on the host, which gives the fix for its installer"
_MAY_BE_GONE = ("instance_gone", "instance_stopped", "node_not_ready")


class Rules(NamedTuple):
    """The settings that the checks need, read once for all Nodes."""

    ec2: bool
    strategy: str
    domain: str
    now: float
    # The ids of the tag that each instance needs, or None without an external cloud provider.
    cluster_ids: list[str] | None


def _repeated(cluster: Cluster) -> Iterator[tuple[str, Finding]]:
    groups: dict[str, list[Node]] = {}
    for node in cluster.nodes:
        if node["provider_id"] and node["platform"] != VIRTUAL:
            groups.setdefault(node["instance_id"] or node["provider_id"], []).append(node)
    for key, nodes in [(key, nodes) for key, nodes in groups.items() if len(nodes) > 1]:
        one_ready = sum(node["ready"] for node in nodes) == 1
        for node in nodes:
            other = nodes[1] if node is nodes[0] else nodes[0]
            more = f" and {len(nodes) - 2} more" if len(nodes) > 2 else ""
            fix = "find out which of them the machine's kubelet uses, and correct or delete the others"
            if one_ready and not node["ready"] and not node["control_plane"]:
                fix = f"if no other machine uses this Node, which is not Ready: kubectl delete node {node['name']}"
            held = (
                f"The Nodes {shown(node['name'])} and {shown(other['name'])}{more} have the providerID of {shown(key)}."
            )
            effect = "Events for the instance may drain the wrong Node."
            yield node["name"], finding("duplicate_instance_id", "node", f"{held} {effect} Fix: {fix}")


def _kube_proxy(cluster: Cluster) -> Iterator[Finding]:
    container = cluster.parts.get("kube_proxy")
    if not container or identity.follows_node(container):
        return
    name, source = shared_checks.fixed_proxy_name(cluster)
    effect = "Services with a Local traffic policy do not answer on a Node with another name."
    fix = f"Fix: pass --hostname-override=$(NODE_NAME) from spec.nodeName, or with an inventory: {_PLAYBOOK}.configure"
    if not name:
        held = "The DaemonSet kube-proxy passes no name, so each kube-proxy goes by its OS hostname."
        yield finding("kube_proxy_not_pinned", "kube_proxy", f"{held} {effect} {fix}")
    else:
        fits = all(node["name"] == name.strip().lower() for node in cluster.nodes)
        held = f"Every kube-proxy uses the name {shown(name)} (from {source})."
        yield finding(
            "kube_proxy_not_pinned" if fits else "kube_proxy_name_mismatch", "kube_proxy", f"{held} {effect} {fix}"
        )


def _calico(cluster: Cluster) -> Iterator[Finding]:
    for daemon_set, entry in (cluster.parts.get("calico") or {}).items():
        if yaml_files.dig(entry, "valueFrom", "fieldRef", "fieldPath") == "spec.nodeName":
            continue
        rest = "New pods get no network on a Node with another name. Fix: give calico-node NODENAME from spec.nodeName"
        if entry.get("value") or entry.get("valueFrom"):
            given = shown(entry.get("value") or entry["valueFrom"])
            yield finding("cni_name_mismatch", "cni", f"Calico takes its name from {given} in {daemon_set}. {rest}")
        else:
            held = f"Calico has no NODENAME in {daemon_set}, so it goes by a file on the host, or by the OS hostname."
            yield finding("cni_not_pinned", "cni", f"{held} {rest}")


def _not_seen(settings: Settings) -> Finding:
    unseen = ["the name of each kubelet's next start", "certificates", "kubeadm's files", "the OS hostname"]
    ways = ["run nodename.kube.audit, which logs in to the hosts"]
    if not settings.node_proxy:
        unseen.append("each kubelet's DNS servers")
    if settings.ec2 and not settings.ec2_api:
        unseen.append("whether the instances exist and run")
        ways.append("and set nodename_ec2_api=true to ask EC2")
    message = f"Not checked: {', '.join(unseen[:-1])} and {unseen[-1]}. Fix: {', '.join(ways)}"
    return finding("not_checked", "", message, "info")


def _shared(cluster: Cluster, instances: Instances, settings: Settings, now: float) -> Iterator[Finding]:
    yield from shared_checks.shared_findings(cluster)
    yield from state_checks.shared_findings(cluster)
    try:
        yield from _kube_proxy(cluster)
    except NodenameError as error:
        yield finding("not_checked", "", str(error))
    yield from _calico(cluster)
    if held := cluster.parts.get("published"):
        running = cluster.parts.get("version") or ""
        yield from join_checks.published(settings.join_parameter, held, running, settings.join_ttl, now)
    yield from (finding("not_checked", "ec2", why) for why in instances.errors)
    if not cluster.nodes:
        yield finding("not_checked", "", "The cluster has no Nodes. Fix: check the kubeconfig's context", "warning")
    yield _not_seen(settings)


def _against_objects(node: Node, cluster: Cluster, state: str, now: float, row: Row) -> None:
    name, parts = node["name"], cluster.parts
    renewed, drivers, config = (parts.get(part, {}).get(name) for part in ("leases", "csi_nodes", "kubelets"))
    if renewed:
        row.checked.add("lease")
        row.findings += object_checks.lease(node, renewed, state, now)
    if drivers and node["instance_id"]:
        row.checked.add("csi")
        row.findings += object_checks.csi_node(node, drivers)
    if isinstance(config, str):
        row.findings.append(finding("not_checked", "kubelet_running", config))
    elif config:
        row.checked.add("kubelet_running")
        row.findings += object_checks.kubelet(node, config, parts.get("dns") or [])


def _for_controllers(node: Node, instances: Instances, rules: Rules, row: Row) -> None:
    instance = instances.live(node) or {}
    row.findings += controller_checks.provider_id(node, instance)
    if not any(each.code in ("address_conflict", "address_differs") for each in row.findings):
        row.findings += controller_checks.first_address(node, instance)
    if rules.cluster_ids is not None:
        row.findings += controller_checks.cluster_tag(node, instance, rules.cluster_ids)


def _row(node: Node, cluster: Cluster, instances: Instances, rules: Rules) -> Row:
    state = instances.state(node)
    row = Row(node["name"], "registered", checked={"node", "csr"} | ({"ec2"} if state else set()))
    if rules.ec2:
        row.checked |= {"name"} if node["instance_id"] and state not in instance_checks.GONE else set()
        row.findings += node_checks.provider_id(node, None, _FIX_MISSING)
        row.findings += instance_checks.state(node, instances)
        row.findings += instance_checks.addresses(node, cluster, instances)
        row.findings += instance_checks.name(node, instances, rules.strategy, rules.domain)
        _for_controllers(node, instances, rules, row)
    _against_objects(node, cluster, state, rules.now, row)
    explained = any(each.code in ("instance_gone", "instance_stopped", "lease_stale") for each in row.findings)
    row.findings += [] if node["ready"] or explained else [state_checks.not_ready(node)]
    note = node_checks.etcd_member(node)
    row.findings = [node_checks.noting(each, note) if each.code in _MAY_BE_GONE else each for each in row.findings]
    if node["platform"] not in NO_MACHINE:
        row.findings += controller_checks.initialised(node)
        row.findings += node_checks.hostname_label(node)
        row.findings += state_checks.node_findings(node, cluster)
    return row


def audit(cluster: Cluster, instances: Instances, settings: Settings, now: float) -> Report:
    if not cluster.live:
        return Report({}, [finding("not_checked", "node", f"The Nodes were not checked. {cluster.silence}")])
    external = settings.cloud_provider == "external" or any(node["external"] for node in cluster.nodes)
    ids = controller_checks.cluster_ids(cluster.nodes, instances.found) if external else None
    rules = Rules(settings.ec2, settings.strategy, settings.domain, now, ids)
    report = Report({node["name"]: _row(node, cluster, instances, rules) for node in cluster.nodes})
    for name, found in _repeated(cluster):
        report.rows[name].findings.append(found)
    for pending in cluster.parts.get("csrs") or []:
        holder = report.rows.get(pending.requester) or report
        holder.findings += object_checks.request(pending, pending.wanted in report.rows)
    report.findings = list(dict.fromkeys([*report.findings, *_shared(cluster, instances, settings, now)]))
    return report
