import pytest

import qubo_place as qp
from tests.instances import graph, matrix


@pytest.mark.parametrize(
    "problem",
    [
        qp.TSP(matrix(5, 0, True), names=["$a_{$", "<b>", 1, 2, 3]),
        qp.QAP(matrix(4, 0, True), matrix(4, 1, True)),
        qp.MaxCut(graph(6, 0)),
        qp.Partition(graph(6, 0)),
        qp.Coloring(graph(6, 0), 3),
    ],
    ids=lambda problem: problem.name,
)
def test_every_problem_is_reported_saved_exported_and_decoded(problem, tmp_path):
    result = qp.solve(problem, "qubo", seed=0, rounds=15)
    result.report(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8").count("<img") == 3
    for suffix in (".csv", ".json", *problem.presenter.writers()):
        result.save(tmp_path / f"out{suffix}")
    for suffix in problem.presenter.writers():
        assert problem.read_solution(tmp_path / f"out{suffix}").cost == result.cost
    assert problem.presenter.from_data(result.to_dict()["solution"]).cost == result.cost
    qp.export(result, tmp_path / "model.bqm")
    assert qp.decode(problem, result.sampleset, tmp_path / "model.bqm").sampled_cost == result.sampled_cost
