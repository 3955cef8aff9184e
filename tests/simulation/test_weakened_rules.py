"""The simulation can tell: with any one rule taken out, it finds a history that breaks the invariant by itself."""

import sys

import pytest

from ansible_collections.nodename.kube.plugins.module_utils._aws import ec2_api
from ansible_collections.nodename.kube.plugins.module_utils._kube import cordons, identity, removal
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.guard import (
    components,
    death,
    nodes,
    rules,
    serving_rules,
)
from ansible_collections.nodename.kube.plugins.plugin_utils._operations.resolve import choice
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.remove import targets
from tests.simulation import tasks
from tests.simulation.history import History
from tests.simulation.judge import Broken
from tests.simulation.search import play
from tests.simulation.upkeep_history import UpkeepHistory
from tests.support.steps import every_step

LIFT = cordons.lift


def no_objection(*_, **__):
    return ""


# Each has the invariant that it breaks, and what takes the place of some of the collection's functions.
WEAKENED = {
    "a reused address answers for a dead instance": (1, {rules.misnamed: no_objection}),
    "the address of a silent host has passed to another": (1, {targets.require_no_other_host: no_objection}),
    "a finished remove is run again": (1, {targets.require_not_reused: no_objection}),
    "an instance is in a second account": (1, {death.blind_spot: no_objection}),
    "a kubelet still reports": (1, {death.sign_of_life: lambda node, *_: "it is Ready" if node["ready"] else ""}),
    "a filter hides an instance": (1, {ec2_api._by_ids: lambda *_: None}),
    "the context changes": (2, {choice._current_context: no_objection, identity.require_cluster: no_objection}),
    "only the plan looks for the last control plane": (3, {nodes.require_spare: no_objection}),
    "a member without a Node is down": (3, {rules.quorum_at_stake: no_objection}),
    "one reason lifts the cordon of all": (6, {cordons.lift: lambda node, names: LIFT(node, None)}),
    "a finalizer keeps the Node": (7, {removal.still_there: lambda *_: []}),
}
WEAKENED_UPKEEP = {
    "a kubelet asks for another's address": (1, {serving_rules.unconfirmed: no_objection}),
    "a request is older than its Node": (1, {serving_rules.wrong_requester: no_objection}),
    "only the plan looks before a component restarts": (3, {components._require_may_restart: no_objection}),
}


def replace(monkeypatch, function, weaker):
    """Under every name that it has been imported by."""
    for module in [module for name, module in sys.modules.items() if ".nodename.kube.plugins." in name]:
        for name in [name for name, value in vars(module).items() if value is function]:
            monkeypatch.setattr(module, name, weaker)


@pytest.mark.parametrize("case", [*WEAKENED, *WEAKENED_UPKEEP])
def test_a_weakened_rule_is_found(monkeypatch, case):
    invariant, replacements = {**WEAKENED, **WEAKENED_UPKEEP}[case]
    every_step()
    for function, weaker in replacements.items():
        replace(monkeypatch, function, weaker)
    with pytest.raises(Broken, match=f"invariant {invariant}"):
        play(History if case in WEAKENED else UpkeepHistory, 3000, 0, shrink=False)


def test_the_tag_always_is_found(monkeypatch):
    for play_of_drain in tasks.load("playbooks/drain.yml"):
        monkeypatch.setitem(play_of_drain, "tags", ["always"])
    with pytest.raises(Broken, match="invariant 7"):
        play(History, 3000, 0, shrink=False)
