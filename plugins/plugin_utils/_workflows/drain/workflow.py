"""Steps that drain and uncordon: the Nodes that some targets mean, or the task's own host."""

from __future__ import annotations

from typing import Any

from ....module_utils._aws.ec2_api import describe
from ....module_utils._aws.events import event_instance_ids, leaving_instance_ids
from ....module_utils._core.errors import NodenameError
from ..._audit import tables
from ..._model.cluster import CONTROLLER
from ..._model.host import Host
from ..._model.values import plain
from ..._naming import ec2_fleet
from ..base.context import Step
from ..resolve.gather import cluster_of
from ..resolve.report import show
from . import drain_plan

_STEADY_SECONDS = 20


def _event(step: Step) -> object:
    """An event is data from outside. Only an expression that yields one, or a path, is evaluated."""
    raw = step.task_vars.get("nodename_event")
    literal = not isinstance(raw, str) or drain_plan.is_json(raw)
    event = plain(raw) if literal else step.variables.get("nodename_event")
    return None if event in (None, "") else drain_plan.load_event(event)


def list_targets(step: Step) -> dict[str, Any]:
    """`target` is drain or uncordon."""
    targets, event = drain_plan.split_targets(step.variables.get("nodename_targets")), _event(step)
    if not targets and event is None:
        raise NodenameError("There is no target. Set nodename_targets to names, ids or addresses, or nodename_event.")
    step.settings.check(drains=True)
    hosts = drain_plan.inventory_hosts(targets, step.groups["all"])
    ids = []
    if event is not None:
        ids = leaving_instance_ids(event) if step.args["target"] == "drain" else event_instance_ids(event)
    if not targets and not ids:
        show("The event is a test, or about no instance that is leaving. There is nothing to do.")
    return {"targets": targets, "event_ids": ids, "hosts": hosts}


def _ask_ec2(step: Step, ids: list[str]) -> dict[str, Any]:
    """A failure is a warning: the targets that needed the answer then fail by themselves."""
    settings = step.settings
    if not (ids and settings.ec2_api):
        return {}
    account = (settings.aws_region, settings.aws_profile, settings.ec2_endpoint_url)
    try:
        return dict(describe(ids, None, *account, wait_timeout=0)["instances"])
    except NodenameError as error:
        step.notes.append(f"The EC2 API could not be asked about {', '.join(ids[:10])}. {error}")
        return {}


def match_targets(step: Step) -> dict[str, Any]:
    cluster, listed = cluster_of(step), plain(step.task_vars["__drain_targets"])
    cluster.require()
    if cluster.route == CONTROLLER and len(step.task_vars["__resolve_routes"]["routes"]) > 1:
        step.notes.append("No control plane in the inventory answered, so the cluster is the one in KUBECONFIG.")
    found = [Host.loads(turn["host"]) for turn in step.task_vars["__drain_hosts"].get("results", [])]
    ec2_fleet.ask(found)
    by_name = {host.name: host for host in found}
    hosts = {target: by_name[name] for target, name in listed["hosts"].items()}
    targets, ids = listed["targets"], listed["event_ids"]
    others = [target for target in targets if not (isinstance(target, str) and target in hosts)]
    instances = _ask_ec2(step, drain_plan.unmatched_instances([*others, *ids], cluster))
    matched, passed_over = drain_plan.match_targets(targets, hosts, cluster, instances, ids)
    step.notes += [f"Passed over. {problem}" for problem in passed_over]
    show(tables.table(("TARGET", "NODE", "MATCHED BY"), matched))
    names = list(dict.fromkeys(target.node for target in matched))
    return {"nodes": names, "route": cluster.route, "via": cluster.route or step.name}


def _outcome(step: Step, result: dict[str, Any]) -> dict[str, Any]:
    done = list(result["done"])
    return {
        "changed": bool(done),
        "done": done,
        **({"diff": {"prepared": "\n".join(done)}} if step.diff and done else {}),
    }


def act_on_targets(step: Step) -> dict[str, Any]:
    matched, operation = plain(step.task_vars["__drain_nodes"]), str(step.args["target"])
    params = {"names": matched["nodes"], "owner": "", "check": step.check}
    if operation == "drain":
        params.update(drain_plan.options(step.settings), owner="drain", taint=step.settings.drain_taint)
    return _outcome(step, step.api(matched["route"], operation, params))


def _own(step: Step) -> dict[str, Any]:
    return {"names": [step.decision.name], "owner": str(step.args["target"]), "check": step.check}


def drain_host(step: Step) -> dict[str, Any]:
    """`target` is the owner of the cordon."""
    params = {**_own(step), **drain_plan.host_options(step.settings)}
    # A restart of the API can make a healthy Node look down for a moment.
    if step.task_vars["__resolve_node"].get("was_ready"):
        params["skip_not_ready"] = False
    return _outcome(step, step.api(step.decision.plan["route"], "drain", params))


def uncordon_host(step: Step) -> dict[str, Any]:
    return _outcome(step, step.api(step.decision.plan["route"], "uncordon", _own(step)))


def wait_for_host(step: Step) -> dict[str, Any]:
    """A control plane's new kubelet reports Ready and then restarts the static pods, so it is watched for a while."""
    decision, route = step.decision, step.decision.plan["route"]
    params: dict[str, Any] = {"name": decision.name, "timeout": step.settings.ready_timeout}
    if step.args["target"] == "upgrade":
        params["version"] = decision.plan["version"]
    if step.host.control_plane and step.host.snapshot["apiserver"] and route:
        params.update(server=f"https://{step.host.snapshot['apiserver']}", steady=_STEADY_SECONDS)
    if not step.check:
        step.api(route, "wait", params, patience=0)
    return {}
