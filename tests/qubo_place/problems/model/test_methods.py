import itertools
import json
import math
from concurrent.futures import ThreadPoolExecutor

import dimod
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

import qubo_place as qp
from penalties.presolve.reductions import presolve
from qubo_place.cli import main
from tests.tiny_cqms import judged, optimum, random_cqm

METHODS = ("anneal", "milp", "hybrid", "auto")


def check(cqm, best, method, **options):
    result = qp.solve(cqm, method, seed=0, **options)
    if best == math.inf:
        assert result.solution is None
        assert judged(cqm, result.closest) == math.inf
        assert result.violated
        return
    assert not result.infeasible
    assert result.cost == pytest.approx(judged(cqm, result.solution), abs=1e-6)
    exact = method != "anneal" or dimod.REAL not in map(cqm.vartype, cqm.variables)
    assert result.cost == pytest.approx(best, abs=1e-6 if exact else 0.05)
    assert result.lower_bound is None or result.lower_bound <= best + 1e-6


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("seed", range(40))
def test_tiny_models_equal_enumeration(seed, presolve):
    cqm = random_cqm(np.random.default_rng(seed), reals=seed % 5 == 0, products=seed % 2)
    best = optimum(cqm)
    for method in ("anneal", "hybrid") if seed % 2 else ("anneal", "hybrid", "milp"):
        check(cqm, best, method, presolve=presolve)


def assignment(size=12):
    costs, model = np.random.default_rng(0).integers(0, 100, (size, size)), qp.Model()
    x = model.binary("x", (size, size))
    model.minimize((costs * x).sum())
    model.constrain(rows=x.sum(axis=0) == 1, columns=x.sum(axis=1) == 1)
    return model, costs, costs[linear_sum_assignment(costs)].sum()


def knapsacks(size=150):
    rng, model = np.random.default_rng(0), qp.Model()
    x, sizes = model.binary("x", size), rng.integers(1, 1000, (10, size))
    model.maximize((sizes.mean(axis=0).round() + rng.integers(0, 500, size)) @ x)
    model.constrain(room=sizes @ x <= sizes.sum(axis=1) // 4)
    return model


@pytest.mark.parametrize("method", METHODS)
def test_a_linear_model_gets_its_optimum_and_a_proof(method):
    model, _, best = assignment()
    result = qp.solve(model, method, seed=0)
    assert result.cost == result.lower_bound == best
    assert (result.sampled_cost is not None) == (method == "auto")


@pytest.mark.parametrize("method", ["anneal", "hybrid"])
def test_a_seed_repeats_the_run_whatever_the_threads(method):
    one, other = (
        qp.solve(knapsacks(60), method, seed=3, num_threads=count, num_sweeps=5) for count in (1, 3)
    )
    assert [own.cost for own in one.solutions] == [own.cost for own in other.solutions]
    assert (one.solution["x"] == other.solution["x"]).all()


def test_the_words_in_row_labels_change_nothing():
    rng = np.random.default_rng(0)
    rows, costs = [np.flatnonzero(rng.random(80) < 0.1) for _ in range(60)], rng.integers(1, 50, 80)

    def costs_met(labels):
        cqm = dimod.CQM()
        cqm.add_variables("BINARY", 80)
        cqm.set_objective(enumerate(costs))
        for row, label in zip(rows, labels, strict=False):
            cqm.add_constraint_from_iterable([(int(at), 1) for at in row], ">=", 1, label)
        return [own.cost for own in qp.solve(cqm, "anneal", seed=0, num_sweeps=1, stop_early=False).solutions]

    assert costs_met(f"{'ab'[at % 2]}_{at}" for at in range(60)) == costs_met(
        f"{'zyx'[at % 3]}_{at}" for at in range(60)
    )


def test_conflicting_bits_are_annealed_on_the_lane_kernel_too():
    rng, model = np.random.default_rng(0), qp.Model()
    edges, weights = np.argwhere(np.triu(rng.random((16, 16)) < 0.3, 1)), rng.integers(1, 20, 16)
    x = model.binary("x", 16)
    model.maximize(weights @ x)
    model.constrain(apart=x[edges[:, 0]] + x[edges[:, 1]] <= 1)
    states = np.array(list(itertools.product((0, 1), repeat=16)))
    best = (states @ weights)[(states[:, edges].sum(axis=2) <= 1).all(axis=1)].max()
    assert qp.solve(model, "anneal", seed=0, cooling=qp.Linear(), stop=qp.NoImprovement(200)).cost == best


@pytest.mark.parametrize("method", METHODS)
def test_continuous_variables(method):
    model = qp.Model()
    made, on = model.continuous("made", 3), model.binary("on", 3)
    model.minimize(np.array([1, 2, 4]) @ made + np.array([30, 8, 1]) @ on)
    model.constrain(demand=made.sum() == 12.5, room=made <= 10 * on)
    result = qp.solve(model, method, seed=0)
    assert result.cost == pytest.approx(39)
    assert list(result.solution["made"]) == pytest.approx([0, 10, 2.5])


def test_a_continuous_quadratic_model():
    model = qp.Model()
    share = model.continuous("share", 3, high=1)
    model.minimize((np.array([1, 2, 4]) * share**2).sum())
    model.constrain(whole=share.sum() == 1)
    assert qp.solve(model, seed=0).solution["share"] == pytest.approx(np.array([4, 2, 1]) / 7, abs=1e-3)
    with pytest.raises(qp.InputError, match="only linear models"):
        qp.solve(model, "milp")
    assert qp.solve(model, "qubo", seed=0).solution["share"] == pytest.approx([0.57, 0.29, 0.14])


@pytest.mark.parametrize("method", METHODS)
def test_an_unbounded_model_is_refused(method):
    model = qp.Model()
    x = model.continuous("x", 2)
    model.maximize(x.sum())
    model.constrain(near=x[0] - x[1] == 1)
    with pytest.raises(qp.InputError, match="unbounded"):
        qp.solve(model, method, seed=0)


@pytest.mark.parametrize(
    ("method", "options"),
    [("qubo", {"rounds": 1}), ("anneal", {"num_sweeps": 1}), ("milp", {"time_limit": 0.05})],
)
def test_the_answer_is_never_worse_than_the_start(method, options):
    start = qp.solve(knapsacks(), "anneal", seed=0).solution
    result = qp.solve(knapsacks(), method, seed=1, start=start, **options)
    assert result.cost >= start.cost
    assert method != "qubo" or (result.sampled_cost or 0) < start.cost


def test_a_start_may_be_partial_or_infeasible_but_names_real_variables():
    model, _, best = assignment(5)
    for values in (np.ones((5, 5)), np.where(np.eye(5), 1, np.nan)):
        for method in METHODS:
            assert qp.solve(model, method, seed=0, start={"x": values}).cost == best
    with pytest.raises(qp.InputError, match="no variable 'y'"):
        qp.solve(model, "anneal", start={"y": 1})


def test_other_problems_take_a_start_in_their_own_terms():
    points = np.random.default_rng(0).random((40, 2))
    for problem, method in [
        (qp.KMedian.from_points(points, 4), "assignment"),
        (qp.TSP.from_points(points[:12]), "qubo"),
    ]:
        start = qp.solve(problem, "anneal", seed=0).solution
        result = qp.solve(problem, method, seed=0, rounds=1, num_sweeps=2, polish=False, start=start)
        assert (result.cost, result.found_by) == (start.cost, "start")


def test_solutions_are_distinct_feasible_and_ranked():
    model, costs, best = assignment(7)
    solutions = qp.solve(model, seed=0, num_solutions=15).solutions
    assert len({own["x"].tobytes() for own in solutions}) == len(solutions) >= 15
    assert [own.cost for own in solutions] == sorted((costs * own["x"]).sum() for own in solutions)
    assert solutions[0].cost == best
    assert all((own["x"].sum(axis=axis) == 1).all() for own in solutions for axis in (0, 1))


def roster(soft=None):
    leave = pd.DataFrame(0, ["Ana", "Bo", "Cy"], ["Mon", "Tue", "Wed"])
    leave.loc[["Ana", "Bo"], "Tue"] = leave.loc["Cy", "Wed"] = 1
    model = qp.Model()
    works = model.binary("works", (3, 3))
    model.minimize((works * (leave * 0 + 1)).sum())
    model.constrain(cover=works.sum(axis=0) >= 2)
    model.add_family(
        "leave", works * leave <= 0, soft=None if soft is None else np.array([[5], [3], [4]]) * soft
    )
    return model


@pytest.mark.parametrize("method", METHODS)
def test_an_impossible_roster_names_the_day_and_the_leave(method):
    result = qp.solve(roster(), method, seed=0)
    assert result.infeasible
    assert result.cost is None
    assert set(result.conflict) == {"cover[Tue]", "leave[Ana, Tue]", "leave[Bo, Tue]"}
    assert list(result.violated.values()) == [1]
    assert set(result.violated) < set(result.conflict)
    assert result.closest["works"].shape == (3, 3)
    assert "infeasible, proven" in str(result)


@pytest.mark.parametrize("method", [*METHODS, "qubo"])
def test_a_soft_roster_says_whose_wish_was_broken_at_what_cost(method):
    result = qp.solve(roster(soft=1), method, seed=0)
    assert (result.cost, result.violated, result.soft_costs) == (
        9,
        {"leave[Bo, Tue]": 1},
        {"leave[Bo, Tue]": 3},
    )
    assert "leave[Bo, Tue] by 1 at a cost of 3" in str(result)


def test_only_a_proof_is_called_one():
    model = qp.Model()
    x = model.binary("x", (4, 3))
    model.constrain(pigeon=x.sum(axis=1) == 1, hole=x.sum(axis=0) <= 1, idle=x[0, 0] + x[1, 1] + x[2, 2] <= 2)
    annealed, proven = (qp.solve(model, method, seed=0) for method in ("anneal", "auto"))
    assert (annealed.infeasible, annealed.conflict, len(annealed.violated)) == (False, [], 1)
    assert proven.infeasible
    assert {row[:4] for row in proven.conflict} == {"pige", "hole"}


def test_a_huge_m_gets_no_proof_from_a_tolerance():
    model = qp.Model()
    flow, on = model.continuous("flow", 2), model.binary("on", 2)
    model.minimize(flow[0] + 2 * flow[1] + np.array([100, 50]) @ on)
    model.constrain(needed=flow.sum() >= 1, switched=flow <= 1e9 * on)
    for method in ("milp", "auto"):
        result = qp.solve(model, method, seed=0)
        assert result.cost == 52
        assert result.lower_bound is None or result.lower_bound <= 52


def test_workers_search_apart_and_share_their_best():
    alone = qp.solve(knapsacks(40), "milp", seed=0).cost
    with ThreadPoolExecutor(2) as threads:
        assert qp.solve(knapsacks(40), "hybrid", seed=0, workers=threads).cost == alone
    assert qp.solve(knapsacks(40), "anneal", seed=0, workers=2, time_limit=1).cost == alone
    assert qp.solve(roster(), "hybrid", seed=0, workers=2).conflict


def test_the_command_starts_from_a_stored_result(tmp_path):
    model, first, second = (tmp_path / name for name in ("a.lp", "first.json", "second.json"))
    model.write_text("Maximize\n 3 x + 2 y + z\nSubject To\n room: x + y + z <= 2\nBinary\n x y z\nEnd\n")
    assert main(["solve", str(model), "--out", str(first)]) == 0
    noise = ["--sampler", "random", "--rounds", "1", "--num-reads", "1", "--seed", "1"]
    assert main(["solve", str(model), *noise, "--start", str(first), "--out", str(second)]) == 0
    assert [json.loads(second.read_text())[key] for key in ("cost", "found_by")] == [5, "start"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("factor", "bound"), [(1, 2), (7, 100), (1, 1e6)])
def test_a_continuous_answer_lies_on_its_row_and_not_beyond(method, factor, bound):
    model = qp.Model()
    x = model.continuous("x")
    model.maximize(x)
    model.constrain(cap=factor * x <= bound)
    assert qp.solve(model, method, seed=0).cost == pytest.approx(bound / factor, rel=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_a_free_variable_that_costs_nothing_is_no_sign_of_an_unbounded_model(method):
    model = qp.Model()
    x, y, b = model.continuous("x", 2, low=-np.inf), model.continuous("y", high=2), model.binary("b")
    model.minimize(y - b + x[0] - x[1])
    model.constrain(enough=x[0] + y + b >= 1.2, linked=5 * b - y <= 4, apart=x[0] - x[1] >= 1)
    assert qp.solve(model, method, seed=0).cost == pytest.approx(1, abs=1e-3)


def test_tiny_costs_beside_a_soft_row_get_no_false_proof():
    model = qp.Model()
    x = model.binary("x", 4)
    model.minimize(1e-9 * np.array([8, -7, -16, 3]) @ x)
    model.add_family("wish", x.sum() >= 2, soft=2)
    assert qp.solve(model, "milp", presolve=False).cost == pytest.approx(-23e-9, rel=1e-9, abs=0)


def test_an_equality_that_float64_rounds_is_not_taken_to_hold():
    model = qp.Model()
    n = model.integer("n", 2, high=2 * 10**9 + 9)
    model.maximize(n[0])
    model.constrain(exact=1000000007 * n[0] == 1000000009 * n[1])
    solution = qp.solve(model, "anneal", seed=0).solution
    assert solution is None or 1000000007 * int(solution["n"][0]) == 1000000009 * int(solution["n"][1])


def test_a_start_is_matched_by_label_or_refused():
    start = pd.DataFrame({"Wed": [0, 1, 1], "Mon": [1, 1, 0], "Tue": [1, 1, 0]}, ["Cy", "Bo", "Ana"])
    problem = qp.ModelProblem(roster(soft=1))
    assert problem.read_start({"works": start}).cost == 9
    with pytest.raises(qp.InputError, match=r"'works' do not fit: .* label 'Di'"):
        qp.solve(problem, start={"works": start.rename({"Bo": "Di"})})
    with pytest.raises(qp.InputError, match=r"shape is \(3,\)"):
        qp.solve(problem, start={"works": [1, 0, 1]})


@pytest.mark.parametrize("kind", ["integer", "continuous"])
def test_deviations_from_goals_are_filled_in(kind):
    rng, model = np.random.default_rng(0), qp.Model()
    sizes, goals, x = rng.integers(0, 30, (3, 9)), np.array([50, 61, 72]), model.binary("x", 9)
    under, over = (getattr(model, kind)(name, 3, high=1000) for name in ("under", "over"))
    model.minimize(under.sum() + 3 * over.sum())
    model.constrain(goal=sizes @ x + under - over == goals)
    misses = np.array(list(itertools.product((0, 1), repeat=9))) @ sizes.T - goals
    assert presolve(qp.ModelProblem(model).program).program.size == 9
    for method in METHODS:
        assert qp.solve(model, method, seed=0).cost == np.maximum(3 * misses, -misses).sum(axis=1).min()
