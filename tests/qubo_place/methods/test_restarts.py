import pytest

import qubo_place as qp
from tests.instances import graph, matrix


@pytest.mark.parametrize(
    "problem",
    [
        qp.TSP(matrix(60, 0, True)),
        qp.QAP(matrix(14, 0, True), matrix(14, 1, False)),
        qp.Partition(graph(120, 0)),
    ],
    ids=lambda problem: problem.name,
)
def test_anneal_repeats_on_any_threads_takes_coolings_and_meets_a_target(problem):
    one, two = (qp.solve(problem, seed=1, num_threads=threads) for threads in (1, 2))
    assert one.method == "anneal"
    assert one.to_dict()["solution"] == two.to_dict()["solution"]
    assert qp.solve(problem, cooling=qp.Reheat(), num_sweeps=60, seed=0).cost < 1.3 * one.cost
    assert qp.solve(problem, time_limit=1e6, target=1.05 * one.cost).cost <= 1.05 * one.cost
    assert qp.solve(problem, time_limit=0.05).cost < 1.5 * one.cost
