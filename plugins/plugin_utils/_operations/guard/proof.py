"""Ask EC2 for what the rule in `death` needs."""

from __future__ import annotations

import time
from typing import Iterable, Mapping, Sequence

from ....module_utils._aws import ec2_api
from ....module_utils._aws.ec2_instances import batches
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import Ec2Names
from ....module_utils._core.provider_id import is_instance_id
from ....module_utils._kube.nodes import Node
from ..._model.settings import Settings
from ..._naming.ec2_query import find_instances
from . import death
from .death import DeathVerdict, Evidence, Sightings


def with_named_instance(node: Node) -> Node:
    """A Node that no providerID ties to an instance may be named after one."""
    label = node["name"].partition(".")[0]
    named = not node["instance_id"] and death.is_inferred(node) and is_instance_id(label)
    return {**node, "instance_id": label} if named else node


def instances_at(nodes: Iterable[Node], settings: Settings, region: str = "") -> list[Ec2Names]:
    """Those that have an address of one of the Nodes."""
    addresses = sorted({address for node in nodes for address in node["addresses"]})
    found: dict[str, Ec2Names] = {}
    for name, family in (("private-ip-address", "."), ("network-interface.ipv6-addresses.ipv6-address", ":")):
        for batch in batches(name, [address for address in addresses if family in address]):
            found.update(find_instances(settings, filters={name: batch["Values"]}, region=region))
    return list(found.values())


def sight(nodes: Sequence[Node], evidence: Evidence, settings: Settings) -> None:
    """Add what EC2 says of the Nodes' instances. One without a region is sought in all those of the cluster."""
    ec2, known = evidence.ec2, [region for region in evidence.by_region if region]
    anywhere = dict.fromkeys([*known, *([settings.aws_region] if settings.aws_region or not known else [])])
    by_region: dict[str, list[Node]] = {}
    for node in nodes:
        for region in [death.region_of(node)] if death.region_of(node) else anywhere:
            by_region.setdefault(region, []).append(node)
    undenied: set[str] = set()
    for region, asked in by_region.items():
        ids = [str(node["instance_id"]) for node in asked]
        down = [str(node["instance_id"]) for node in asked if not node["ready"]]
        try:
            answer = ec2_api.look_up(ids, down, region, settings.aws_profile, settings.ec2_endpoint_url)
            inferred = [node for node in asked if death.is_inferred(node) and node["instance_id"] in answer.found]
            ec2.neighbours += instances_at(inferred, settings, region)
        except NodenameError as error:
            ec2.errors[region] = str(error)
            continue
        ec2.found.update(answer.found)
        ec2.accounts.update(answer.accounts)
        ec2.unknown.update(answer.unknown)
        undenied.update(set(ids).difference(answer.unknown))
    ec2.unknown -= undenied


def gather(suspects: Sequence[Node], evidence: Evidence, settings: Settings) -> None:
    """Ask about the Nodes that the cluster leaves open, and about all the others only if one of those is not found."""
    asked = [node for node in suspects if not death.why_unprovable(node, evidence)]
    sight(asked, evidence, settings)
    if any(node["instance_id"] in evidence.ec2.unknown and not death.is_inferred(node) for node in asked):
        names = {node["name"] for node in asked}
        others = [node for nodes in evidence.by_region.values() for node in nodes if node["name"] not in names]
        sight(others, evidence, settings)


def judge(
    suspects: Sequence[Node],
    nodes: Iterable[Node],
    leases: Mapping[str, float],
    settings: Settings,
    assumed: bool = False,
) -> tuple[dict[str, DeathVerdict], Sightings]:
    """The verdict on each suspect, by name. Those that are `assumed` gone cost a call only with nodename_ec2_api."""
    evidence = Evidence(list(map(with_named_instance, nodes)), leases, time.time())
    suspects = list(map(with_named_instance, suspects))
    if not assumed:
        gather(suspects, evidence, settings)
    elif settings.ec2_api:
        sight([node for node in suspects if node["instance_id"]], evidence, settings)
    rule = death.assumed_verdict if assumed else death.verdict_of
    return {node["name"]: rule(node, evidence) for node in suspects}, evidence.ec2
