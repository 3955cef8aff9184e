"""Bring each host into line with nodename_kubeadm_overrides, and then the cluster's own settings."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, Mapping

from ....module_utils._core import paths
from ....module_utils._core.errors import NodenameError
from ....module_utils._core.results import Result
from ....module_utils._core.workflow_names import RECONFIGURE
from ....module_utils._host.components import ETCD
from ....module_utils._host.disk import digest
from ....module_utils._host.writer import PlannedFile
from ....module_utils._kube import shared_settings
from ..._components import overrides, setting_limits, setting_paths
from ..._components.overrides import CLUSTER_KIND, SHARED
from ..._components.setting_paths import Change
from ..._edit import yaml_files
from ..._engine.context import Context
from ..._engine.output import diff
from ..._engine.step import Effect, Place, step
from ..._engine.workflow import ApiPolicy, Reads, Work
from ..._installers.layout import KUBELET_KIND
from ..._installers.registry import layout_of
from ..._model.host import Host
from ..._naming.fleet import Claims, Fleet, decide_names
from ..._naming.identity import PROXY_KIND
from ..._operations import etcd, rolling
from ..._operations.guard import components as guard
from ..._operations.guard import hosts
from ..._operations.preview import rollout
from ..._operations.preview.evictions import planned_drain
from ..._operations.resolve.gather import cluster_of
from ..._operations.resolve.variables import DECIDED
from . import goal, survey
from .edits import NewFiles
from .goal import Goal, ReconfigurePlan
from .report import components_in_words, said
from .survey import KUBELET
from .variables import BEGUN, SURVEYED, Applied, Begun


def _first_goal(context: Context) -> Goal:
    shared = context.read(DECIDED)["shared"]
    if "goal" not in shared:
        raise NodenameError(
            f"The API is down, and a change is unfinished on {shared['unsettled']}. Run without --check to end it."
        )
    return Goal.loads(shared["goal"])


@step("reconfigure.settle", Place.HOST, Effect.CHANGES)
def settle(context: Context) -> Result:
    return guard.settle(context)


def _beaten(host: Host, changes: Iterable[Change]) -> Iterator[str]:
    """A flag, or a file in the kubelet's --config-dir, beats the file that kubeadm writes."""
    layout = layout_of(host)
    for change in [change for change in changes if change.path[0] == KUBELET_KIND and change.new is not None]:
        flag = layout.service.last(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", change.path[1]).lower())
        stronger = [
            path
            for path in layout.config_files()[1:]
            if yaml_files.dig(yaml_files.document(host.files.read(path) or "", path), *change.path[1:])
        ]
        for place in [*([f"--{flag.name} in {flag.file}"] if flag else []), *stronger][:1]:
            yield f"{place} beats {'.'.join(change.path)}, so this kubelet keeps its own value."


def _diffs(texts: Mapping[str, str], held: Mapping[str, str]) -> list[dict[str, str]]:
    """A file is written anew, so the old one is laid out alike."""

    def alike(path: str) -> str:
        is_pod_or_config = path.startswith(paths.MANIFESTS) or path == paths.KUBELET_CONFIG
        return yaml_files.dump(setting_paths.load(held[path], path)) if is_pod_or_config else held[path]

    return [diff(path, alike(path), text) for path, text in texts.items() if not path.startswith(paths.PKI)]


@step("reconfigure.survey", Place.HOST, Effect.READS)
def survey_host(context: Context) -> Result:
    try:
        found = survey.look(context, _first_goal(context))
    except NodenameError as error:
        raise NodenameError(f"{error} Nothing was changed.") from None
    host, plan, part = context.host, context.plan(ReconfigurePlan), rollout.Part(context.host.control_plane)
    kubelet = found.edits[KUBELET].changes if KUBELET in found.edits else []
    context.notes += _beaten(host, kubelet)
    restarted = dict.fromkeys([*found.edits, *([KUBELET] if host.has(paths.RESTART_JOURNAL) else [])])
    if not (restarted or plan.cordoned or plan.settle):
        return {"pending": False}
    drain = plan.cordoned or setting_limits.needs_drain(kubelet)
    part.cells = [context.name, components_in_words(restarted)]
    part.drain = planned_drain(context.settings, context.decision.name, ready=True) if drain else None
    changes = said(change for edit in found.edits.values() for change in edit.changes)
    diffs = [each for edit in found.edits.values() for each in _diffs(edit.texts, found.held)] if context.check else []
    return {
        **context.outcome(diffs),
        **part.result(changed=context.check),
        "pending": True,
        "drain": drain,
        "changes": changes,
    }


@step("reconfigure.begin", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def begin(context: Context) -> Begun:
    """The record lets a later run take back what this one leaves on only some hosts."""
    found, idle = _first_goal(context), [name for name in context.batch if not context.read(SURVEYED, name)["pending"]]
    if len(idle) < len(context.batch) and not context.check:
        context.api(shared_settings.record, found.before)
    return Begun(goal=found.dumps(), idle=idle)


@step("reconfigure.apply", Place.HOST, Effect.CHANGES)
def apply(context: Context) -> Result:
    """One component after the other. Each is restored if it does not come back."""
    found, diffs = survey.look(context, Goal.loads(context.read(BEGUN)["goal"])), []
    owed = {KUBELET: NewFiles({}, [])} if context.host.has(paths.RESTART_JOURNAL) else {}
    edits = {**found.edits, **{name: edit for name, edit in owed.items() if name not in found.edits}}
    for name, edit in edits.items():
        files = [PlannedFile(path=path, digest=digest(found.held[path]), mode=None) for path in edit.texts]
        if name == ETCD:
            etcd.save_snapshot(context)
        if name == KUBELET:
            hosts.require_same_machine(context)
            hosts.restart_kubelet(context, files, edit.texts, stops_pods=False)
        else:
            guard.replace(context, name, files, edit.texts)
        diffs += _diffs(edit.texts, found.held)
    changes = said(change for edit in edits.values() for change in edit.changes)
    return {**context.outcome(diffs), **Applied(changed=bool(edits), restarted=list(edits), changes=changes)}


@step("reconfigure.upload", Place.DELEGATE, Effect.PREVIEWS, for_batch=True)
def upload(context: Context) -> Result:
    """Last, so that no join or upgrade ever reads a setting that a component has refused."""
    found, cluster = Goal.loads(context.read(BEGUN)["goal"]), cluster_of(context)
    diffs, changes, restarted = [], [], []
    for kind in [
        kind for kind in found.shared if cluster.part(SHARED[kind]) and any(path[0] == kind for path in found.owned)
    ]:
        place = cluster.part(SHARED[kind])
        name, key = survey.KUBEADM_CONFIG if kind == CLUSTER_KIND else (place["name"], place["key"])
        old = context.api(shared_settings.read, name, key)
        held = setting_paths.load(old, f"the ConfigMap {name}")
        own = setting_paths.differences(setting_paths.values_of(held, kind), found.for_kind(kind, context.settings))
        new = yaml_files.dump(setting_paths.changed(held, own)) if own else old
        if kind == PROXY_KIND and not context.check:
            restarted += (
                ["kube-proxy"] if guard.replace_proxy_settings(context, name, key, old, new).get("changed") else []
            )
        elif own and not context.check:
            context.api(shared_settings.replace, name, key, {"old": old, "new": new})
        changes += own
        diffs += [diff(f"configmap/{name}", yaml_files.dump(held), new)] if own else []
    worked = len(context.read(BEGUN)["idle"]) < len(context.batch)
    if not context.check and (worked or overrides.load_record(found.after) != overrides.record_of(cluster)):
        context.api(shared_settings.record, found.after)
    return {
        **context.outcome(diffs),
        **Applied(changed=bool(diffs or restarted), restarted=restarted, changes=said(changes)),
    }


class Reconfigure(rolling.RollingWorkflow):
    name = RECONFIGURE
    api = ApiPolicy.NAMED
    cluster_parts = (*overrides.PARTS, "version")
    work = Work.RUNS_KUBEADM

    def reads(self, host: Host) -> Reads:
        return Reads(("kubeadm",))

    def explains_outage(self, host: Host) -> bool:
        return host.has(paths.POD_JOURNAL)

    def plan(self, fleet: Fleet, others: Claims, check: bool) -> None:
        rolling.check_hosts(fleet)
        decide_names(fleet, others)
        goal.plan_fleet(fleet)
