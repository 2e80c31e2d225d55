import itertools

import dimod
import numpy as np
import pytest

import qubo_place as qp
from tests.instances import matrix
from tests.oracles import layout_cost, tour_length


@pytest.mark.parametrize("kind", ["tsp", "qap"])
def test_a_permutations_energy_is_its_cost_however_the_model_is_centred(kind):
    one, other = matrix(4, 0, False, -9 * (kind == "qap")), matrix(4, 1, False)
    problem = qp.TSP(other) if kind == "tsp" else qp.QAP(one, other)
    tuning = qp.tune(problem, rounds=4, seed=0)
    orders = list(itertools.permutations(range(4)))
    costs = [
        tour_length(other, np.argsort(order)) if kind == "tsp" else layout_cost(one, other, order)
        for order in orders
    ]
    rows = np.eye(4, dtype=np.int8)[orders].reshape(-1, 16), range(16)
    for multipliers in (None, "verma-lewis", tuning.multipliers):
        assert tuning.model.to_bqm(multipliers).energies(rows) == pytest.approx(costs)
    assert dimod.ExactSolver().sample(tuning.model.to_bqm()).first.energy == pytest.approx(min(costs))
