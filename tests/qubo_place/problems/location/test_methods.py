"""K-median's own methods, its rules and its bound, against enumeration and HiGHS."""

import itertools
import math
from types import SimpleNamespace

import dimod
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import qubo_place as qp
from qubo_place.problems.location import median_search
from qubo_place.problems.location.bound import Bound
from tests.oracles import capacitated_optimum, great_circle, k_median_optimum, ruled_optimum

POINTS = np.random.default_rng(3).uniform(0, 10, (14, 2))
DISTANCES = cdist(POINTS, POINTS)
METHODS = ["anneal", "continuous", "exhaustive", "milp", "kmeans", "random", "assignment", "compact", "auto"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [1, 3, 14])
def test_every_method_prices_its_answer_and_bounds_the_optimum(method, k):
    weights = np.arange(14) % 3
    result = qp.solve(qp.KMedian.from_points(POINTS, k, weights=weights), method, seed=0)
    optimum, medians = k_median_optimum(DISTANCES, k, weights), result.solution.medians
    assert len(set(medians)) == k
    assert result.cost == pytest.approx(weights @ DISTANCES[:, medians].min(axis=1))
    assert 0.98 * optimum <= result.lower_bound <= optimum * (1 + 1e-9)
    assert method in ("kmeans", "random") or result.cost == pytest.approx(optimum)
    assert (result.sampled_cost is None) == (result.method not in ("assignment", "compact"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [3, 5])
def test_stacks_of_identical_points_cost_nothing(method, k):
    result = qp.solve(
        qp.KMedian.from_points(np.repeat([[0, 0], [1, 5], [7, 2]], 10, axis=0), k), method, seed=0
    )
    assert (result.cost, len(set(result.solution.medians))) == (0, k)


@pytest.mark.parametrize("method", METHODS)
def test_one_client(method):
    assert qp.solve(qp.KMedian.from_points([[0, 0]], 1, sites=[[3, 4], [9, 9]]), method, seed=0).cost == 5


@settings(max_examples=120)
@given(st.integers(0, 10**6), st.sampled_from(["anneal", "milp", "auto"]))
def test_any_mix_of_rules_gives_the_enumerated_optimum(seed, method):
    rng = np.random.default_rng(seed)
    distances = rng.integers(0, 20, (6, 5)) * rng.choice([1, 0.37, 1e-7, 1e7])
    distances[rng.random(distances.shape) < rng.choice([0, 0.2])] = np.inf
    k, rules = int(rng.integers(1, 5)), {"weights": rng.integers(0, 4, 6)}
    if rng.random() < 0.4:
        rules["open_sites"] = rng.choice(5, rng.integers(1, k + 1), replace=False)
    if rng.random() < 0.4:
        rules["max_distance"] = np.quantile(distances[distances < np.inf], 0.7)
    if rng.random() < 0.4:
        rules |= {"demands": rng.integers(0, 5, 6), "capacities": rng.integers(3, 12, 5)}
    optimum = ruled_optimum(distances, k, **rules)
    try:
        result = qp.solve(qp.KMedian(distances, k, **rules), method, seed=seed)
    except qp.InputError:
        assert optimum == np.inf
        return
    if optimum == np.inf:
        assert (result.cost, bool(result.diagnosis)) == (None, True)
    else:
        assert result.cost == pytest.approx(optimum, rel=1e-9, abs=0)
        assert result.lower_bound <= optimum * (1 + 1e-9)


@pytest.mark.parametrize(
    "rules",
    [{"open_sites": [0]}, {"max_distance": 4.6}, {"capacities": 6, "demands": [1, 2, 1, 3, 2, 1, 2]}],
    ids=lambda rules: next(iter(rules)),
)
def test_raw_samples_of_the_assignment_form_keep_a_rule(rules):
    distances, k = DISTANCES[:7, :7], 2 + ("max_distance" in rules)
    result = qp.solve(qp.KMedian(distances, k, **rules), "assignment", seed=0)
    assert result.sampled_cost == pytest.approx(ruled_optimum(distances, k, **rules))


def test_raw_samples_keep_tight_capacities_and_come_close():
    rng = np.random.default_rng(11)
    demands = rng.integers(1, 20, 25)
    points = rng.uniform(0, 1, (25, 2))
    problem = qp.KMedian.from_points(points, 3, demands=demands, capacities=demands.sum() / 2.7)
    result = qp.solve(problem, "assignment", seed=0)
    assert np.bincount(result.sampled_solution.assignment, demands).max() <= demands.sum() / 2.7
    assert result.sampled_cost < 1.08 * capacitated_optimum(
        cdist(points, points), 3, demands, demands.sum() / 2.7
    )


def test_the_ground_state_keeps_capacities_and_open_sites():
    distances, rules = np.array([[1, 5, 9], [1, 4, 9], [1, 7, 2.0]]), {"capacities": 2, "open_sites": [1]}
    bqm = qp.KMedian(distances, 2, **rules).formulate("assignment").to_bqm()
    assert dimod.ExactSolver().sample(bqm).first.energy == pytest.approx(ruled_optimum(distances, 2, **rules))


@pytest.mark.parametrize(
    ("method", "rule"),
    [
        *itertools.product(["kmeans", "continuous"], [{"open_sites": [1]}, {"max_distance": 9}]),
        *itertools.product(["kmeans", "continuous", "exhaustive", "random", "compact"], [{"capacities": 9}]),
        ("compact", {"open_sites": [1]}),
    ],
)
def test_a_method_that_cannot_honour_a_rule_says_so(method, rule):
    with pytest.raises(qp.InputError, match=f"cannot honour {next(iter(rule))}"):
        qp.solve(qp.KMedian.from_points(POINTS, 3, **rule), method)


@pytest.mark.parametrize("method", ["exhaustive", "random"])
def test_baselines_keep_open_sites_and_the_longest_distance(method):
    rules = {"open_sites": [2], "max_distance": 5}
    result = qp.solve(qp.KMedian.from_points(POINTS, 3, **rules), method, seed=0)
    assert result.cost == pytest.approx(ruled_optimum(DISTANCES, 3, **rules))


@pytest.mark.parametrize("method", ["milp", "anneal", "exhaustive"])
@pytest.mark.parametrize("huge", [1e10, 1e12, 1e18])
def test_a_huge_number_for_no_route_drowns_no_distance(method, huge):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        distances = np.where(rng.random((8, 5)) < 0.15, huge, rng.integers(1, 20, (8, 5)))
        result, optimum = qp.solve(qp.KMedian(distances, 2), method, seed=0), k_median_optimum(distances, 2)
        assert result.lower_bound <= optimum == result.cost


def test_the_histogram_counts_every_choice():
    counts, edges = qp.solve(qp.KMedian(DISTANCES, 3), "exhaustive").details["histogram"]
    costs = [DISTANCES[:, sites].min(axis=1).sum() for sites in itertools.combinations(range(14), 3)]
    assert counts.sum() == math.comb(14, 3)
    assert counts.tolist() == np.histogram(costs, edges)[0].tolist()


@pytest.mark.parametrize(
    "metric", ["euclidean", "cityblock", "chebyshev", "sqeuclidean", "floor", "great-circle"]
)
def test_coordinates_give_what_the_matrix_gives(metric):
    points = np.random.default_rng(1).uniform(-60, 60, (300, 2))
    if metric == "great-circle":
        matrix = great_circle(points, points)
    else:
        matrix = np.floor(cdist(points, points)) if metric == "floor" else cdist(points, points, metric)
    problem = qp.KMedian.from_points(points, 70, metric=metric)
    result = qp.solve(problem, "anneal", seed=0)
    assert "distances" not in vars(problem)
    assert result.cost == pytest.approx(matrix[:, result.solution.medians].min(axis=1).sum())
    assert result.lower_bound <= qp.solve(qp.KMedian(matrix, 70), "anneal", seed=1).cost * (1 + 1e-9)
    assert result.gap < 0.005


def test_anneal_agrees_with_enumeration_and_the_threads_make_no_difference():
    distances = np.random.default_rng(0).integers(1, 100, (50, 30))
    problem = qp.KMedian(distances, 4)
    one, two = (qp.solve(problem, "anneal", seed=4, num_threads=threads) for threads in (1, 2))
    assert one.solution.medians.tolist() == two.solution.medians.tolist()
    assert one.lower_bound <= one.cost == k_median_optimum(distances, 4)


def test_a_large_problem_goes_through_a_coarse_one_and_selections_of_sites(monkeypatch):
    points = np.random.default_rng(0).uniform(0, 1, (3000, 2))
    problem = qp.KMedian.from_points(points, 2, weights=1 + points[:, 0])
    monkeypatch.setattr(median_search, "_MOST_LISTED", 500_000)
    monkeypatch.setattr(median_search, "_VISITS_A_CLIENT", 1)
    result = qp.solve(problem, seed=0)
    assert result.method == "anneal"
    assert 0.95 * result.cost < result.lower_bound <= result.cost <= qp.solve(problem, "kmeans", seed=0).cost


@pytest.mark.parametrize(
    "options", [{}, {"metric": "floor"}, {"metric": "great-circle"}, {"max_distance": 45}], ids=str
)
def test_pricing_close_sites_together_only_lowers_the_bound(options):
    rng = np.random.default_rng(0)
    problem = qp.KMedian.from_points(
        rng.uniform(0, 60, (900, 2)), 2, weights=rng.uniform(0, 2, 900), **options
    )
    prices = problem.prover()
    prices(problem.place(range(2)), np.inf, True)
    bounds = [Bound(problem.reduced, prices._bound.prices) for _ in range(2)]
    for bound, most_sites in zip(bounds, (600, 900), strict=True):
        bound.verify(most_sites, np.inf)
    assert 0.3 * bounds[1].value < bounds[0].value < bounds[1].value <= qp.solve(problem, seed=0).cost


def test_auto_falls_back_on_anneal_and_says_so(monkeypatch):
    problem = qp.KMedian(np.random.default_rng(5).integers(1, 100, (40, 30)), 5)
    monkeypatch.setattr(
        qp.MetropolisSampler, "sample", lambda _, bqm, **__: dimod.RandomSampler().sample(bqm, seed=0)
    )
    monkeypatch.setattr(qp.KMedian, "improve", lambda problem, *_: problem.place(range(5)))
    result = qp.solve(problem, seed=0)
    assert (result.method, result.sampled_cost) == ("assignment", None)
    assert result.cost == qp.solve(problem, "anneal", seed=0).cost
    assert "found by anneal" in str(result)


def test_auto_keeps_to_a_qubo_when_a_sampler_is_named():
    problem = qp.KMedian.from_points(np.random.default_rng(0).uniform(0, 1, (60, 2)), 4)
    assert qp.solve(problem, seed=0).method == "anneal"
    assert qp.solve(problem, sampler="neal", rounds=1, num_sweeps=5).method == "compact"


def test_a_proof_ends_a_long_time_limit_and_a_qubo_stops_only_on_its_own_sample():
    problem = qp.KMedian.from_points(POINTS, 3)
    assert qp.solve(problem, "anneal", time_limit=1e6).gap == 0
    result = qp.solve(problem, "assignment", time_limit=1e6, seed=0)
    assert result.sampled_cost == result.lower_bound
    assert len(qp.solve(problem, "assignment", "random", rounds=9, seed=0).history) == 9


def test_ctrl_c_in_anneal_carries_the_best_so_far():
    def interrupt(cost, _):
        if cost is not None:
            raise KeyboardInterrupt

    with pytest.raises(qp.Interrupted) as caught:
        qp.solve(qp.KMedian(DISTANCES, 3), "anneal", on_progress=interrupt)
    assert caught.value.result.cost >= k_median_optimum(DISTANCES, 3)


def test_what_would_not_fit_in_memory_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=3e8))
    for size, method in ((300, "assignment"), (3000, "compact")):
        with pytest.raises(ValueError, match=r"0\.3 GB is free\. Use"):
            qp.solve(qp.KMedian.from_points(np.ones((size, 2)), 2), method, search=False)


def test_a_grid_of_sites_fills_the_bounding_box():
    result = qp.solve(
        problem := qp.KMedian.from_points([[0.5, 0], [4, 0], [2, 3.2]], 1, sites="grid"), "exhaustive"
    )
    assert (problem.num_sites, problem.site_names[result.solution.medians[0]]) == (16, "(2, 1)")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qp.solve(qp.KMedian.from_points(np.zeros((900, 2)), 20), "exhaustive"), "too many"),
        (lambda: qp.solve(qp.KMedian.from_points(np.zeros((50_000, 2)), 2), "milp"), "'anneal'"),
        (lambda: qp.KMedian.from_points(np.zeros((50_000, 2)), 2).distances, "the limit"),
        (lambda: qp.solve(qp.KMedian(DISTANCES, 2), "kmeans"), "needs coordinates"),
        (lambda: qp.solve(qp.KMedian(DISTANCES, 2), "anneal", "neal"), "sampler does not apply"),
        (lambda: qp.solve(qp.KMedian(DISTANCES, 2), "random", gueses=3), "guesses"),
        (lambda: qp.tune(qp.KMedian(DISTANCES, 2), "anneal"), "no multipliers"),
        (lambda: qp.KMedian(DISTANCES, 2, open_sites=[0, 1, 2]), "count towards k"),
        (lambda: qp.KMedian(DISTANCES, 2, capacities=6), "add up to 14"),
        (lambda: qp.KMedian(DISTANCES, 2, demands=2), "none are given"),
        (lambda: qp.KMedian(DISTANCES, 1, max_distance=1), "no choice of sites"),
        (lambda: qp.KMedian.from_points([[0, 0], [1e6, 1e6]], 1, sites="grid"), "a grid needs"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(qp.InputError, match=message):
        call()
