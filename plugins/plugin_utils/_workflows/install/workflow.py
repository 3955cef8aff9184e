"""Start a cluster and join hosts to it."""

from __future__ import annotations

from pathlib import Path

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError, shown
from ....module_utils._core.results import Result
from ..._components import kubeadm_plan
from ..._components.fleet_plan import resumes_init
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import COMPONENTS, SHARED_PARTS, Workflow
from ..._naming.fleet import Claims, Fleet, check_nodes_exist, decide_names
from ..._operations import drain_options
from ..._operations.join.steps import issue_token, put_back_files, remove_own_member, revoke_token, run_join
from ..._operations.own_node import drain_own, record_own_accounts, uncordon_own
from ..._operations.programs import look_for_programs, plan_programs, require_programs, verify_programs
from . import install_plan, labels, replace, report
from .install_plan import InstallPlan
from .kubeconfig import fetch_kubeconfig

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
    context.change_host("host_files", remove=[paths.INIT_PENDING, paths.JOIN_PENDING])
    return {"changed": True}


@step("install.init", Place.HOST, Effect.CHANGES)
def run_init(context: Context) -> Result:
    host, decision = context.host, context.decision
    config = kubeadm_plan.init_text(host, decision, decision.version, resume=resumes_init(host))
    return context.kubeadm("init", {"config": config})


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


@step("install.wait", Place.HOST, Effect.ACCOMPANIES)
def wait_for_node(context: Context, ready: bool) -> Result:
    """Asks as the kubelet does, until the Node has registered or is `ready`."""
    params = {
        "name": context.decision.name,
        "timeout": context.settings.ready_timeout,
        "ready": ready,
        "network_optional": context.plan(InstallPlan).network_optional,
    }
    answer = context.api_by(context.name, "wait", params, retry_seconds=0, kubeconfig=paths.KUBELET_KUBECONFIG)
    return {"ready": ready and not answer.get("lacks_network")}


@step("install.uncordon", Place.DELEGATE, Effect.PREVIEWS)
def uncordon_rejoined(context: Context) -> Result:
    return uncordon_own(context)


@step("install.apply_manifests", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def apply_manifests(context: Context) -> Result:
    found = _manifests(context)
    if not found or (context.check and context.plan(InstallPlan).new_cluster):
        return {"changed": bool(found)}
    return {"changed": context.api("apply", {"manifests": found}, check=context.check)["changed"]}


@step("install.record_accounts", Place.DELEGATE, Effect.ACCOMPANIES, for_batch=True)
def record_accounts(context: Context) -> Result:
    return record_own_accounts(context)


class Install(Workflow):
    name = install_plan.OWNER
    steps = (
        check_manifests,
        labels.read_labels,
        fetch_kubeconfig,
        look_for_programs,
        require_programs,
        replace.plan_replacement,
        report.plan_host,
        report.plan_install,
        plan_programs,
        verify_programs,
        drop_markers,
        run_init,
        drain_half_joined,
        remove_half_joined_member,
        issue_token,
        run_join,
        revoke_token,
        put_back_files,
        wait_for_node,
        uncordon_rejoined,
        labels.label_node,
        apply_manifests,
        record_accounts,
        report.report,
    )
    cluster_parts = (*SHARED_PARTS, "version", "kubeadm_config", "leases")
    needs_cluster = True
    prefers_control_planes = True
    may_start_cluster = True
    components = COMPONENTS
    runs_kubeadm = True
    repairs_cluster = True
    has_batches = True

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        replace.leave_out_unreachable(fleet)
        replace.make_way(fleet)
        decide_names(fleet, others)
        check_nodes_exist(fleet, fatal=True)
        install_plan.plan_fleet(fleet)
