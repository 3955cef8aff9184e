"""The certificate signing requests that wait for a decision."""

from __future__ import annotations

from typing import Sequence, TypedDict

from .._core.remote import on_cluster
from .api import NODES, Api, ApiError
from .nodes import ApiObject, Node, seconds_of, summarise

CSRS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
_AT_ONCE = 8


class SigningRequest(TypedDict):
    """`user` and `groups` are the API's own word on who asked. `pem` is in base64."""

    name: str
    uid: str
    created: float
    signer: str
    user: str
    groups: list[str]
    usages: list[str]
    pem: str


class Requester(TypedDict):
    node: Node
    created: float


def _created(found: ApiObject) -> float:
    return seconds_of(found["metadata"].get("creationTimestamp") or "")


def _is_pending(csr: ApiObject) -> bool:
    return not (csr.get("status") or {}).get("conditions")


def _request(csr: ApiObject) -> SigningRequest:
    spec = csr["spec"]
    return SigningRequest(
        name=csr["metadata"]["name"],
        uid=csr["metadata"]["uid"],
        created=_created(csr),
        signer=spec["signerName"],
        user=spec.get("username") or "",
        groups=spec.get("groups") or [],
        usages=spec.get("usages") or [],
        pem=spec["request"],
    )


@on_cluster
def pending(api: Api) -> list[SigningRequest]:
    return [_request(csr) for csr in api.items(CSRS) if _is_pending(csr)]


@on_cluster
def requesters(api: Api, names: Sequence[str]) -> list[Requester]:
    """Those of some Nodes that exist."""
    found = api.at_once(lambda name: api.get(f"{NODES}/{name}"), names, _AT_ONCE)
    return [Requester(node=summarise(node), created=_created(node)) for node in found if node]


def _approve(api: Api, name: str, uid: str) -> bool:
    csr = api.get(f"{CSRS}/{name}")
    if not (csr and csr["metadata"]["uid"] == uid and _is_pending(csr)):
        return False
    message = "Each name and address is the Node's own name, or EC2 has confirmed it."
    condition = {"type": "Approved", "status": "True", "reason": "NodenameKubeApprove", "message": message}
    try:
        api.request("PUT", f"{CSRS}/{name}/approval", {**csr, "status": {"conditions": [condition]}})
    except ApiError as error:
        if error.reason not in ("Conflict", "NotFound"):
            raise
        return False
    return True


@on_cluster
def approve(api: Api, uids: dict[str, str]) -> list[str]:
    """By name. Returns the names, less those of requests that were decided, deleted or replaced meanwhile."""
    done = api.at_once(lambda name: _approve(api, name, uids[name]), uids, _AT_ONCE)
    return [name for name, approved in zip(uids, done) if approved]
