import numpy as np

import qubo_place as qp
from tests.instances import graph, matrix


def test_noise_gets_no_sampled_cost_but_polish_makes_solutions_of_it():
    for problem in (
        qp.TSP(matrix(9, 0, True)),
        qp.QAP(matrix(7, 0, True), matrix(7, 1, True)),
        qp.Partition(graph(30, 0), 3),
    ):
        result = qp.solve(problem, "qubo", "random", rounds=2, seed=0)
        assert result.sampled_cost is None
        assert result.cost < np.median(problem.random_costs(50, np.random.default_rng(0)))
