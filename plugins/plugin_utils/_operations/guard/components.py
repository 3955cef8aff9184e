"""The acts on the control plane's own pods, and on a kubelet's credentials."""

from __future__ import annotations

from typing import Mapping, Sequence

from ....module_utils._core import paths
from ....module_utils._core.results import Result
from ....module_utils._core.wait import every, wait_until
from ....module_utils._host import kubelet_credentials, static_pods
from ....module_utils._host.components import APISERVER
from ....module_utils._host.writer import PlannedFile
from ....module_utils._kube import cluster_read, shared_settings
from ....module_utils._kubeadm import phases
from ..._components import kubelet_plan
from ..._engine.context import Context
from ..._installers.registry import layout_of
from . import hosts, nodes, rules
from .nodes import refuse
from .rules import Subject

# For an API server that has just restarted to list itself again.
_PATIENCE = 30


def _require_may_restart(context: Context, name: str) -> None:
    hosts.require_same_machine(context)
    hosts.require_may_stop(context)
    if name == APISERVER:
        api, own = hosts.api_from_here(context, context.decision.route), context.host.apiserver_address

        def verdict() -> str:
            return rules.last_apiserver(api(cluster_read.serving_addresses), own, api(cluster_read.control_planes))

        refuse(wait_until(verdict, lambda why: not why, every(2, min(_PATIENCE, context.settings.ready_timeout))))


def restart(context: Context, name: str) -> Result:
    _require_may_restart(context, name)
    return context.machine.change(static_pods.restart, name, context.settings.ready_timeout)


def replace(context: Context, name: str, files: Sequence[PlannedFile], texts: Mapping[str, str]) -> Result:
    _require_may_restart(context, name)
    return context.machine.change(static_pods.replace, files, texts, context.settings.ready_timeout)


def settle(context: Context) -> Result:
    """The guard had its say when the change began. This ends it, and has to work with the API down."""
    hosts.require_same_machine(context)
    return context.machine.change(static_pods.settle, context.settings.ready_timeout)


def restart_expired(context: Context) -> Result:
    """No new client can use one that serves an expired certificate, so it is down already. The host checks that."""
    return context.machine.change(static_pods.stop_expired)


def replace_proxy_settings(context: Context, name: str, key: str, old: str, new: str) -> Result:
    """The DaemonSet replaces one pod at a time, and a Node keeps its rules meanwhile."""
    timeout = context.settings.ready_timeout
    return context.api(shared_settings.replace_for_proxy, name, key, old, new, timeout)


def sign_kubelet(context: Context, config: str, api_is_down: bool) -> str:
    """On a control plane. Whoever has the result is that Node, so it has to be proven the host's own."""
    host, name = context.host, context.decision.name
    refuse(rules.misnamed(host))
    if api_is_down:
        refuse(rules.copied_control_plane(host, layout_of(host).provider_id()))
    else:
        node = nodes.look(hosts.api_from_here(context, context.decision.route), [Subject(name)]).get(name)
        refuse(rules.no_claim(node, name, host))
    return context.machine.run(phases.sign_kubelet, name, config, context.settings.bin_dir)


def give_kubelet(context: Context, issued: str) -> Result:
    """Only to the very machine that it was signed for."""
    host, service = context.host, layout_of(context.host).service
    hosts.require_same_machine(context)
    places = service.option("kubeconfig", paths.KUBELET_KUBECONFIG), service.option("cert-dir", paths.KUBELET_PKI)
    port = kubelet_plan.healthz_port(host, {})
    return context.machine.change(kubelet_credentials.install, issued, *places, port, host.settings.restart_timeout)
