"""Play seeded histories. NODENAME_CHAOS=1 plays many more."""

import os
from unittest import mock

import hypothesis
from hypothesis.internal.conjecture import providers
from hypothesis.internal.conjecture.engine import ConjectureRunner
from hypothesis.internal.constants_ast import Constants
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
    no_copies = mock.patch.object(ConjectureRunner, "generate_mutations_from")
    # It also draws numbers from whatever source has been imported, so a seed would depend on the tests before it.
    no_constants = mock.patch.object(providers, "_get_local_constants", Constants)
    providers.CONSTANTS_CACHE.cache.clear()
    with staged(), no_copies, no_constants:
        run_state_machine_as_test(hypothesis.seed(seed)(lambda: machine()), settings=settings)
