"""Play seeded histories. NODENAME_CHAOS=1 plays many more."""

import os
from unittest import mock

import hypothesis
from hypothesis.internal.conjecture.engine import ConjectureRunner
from hypothesis.stateful import run_state_machine_as_test

from tests.simulation.run import staged

CHAOS = os.environ.get("NODENAME_CHAOS") == "1"


def play(machine, histories, seed, shrink=True):
    """Raises for the first history that breaks an invariant. With `shrink`, that is made as short as it can be."""
    phases = [hypothesis.Phase.generate, *([hypothesis.Phase.shrink] if shrink else [])]
    options = {"database": None, "deadline": None, "suppress_health_check": list(hypothesis.HealthCheck)}
    settings = hypothesis.settings(
        max_examples=histories,
        stateful_step_count=getattr(machine, "LENGTH", 14),
        phases=phases,
        report_multiple_bugs=False,
        **options,
    )
    # Hypothesis spends most of its examples on near copies of earlier ones, which here find far less than new ones.
    with staged(), mock.patch.object(ConjectureRunner, "generate_mutations_from"):
        run_state_machine_as_test(hypothesis.seed(seed)(lambda: machine()), settings=settings)
