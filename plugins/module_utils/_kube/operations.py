"""The operations on the cluster, for a module that runs them on a control plane."""

from __future__ import annotations

import os
from typing import Sequence

from .._core import paths
from .._core.errors import NodenameError
from .._host.disk import Disk
from .._host.tools import find_program
from .._host.writer import current_text
from . import (
    accounts,
    cluster_read,
    drain,
    event_notes,
    lease,
    node_changes,
    node_move,
    removal,
    removed,
    shared_settings,
    signing,
    tokens,
)
from .disruption import forecast
from .kubectl import Kubectl

# Ansible sends a module only the files that it imports.
SERVED = (
    accounts,
    cluster_read,
    drain,
    event_notes,
    forecast,
    lease,
    node_changes,
    node_move,
    removal,
    removed,
    shared_settings,
    signing,
    tokens,
)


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
