"""What a host that is about to join can learn about the cluster, with nothing but a bootstrap token."""

from __future__ import annotations

import base64
import http.client
import json
import re
import ssl
import time
from typing import Any, Mapping, NamedTuple, Sequence

from ._certificate import public_key_hash
from ._errors import NodenameError
from ._nodes import Node, summarise

CLUSTER_INFO = "/api/v1/namespaces/kube-public/configmaps/cluster-info"
_PATIENCE = 60


class ClusterInfo(NamedTuple):
    endpoint: str
    authority: str


def read_cluster_info(config_map: Mapping[str, Any]) -> ClusterInfo:
    text = (config_map.get("data") or {}).get("kubeconfig", "")
    server = re.search(r"server: *https://([^\s/]+)", text)
    authority = re.search(r"certificate-authority-data: *(\S+)", text)
    if not server or not authority:
        raise NodenameError("the ConfigMap kube-public/cluster-info names no server. Is this a kubeadm cluster?")
    return ClusterInfo(server[1], base64.b64decode(authority[1]).decode())


def _get(endpoint: str, path: str, context: ssl.SSLContext, token: str = "") -> dict[str, Any] | None:
    deadline = time.monotonic() + _PATIENCE
    while True:
        connection = http.client.HTTPSConnection(endpoint, timeout=10, context=context)
        try:
            connection.request("GET", path, headers={"Authorization": f"Bearer {token}"} if token else {})
            answer = connection.getresponse()
            if answer.status in (http.client.OK, http.client.NOT_FOUND):
                return dict(json.load(answer)) if answer.status == http.client.OK else None
            problem = f"it answered {answer.status} {answer.reason}"
        except (OSError, ValueError, http.client.HTTPException) as error:
            problem = str(error)
        finally:
            connection.close()
        if time.monotonic() > deadline:
            raise NodenameError(
                f"cannot read {path} from the API at {endpoint}: {problem}. "
                "Check nodename_api_endpoint, the firewall, and that the join token has not expired."
            )
        time.sleep(2)


def find_node(name: str, endpoint: str, token: str, hashes: Sequence[str]) -> Node | None:
    """The Node of that name. As in kubeadm, the token goes only to a server whose authority has one of `hashes`."""
    anonymous = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    anonymous.check_hostname = False
    anonymous.verify_mode = ssl.CERT_NONE
    authority = read_cluster_info(_get(endpoint, CLUSTER_INFO, anonymous) or {}).authority
    certificates = re.findall(r"-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----", authority)
    pinned = [pem for pem in certificates if public_key_hash(pem) in hashes]
    if not pinned:
        raise NodenameError(
            f"the cluster at {endpoint} has no certificate authority with the hash {', '.join(hashes)}. "
            "Check nodename_api_endpoint and nodename_ca_cert_hash."
        )
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.load_verify_locations(cadata="\n".join(pinned))
    node = _get(endpoint, f"/api/v1/nodes/{name}", trusting, token)
    return summarise(node) if node else None
