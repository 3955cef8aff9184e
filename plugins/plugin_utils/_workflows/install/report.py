"""The plan that `install --check` shows, and the summary that a real run ends with."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any, Mapping, NamedTuple, Sequence

from ....module_utils._core.results import Result
from ....module_utils._core.text import counted, listed
from ..._components import kube_proxy_plan, kubeadm_plan
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._model import screen
from ..._operations.files import write_kubelet
from ..._operations.kubeconfig import SAVED
from ..._operations.preview import rollout
from ..._operations.preview.evictions import planned_drain
from ..._operations.preview.steps import end_run
from ..._operations.programs import where_from
from ..._operations.removal.removal_plan import Removal
from ..._operations.removal.steps import ETCD_CHECK
from ..._operations.resolve.variables import DECIDED
from .install_plan import InstallPlan
from .variables import APPLIED, LABELLED, PART, WAITED

_READY = "Ready"


def _entry(plan: InstallPlan, control_plane: bool) -> str:
    if plan.init:
        return "start the cluster"
    return f"join {'again ' if plan.put_back else ''}as a {'control plane' if control_plane else 'worker'}"


def _repairs(context: Context, plan: InstallPlan) -> list[str]:
    """What becomes of a host that has joined."""
    host, decision = context.host, context.decision
    files = [*kubeadm_plan.plan(host, decision).texts, *kube_proxy_plan.plan(host, decision.name)]
    found = {
        "The kubelet would be configured and restarted": write_kubelet(context, restart=False)["changed"],
        "Files of kubeadm or kube-proxy would be corrected": files,
        "What an interrupted run left would be cleared up": plan.changes_host or plan.uncordon,
    }
    return [remark for remark, needed in found.items() if needed]


@step("install.plan_host", Place.HOST, Effect.PREVIEWS)
def plan_host(context: Context) -> rollout.Planned:
    plan, decision = context.plan(InstallPlan), context.decision
    part = rollout.Part(context.host.control_plane)
    if plan.init or plan.join:
        part.cells = [context.name, decision.name, decision.version, _entry(plan, part.control_plane)]
        part.remarks = [where_from(context)]
        part.drain = planned_drain(context.settings, decision.name, plan.ready) if plan.drain else None
    else:
        part.remarks = _repairs(context, plan)
    if context.read(LABELLED).get("changed"):
        part.remarks.append("Zone, region or instance type labels would be added")
    return part.result(changed=bool(part.remarks))


def _cluster_changes(context: Context) -> list[str]:
    fleet, kubeconfig = context.read(DECIDED), context.read(SAVED)
    removal = Removal(**json.loads(fleet["shared"]["removal"])) if "removal" in fleet["shared"] else Removal(None)
    members = context.read(ETCD_CHECK).get("leaving", []) if "removal" in fleet["shared"] else []
    lists = {
        "To leave out, as they do not answer": fleet["left_out"],
        "Dead Nodes to delete": [node["name"] for node in removal.dead],
        "Dead etcd members to remove": members,
        "To repair in the cluster": [
            each[0] for found in json.loads(fleet["shared"]["repairs"]).values() for each in found
        ],
    }
    found = [f"{title}: {listed(names, room=screen.WIDTH)}." for title, names in lists.items() if names]
    found += ["The manifests would be applied."] if context.read(APPLIED).get("changed") else []
    return found + (
        [f"The admin kubeconfig would be saved as {kubeconfig['path']}."] if kubeconfig.get("changed") else []
    )


@step("install.plan", Place.DELEGATE, Effect.READS, for_batch=True)
def plan_install(context: Context, sizes: object) -> Result:
    parts = rollout.parts_in(context, PART)
    new = sum(bool(part.cells) for part in parts.values())
    title = f"Plan: install {new} of {counted(len(parts), 'host')}."
    title += f" Already in the cluster: {len(parts) - new}." if new < len(parts) else ""
    header = ("HOST", "NODE", "VERSION", "ACTION")
    more = [
        *json.loads(context.read(DECIDED)["shared"]["network"]),
        *_cluster_changes(context),
    ]
    return rollout.plan(context, context.decision.route, parts, sizes, title, header, more)


class HostOutcome(NamedTuple):
    """A host's row in the summary. `state` is its Node's, as the run last saw it."""

    host: str
    node: str
    version: str
    result: str
    state: str


def outcome(host: str, resolved: Mapping[str, Any], waited: Mapping[str, Any] | None) -> HostOutcome:
    """`waited` is the result of the host's last task, if it came that far."""
    if "left_out" in resolved:
        return HostOutcome(host, "-", "-", "left out", "-")
    plan = InstallPlan(**json.loads(resolved["whole_plan"]))
    version = json.loads(resolved["decision"])["version"] or plan.old_version or "-"
    if waited is None or waited.get("failed") or waited.get("unreachable"):
        return HostOutcome(host, resolved["name"], version, "failed", "-")
    result = "started the cluster" if plan.init else "joined" if plan.join else "had joined"
    return HostOutcome(host, resolved["name"], version, result, _READY if waited.get("ready", True) else "no network")


def summary(outcomes: Sequence[HostOutcome], kubeconfig: str, control_plane: str) -> str:
    """Trouble comes first, then what is new, so that a large fleet's table shows those."""
    rows = sorted(outcomes, key=lambda each: (each.state != "-", each.result == "had joined"))
    results = ", ".join(f"{number} {result}" for result, number in Counter(each.result for each in rows).items())
    ready = sum(each.state == _READY for each in outcomes)
    sentences = []
    if any(each.state not in (_READY, "-") for each in outcomes):
        sentences.append("The Nodes wait for a network plugin. Apply one, or list it in nodename_manifests.")
    if kubeconfig:
        sentences.append(f"The admin kubeconfig is {kubeconfig}. Give it to kubectl with --kubeconfig.")
    elif control_plane:
        sentences.append(f"For a copy of the admin kubeconfig on {control_plane}, set nodename_save_kubeconfig=PATH.")
    title = f"Summary: {ready} of {counted(len(outcomes), 'host')} Ready; {results}."
    return screen.page(title, screen.table(("HOST", "NODE", "VERSION", "RESULT", "STATE"), rows, "host"), sentences)


def _summary(context: Context) -> str:
    outcomes = [
        outcome(str(name), json.loads(text), context.read(WAITED, name) or None)
        for name, text in context.read(DECIDED)["hosts"].items()
    ]
    return summary(outcomes, context.read(SAVED).get("path", ""), context.decision.route or "")


@step("install.report", Place.CONTROLLER, Effect.READS, for_batch=True)
def report(context: Context) -> Result:
    return end_run(context, lambda: _summary(context))
