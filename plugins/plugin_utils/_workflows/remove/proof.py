"""Whether a Node is proven dead: it is not Ready, and EC2 says that its instance is gone."""

from __future__ import annotations

from typing import Iterable, Mapping, NamedTuple, Sequence

from ....module_utils._aws.ec2_api import describe
from ....module_utils._aws.ec2_instances import batches
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import Ec2Names
from ....module_utils._core.provider_id import region_in
from ....module_utils._kube.nodes import Node
from ..._installers.registry import is_nominal
from ..._model.cluster import Cluster
from ..._model.settings import Settings

# With the Nodes in question, this many mostly fit into one call.
_WITNESSES = 100

# By region, which is "" where the providerID has no zone: instances that credentials for this cluster must find.
Witnesses = Mapping[str, Sequence[str]]


class Fate(NamedTuple):
    dead: bool
    reason: str


def witnesses_in(nodes: Iterable[Node]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for node in sorted(nodes, key=lambda node: not node["ready"]):
        if node["instance_id"] and not is_nominal(node["provider_id"]):
            found.setdefault(region_in(node["provider_id"]), []).append(node["instance_id"])
    return {region: ids[:_WITNESSES] for region, ids in found.items()}


def doubt(node: Node, same_instance: Iterable[Node]) -> str:
    """Why the cluster alone rules out a proof, or "" if EC2 is to be asked."""
    if node["ready"]:
        return "it is Ready"
    if not node["provider_id"]:
        return "it has no providerID"
    if not node["instance_id"]:
        return "its providerID names no EC2 instance"
    twins = [other["name"] for other in same_instance if other["ready"]]
    return f"the Node {twins[0]} has the same instance, and is Ready" if twins else ""


def fate_of(instance_id: str, states: Mapping[str, str], place: str, region_is_sure: bool) -> Fate:
    """`states` are those of the cluster's instances that the same call found."""
    if instance_id in states:
        return Fate(states[instance_id] == "terminated", f"{instance_id} is {states[instance_id]}")
    if not states:
        raise NodenameError(
            f"EC2 knows neither {instance_id} nor another Node's instance in {place}, so the credentials or the region "
            "may be wrong. Check nodename_aws_profile and nodename_aws_region. No Node was deleted."
        )
    if not region_is_sure:
        return Fate(False, f"{instance_id} is not in {place}, but the cluster has Nodes in other regions")
    return Fate(True, f"{instance_id} no longer exists")


def instances_at(nodes: Iterable[Node], settings: Settings) -> list[Ec2Names]:
    """Those that have an address of one of the Nodes."""
    addresses = sorted({address for node in nodes for address in node["addresses"]})
    account = (settings.aws_region, settings.aws_profile, settings.ec2_endpoint_url)
    found: dict[str, Ec2Names] = {}
    for name, family in (("private-ip-address", "."), ("network-interface.ipv6-addresses.ipv6-address", ":")):
        for batch in batches(name, [address for address in addresses if family in address]):
            found.update(describe((), {name: batch["Values"]}, *account, wait_timeout=0)["instances"])
    return list(found.values())


def has_address_of(instance: Ec2Names, node: Node) -> bool:
    return not {instance["private_ipv4"], instance.get("private_ipv6")}.isdisjoint(node["addresses"])


def inferred_fate(node: Node, instance: Ec2Names | None, neighbours: Iterable[Ec2Names]) -> Fate:
    """For a Node whose instance no providerID vouches for. Its id may be mistyped, another region's, or outdated."""
    instance_id = node["instance_id"]
    if not instance:
        return Fate(False, f"EC2 does not know {instance_id}, which proves nothing unless a providerID names it")
    if instance["state"] != "terminated":
        return Fate(False, f"{instance_id} is {instance['state']}")
    for other in neighbours:
        if other["state"] != "terminated" and has_address_of(other, node):
            successor = f"{other['instance_id']} has the Node's address, and is {other['state']}"
            return Fate(False, f"{instance_id} is terminated, but {successor}")
    return Fate(True, f"{instance_id} is terminated")


def _inferred_fates(nodes: Sequence[Node], settings: Settings) -> dict[str, Fate]:
    account = (settings.aws_region, settings.aws_profile, settings.ec2_endpoint_url)
    found = describe([str(node["instance_id"]) for node in nodes], None, *account, wait_timeout=0)["instances"]
    neighbours = instances_at(nodes, settings)
    return {node["name"]: inferred_fate(node, found.get(str(node["instance_id"])), neighbours) for node in nodes}


def fates(nodes: Iterable[Node], witnesses: Witnesses, settings: Settings) -> dict[str, Fate]:
    """Asks once for each region about Nodes that there is no `doubt` about."""
    by_region: dict[str, dict[str, str]] = {}
    inferred = []
    for node in nodes:
        if is_nominal(node["provider_id"]):
            inferred.append(node)
        else:
            by_region.setdefault(region_in(node["provider_id"]), {})[node["name"]] = str(node["instance_id"])
    found = _inferred_fates(inferred, settings) if inferred else {}
    for region, ids in by_region.items():
        others = [each for theirs, group in witnesses.items() if theirs in (region, "") or not region for each in group]
        asked = region or settings.aws_region
        account = (asked, settings.aws_profile, settings.ec2_endpoint_url)
        instances = describe([*ids.values(), *others], None, *account, wait_timeout=0)["instances"]
        states = {key: str(instance["state"]) for key, instance in instances.items()}
        sure = bool(region) or len(witnesses.keys() - {""}) < 2
        found.update({name: fate_of(key, states, asked or "the default region", sure) for name, key in ids.items()})
    return found


def judge(nodes: Sequence[Node], cluster: Cluster, settings: Settings) -> dict[str, Fate]:
    """By name. EC2 is asked only about those that the cluster leaves open."""
    doubts = {node["name"]: doubt(node, cluster.by_instance.get(node["instance_id"], [])) for node in nodes}
    asked = fates([node for node in nodes if not doubts[node["name"]]], witnesses_in(cluster.nodes), settings)
    return {name: asked.get(name, Fate(False, reason)) for name, reason in doubts.items()}
