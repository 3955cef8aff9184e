"""The approval of kubelets' serving requests, after a fresh look at their Nodes and at EC2."""

from __future__ import annotations

import time
from typing import NamedTuple, Sequence

from ....module_utils._core.errors import NodenameError
from ....module_utils._kube import signing
from ....module_utils._kube.signing import SigningRequest
from ..._engine.calls import ClusterCalls
from ..._model.cluster import Cluster
from ..._model.settings import Settings
from . import death, proof
from . import serving_rules as rules


class Approvals(NamedTuple):
    """`refusals` has the reason for each request that stays pending, by name. `errors` are EC2's."""

    approved: list[str]
    refusals: dict[str, str]
    errors: list[str]


def _wishes(requests: Sequence[SigningRequest], refusals: dict[str, str]) -> dict[str, rules.Wish]:
    found = {}
    for request in requests:
        try:
            found[request["name"]] = rules.wish_of(request)
        except NodenameError as error:
            refusals[request["name"]] = str(error)
    return found


def approve(
    api: ClusterCalls, requests: Sequence[SigningRequest], cluster: Cluster, settings: Settings, check: bool
) -> Approvals:
    """Requests to any other signer are passed over. In `check` mode, `approved` are those that would be."""
    refusals: dict[str, str] = {}
    wishes = _wishes([each for each in requests if each["signer"] == rules.SERVING], refusals)
    sound = [each for each in requests if each["name"] in wishes]
    known = sorted({name for each in sound if cluster.node(name := rules.node_name(each))})
    requesters = {each["node"]["name"]: each for each in (api(signing.requesters, known) if known else [])}
    nodes = {}
    for request in sound:
        requester = requesters.get(rules.node_name(request))
        refusals[request["name"]] = rules.wrong_requester(request, requester, cluster.nodes)
        if requester and not refusals[request["name"]]:
            nodes[request["name"]] = requester["node"]
    evidence = death.Evidence(cluster.nodes, {}, time.time())
    asked = {name: node for name, node in nodes.items() if node["instance_id"] and rules.for_ec2(wishes[name], node)}
    proof.sight(list(asked.values()), evidence, settings)
    endpoint, ec2 = (cluster.part("endpoint") or {}).get("names", []), evidence.ec2
    for name, node in nodes.items():
        instance = ec2.found.get(node["instance_id"] or "")
        unasked = name in asked and not instance and {"", death.region_of(node)} & ec2.errors.keys()
        refusals[name] = rules.poses_as_api(wishes[name], endpoint, node) or (
            "EC2 could not be asked" if unasked else rules.unconfirmed(wishes[name], node, instance)
        )
    uids = {each["name"]: each["uid"] for each in sound if not refusals[each["name"]]}
    approved = api(signing.approve, uids) if uids and not check else list(uids)
    refusals.update({name: "it was decided or deleted meanwhile" for name in uids if name not in approved})
    return Approvals(approved, {name: why for name, why in refusals.items() if why}, list(ec2.errors.values()))
