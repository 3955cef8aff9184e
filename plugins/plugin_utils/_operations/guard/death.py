"""The one rule for "proven dead". There is no I/O here."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Mapping, NamedTuple, Sequence

from ....module_utils._core.names import Ec2Names
from ....module_utils._core.provider_id import region_in
from ....module_utils._kube.nodes import Node, seconds_of
from ....module_utils._kube.platforms import NO_INSTANCE
from ..._installers.registry import is_name_only

# How long a kubelet's Lease lasts. Kubernetes itself waits this long, or longer, before it calls a Node not Ready.
SILENT_SECONDS = 40


class DeathVerdict(NamedTuple):
    dead: bool
    reason: str


@dataclass
class Sightings:
    """What EC2 has said, by instance id. `unknown` are those that it has denied when asked by `InstanceIds`.

    `errors` are by region, which is "" for the default one.
    """

    found: dict[str, Ec2Names] = field(default_factory=dict)
    accounts: dict[str, str] = field(default_factory=dict)
    unknown: set[str] = field(default_factory=set)
    errors: dict[str, str] = field(default_factory=dict)
    # The instances at the addresses of the Nodes that are `inferred`.
    neighbours: list[Ec2Names] = field(default_factory=list)


def is_inferred(node: Node) -> bool:
    """Whether no providerID can vouch for its instance, although it may have one."""
    return node["platform"] not in NO_INSTANCE and (not node["provider_id"] or is_name_only(node["provider_id"]))


def region_of(node: Node) -> str:
    """Empty where the instance may be in any region."""
    return "" if is_inferred(node) else region_in(node["provider_id"])


def has_address_of(instance: Ec2Names, node: Node) -> bool:
    return not {instance["private_ipv4"], instance.get("private_ipv6")}.isdisjoint(node["addresses"])


def sign_of_life(node: Node, renewed: float, now: float) -> str:
    """What speaks against the Node's machine being off. `renewed` is the time of its Lease, or 0 if it has none."""
    if node["ready"]:
        return "it is Ready"
    for what, time in (("renewed its Lease", renewed), ("sent a heartbeat", seconds_of(node["heartbeat"]))):
        if now - time < SILENT_SECONDS:
            return f"its kubelet {what} {max(int(now - time), 0)} s ago"
    return ""


@dataclass
class Evidence:
    """`nodes` are all those of the cluster, and `leases` the times of their kubelets' Leases, by name."""

    nodes: Sequence[Node]
    leases: Mapping[str, float]
    now: float
    ec2: Sightings = field(default_factory=Sightings)

    @cached_property
    def ready_by_instance(self) -> dict[str | None, str]:
        return {node["instance_id"]: node["name"] for node in self.nodes if node["ready"]}

    @cached_property
    def by_region(self) -> dict[str, list[Node]]:
        """Those whose providerID names an instance."""
        found: dict[str, list[Node]] = {}
        for node in self.nodes:
            if node["instance_id"] and not is_inferred(node):
                found.setdefault(region_of(node), []).append(node)
        return found


def why_unprovable(node: Node, evidence: Evidence) -> str:
    """Why the cluster alone rules out a proof, or "" if EC2 is to be asked."""
    if alive := sign_of_life(node, evidence.leases.get(node["name"], 0), evidence.now):
        return alive
    if not node["instance_id"]:
        return "its providerID names no EC2 instance" if node["provider_id"] else "it has no providerID"
    twin = evidence.ready_by_instance.get(node["instance_id"])
    return f"the Node {twin} has the same instance, and is Ready" if twin else ""


def blind_spot(node: Node, evidence: Evidence) -> str:
    """Why the credentials may not see all of the Node's region, so that "not found" proves nothing."""
    ec2, own = evidence.ec2, region_of(node)
    regions = [own] if own else [region for region in evidence.by_region if region] or [""]
    for region in regions:
        others = [each for key in {region, ""} for each in evidence.by_region.get(key, [])]
        seen = [str(each["instance_id"]) for each in others if each["instance_id"] in ec2.found]
        unseen = next((each for each in others if each["ready"] and each["instance_id"] not in ec2.found), None)
        if not seen:
            return f"these credentials see no other Node's instance in {region or 'the region'}"
        if unseen:
            return f"these credentials do not see the instance of the Ready Node {unseen['name']} either"
        if node["account"] not in ("", ec2.accounts.get(seen[0])):
            return f"it is in the account {node['account']}, and the credentials are for {ec2.accounts.get(seen[0])}"
    return ""


def _not_found(node: Node, evidence: Evidence) -> DeathVerdict:
    instance_id, ec2 = node["instance_id"], evidence.ec2
    if errors := [error for region, error in ec2.errors.items() if region_of(node) in ("", region)]:
        return DeathVerdict(False, errors[0].rstrip("."))
    if is_inferred(node):
        return DeathVerdict(
            False, f"EC2 does not know {instance_id}, which proves nothing unless a providerID names it"
        )
    if blind := blind_spot(node, evidence):
        return DeathVerdict(False, f"EC2 does not know {instance_id}, but {blind}")
    if instance_id not in ec2.unknown:
        return DeathVerdict(False, f"EC2 does not list {instance_id}, but has not denied that it exists")
    return DeathVerdict(True, f"{instance_id} no longer exists")


def verdict_of(node: Node, evidence: Evidence) -> DeathVerdict:
    """Dead is a Node that is not Ready, whose kubelet is silent, and whose instance EC2 calls terminated."""
    if reason := why_unprovable(node, evidence):
        return DeathVerdict(False, reason)
    instance = evidence.ec2.found.get(str(node["instance_id"]))
    if not instance:
        return _not_found(node, evidence)
    state = f"{node['instance_id']} is {instance['state']}"
    # Without a providerID, a successor at the same address takes the Node over.
    for other in evidence.ec2.neighbours if is_inferred(node) and instance["state"] == "terminated" else ():
        if other["state"] != "terminated" and has_address_of(other, node):
            return DeathVerdict(
                False, f"{state}, but {other['instance_id']} has the Node's address, and is {other['state']}"
            )
    return DeathVerdict(instance["state"] == "terminated", state)


def assumed_verdict(node: Node, evidence: Evidence) -> DeathVerdict:
    """The user's word stands in for EC2's, but not against the kubelet's, or against what EC2 has said."""
    if alive := sign_of_life(node, evidence.leases.get(node["name"], 0), evidence.now):
        return DeathVerdict(False, alive)
    state = evidence.ec2.found.get(str(node["instance_id"]), {}).get("state")
    return (
        DeathVerdict(False, f"{node['instance_id']} is {state}")
        if state in ("pending", "running")
        else DeathVerdict(True, "assumed gone")
    )
