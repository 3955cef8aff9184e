"""Start a cluster and join hosts to it."""

from __future__ import annotations

from pathlib import Path

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.results import Result
from ....module_utils._host import writer
from ....module_utils._kube import node_changes, shared_settings
from ....module_utils._kubeadm.kubeadm import Kubeadm
from ..._components import fleet_plan, kubeadm_plan, overrides
from ..._components.fleet_plan import resumes_init
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import COMPONENTS, SHARED_PARTS, ApiPolicy, HostWorkflow, Reads, Work
from ..._model.host import Host
from ..._naming.fleet import Claims, Fleet, check_nodes_exist, decide_names
from ..._operations import drain_options
from ..._operations.join.steps import remove_own_member
from ..._operations.own_node import drain_own, record_own_accounts, uncordon_own
from . import install_plan, replace
from .install_plan import InstallPlan

MAX_MANIFEST_BYTES = 16 * 1024 * 1024


def _manifest(entry: str) -> dict[str, str]:
    if entry.startswith(("https://", "http://")):
        return {"url": entry}
    try:
        path = Path(entry).expanduser()
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            raise ValueError(f"it is past the limit of {MAX_MANIFEST_BYTES // 2**20} MiB")
        return {"text": path.read_text(encoding="utf-8-sig")}
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise NodenameError(f"nodename_manifests lists {shown(entry)}, which cannot be read: {reason}.") from None


def _manifests(context: Context) -> list[dict[str, str]]:
    found = [_manifest(entry) for entry in context.settings.manifests]
    if found and context.decision.route is None:
        raise NodenameError("nodename_manifests is set, but no control plane is in the inventory to apply them.")
    return found


@step("install.check_manifests", Place.CONTROLLER, Effect.READS, for_batch=True)
def check_manifests(context: Context) -> Result:
    _manifests(context)
    return {}


@step("install.drop_markers", Place.HOST, Effect.CHANGES)
def drop_markers(context: Context) -> Result:
    return context.machine.change(writer.remove_files, [paths.INIT_PENDING, paths.JOIN_PENDING])


@step("install.init", Place.HOST, Effect.CHANGES)
def run_init(context: Context) -> Result:
    host, decision = context.host, context.decision
    config = kubeadm_plan.init_text(host, decision, decision.version, resume=resumes_init(host))
    return context.machine.change(Kubeadm.init, config)


def _still_half_joined(context: Context) -> bool:
    """The plan was made before the host was locked, and the host has been read again since."""
    return context.host.has(paths.JOIN_PENDING)


@step("install.drain", Place.DELEGATE, Effect.PREVIEWS)
def drain_half_joined(context: Context) -> Result:
    """An interrupted join starts over with a reset, and the Node may have been given pods meanwhile."""
    return drain_own(context, drain_options.before_reset(context.settings)) if _still_half_joined(context) else {}


@step("install.remove_member", Place.DELEGATE, Effect.CHANGES)
def remove_half_joined_member(context: Context) -> Result:
    return remove_own_member(context) if _still_half_joined(context) else {}


@step("install.wait", Place.HOST, Effect.SAFEGUARDS)
def wait_for_node(context: Context, ready: bool) -> Result:
    """Asks as the kubelet does, until the Node has registered or is `ready`."""
    api, name = context.api_by(context.name, 0, paths.KUBELET_KUBECONFIG), context.decision.name
    optional = context.plan(InstallPlan).network_optional
    answer = api(node_changes.wait, name, context.settings.ready_timeout, ready, network_optional=optional)
    return {"ready": ready and not answer.get("lacks_network")}


@step("install.uncordon", Place.DELEGATE, Effect.PREVIEWS)
def uncordon_rejoined(context: Context) -> Result:
    return uncordon_own(context)


@step("install.apply_manifests", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def apply_manifests(context: Context) -> Result:
    found = _manifests(context)
    if not found or (context.check and context.plan(InstallPlan).new_cluster):
        return {"changed": bool(found)}
    return {"changed": context.api(node_changes.apply, found, context.check)["changed"]}


@step("install.record_accounts", Place.DELEGATE, Effect.SAFEGUARDS, for_batch=True)
def record_accounts(context: Context) -> Result:
    """A new cluster also gets the record from which `reconfigure` learns that a setting was taken out."""
    given = [path for values in overrides.given(context.settings).values() for path in values]
    if given and context.plan(InstallPlan).new_cluster:
        context.api(shared_settings.record, overrides.Record(frozenset(given)).dumps())
    return record_own_accounts(context)


class Install(HostWorkflow):
    name = install_plan.OWNER
    api = ApiPolicy.CONTROL_PLANE
    cluster_parts = (*SHARED_PARTS, "version", "kubeadm_config", "leases", "overrides")
    work = Work.RUNS_KUBEADM
    components = COMPONENTS

    def reads(self, host: Host) -> Reads:
        """No cluster is started where one answers."""
        return super().reads(host)._replace(endpoint=host.control_plane, invitation=True)

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        replace.leave_out_unreachable(fleet)
        replace.make_way(fleet)
        decide_names(fleet, others)
        check_nodes_exist(fleet, fatal=True)
        install_plan.plan_fleet(fleet)

    def arrange(self, fleet: Fleet, changing: list[str]) -> None:
        fleet.batches = fleet_plan.batches(fleet)
        fleet_plan.share_repairs(fleet, self.components)
