"""The acts on a host: stopping what runs there, resetting it, and removing its etcd member."""

from __future__ import annotations

from typing import Callable, NamedTuple, Sequence

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._host.agent import Agent
from ....module_utils._kube.evidence import Machine
from ....module_utils._kubeadm.backup import Backup
from ....module_utils._kubeadm.etcd import MemberQuery
from ..._model.host import Host
from ..._model.values import plain
from . import nodes, rules
from .nodes import Answer, Call, refuse

# For another control plane that only looks down, since its API server has just restarted.
_PATIENCE = 60


class Site(NamedTuple):
    """The host that a step runs on. `change` runs a module there under the run's lock, and `run` without it.

    `api` reaches the cluster from there, if the host is a control plane or the controller has a way.
    """

    run: Callable[..., Answer]
    change: Callable[..., Answer]
    api: Call


def is_control_plane(host: Host) -> bool:
    """Whatever its groups say."""
    return host.control_plane or host.has(paths.APISERVER_MANIFEST)


def require_may_stop(site: Site, host: Host, names: Sequence[str]) -> None:
    """Before anything that takes a host down for a while. `names` are those of its Node."""
    refuse(rules.misnamed(host))
    if not is_control_plane(host):
        return
    nodes.require_spare(site.api, names, leaves=False, patience=min(_PATIENCE, host.settings.ready_timeout))
    if host.has(paths.ETCD_MANIFEST):
        try:
            members = plain(site.run("host_kubeadm", operation="list_etcd_members")["members"])
        except NodenameError:  # its own member does not serve, so the quorum does not rest on it
            return
        refuse(
            rules.quorum_at_stake(members, [*host.addresses, host.snapshot["apiserver"].rpartition(":")[0].strip("[]")])
        )


def upgrade(site: Site, host: Host, name: str, args: Sequence[str]) -> Answer:
    """On a control plane, kubeadm restarts every static pod."""
    require_may_stop(site, host, [name])
    return site.change("host_kubeadm", operation="upgrade", params={"args": args}, bin_dir=host.settings.bin_dir)


def restart_kubelet(site: Site, host: Host, name: str, stops_pods: bool, **files: object) -> Answer:
    """Write `files` and restart. It `stops_pods` if it is another release, or a supervisor that runs the API too."""
    if stops_pods:
        require_may_stop(site, host, [name])
    return site.change("host_files", restart=host.snapshot["unit"], **files)


def remove_member(site: Site, query: MemberQuery, backup: Backup, dead: bool) -> Answer:
    """On a control plane that stays. It checks the quorum itself, and never removes a `dead` member that answers."""
    if not dead:
        nodes.require_spare(site.api, [query["name"]], leaves=True)
    params = {"query": query, "dead": dead, "backup": backup, "check": False}
    return site.run("host_kubeadm", operation="remove_etcd_member", params=params)


class Reset(NamedTuple):
    """`control_plane` has the names of the Node if the reset ends a control plane that still serves.

    One that has lost its etcd member no longer does, and the guard has had its say on that.
    """

    machine: Machine
    control_plane: Sequence[str]
    agent: Agent | None
    socket: str
    for_good: bool


def reset(site: Site, host: Host, planned: Reset) -> Answer:
    """Stop the kubelet and drop its identity. `host` has been read under the run's lock, which no other machine has."""
    refuse(rules.other_machine(planned.machine, host))
    if planned.control_plane and host.has(paths.ADMIN_KUBECONFIG):
        nodes.require_spare(site.api, planned.control_plane, leaves=True)
    operation = "retire" if planned.for_good else "leave"
    if planned.agent:
        return site.change("host_agent", operation=operation, params={"agent": planned.agent})
    params = {"socket": planned.socket}
    return site.change("host_kubeadm", operation=operation, params=params, bin_dir=host.settings.bin_dir)
