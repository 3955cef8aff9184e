"""No history of events breaks an invariant, and the simulation would notice if a rule were weakened."""

import pytest

from ansible_collections.nodename.kube.plugins.plugin_utils._operations.guard import event_rules
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events import book, lifetime
from tests.simulation.event_history import EventHistory
from tests.simulation.judge import Broken
from tests.simulation.search import CHAOS, play


@pytest.mark.parametrize("seed", range(20 if CHAOS else 2))
def test_five_hundred_histories(seed):
    play(EventHistory, 500, seed)


@pytest.mark.parametrize(
    ("owner", "rule", "answer", "invariant"),
    [
        (event_rules, "over_the_cap", "", 4),
        (event_rules, "another_control_plane_is_out", "", 4),
        (event_rules, "is_the_last", "", 4),
        (event_rules, "is_claimed", False, 4),
        (event_rules, "evict_for_advice", "", 4),
        (event_rules, "complete_termination", "", 5),
        (event_rules, "complete_launch", "", 5),
        (lifetime, "is_due", True, 6),
        (lifetime, "ended", "", 6),
        (book.Book, "_notice_uncordon", None, "[67]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_weakened_rule_is_found(monkeypatch, owner, rule, answer, invariant):
    monkeypatch.setattr(owner, rule, lambda *_: answer)
    with pytest.raises(Broken, match=f"invariant {invariant}"):
        play(EventHistory, 2000, 0, shrink=False)
