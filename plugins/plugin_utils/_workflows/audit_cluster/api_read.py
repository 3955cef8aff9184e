"""Read what only the audit of a cluster needs, from the controller: more of the Kubernetes API, and EC2."""

from __future__ import annotations

import base64
from typing import Callable, Iterable

from ....module_utils._core.errors import NodenameError
from ....module_utils._kube import cluster_read
from ....module_utils._kube.api import Api, ApiError
from ....module_utils._kube.nodes import ApiObject, Node
from ....module_utils._kube.platforms import NO_MACHINE
from ....module_utils._kube.signing import CSRS
from ..._audit.instance_checks import Instances
from ..._audit.object_checks import KubeletConfig, PendingRequest
from ..._boot import parameter
from ..._boot.parameter import Invitation
from ..._model.cluster import CONTROLLER, Cluster
from ..._model.settings import Settings

_NODE_USER = "system:node:"
# These objects are a tenth of a Node's size.
_SMALL_PAGE = 5000
_KUBELETS_AT_ONCE = 8


def _csi_nodes(api: Api) -> dict[str, dict[str, str]]:
    return {
        each["metadata"]["name"]: {driver["name"]: driver["nodeID"] for driver in each["spec"].get("drivers") or []}
        for each in api.items("/apis/storage.k8s.io/v1/csinodes", limit=_SMALL_PAGE)
    }


def _common_name(csr: ApiObject) -> str:
    from cryptography import x509  # slow to import, and few clusters have a pending request

    try:
        subject = x509.load_pem_x509_csr(base64.b64decode(csr["spec"]["request"])).subject
    except ValueError as error:
        raise ApiError(f"The CSR {csr['metadata']['name']} cannot be read: {error}. Delete it.") from None
    return "".join(str(each.value) for each in subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)[-1:])


def _csrs(api: Api) -> list[PendingRequest]:
    """A kubelet that waits asks again and again, so only one of its requests is kept."""
    found = {}
    for csr in api.items(CSRS):
        if not csr.get("status", {}).get("conditions") and (wanted := _common_name(csr)).startswith(_NODE_USER):
            user = csr["spec"].get("username", "")
            requester = user[len(_NODE_USER) :] if user.startswith(_NODE_USER) else ""
            found[requester, wanted] = PendingRequest(csr["metadata"]["name"], requester, wanted[len(_NODE_USER) :])
    return list(found.values())


def _calico(api: Api) -> dict[str, ApiObject]:
    """The entry NODENAME of each calico-node container, in whichever namespace and DaemonSet. It may be empty."""
    return {
        "the DaemonSet {namespace}/{name}".format(**each["metadata"]): {
            entry["name"]: entry for entry in container.get("env") or []
        }.get("NODENAME", {})
        for each in api.items("/apis/apps/v1/daemonsets")
        for index, container in enumerate(each["spec"]["template"]["spec"]["containers"])
        if container["name"] == "calico-node" or (each["metadata"]["name"] == "calico-node" and not index)
    }


_PARTS: dict[str, Callable[[Api], object]] = {
    "csi_nodes": _csi_nodes,
    "csrs": _csrs,
    "calico": _calico,
}


def _kubelet(api: Api, name: str) -> KubeletConfig | str:
    """Its configuration, or why it could not be read."""
    try:
        config = (api.get(f"/api/v1/nodes/{name}/proxy/configz") or {}).get("kubeletconfig")
    except ApiError as error:
        return str(error)
    if not config:
        return "The kubelet does not serve /configz. Fix: turn on its enableDebuggingHandlers"
    return KubeletConfig(config.get("providerID") or "", config.get("clusterDNS") or [])


def kubelets(api: Api, nodes: Iterable[Node]) -> dict[str, KubeletConfig | str]:
    names = [node["name"] for node in nodes if node["ready"] and node["platform"] not in NO_MACHINE]
    return dict(zip(names, api.at_once(lambda name: _kubelet(api, name), names, _KUBELETS_AT_ONCE)))


def cluster(api: Api, parts: Iterable[str]) -> Cluster:
    try:
        found = Cluster(CONTROLLER, api.nodes())
    except NodenameError as error:
        return Cluster(failures={CONTROLLER: str(error)})
    readers = {**{part: cluster_read.PARTS[part] for part in parts}, **_PARTS}
    found.parts, found.errors = cluster_read.read_parts(api, readers)
    return found


def published(settings: Settings) -> Invitation | str:
    """The parameter with which instances join, or why it could not be read."""
    try:
        return parameter.read(parameter.located(settings))
    except NodenameError as error:
        return str(error)


def instances(cluster: Cluster, settings: Settings, now: float) -> Instances:
    """What EC2 says of each Node's instance, weighed by the guard's rule."""
    from ..._operations.guard import death, proof  # most audits do not ask EC2

    evidence = death.Evidence(cluster.nodes, cluster.parts.get("leases", {}), now)
    nodes, ec2 = [node for node in cluster.nodes if node["instance_id"]], evidence.ec2
    proof.sight(nodes, evidence, settings)
    answer = Instances(ec2.found)
    answer.errors = [
        f"The instances in {region or 'the default region'} were not checked. {why}"
        for region, why in ec2.errors.items()
    ]
    for region, own in evidence.by_region.items():
        asked = region not in ec2.errors if region else not ec2.errors
        seen = any(node["instance_id"] in ec2.found for node in (own if region else nodes))
        if asked and not seen and (not ec2.found or any(node["ready"] for node in own)):
            answer.errors.append(
                f"EC2 knows none of the Nodes' instances in {region or 'the default region'}, so the credentials or "
                "the region may be wrong. Fix: check nodename_aws_profile and nodename_aws_region"
            )
    for node in nodes:
        verdict = death.verdict_of(node, evidence)
        answer.why_unproven.update({} if verdict.dead else {node["name"]: verdict.reason})
        if node["instance_id"] not in ec2.found:
            (answer.missing if verdict.dead else answer.unseen).add(str(node["instance_id"]))
    return answer
