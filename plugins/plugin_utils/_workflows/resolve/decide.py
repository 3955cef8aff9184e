"""The step that decides for the whole batch at once, and the one that hands each host its share."""

from __future__ import annotations

import json
from typing import Any

from ....module_utils._core.errors import NodenameError
from ..._model.host import Host
from ..._model.inventory import CONTROL_PLANE_GROUPS, NODE_GROUPS, members, read_pins
from ..._naming import ec2_fleet, precedence
from ..._naming.fleet import Claims, Decision, Fleet, check_nodes_exist, decide_names, sentences
from ..base.context import Step
from ..base.workflow import Purpose, purpose_of
from ..configure import configure_plan
from ..install import install_plan
from ..rename import rename_plan
from ..upgrade import upgrade_plan
from .gather import cluster_of, inspected


def _pin(step: Step, host: str) -> str | None:
    inventory = step.inventory(host)
    try:
        return precedence.pinned_name(read_pins(inventory, inventory))
    except NodenameError:  # reported when that host is run
        return None


def claims_outside(step: Step) -> dict[str, list[Any]]:
    """The names of the play's earlier batches, and the pins of the nodes that the batch leaves out."""
    everyone = [str(name) for name in step.task_vars["ansible_play_hosts_all"]]
    batch = step.batch
    start = everyone.index(batch[0])
    earlier = step.task_vars["hostvars"][everyone[start - 1]].get("__resolve_fleet", {}) if start else {}
    if "claims" in earlier:
        return {name: claim for name, claim in json.loads(earlier["claims"]).items() if name not in batch}
    outside = sorted(set(members(step.groups, NODE_GROUPS)).difference(batch))
    pins = {name: _pin(step, name) for name in outside}
    # A pin that even the implicit localhost has was given with -e, and is meant for the hosts of this run.
    given = _pin(step, "localhost") if any(pins.values()) and "localhost" not in step.groups["all"] else None
    return {name: [pin, None] for name, pin in pins.items() if pin and pin != given}


def fleet_of(step: Step) -> Fleet:
    hosts = inspected(step)
    ec2_fleet.ask(hosts.values())
    return Fleet(hosts, cluster_of(step), members(step.groups, CONTROL_PLANE_GROUPS))


def _warn_of_kubespray(fleet: Fleet) -> None:
    for host, decision in fleet.decided():
        for feature in host.known.get("kubespray", []) if decision.name != host.name else []:
            fleet.note(
                host.name,
                f"kubespray's {feature} ignores kube_override_hostname and will look for a Node by the inventory's "
                "name or the hostname. Use nodename_strategy: inventory, or set that feature up yourself.",
            )


def _plan(fleet: Fleet, purpose: Purpose, others: Claims, check_mode: bool) -> None:
    if purpose.name == "rename":
        rename_plan.plan(fleet, others, check_mode)
        return
    decide_names(fleet, others, allow_unreachable=purpose.name == "names")
    if purpose.name == "upgrade":
        upgrade_plan.plan(fleet)
        return
    check_nodes_exist(fleet, fatal=purpose.name in ("names", "install", "maintenance"))
    if purpose.name == "names":
        _warn_of_kubespray(fleet)
    elif purpose.name == "install":
        install_plan.plan(fleet)
    elif purpose.name == "maintenance" and not fleet.problems:
        fleet.cluster.require()


def _share(host: Host, decision: Decision, route: str | None, work: str, check: bool) -> str:
    """`via` is the host that tasks for the API are delegated to. Tasks read the plan's switches and numbers."""
    route = decision.plan.setdefault("route", route)
    share = {
        "work": work,
        "check": check,
        "name": decision.name,
        "source": decision.source,
        "flags": precedence.kubelet_flags(host, decision.provider_id),
        "pins": host.pins,
        "via": route or host.name,
        "escalate": not host.settings.sandbox,
        "plan": {key: value for key, value in decision.plan.items() if isinstance(value, int)},
        "known": json.dumps(host.known),
        "decision": json.dumps(vars(decision)),
    }
    return json.dumps(share)


def decide(step: Step) -> dict[str, Any]:
    """Large results are JSON text, which Ansible neither copies nor templates item by item."""
    purpose, fleet, others = purpose_of(step), fleet_of(step), claims_outside(step)
    for host in fleet.hosts.values() if purpose.changes_hosts else ():
        with fleet.about(host.name):
            host.settings.check(drains=purpose.name == "maintenance", operates=purpose.operates)
    fleet.stop_on_problems()
    _plan(fleet, purpose, others, step.check)
    if purpose.roles:
        configure_plan.check_hosts(fleet, purpose.roles)
    repairs = configure_plan.repairs(fleet, purpose.roles) if purpose.name not in ("upgrade", "rename") else {}
    batches = configure_plan.batches(fleet) if purpose.name in ("configure", "install", "upgrade") else {}
    fleet.stop_on_problems()
    step.notes += sentences(fleet.notes)
    return {
        "hosts": {
            host.name: _share(host, decision, fleet.cluster.route, purpose.name, step.check)
            for host, decision in fleet.decided()
        },
        "claims": json.dumps({**others, **fleet.claims()}),
        "repairs": json.dumps(repairs),
        "batches": batches,
    }


def adopt(step: Step) -> dict[str, Any]:
    """A Node counts as having been Ready if any look of this run found it so."""
    share = dict(json.loads(step.task_vars["__resolve_fleet"]["hosts"][step.name]))
    earlier = step.task_vars.get("__resolve_node") or {}
    return {**share, "was_ready": bool(share["plan"].get("was_ready") or earlier.get("was_ready"))}
