"""No history breaks an invariant."""

import pytest

from tests.simulation.history import History
from tests.simulation.search import CHAOS, play
from tests.simulation.upkeep_history import UpkeepHistory


@pytest.mark.parametrize("seed", range(40 if CHAOS else 2))
def test_five_hundred_histories(seed):
    play(History, 500, seed)


@pytest.mark.parametrize("seed", range(20 if CHAOS else 1))
def test_histories_with_certificates_and_settings(seed):
    play(UpkeepHistory, 400, seed)
