"""Whether AWS's controllers will find a Node. Each finding names those that would fail."""

from __future__ import annotations

from collections import Counter
from typing import Iterator, Mapping, Sequence

from ...module_utils._core.errors import shown
from ...module_utils._core.names import Ec2Names, canonical_ipv6
from ...module_utils._core.provider_id import is_zone_name, parse_provider_id
from ...module_utils._kube.nodes import UNINITIALIZED, ZONE_LABEL, Node
from .._model.findings import Finding, finding

AUTOSCALERS = (
    "Cluster Autoscaler and Karpenter compare it as text, so they take the instance for one that never registered, and "
    "may terminate it."
)
_TAG = "kubernetes.io/cluster/"


def _exact(node: Node, instance: Ec2Names) -> tuple[str, str]:
    """The providerID that the Node should have, and on whose word. ZONE stands for a zone that nothing tells."""
    zones = (
        (instance.get("availability_zone"), " by EC2's word"),
        (node["zone"], f" by its label {ZONE_LABEL}"),
        (parse_provider_id(node["provider_id"])["zone"], ""),
    )
    zone, source = next((each for each in zones if is_zone_name(each[0] or "")), ("ZONE", ""))
    return f"aws:///{zone}/{node['instance_id']}", source


def provider_id(node: Node, instance: Ec2Names) -> Iterator[Finding]:
    """`instance` is the one that the providerID names, or is empty if that is not known."""
    if not node["instance_id"]:
        return
    exact, source = _exact(node, instance)
    if node["provider_id"] != exact:
        yield finding(
            "provider_id_inexact",
            "node",
            f"The Node {shown(node['name'])} has the providerID {shown(node['provider_id'])}, which should be {exact}"
            f"{source}. {AUTOSCALERS} Fix: a providerID cannot be changed, so set the kubelet's --provider-id to "
            f"{exact}, drain and delete the Node, and restart the kubelet",
        )


def initialised(node: Node) -> Iterator[Finding]:
    if node["ready"] and UNINITIALIZED in node["taints"]:
        yield finding(
            "node_uninitialized",
            "node",
            f"The Node {shown(node['name'])} is Ready, but still has the taint {UNINITIALIZED}, so ordinary pods stay "
            "away. AWS's cloud controller manager has not set it up: it does not run, cannot find the instance, or the "
            "kubelet has a --node-ip that EC2 does not list. Fix: start that controller, or read its log",
        )


def first_address(node: Node, instance: Ec2Names) -> Iterator[Finding]:
    """An address is judged only if the instance is known to have one of its family."""
    listed = (instance.get("private_ipv4"), instance.get("private_ipv6"), *instance.get("primary_addresses", []))
    for first in [canonical_ipv6(address) or address for address in node["addresses"][:1]]:
        own = [address for address in listed if address and (":" in address) == (":" in first)]
        if own and first not in own:
            yield finding(
                "address_not_primary",
                "node",
                f"The first InternalIP of the Node {shown(node['name'])} is {shown(first)}, but its instance's primary "
                f"interface has {own[0]}. metrics-server and the API server dial the first, and AWS's cloud controller "
                f"manager never sets up a Node whose --node-ip EC2 does not list. Fix: give the kubelet --node-ip="
                f"{own[0]}, unless you chose that address",
            )


def cluster_ids(nodes: Sequence[Node], instances: Mapping[str, Ec2Names]) -> list[str]:
    """The ids that most control planes are tagged with, as the controller reads its own instance's. Else most Nodes."""
    for group in ([node for node in nodes if node["control_plane"]], nodes):
        tagged = (instances.get(node["instance_id"] or "", {}).get("cluster_ids", []) for node in group)
        if counts := Counter(each for ids in tagged for each in ids):
            most = max(counts.values())
            return sorted(each for each, count in counts.items() if count == most)
    return []


def cluster_tag(node: Node, instance: Ec2Names, wanted: Sequence[str]) -> Iterator[Finding]:
    """For a cluster with an external provider. `wanted` is empty if no instance tells the cluster's id."""
    own = instance.get("cluster_ids")
    if own is None or set(own) & set(wanted):
        return
    tag = shown(_TAG + wanted[0]) if wanted else f"{_TAG}CLUSTER_ID"
    other = f" It is tagged for {shown(', '.join(own))}." if own else ""
    yield finding(
        "cluster_tag_missing",
        "ec2",
        f"The instance {node['instance_id']} of the Node {shown(node['name'])} lacks the tag {tag}.{other} AWS's cloud "
        "controller manager finds no such instance by its name, and exits if it runs on one without a cluster's tag. "
        f"Fix: aws ec2 create-tags --resources {node['instance_id']} --tags Key={tag},Value=owned",
    )
