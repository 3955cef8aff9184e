"""What a host that is about to join can learn about the cluster, with a bootstrap token or less."""

from __future__ import annotations

import base64
import contextlib
import http.client
import json
import re
import ssl
from typing import Mapping, NamedTuple, Sequence

from .._core.errors import NodenameError
from .._core.remote import remote
from .._core.wait import every, retry
from .._host.certificate import public_key_hash
from .nodes import ApiObject, Node, summarise

CLUSTER_INFO = "/api/v1/namespaces/kube-public/configmaps/cluster-info"
KUBEADM_CONFIG = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config"
_RETRY_SECONDS = 60
_SHORT_SECONDS = 10
_NO_ANSWER = (OSError, ValueError, http.client.HTTPException)
# A ConfigMap holds at most 1 MiB.
_MAX_ANSWER_BYTES = 2 * 1024 * 1024


class ClusterInfo(NamedTuple):
    endpoint: str
    authority: str


class _TokenRefused(http.client.HTTPException):
    pass


class NoAnswer(NodenameError):
    """`refused` says that the API is up, and does not accept the token."""

    def __init__(self, path: str, endpoint: str, cause: Exception) -> None:
        super().__init__(
            f"cannot read {path} from the API at {endpoint}: {cause}. "
            "Check nodename_api_endpoint, the firewall, and that the join token has not expired."
        )
        self.cause, self.refused = cause, isinstance(cause, _TokenRefused)


def read_cluster_info(config_map: ApiObject) -> ClusterInfo:
    text = (config_map.get("data") or {}).get("kubeconfig", "")
    server = re.search(r"server: *https://([^\s/]+)", text)
    authority = re.search(r"certificate-authority-data: *(\S+)", text)
    if not server or not authority:
        raise NodenameError("the ConfigMap kube-public/cluster-info names no server. Is this a kubeadm cluster?")
    return ClusterInfo(server[1], base64.b64decode(authority[1]).decode())


def _get_once(endpoint: str, path: str, context: ssl.SSLContext, token: str) -> ApiObject | None:
    with contextlib.closing(http.client.HTTPSConnection(endpoint, timeout=10, context=context)) as connection:
        connection.request("GET", path, headers={"Authorization": f"Bearer {token}"} if token else {})
        answer = connection.getresponse()
        if answer.status not in (http.client.OK, http.client.NOT_FOUND):
            refused = token and answer.status == http.client.UNAUTHORIZED
            raise (_TokenRefused if refused else http.client.HTTPException)(
                f"it answered {answer.status} {answer.reason}"
            )
        return dict(json.load(answer)) if answer.status == http.client.OK else None


def _get(endpoint: str, path: str, context: ssl.SSLContext, seconds: float, token: str = "") -> ApiObject | None:
    try:
        return retry(
            lambda: _get_once(endpoint, path, context, token),
            lambda error: isinstance(error, _NO_ANSWER),
            every(2, seconds),
        )
    except _NO_ANSWER as error:
        raise NoAnswer(path, endpoint, error) from None


def _anonymous() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


@remote("host_placement")
def serves_a_cluster(endpoint: str) -> bool:
    """Whether an API server answers, be it with a refusal. A load balancer without backends does not."""
    with contextlib.closing(http.client.HTTPSConnection(endpoint, timeout=5, context=_anonymous())) as connection:
        try:
            connection.request("GET", CLUSTER_INFO)
            answer = json.loads(connection.getresponse().read(_MAX_ANSWER_BYTES))
        except _NO_ANSWER:
            return False
    return isinstance(answer, dict) and answer.get("kind") in ("ConfigMap", "Status")


class TokenApi:
    """As in kubeadm, the token goes only to a server whose authority has one of `hashes`.

    A request that fails is repeated for `seconds`.
    """

    def __init__(self, endpoint: str, token: str, hashes: Sequence[str], seconds: float = _RETRY_SECONDS) -> None:
        self._seconds = seconds
        authority = read_cluster_info(_get(endpoint, CLUSTER_INFO, _anonymous(), seconds) or {}).authority
        certificates = re.findall(r"-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----", authority)
        pinned = [pem for pem in certificates if public_key_hash(pem) in hashes]
        if not pinned:
            raise NodenameError(
                f"the cluster at {endpoint} has no certificate authority with the hash {', '.join(hashes)}. "
                "Check nodename_api_endpoint and nodename_ca_cert_hash."
            )
        self._endpoint, self._token, self._context = endpoint, token, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._authority = "\n".join(pinned)
        self._context.load_verify_locations(cadata=self._authority)

    def node(self, name: str) -> Node | None:
        node = _get(self._endpoint, f"/api/v1/nodes/{name}", self._context, self._seconds, self._token)
        return summarise(node) if node else None

    def annotate_own(self, name: str, annotations: Mapping[str, str], certificate: str) -> None:
        """Signs in as the kubelet, which may annotate its own Node. kubectl would take longer than all the rest."""
        body = json.dumps({"metadata": {"annotations": annotations}})
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=self._authority)
        try:
            context.load_cert_chain(certificate)
            with contextlib.closing(http.client.HTTPSConnection(self._endpoint, timeout=10, context=context)) as api:
                api.request("PATCH", f"/api/v1/nodes/{name}", body, {"Content-Type": "application/merge-patch+json"})
                answer = api.getresponse()
        except _NO_ANSWER as error:
            raise NodenameError(f"{error}.") from None
        if answer.status != http.client.OK:
            raise NodenameError(f"the API answered {answer.status} {answer.reason}.")

    def cluster_version(self) -> str:
        data = (_get(self._endpoint, KUBEADM_CONFIG, self._context, self._seconds, self._token) or {}).get("data") or {}
        return configured_version(data.get("ClusterConfiguration", ""))


@remote("host_placement", secrets=["token"])
def version_by_token(endpoint: str, token: str, hashes: Sequence[str]) -> str:
    """Empty if the cluster does not tell. The join itself waits longer, and says why."""
    with contextlib.suppress(NodenameError):
        return TokenApi(endpoint, token, hashes, _SHORT_SECONDS).cluster_version()
    return ""


def configured_version(cluster_configuration: str) -> str:
    """The version to which kubeadm last initialised or upgraded the cluster, or "" if it does not say."""
    found = re.search(r"""^kubernetesVersion: *["']?v?(\d+\.\d+\.\d+)""", cluster_configuration, re.MULTILINE)
    return f"v{found[1]}" if found else ""


def check_join_version(kubeadm: str, cluster: str) -> None:
    if kubeadm and cluster and kubeadm.split(".")[:2] != cluster.split(".")[:2]:
        raise NodenameError(
            f"kubeadm {kubeadm} cannot join a cluster at {cluster}, as it must be of the same minor version. "
            f"For a new host set kube_version to {cluster}; take a joined one there with nodename.kube.upgrade."
        )
