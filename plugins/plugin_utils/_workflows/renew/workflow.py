"""Renew the control planes' certificates, and those of the kubelets that cannot do it themselves."""

from __future__ import annotations

from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._core.secrets import hidden
from ....module_utils._core.workflow_names import RENEW
from ....module_utils._host import components
from ....module_utils._kubeadm import phases
from ....module_utils._kubeadm.kubeadm import Kubeadm
from ..._engine.calls import ConnectionFailed
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import ApiPolicy, Reads, Work
from ..._model.cluster import through_host
from ..._model.host import Host
from ..._naming.fleet import Claims, Fleet, decide_names
from ..._operations import rolling
from ..._operations.guard import components as guard
from ..._operations.guard import hosts
from . import renew_plan
from .renew_plan import RenewPlan
from .variables import KUBELET, Renewed


@step("renew.check_signer", Place.DELEGATE, Effect.READS, for_batch=True)
def check_signer(context: Context) -> Result:
    """The control plane that signs for the workers may be outside the run, and so was not read."""
    if through_host(context.decision.route) and context.decision.route not in context.batch:
        try:
            context.machine.run(phases.require_authority)
        except NodenameError as error:
            raise NodenameError(f"{context.decision.route}: {error} Nothing was changed.") from None
    return {}


def _renew_files(context: Context, plan: RenewPlan) -> Renewed:
    if plan.certificates:
        context.machine.change(Kubeadm.renew, plan.certificates, plan.config)
    if plan.kubelet:
        guard.give_kubelet(context, guard.sign_kubelet(context, plan.config, plan.api_is_down))
    elif plan.restart_kubelet or plan.rescue:  # it then starts at once what has been exiting, without its back-off
        hosts.restart_kubelet(context, [], {}, stops_pods=False)
    restarted = ["kubelet"] if plan.restart_kubelet or plan.rescue else []
    return Renewed(
        changed=True, renewed=[*plan.certificates, *(["kubelet"] if plan.kubelet else [])], restarted=restarted
    )


@step("renew.rescue", Place.HOST, Effect.CHANGES)
def rescue(context: Context) -> Renewed:
    """etcd needs the new certificates on most of its members, so one control plane cannot wait for its own return."""
    hosts.require_same_machine(context)
    done = _renew_files(context, context.plan(RenewPlan))
    guard.restart_expired(context)
    return done


@step("renew.control_plane", Place.HOST, Effect.CHANGES)
def renew_control_plane(context: Context) -> Renewed:
    hosts.require_same_machine(context)
    done = _renew_files(context, context.plan(RenewPlan))
    for name in [name for name, each in context.machine.run(components.look).items() if each["stale"]]:
        done["restarted"] += [name] if guard.restart(context, name)["changed"] else []
    return done


@step("renew.sign", Place.DELEGATE, Effect.CHANGES)
def sign_for_worker(context: Context) -> Renewed:
    """The task hides its result, so an error is handed to the next step, which shows it."""
    try:
        return Renewed(issued=guard.sign_kubelet(context, context.plan(RenewPlan).config, api_is_down=False))
    except (NodenameError, ConnectionFailed) as error:
        return Renewed(error=hidden(str(error)))


@step("renew.worker", Place.HOST, Effect.CHANGES)
def renew_worker(context: Context) -> Renewed:
    """Its result takes the key's place in the registered variable."""
    signed, plan = context.read(KUBELET), context.plan(RenewPlan)
    if "error" in signed:
        raise NodenameError(f"its kubelet gets no certificate: {signed['error']}")
    if not plan.kubelet:
        return _renew_files(context, plan)
    guard.give_kubelet(context, str(signed["issued"]))
    return Renewed(changed=True, renewed=["kubelet"], restarted=["kubelet"])


class Renew(rolling.RollingWorkflow):
    name = RENEW
    api = ApiPolicy.CONTROL_PLANE
    cluster_parts = ("version", "kubeadm_config", "endpoint")
    work = Work.RUNS_KUBEADM

    def reads(self, host: Host) -> Reads:
        return Reads(("kubeadm",), dates=True, credentials=True)

    def explains_outage(self, host: Host) -> bool:
        return renew_plan.is_locked_out(host)

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        rolling.check_hosts(fleet)
        decide_names(fleet, others)
        renew_plan.plan_fleet(fleet)
