"""Short-lived bootstrap tokens, made through the API so that no kubeadm is needed."""

from __future__ import annotations

import re
import secrets
import string
import time
from typing import TypedDict

from .._core.remote import on_cluster, remote
from .._core.results import Result
from .._host.certificate import public_key_hash
from .api import Api, ApiError
from .discovery import CLUSTER_INFO, KUBEADM_CONFIG, configured_version, read_cluster_info
from .node_changes import delete_object

LIFETIME_SECONDS = 15 * 60
_SECRETS = "/api/v1/namespaces/kube-system/secrets"


class Joining(TypedDict):
    """What goes with any token of a cluster, and whether the cluster still has a certain one."""

    endpoint: str
    hash: str
    version: str
    has_token: bool


def _word(length: int) -> str:
    """It ends in a digit, by which logs tell a token from a hostname."""
    alphabet = string.ascii_lowercase + string.digits
    return "".join(secrets.choice(alphabet) for _ in range(length - 1)) + secrets.choice(string.digits)


def generate() -> str:
    return f"{_word(6)}.{_word(16)}"


@remote("cluster_api", secrets=["token"])
def create(api: Api, token: str, seconds: int = LIFETIME_SECONDS, purpose: str = "For one join") -> Result:
    """Returns the endpoint and authority hash that go with the token."""
    info = read_cluster_info(api.get(CLUSTER_INFO) or {})
    token_id, _, secret = token.partition(".")
    manifest = {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "bootstrap.kubernetes.io/token",
        "metadata": {"name": f"bootstrap-token-{token_id}", "namespace": "kube-system"},
        "stringData": {
            "description": f"{purpose} by nodename.kube",
            "token-id": token_id,
            "token-secret": secret,
            "expiration": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds)),
            "usage-bootstrap-authentication": "true",
            "usage-bootstrap-signing": "true",
            "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
        },
    }
    create_object(api, _SECRETS, manifest)
    return {"changed": True, "endpoint": info.endpoint, "hash": public_key_hash(info.authority)}


@on_cluster
def describe(api: Api, token_id: str) -> Joining:
    info = read_cluster_info(api.get(CLUSTER_INFO) or {})
    data = (api.get(KUBEADM_CONFIG) or {}).get("data") or {}
    version = configured_version(data.get("ClusterConfiguration", "")) or api.request("GET", "/version")["gitVersion"]
    return Joining(
        endpoint=info.endpoint,
        hash=public_key_hash(info.authority),
        version=re.split(r"[-+]", version)[0],
        has_token=bool(token_id and api.get(f"{_SECRETS}/bootstrap-token-{token_id}")),
    )


def create_object(api: Api, collection: str, manifest: object) -> None:
    """A request whose answer was lost is repeated, and then finds its own object."""
    try:
        api.request("POST", collection, manifest)
    except ApiError as error:
        if error.reason != "AlreadyExists":
            raise


@on_cluster
def revoke(api: Api, token_id: str) -> Result:
    return delete_secret(api, f"bootstrap-token-{token_id}")


@on_cluster
def delete_secret(api: Api, name: str) -> Result:
    delete_object(api, f"{_SECRETS}/{name}")
    return {"changed": True}
