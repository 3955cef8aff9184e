"""Short-lived bootstrap tokens, made through the API so that no kubeadm is needed."""

from __future__ import annotations

import json
import time

from .._core.results import Result
from .._host.certificate import public_key_hash
from .discovery import CLUSTER_INFO, read_cluster_info
from .kubectl import ApiError, Kubectl

LIFETIME_SECONDS = 15 * 60


def create(kubectl: Kubectl, token: str) -> Result:
    """Returns the endpoint and authority hash that go with the token."""
    info = read_cluster_info(kubectl.get(CLUSTER_INFO) or {})
    token_id, _, secret = token.partition(".")
    manifest = {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "bootstrap.kubernetes.io/token",
        "metadata": {"name": f"bootstrap-token-{token_id}", "namespace": "kube-system"},
        "stringData": {
            "description": "For one join by nodename.kube",
            "token-id": token_id,
            "token-secret": secret,
            "expiration": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + LIFETIME_SECONDS)),
            "usage-bootstrap-authentication": "true",
            "usage-bootstrap-signing": "true",
            "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
        },
    }
    create_object(kubectl, manifest)
    return {"changed": True, "endpoint": info.endpoint, "hash": public_key_hash(info.authority)}


def create_object(kubectl: Kubectl, manifest: object) -> None:
    """A request whose answer was lost is repeated, and then finds its own object."""
    try:
        kubectl.run("create", "--validate=false", "--filename=-", stdin=json.dumps(manifest))
    except ApiError as error:
        if error.reason != "AlreadyExists":
            raise


def revoke(kubectl: Kubectl, token_id: str) -> Result:
    return delete_secret(kubectl, f"bootstrap-token-{token_id}")


def delete_secret(kubectl: Kubectl, name: str) -> Result:
    kubectl.run("delete", "secret", name, "--namespace=kube-system", "--ignore-not-found")
    return {"changed": True}
