"""Compare a Node with its EC2 instance: whether that runs, its addresses, and the name that it would be given."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Iterator

from ...module_utils._core.errors import shown
from ...module_utils._core.names import Ec2Names, canonical_ipv6, normalise
from ...module_utils._core.provider_id import is_instance_id, region_in
from ...module_utils._kube.nodes import Node
from .._model.cluster import Cluster
from .._model.findings import Finding, finding

NOT_FOUND = "not found"
GONE = (NOT_FOUND, "terminated", "shutting-down")
STOPPED = ("stopped", "stopping")


@dataclass
class Instances:
    """What EC2 has said. An id is `missing` if its Node is proven dead, and else `unseen`, when EC2 does not know it.

    `why_unproven` say, by the name of each Node that is not proven dead, why not.
    """

    found: dict[str, Ec2Names] = field(default_factory=dict)
    missing: set[str] = field(default_factory=set)
    unseen: set[str] = field(default_factory=set)
    why_unproven: dict[str, str] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

    def state(self, node: Node) -> str:
        """Empty if EC2 was not asked, or did not say."""
        key = node["instance_id"] or ""
        return NOT_FOUND if key in self.missing else self.found.get(key, {}).get("state") or ""

    def live(self, node: Node) -> Ec2Names | None:
        """An instance that is gone has given up its addresses and its name."""
        return None if self.state(node) in GONE else self.found.get(node["instance_id"] or "")

    @cached_property
    def by_address(self) -> dict[str, str]:
        live = [(key, each) for key, each in self.found.items() if each["state"] not in GONE]
        return {address: key for key, each in live for address in _addresses(each)}


def _addresses(instance: Ec2Names) -> list[str]:
    return [address for address in (instance["private_ipv4"], instance.get("private_ipv6")) if address]


def state(node: Node, instances: Instances) -> Iterator[Finding]:
    found = instances.state(node)
    if node["instance_id"] in instances.unseen and not instances.errors:
        yield finding(
            "not_checked",
            "ec2",
            f"EC2 does not know {node['instance_id']}, the instance of the Node {shown(node['name'])}. That does not "
            f"prove it gone: {instances.why_unproven[node['name']]}. Fix: audit with the credentials of the instance's "
            "account, or check the kubelet's --provider-id",
            "warning",
        )
    if found not in (*GONE, *STOPPED):
        return
    name = node["name"]
    held = f"The Node {shown(name)} stands for the instance {node['instance_id']}, which is {found} in EC2."
    if node["ready"]:
        effect = "The Node is Ready, so that has only just happened, or its providerID names the wrong instance."
        fix = "audit again in a minute. If it stays Ready, check the account, and the kubelet's --provider-id"
    elif found in GONE and node["name"] in instances.why_unproven:
        effect = f"It is not proven dead yet: {instances.why_unproven[node['name']]}."
        fix = "audit again in a minute. Once it is proven dead, nodename.kube.prune deletes it"
    elif found in GONE:
        effect, fix = "Its pods and volumes may be stuck.", "ansible-playbook nodename.kube.prune"
    else:
        effect = "It runs no pods."
        fix = f"start the instance, or terminate it and run nodename.kube.remove -e nodename_targets={name}"
    yield finding("instance_gone" if found in GONE else "instance_stopped", "ec2", f"{held} {effect} Fix: {fix}")


def _other_holder(address: str, node: Node, cluster: Cluster, instances: Instances) -> str:
    """EC2's word settles it. Without that, a Ready Node of another instance is evidence."""
    if owner := instances.by_address.get(canonical_ipv6(address) or address):
        return "" if owner == node["instance_id"] else f"the instance {owner}"
    for other in cluster.by_address[address]:
        if other["ready"] and other["instance_id"] not in (None, node["instance_id"]):
            return f"the Node {shown(other['name'])} ({other['instance_id']}) too"
    return ""


def addresses(node: Node, cluster: Cluster, instances: Instances) -> Iterator[Finding]:
    if not node["instance_id"] or instances.state(node) in GONE:
        return
    instance = instances.live(node)
    own = _addresses(instance) if instance else []
    given = {canonical_ipv6(address) or address: address for address in node["addresses"]}
    held = f"The Node {shown(node['name'])} stands for {node['instance_id']}, but"
    fix = "Fix: correct the kubelet's --node-ip, or if the providerID is wrong, join the host again"
    for address in [address for canonical, address in given.items() if canonical not in own]:
        if holder := _other_holder(address, node, cluster, instances):
            effect = "Logs, exec and pod traffic may reach the wrong machine."
            yield finding(
                "address_conflict", "ec2", f"{held} its address {shown(address)} belongs to {holder}. {effect} {fix}"
            )
            return
    if own and given and given.keys().isdisjoint(own):
        yield finding(
            "address_differs",
            "ec2",
            f"{held} it has the address {shown(', '.join(given))}, and the instance has {', '.join(own)}. Unless that "
            f"is one of its secondary addresses, the Node is another machine's. {fix}",
        )


def _short_names(node: Node, instance: Ec2Names | None) -> list[str]:
    """Without EC2's word, the instance may be named after any of its addresses, or after its id."""
    if instance and instance["short"]:
        return [instance["short"]]
    by_address = [f"ip-{address.replace('.', '-')}" for address in node["addresses"] if ":" not in address]
    return [*by_address, str(node["instance_id"])] if node["addresses"] else []


def _strategy_names(node: Node, instance: Ec2Names | None, strategy: str, domain: str) -> list[str]:
    """Those that the strategy may give. There is none where the API cannot tell."""
    shorts, region = _short_names(node, instance), region_in(node["provider_id"])
    if strategy == "private_dns" and instance and instance["private_dns_name"]:
        return [instance["private_dns_name"]]
    ec2_domain = "ec2.internal" if region == "us-east-1" else f"{region}.compute.internal"
    dhcp_domain = normalise(domain).lstrip(".") or node["name"].partition(".")[2]
    return {
        "instance_id": [str(node["instance_id"])],
        "short": shorts,
        "private_dns": [f"{short}.{ec2_domain}" for short in shorts if region],
        "local_hostname": [f"{short}.{dhcp_domain}".rstrip(".") for short in shorts],
    }.get(strategy, [])


def _names_another(node: Node, instance: Ec2Names | None) -> bool:
    short = node["name"].partition(".")[0]
    if is_instance_id(short):
        return short != node["instance_id"]
    parts = short.split("-")
    if len(parts) != 5 or parts[0] != "ip" or not "".join(parts[1:]).isdigit():
        return False
    known = [address for address in (_addresses(instance) if instance else node["addresses"]) if ":" not in address]
    return bool(known) and ".".join(parts[1:]) not in known


def name(node: Node, instances: Instances, strategy: str, domain: str) -> Iterator[Finding]:
    if not node["instance_id"] or instances.state(node) in GONE:
        return
    instance = instances.live(node)
    wanted = _strategy_names(node, instance, strategy, domain)
    if node["name"] in wanted:
        return
    gives = f"The strategy {strategy} gives {shown(wanted[0])}" if wanted else ""
    if _names_another(node, instance):
        own = ", ".join(_addresses(instance) if instance else node["addresses"]) or "no address"
        yield finding(
            "name_of_another_instance",
            "name",
            f"The Node {shown(node['name'])} is named after another machine: it stands for {node['instance_id']} "
            f"({shown(own)}). {gives and f'{gives}.'} The machine that EC2 gives this name cannot join. Fix: rename "
            "the Node with nodename.kube.rename, or replace its instance",
        )
    elif wanted:
        yield finding(
            "strategy_differs",
            "name",
            f"{gives}, but the Node is called {shown(node['name'])}. Nothing breaks: a joined host keeps its name. "
            "Fix: none is needed, but you may set nodename_strategy to the one that the cluster uses",
        )
