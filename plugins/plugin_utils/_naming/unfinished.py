"""Whether the rename that a host has on record still has to be finished."""

from __future__ import annotations

import contextlib
import json

from ...module_utils._core import paths
from ...module_utils._core.errors import NodenameError
from ...module_utils._kube.node_move import OWNER
from .._model.cluster import Cluster
from .._model.host import Host


def rename_is_intact(host: Host, cluster: Cluster) -> bool:
    """Whether it has destroyed nothing. Unless the record says so, a control plane may have left etcd."""
    with contextlib.suppress(NodenameError, ValueError, KeyError, TypeError):
        record = json.loads(host.snapshot["rename_record"] or "")
        node = cluster.node(record["old"])
        if node and record["schema"] == 1 and host.fully_joined and host.registered == record["old"]:
            return bool(record.get("intact", node["ready"] and not host.control_plane))
    return False


def is_renaming(host: Host, cluster: Cluster) -> bool:
    """Uncordoning its Node calls off a rename that is intact."""
    if not host.has(paths.RENAME_RECORD):
        return False
    node = cluster.node(host.registered) if rename_is_intact(host, cluster) else None
    return not node or (node["unschedulable"] and OWNER in node["reasons"])
