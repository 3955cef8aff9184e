"""No history breaks an invariant."""

import pytest

from tests.simulation.history import History
from tests.simulation.search import CHAOS, play


@pytest.mark.parametrize("seed", range(40 if CHAOS else 2))
def test_five_hundred_histories(seed):
    play(History, 500, seed)
