import dimod
import numpy as np
import pytest

import qubo_place as qp


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def long_row():
    model = qp.Model()
    model.constrain(room=np.arange(5000) @ model.binary("x", 5000) <= 10**6)
    return model


def many_rows():
    cqm = dimod.CQM()
    cqm.add_variables("BINARY", 2)
    for _ in range(300_000):
        cqm.add_constraint_from_iterable([(0, 1), (1, 1)], ">=", 1)
    return cqm


def points(count):
    return np.random.default_rng(0).random((count, 2))


@pytest.mark.parametrize(
    ("build", "method"),
    [
        (lambda: qp.KMedian.from_points(points(1400), 10), "milp"),
        (lambda: qp.TSP.from_points(points(10**6)), "anneal"),
        (many_rows, "qubo"),
    ],
)
def test_a_limit_too_short_for_a_first_answer_is_refused_with_the_time_needed(build, method):
    with pytest.raises(qp.InputError, match=r"takes about [\d.]+ s, and the time limit is 1 s"):
        qp.solve(build(), method, time_limit=1)


def test_only_a_sampler_that_needs_the_bqm_waits_for_it():
    with pytest.raises(qp.InputError, match="the time limit is 1 s"):
        qp.solve(long_row(), "qubo", "neal", time_limit=1)
    assert qp.solve(long_row(), "qubo", time_limit=1).cost == 0


def test_a_size_limit_is_named_before_the_time():
    with pytest.raises(qp.InputError, match="200 cities at most"):
        qp.solve(qp.TSP.from_points(points(500)), "qubo", time_limit=1)
