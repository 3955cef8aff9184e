"""Drain or uncordon the Nodes that some targets mean."""

from __future__ import annotations

import json
import re
from typing import Any, TypedDict

from ....module_utils._aws.events import event_instance_ids, is_instance_action, leaving_instance_ids
from ....module_utils._aws.imds import read_hostnames
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.names import Ec2Names
from ....module_utils._core.results import Result
from ....module_utils._core.text import counted
from ....module_utils._kube import drain
from ..._engine.context import Context
from ..._engine.step import Effect, Place, step
from ..._engine.variables import ROUTES, Inspected, Variable
from ..._engine.workflow import ApiPolicy, NodeWorkflow
from ..._model import screen
from ..._model.cluster import CONTROLLER
from ..._model.host import Host
from ..._model.inventory import NODE_GROUPS, members, read_known
from ..._model.values import plain
from ..._naming import ec2_fleet
from ..._naming.ec2_query import find_instances
from ..._operations import drain_options
from ..._operations import targets as drain_targets
from ..._operations.guard.rules import Subject
from ..._operations.own_node import done_in, drain_nodes
from ..._operations.preview.evictions import foresee, planned_drain
from ..._operations.preview.steps import conclude
from ..._operations.resolve.gather import cluster_of, read_host
from ..._operations.resolve.instances import require_inventorys

_HEADER = ("TARGET", "NODE", "MATCHED BY")
_LOCAL = ("local", "ansible.builtin.local")


class Listed(TypedDict, total=False):
    """`hosts` has the inventory host that each target names, and `instances` this machine, if the event means it."""

    targets: list[Any]
    event_ids: list[str]
    hosts: dict[str, str]
    instances: dict[str, Ec2Names]


class Matched(TypedDict):
    """`rows` has each `Target`, as JSON text."""

    nodes: list[str]
    uids: list[str]
    rows: str
    route: str | None
    via: str


_LISTED = Variable("__drain_targets", Listed)
_HOSTS = Variable("__drain_hosts", Inspected)
_MATCHED = Variable("__drain_nodes", Matched)


def _event(context: Context) -> object:
    """An event is data from outside. Only an expression that yields one, or a path, is evaluated."""
    raw = context.unevaluated("nodename_event")
    literal = not isinstance(raw, str) or drain_targets.is_json(raw)
    event = plain(raw) if literal else context.variables.get("nodename_event")
    return None if event in (None, "") else drain_targets.load_event(event)


def _this_instance(context: Context) -> dict[str, Ec2Names]:
    """The instance that Ansible runs on, by its id. A play for another host would drain the wrong machine."""
    if context.name != "localhost" and context.variables.get("ansible_connection") not in _LOCAL:
        raise NodenameError(
            "nodename_event is an instance-action, which means the machine that Ansible runs on, but the play is for "
            f"{context.name}. Run it on that host itself, or set nodename_targets={context.name}."
        )
    names = read_hostnames(context.settings.imds_endpoint)
    return {names["instance_id"]: names}


@step("drain.list_targets", Place.CONTROLLER, Effect.READS, for_batch=True)
def list_targets(context: Context, leaving_only: bool) -> Listed:
    """With `leaving_only`, an event's instance that is starting or staying is no target."""
    targets, event = drain_targets.split_targets(context.variables.get("nodename_targets")), _event(context)
    if not targets and event is None:
        raise NodenameError("There is no target. Set nodename_targets to names, ids or addresses, or nodename_event.")
    hosts = drain_targets.inventory_hosts(targets, context.groups["all"])
    instances = _this_instance(context) if is_instance_action(event) else {}
    ids = list(instances)
    if event is not None and not instances:
        ids = leaving_instance_ids(event) if leaving_only else event_instance_ids(event)
    if not targets and not ids:
        what = "empty" if event == [] else "a test, or about no instance that is leaving"
        context.runner.show(f"The event is {what}. There is nothing to do.")
    return {"targets": targets, "event_ids": ids, "hosts": hosts, "instances": instances}


@step("drain.inspect_target", Place.DELEGATE, Effect.READS)
def inspect_target(context: Context, host: str) -> Inspected:
    return {"host": context.runner.set_aside(read_host(context, host, context.inventory(host)).dumps())}


def _ask_ec2(context: Context, ids: list[str]) -> dict[str, Ec2Names]:
    """A failure is a warning: the targets that needed the answer then fail by themselves."""
    settings = context.settings
    if not (ids and settings.ec2_api):
        return {}
    try:
        return find_instances(settings, ids)
    except NodenameError as error:
        context.notes.append(f"The EC2 API could not be asked about {', '.join(ids[:10])}. {error}")
        return {}


@step("drain.match_targets", Place.CONTROLLER, Effect.READS, for_batch=True)
def find_nodes(context: Context) -> Matched:
    cluster, listed = cluster_of(context), plain(context.read(_LISTED))
    cluster.require()
    if cluster.route == CONTROLLER and len(context.read(ROUTES)["routes"]) > 1:
        require_inventorys(context, cluster)
        context.notes.append("No control plane in the inventory answered, so the cluster is the one in KUBECONFIG.")
    found = [Host.loads(context.runner.kept(turn["host"])) for turn in context.turns(_HOSTS)]
    ec2_fleet.ask(found)
    by_name = {host.name: host for host in found}
    hosts = {target: by_name[name] for target, name in listed["hosts"].items()}
    targets, ids = listed["targets"], listed["event_ids"]
    if any(host.unreachable for host in found):
        known = {name: read_known(context.inventory(name)) for name in members(context.groups, NODE_GROUPS)}
        drain_targets.require_own_addresses([host for host in found if host.unreachable], known)
    others = [target for target in targets if not (isinstance(target, str) and target in hosts)]
    unmatched = drain_targets.unmatched_instances([*others, *ids], cluster)
    instances = {**listed["instances"], **_ask_ec2(context, unmatched)}
    matched, passed_over = drain_targets.match_targets(targets, hosts, cluster, instances, ids)
    context.notes += [f"Passed over. {problem}" for problem in passed_over]
    if not context.check:
        context.runner.show("\n".join(screen.table(_HEADER, matched)))
    names = list(dict.fromkeys(target.node for target in matched))
    uids = [cluster.index.by_name[name]["uid"] for name in names]
    return {
        "nodes": names,
        "uids": uids,
        "rows": json.dumps(matched),
        "route": cluster.route,
        "via": cluster.route or context.name,
    }


def _show_plan(context: Context) -> None:
    matched, settings = plain(context.read(_MATCHED)), context.settings
    nodes = list(map(cluster_of(context).index.by_name.__getitem__, matched["nodes"]))
    drains = (planned_drain(settings, node["name"], node["ready"]) for node in nodes)
    # All are cordoned together, so no pod moves to another of them.
    evictions = foresee(context, matched["route"], [[each for each in drains if each]])
    taint = f", taint {'it' if len(nodes) == 1 else 'them'} with {settings.drain_taint}" if settings.drain_taint else ""
    pods = "evict the pods" if settings.drain_nodes else "evict no pod, as drain_nodes is false"
    title = f"Plan: cordon {counted(len(nodes), 'Node')}{taint}, and {pods}."
    rows = [[evictions.number_on(row[1]), *row] for row in json.loads(matched["rows"])]
    text = screen.page(title, screen.table(("PODS", *_HEADER), rows, "target"), evictions.sentences)
    conclude(context, text, evictions.problem)


@step("drain.drain_targets", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def drain_matched(context: Context) -> Result:
    matched, settings = plain(context.read(_MATCHED)), context.settings
    if context.check:
        _show_plan(context)
    options = drain_options.options(settings)
    options["taint"] = settings.drain_taint
    return drain_nodes(
        context, matched["route"], list(map(Subject, matched["nodes"], matched["uids"])), "drain", options
    )


@step("drain.uncordon_targets", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def uncordon_nodes(context: Context) -> Result:
    matched = plain(context.read(_MATCHED))
    if context.check:
        context.runner.show("\n".join(screen.table(_HEADER, json.loads(matched["rows"]))))
    uids = dict(zip(matched["nodes"], matched["uids"]))
    return done_in(context, context.api_by(matched["route"])(drain.uncordon, matched["nodes"], "", context.check, uids))


class DrainTargets(NodeWorkflow):
    name = "drain"
    api = ApiPolicy.ALWAYS
    asks_hosts = True

    def instances(self, context: Context) -> set[str]:
        listed = context.read(_LISTED)
        words = " ".join(map(str, [*listed.get("targets", []), *listed.get("event_ids", [])]))
        return set(re.findall(r"\bi-[0-9a-f]{8,17}\b", words.lower()))
