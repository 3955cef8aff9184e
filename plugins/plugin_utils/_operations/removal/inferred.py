"""Find the instances of the Nodes that have no providerID, or one that only repeats their name."""

from __future__ import annotations

import dataclasses
from typing import Mapping, Sequence

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import Ec2Names
from ....module_utils._core.provider_id import is_instance_id
from ....module_utils._kube.nodes import Node
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._model.settings import Settings
from ..._naming.instances import HOSTS, claimants
from ..guard import death, proof


def _label(name: str | None) -> str:
    return (name or "").partition(".")[0]


def instances_of(node: Node, claimed: Sequence[str], listed: Sequence[Ec2Names]) -> set[str]:
    """The id in its name and those that the inventory has `claimed`. Without any, EC2's with its name and address."""
    label = _label(node["name"])
    ids = {*claimed, *([label] if is_instance_id(label) else [])}
    alike = (each for each in listed if _label(each["private_dns_name"]) == label and death.has_address_of(each, node))
    return ids or {each["instance_id"] for each in alike}


def with_instances(cluster: Cluster, hosts: Mapping[str, list[Host]], settings: Settings, notes: list[str]) -> Cluster:
    """Each such Node gets an `instance_id` if exactly one fits. The Ready ones do too, as they speak for theirs."""
    untied = [node for node in cluster.nodes if death.is_inferred(node)]
    if all(node["ready"] for node in untied):
        return cluster
    claims, listed = claimants(dataclasses.replace(cluster, parts={HOSTS: hosts})), []
    unknown = [node for node in untied if not (node["ready"] or instances_of(node, claims.get(node["name"], []), []))]
    try:
        listed = proof.instances_at([node for node in unknown if node["name"].startswith("ip-")], settings)
    except NodenameError as error:  # such a cluster need not be on EC2
        notes.append(f"The EC2 API could not be asked about the Nodes whose providerID names no instance. {error}")
    ids = {node["name"]: instances_of(node, claims.get(node["name"], []), listed) for node in untied}
    nodes = [node.copy() for node in cluster.nodes]
    for node in nodes:
        if len(ids.get(node["name"], ())) == 1:
            (node["instance_id"],) = ids[node["name"]]
    return dataclasses.replace(cluster, nodes=nodes)
