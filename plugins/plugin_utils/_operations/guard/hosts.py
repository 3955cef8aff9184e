"""The acts on a host: stopping what runs there, resetting it, and removing its etcd member."""

from __future__ import annotations

import dataclasses
from typing import Mapping, Sequence, TypedDict

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._host import agent as agents
from ....module_utils._host import writer
from ....module_utils._host.agent import Agent
from ....module_utils._kubeadm import etcd
from ....module_utils._kubeadm.backup import Backup
from ....module_utils._kubeadm.kubeadm import Joiner, Kubeadm
from ..._components import kubelet_plan
from ..._engine.calls import ClusterCalls
from ..._engine.context import Context
from ..._engine.variables import Variable
from ..._model.cluster import CONTROLLER
from ..._model.host import Host
from ..._naming.ownership import machine_of
from ..resolve.gather import snapshot
from . import nodes, rules
from .nodes import refuse

# For another control plane that only looks down, since its API server has just restarted.
_PATIENCE = 60


class NotedMembers(TypedDict, total=False):
    ids: list[str]


NOTED_MEMBERS = Variable("__rolling_members", NotedMembers)


def api_from_here(context: Context, route: str | None) -> ClusterCalls:
    """The control plane that a step runs on reads the cluster for itself, unless `route` is the controller's."""
    return context.api_by(CONTROLLER if route == CONTROLLER else context.delegate or context.name)


def is_control_plane(host: Host) -> bool:
    """Whatever its groups say."""
    return host.control_plane or host.has(paths.APISERVER_MANIFEST)


def require_same_machine(context: Context) -> Host:
    """Returns the task's host as it is now."""
    host = context.host
    now = dataclasses.replace(host, snapshot=snapshot(context, host.settings, imds=bool(host.snapshot.get("ec2"))))
    refuse(rules.other_machine(machine_of(host), now))
    return now


def require_may_stop(context: Context) -> None:
    """Before anything that takes the task's host down for a while."""
    host, decision = context.host, context.decision
    refuse(rules.misnamed(host))
    if context.check or decision.route is None or not is_control_plane(host):
        return
    patience = min(_PATIENCE, host.settings.ready_timeout)
    nodes.require_spare(api_from_here(context, decision.route), [decision.name], leaves=False, patience=patience)
    if host.has(paths.ETCD_MANIFEST):
        try:
            members = context.machine.run(etcd.list_members)["members"]
        except NodenameError:  # its own member does not serve, so the quorum does not rest on it
            return
        refuse(rules.quorum_at_stake(members, [*host.addresses, host.apiserver_address]))


def upgrade(context: Context, args: Sequence[str]) -> Result:
    """On a control plane, kubeadm restarts every static pod."""
    require_may_stop(context)
    return context.machine.change(Kubeadm.upgrade, args)


def restart_kubelet(
    context: Context, files: Sequence[writer.PlannedFile], texts: Mapping[str, str], stops_pods: bool
) -> Result:
    """A restart `stops_pods` if it is for another release, or of a supervisor that runs the API too."""
    host = context.host
    if stops_pods and is_control_plane(host):
        require_may_stop(context)
    unit, port = host.snapshot["unit"], kubelet_plan.healthz_port(host, texts)
    return context.machine.change(writer.restart_kubelet, files, texts, unit, port, host.settings.restart_timeout)


def remove_member(context: Context, route: str | None, query: etcd.MemberQuery, backup: Backup, dead: bool) -> Result:
    """On a control plane that stays. It checks the quorum itself, and never removes a `dead` member that answers.

    A live one must have been listed before its host last answered as the machine that was checked.
    """
    if not dead:
        nodes.require_spare(api_from_here(context, route), [query["name"]], leaves=True)
    checked = None if dead else context.read(NOTED_MEMBERS).get("ids", [])
    return context.machine.run(etcd.remove_member, query, dead, backup, checked)


def reset(context: Context, serving: Sequence[str], agent: Agent | None, socket: str, for_good: bool) -> Result:
    """Stop the kubelet and drop its identity. `serving` names the Node of a control plane that still counts as one.

    One that has lost its etcd member no longer does, and the guard has had its say on that.
    """
    if require_same_machine(context).has(paths.ADMIN_KUBECONFIG) and serving:
        nodes.require_spare(api_from_here(context, context.decision.route), serving, leaves=True)
    if agent:
        return context.machine.change(agents.retire if for_good else agents.leave, agent)
    return context.machine.change(Kubeadm.retire if for_good else Kubeadm.leave, socket)


def join(context: Context, config: str, joiner: Joiner, token: str, socket: str) -> Result:
    """An interrupted join starts over with a reset. The host itself refuses that for a Node that may run pods."""
    if context.host.has(paths.JOIN_PENDING):
        require_same_machine(context)
    return context.machine.change(Kubeadm.join, config, context.decision.name, joiner, token, socket)
