"""Whether a kubelet may have the serving certificate that it asks for. Each verdict is "" or why not."""

from __future__ import annotations

import base64
import ipaddress
import re
from typing import Collection, NamedTuple, Sequence

from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.names import Ec2Names
from ....module_utils._core.text import listed
from ....module_utils._host.snapshot import NODE_USER
from ....module_utils._kube.nodes import Node
from ....module_utils._kube.signing import Requester, SigningRequest

SERVING = "kubernetes.io/kubelet-serving"
_NODES = "system:nodes"
_USAGES = {"digital signature", "key encipherment", "server auth"}
# Pods trust the cluster's CA for these, so a certificate with one of them could pose as the API.
_API_NAME = re.compile(r"kubernetes(\.default(\.svc(\..*)?)?)?")
# Between the API servers that have stamped a Node and a request.
_CLOCK_SECONDS = 60


class Wish(NamedTuple):
    """What a request wants to be certified."""

    names: list[str]
    addresses: list[str]


def node_name(request: SigningRequest) -> str:
    """That of the kubelet which has asked, or "" if no kubelet has."""
    is_node = request["user"].startswith(NODE_USER) and _NODES in request["groups"]
    return request["user"][len(NODE_USER) :] if is_node else ""


def wish_of(request: SigningRequest) -> Wish:
    """Refuses whatever a kubelet would not ask for."""
    from cryptography import x509  # slow to import, and few runs find a request

    if not node_name(request):
        raise NodenameError(f"it was made by {shown(request['user'])}, and not by a Node")
    if not {"server auth"} <= set(request["usages"]) <= _USAGES:
        raise NodenameError(f"its usages are not those of a server: {listed(request['usages'])}")
    try:
        csr = x509.load_pem_x509_csr(base64.b64decode(request["pem"]))
        subject, extensions = [(each.oid, each.value) for each in csr.subject], [each.value for each in csr.extensions]
    except (ValueError, x509.DuplicateExtension, x509.UnsupportedGeneralNameType) as error:
        raise NodenameError(f"it cannot be read: {error}") from None
    own = [(x509.NameOID.COMMON_NAME, request["user"]), (x509.NameOID.ORGANIZATION_NAME, _NODES)]
    if subject not in (own, own[::-1]):
        raise NodenameError(f"it is made out to {shown(csr.subject.rfc4514_string())}, and not to its requester")
    if any(isinstance(each, x509.BasicConstraints) and each.ca for each in extensions):
        raise NodenameError("it asks to be an authority")
    asked = [name for each in extensions if isinstance(each, x509.SubjectAlternativeName) for name in each]
    names = [each.value.lower() for each in asked if isinstance(each, x509.DNSName)]
    addresses = [str(each.value) for each in asked if isinstance(each, x509.IPAddress)]
    if not asked or len(names) + len(addresses) < len(asked):
        raise NodenameError("it must ask for DNS names and IP addresses, and for nothing else")
    return Wish(names, addresses)


def wrong_requester(request: SigningRequest, requester: Requester | None, nodes: Sequence[Node]) -> str:
    """A kubelet chooses its own providerID, so one that two Nodes claim proves nothing."""
    if not requester:
        return "the cluster has no such Node"
    node = requester["node"]
    if request["created"] < requester["created"] - _CLOCK_SECONDS:
        return "it is older than the Node, so an earlier machine of that name may have made it"
    for other in nodes if node["instance_id"] else ():
        if other["instance_id"] == node["instance_id"] and other["name"] != node["name"]:
            return f"the Node {other['name']} has the providerID of {node['instance_id']} too"
    return ""


def _is_address(text: str) -> bool:
    try:
        return bool(ipaddress.ip_address(text))
    except ValueError:
        return False


def for_ec2(wish: Wish, node: Node) -> list[str]:
    """All that is more than the Node's own name. Some clients would take a name such as 10.0.0.1 for an address."""
    return [*(name for name in wish.names if name != node["name"] or _is_address(name)), *wish.addresses]


def poses_as_api(wish: Wish, endpoint: Collection[str], node: Node) -> str:
    """`endpoint` has the names by which nodes reach the API. A control plane may be that endpoint itself."""
    for name in wish.names:
        if _API_NAME.fullmatch(name) or (name in endpoint and not node["control_plane"]):
            return f"{shown(name)} is a name of the Kubernetes API"
    return ""


def unconfirmed(wish: Wish, node: Node, instance: Ec2Names | None) -> str:
    """`instance` is what EC2 says of the one in the Node's providerID."""
    asked, instance_id = for_ec2(wish, node), node["instance_id"]
    if not asked:
        return ""
    if not instance_id:
        return f"the Node has no providerID of an instance, so EC2 cannot confirm {listed(asked)}"
    if not instance:
        return f"EC2 does not know {instance_id}, so it cannot confirm {listed(asked)}"
    if instance["state"] not in ("pending", "running"):
        return f"{instance_id} is {instance['state']}"
    foreign = [each for each in asked if each not in instance["reached_by"]]
    return f"EC2 does not list {listed(foreign)} for {instance_id}" if foreign else ""
