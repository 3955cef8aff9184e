"""Operations on the cluster by name. The same call runs on a control plane, in a module, or on the controller."""

from __future__ import annotations

import os
from typing import Any, Callable, Mapping

from .._core import paths
from .._core.errors import NodenameError
from .._core.programs import find_program
from .._host.disk import Disk
from .._host.writer import current_text
from . import cluster_read, drain, lease, node_changes, node_move, tokens
from .kubectl import Kubectl

OPERATIONS: dict[str, Callable[..., dict[str, Any]]] = {
    "annotate": node_changes.annotate,
    "apply": node_changes.apply,
    "bindings": node_move.bindings,
    "create_token": tokens.create,
    "describe_node": node_move.describe,
    "drain": drain.drain,
    "patch": node_changes.patch,
    "read": cluster_read.read,
    "release_lease": lease.release,
    "replace_node": node_move.replace,
    "restore_node": node_move.restore,
    "revoke_token": tokens.revoke,
    "take_lease": lease.take,
    "uncordon": drain.uncordon,
    "wait": node_changes.wait,
}
OPERATION_SPEC = {
    "operation": {"type": "str", "required": True},
    "params": {"type": "dict", "default": {}},
    "secrets": {"type": "dict", "default": {}, "no_log": True},
    "bin_dir": {"type": "str", "default": ""},
}


class NoKubeconfig(NodenameError):
    """The host is not, or not yet, a control plane."""


def on_host(kubeconfig: str, bin_dir: str, patience: float) -> Kubectl:
    """kubectl on a node, by default as the administrator. A control plane's own API server backs up the endpoint."""
    path = next(filter(os.path.exists, [kubeconfig] if kubeconfig else paths.ADMIN_KUBECONFIGS), None)
    if path is None:
        raise NoKubeconfig(f"there is no {kubeconfig or paths.ADMIN_KUBECONFIG}. Has the host joined?")
    own = paths.apiserver_endpoint(current_text(Disk(), paths.APISERVER_MANIFEST) or "")
    return Kubectl(
        find_program("kubectl", bin_dir) or "kubectl", path, None, [f"https://{own}"] if own else [], patience
    )


def perform(kubectl: Kubectl, operation: str, params: Mapping[str, Any]) -> dict[str, Any]:
    return OPERATIONS[operation](kubectl, **params)
