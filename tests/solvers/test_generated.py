"""Solvers of generated formulas against exact values, and on badly scaled data against mpmath."""

import numpy as np
import pytest

from derive.errors import DeriveError
from derive.judge import probes
from derive.solvers import METHODS, compile_solver
from derive.terms import ONE, args
from scripts import random_solvers
from scripts.random_formulas import CONTEXT, Formulas, X, Z, m, n


def outcome(seed):
    """Whether the formula could be tested. It fails where a solver differs from the exact value."""
    formulas = Formulas(seed)
    term = formulas.term(
        formulas.pick([m, n, ONE]), formulas.pick([m, n, ONE, ONE]), formulas.pick([1, 2, 2, 3])
    )
    solvers = [compile_solver(term, CONTEXT, method) for method in METHODS]
    found = probes([term, X, Z], CONTEXT)
    if not found or not args(term) or found[0].floats(term) is None:
        return False
    exact = np.array(found[0].floats(term))
    data = {keyword: found[0].floats(symbol) for symbol, keyword in solvers[0].signature.keywords.items()}
    tested = False
    for solver in solvers:
        try:
            value = solver(**data)
        except DeriveError:
            assert solver.method != "auto", solver.source  # a recipe refuses what it is not made for
            continue
        tested = True
        assert np.abs(np.reshape(value, exact.shape) - exact).max() <= 1e-6 * max(np.abs(exact).max(), 1), (
            solver.source
        )
    return tested


@pytest.mark.parametrize("start", range(0, 300, 60))
def test_solvers_give_the_exact_value(start):
    assert sum(map(outcome, range(start, start + 60))) > 30


@pytest.mark.parametrize("start", range(0, 240, 60))
def test_scaled_data_give_an_accurate_result_and_broken_data_an_error(start):
    outcomes = [random_solvers.outcome(seed) for seed in range(start, start + 60)]
    assert not set(outcomes) & set(random_solvers.FAULTS)
    assert outcomes.count("accurate") > 30 and outcomes.count("refused, with valid data") <= 1
    assert "refused, with a broken declaration" in outcomes
