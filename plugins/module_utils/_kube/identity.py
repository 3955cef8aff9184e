"""Tell one cluster from another, so that a run stays with the one that it first read."""

from __future__ import annotations

from .._core.errors import NodenameError
from .._core.secrets import hidden
from .api import Api, ApiError
from .kubectl import Kubectl

SYSTEM = "/api/v1/namespaces/kube-system"


def server_of(api: Api) -> str:
    view = ("config", "view", "--minify", "-o=jsonpath={..server}")
    return hidden(api.run(*view, retry=False)) if isinstance(api, Kubectl) else ""


def _uid(api: Api, retry: bool) -> str:
    return str(api.request("GET", SYSTEM, retry=retry)["metadata"]["uid"])


def cluster_id(api: Api) -> str:
    """The uid of kube-system stands for the cluster, or its URL for a user who may not read that."""
    try:
        return _uid(api, retry=False)
    except ApiError as error:
        return server_of(api) if error.reason in ("Forbidden", "NotFound") else _uid(api, retry=True)


def other_cluster(expected: str, found: str) -> str:
    if found == expected:
        return ""
    return (
        f"this run began in the cluster {expected}, and its way to the API now leads to {found}. "
        "Check the kubeconfig and the inventory, and run again. To work on two clusters, set nodename_kube_context."
    )


def require_cluster(api: Api, expected: str) -> None:
    """An empty id is that of a cluster which did not exist when the run began."""
    if expected and (problem := other_cluster(expected, server_of(api) if "//" in expected else _uid(api, True))):
        raise NodenameError(problem)
