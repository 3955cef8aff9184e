"""Operations on the cluster by name. The same call runs on a control plane, in a module, or on the controller."""

from __future__ import annotations

import os
from typing import Callable, Mapping, Sequence

from .._core import paths
from .._core.errors import NodenameError
from .._core.results import Result
from .._host.disk import Disk
from .._host.tools import find_program
from .._host.writer import current_text
from . import accounts, cluster_read, drain, event_notes, lease, node_changes, node_move, removal, removed, tokens
from .api import Api
from .disruption import forecast
from .kubectl import Kubectl

OPERATIONS: dict[str, Callable[..., Result]] = {
    "annotate": node_changes.annotate,
    "announce": event_notes.announce,
    "apply": node_changes.apply,
    "bindings": node_move.bindings,
    "control_planes": cluster_read.control_planes,
    "create_successor": node_move.create_successor,
    "create_token": tokens.create,
    "delete_nodes": removal.delete,
    "delete_secret": tokens.delete_secret,
    "describe_node": node_move.describe,
    "drain": drain.drain,
    "evict_round": drain.evict_round,
    "fence": removal.fence,
    "forecast": forecast.read,
    "free_passwords": node_move.free_passwords,
    "inspect_nodes": event_notes.inspect,
    "label": node_changes.label,
    "look": cluster_read.look,
    "note_events": event_notes.write,
    "patch": node_changes.patch,
    "read": cluster_read.read,
    "read_first": cluster_read.read_first,
    "record_accounts": accounts.record,
    "record_removed": removed.record,
    "release_lease": lease.release,
    "restore_node": node_move.restore,
    "resume_drain": drain.resume,
    "revoke_token": tokens.revoke,
    "take_lease": lease.take,
    "uncordon": drain.uncordon,
    "unfence": removal.unfence,
    "wait": node_changes.wait,
    "wait_for_volumes": removal.wait_for_volumes,
}
OPERATION_SPEC = {
    "operation": {"type": "str", "required": True},
    "params": {"type": "dict", "default": {}},
    "secrets": {"type": "dict", "default": {}, "no_log": True},
    "bin_dir": {"type": "str", "default": ""},
}


class NoKubeconfig(NodenameError):
    """The host is not, or not yet, a control plane."""


def on_host(kubeconfigs: Sequence[str], bin_dir: str, retry_seconds: float) -> Kubectl:
    """kubectl on a node, with the first kubeconfig that it has. A control plane's own API backs up the endpoint."""
    path = next(filter(os.path.exists, kubeconfigs), None)
    if path is None:
        raise NoKubeconfig(f"there is no {kubeconfigs[0]}. Has the host joined?")
    own = paths.apiserver_endpoint(current_text(Disk(), paths.APISERVER_MANIFEST) or "")
    return Kubectl(
        find_program("kubectl", bin_dir) or "kubectl", path, None, [f"https://{own}"] if own else [], retry_seconds
    )


def perform(api: Api, operation: str, params: Mapping[str, object]) -> Result:
    return OPERATIONS[operation](api, **params)
