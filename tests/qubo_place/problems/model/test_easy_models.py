"""Small models that a QUBO search must get right."""

import itertools
import pickle

import dimod
import numpy as np
import pytest

import qubo_place as qp
from benchmarks import tiny_models


@pytest.mark.parametrize(
    ("values", "sizes", "room", "optimum"),
    [([1, 1], [500, 501], 1000, 1), ([5, 4, 3, 2, 1], [250, 151, 100, 400, 300], 500, 9)],
)
def test_knapsacks_that_just_miss(values, sizes, room, optimum):
    model = qp.Model()
    x = model.binary("x", len(values))
    model.maximize(np.array(values) @ x)
    model.constrain(room=np.array(sizes) @ x <= room)
    assert qp.solve(model, "qubo", seed=0).cost == optimum


def test_a_loose_big_m():
    model = qp.Model()
    opened, amounts = model.binary("open", 4), model.integer("q", 4, high=7)
    model.minimize(np.array([20, 25, 30, 35]) @ opened + np.array([3, 2, 1, 1]) @ amounts)
    model.constrain(link=amounts <= 1000 * opened, demand=amounts.sum() >= 12)
    assert qp.solve(model, "qubo", seed=0).cost == 72


def test_a_huge_m_hides_no_violation():
    model = qp.Model()
    x, y = model.binary("x"), model.binary("y")
    model.maximize(y - 5 * x)
    model.constrain(link=y <= 1e14 * x)
    assert qp.solve(model, "qubo", seed=0, rounds=20).cost == 0


def test_rows_labelled_with_words_are_one_family():
    cqm, x = dimod.CQM(), list(dimod.Binaries(range(101)))
    cqm.set_objective(dimod.quicksum(x))
    for at, word in enumerate(itertools.islice(itertools.product("BKLMN", "aeiou", "dlnr"), 100)):
        cqm.add_constraint(x[at] + x[at + 1] >= 1, label=f"cover_{''.join(word)}")
    result = qp.solve(cqm, "qubo", seed=0)
    assert (result.model.families, result.cost) == (["cover"], 50)


@pytest.mark.parametrize("kind", tiny_models.KINDS)
def test_tiny_models_agree_with_enumeration(kind):
    rng = np.random.default_rng(0)
    outcomes = {tiny_models.outcome(tiny_models.tiny_model(kind, rng), seed=0, rounds=40) for _ in range(8)}
    assert outcomes - {"infeasible"} == {"optimal"}


@pytest.mark.parametrize("seed", range(30))
def test_presolve_keeps_the_ground_state(seed):
    rng = np.random.default_rng(seed)
    row, costs = rng.choice([-40, -3, -1, 1, 2, 5, 30], 5), rng.integers(-9, 9, 5)
    bound = row @ rng.integers(0, 2, 5)
    model = qp.Model()
    x = model.binary("x", 5)
    model.minimize(costs @ x)
    model.constrain(row=row @ x <= bound)
    states = np.array(list(itertools.product((0, 1), repeat=5)))
    ground = dimod.ExactSolver().sample(qp.formulate(model).to_bqm()).first.energy
    assert ground == pytest.approx((states @ costs)[states @ row <= bound].min())


def test_a_fractional_step_is_refused():
    with pytest.raises(ValueError, match="step"):
        qp.Model().integer("w", 3, high=1, step=0.05)


def test_fixed_variables_that_break_a_row_name_it():
    cqm, n = dimod.CQM(), dimod.Integer("n", lower_bound=2, upper_bound=2)
    cqm.set_objective(n)
    cqm.add_constraint(n >= 3, label="enough")
    result = qp.solve(cqm, seed=0)
    assert result.cost is None
    assert "infeasible" in result.diagnosis
    assert "enough" in result.diagnosis


def test_no_conflict_is_suspected_where_guessing_finds_a_solution():
    def too_soft(_model, _start):
        for weight in itertools.cycle([1e-6, 2e-6]):
            yield qp.Multipliers({"few": weight})

    model = qp.Model()
    x = model.binary("x", 12)
    model.maximize(x.sum())
    model.constrain(few=x.sum() <= 5)
    result = qp.solve(
        model, "qubo", search=too_soft, rounds=4, seed=0, sampler_options={"beta_range": (50, 99)}
    )
    assert result.cost is None
    assert "A feasible solution exists" in result.diagnosis


def test_models_results_tunings_and_interruptions_can_be_pickled():
    model = qp.Model()
    x = model.binary("x", 3)
    model.maximize(np.array([3, 2, 4]) @ x)
    model.constrain(room=x.sum() <= 2)
    result, tuning = qp.solve(model, "qubo", seed=0, rounds=10), qp.tune(model, seed=0, rounds=10)
    copies = pickle.loads(pickle.dumps((model, result, tuning, qp.Interrupted(result))))
    assert qp.solve(copies[0], seed=0, rounds=10).cost == copies[1].cost == copies[3].result.cost == 7
    assert copies[1].model.to_bqm(copies[1].multipliers) == result.model.to_bqm(result.multipliers)
    assert copies[2].rows() == tuning.rows()
