import itertools

import dimod
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import qubo_place as qp
from tests.oracles import k_median_optimum

METHODS = ["assignment", "compact"]


def tiny(clients, sites, seed=0):
    return np.random.default_rng(seed).uniform(1, 9, (clients, sites))


def every_state(size):
    return np.array(list(itertools.product(range(2), repeat=size)), np.int8)


@pytest.mark.parametrize(("clients", "sites", "k"), [(3, 2, 1), (2, 3, 2), (4, 3, 2)])
def test_every_energy_equals_the_textbook_formula(clients, sites, k):
    d, weights = tiny(clients, sites), np.arange(1, clients + 1)
    bqm = (
        qp.KMedian(d, k, weights=weights)
        .formulate("assignment")
        .to_bqm({"onehot": 2, "k_count": 3, "cover": 5})
    )
    states = every_state(bqm.num_variables)
    x, y = states[:, :-sites].reshape(-1, clients, sites), states[:, -sites:]
    expected = (
        (weights[:, None] * d * x).sum((1, 2))
        + 2 * ((x.sum(2) - 1) ** 2).sum(1)
        + 3 * (y.sum(1) - k) ** 2
        + 5 * (x * (1 - y[:, None])).sum((1, 2))
    )
    assert bqm.num_variables == clients * sites + sites
    assert bqm.energies((states, range(states.shape[1]))) == pytest.approx(expected)


@given(
    arrays(
        float,
        st.sampled_from([(3, 3), (2, 4), (4, 2), (1, 3)]),
        elements=st.sampled_from([0, 0.5, 1, 7, 100, np.inf]),
    ),
    st.integers(1, 2),
)
def test_default_weights_make_every_ground_state_feasible_and_optimal(d, k):
    optimum = k_median_optimum(d, k)
    if optimum == np.inf:
        with pytest.raises(qp.InputError, match="infinite"):
            qp.KMedian(d, k)
        return
    model = qp.KMedian(d, k).formulate("assignment")
    ground = dimod.ExactSolver().sample(model.to_bqm()).lowest(rtol=0, atol=1e-9)
    assert [solution.cost for solution in model.decode(ground)] == pytest.approx([optimum] * len(ground))
    assert ground.first.energy == pytest.approx(optimum)


def test_feasible_and_decode_keep_exactly_the_feasible_rows_as_drawn():
    d = tiny(2, 3)
    model = qp.KMedian(d, 2).formulate("assignment")
    states = dimod.ExactSolver().sample(model.to_bqm())
    expected = sorted(
        d[0, a] + d[1, b] for pair in itertools.combinations(range(3), 2) for a in pair for b in pair
    )
    assert sorted(model.feasible(states).record.energy) == pytest.approx(expected)
    assert [
        solution.cost for solution in model.decode(states.change_vartype("SPIN", inplace=False))
    ] == pytest.approx(expected)
    with pytest.raises(ValueError, match="lacks"):
        model.decode(dimod.SampleSet.from_samples({0: 1}, "BINARY", 0))


def test_the_compact_energy_is_the_cost_where_each_radius_holds_one_or_two_medians():
    d, radii = tiny(5, 7), np.full(5, 6.0)
    bqm = qp.KMedian(d, 3).formulate("compact").to_bqm(qp.Multipliers(shaping={"radii": radii}))
    within = {medians: (d[:, medians] < 6).sum(axis=1) for medians in itertools.combinations(range(7), 3)}
    exact = [medians for medians, counts in within.items() if set(counts) <= {1, 2}]
    assert len(exact) > 3
    for medians in exact:
        assert bqm.energy({site: int(site in medians) for site in range(7)}) == pytest.approx(
            d[:, medians].min(axis=1).sum()
        )


@pytest.mark.parametrize("k", [1, 3, 7])
def test_the_default_compact_ground_state_is_feasible(k):
    assert (
        sum(
            dimod.ExactSolver()
            .sample(qp.KMedian(tiny(9, 7, k), k).formulate("compact").to_bqm())
            .first.sample.values()
        )
        == k
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("clients", "sites", "k"), [(12, 9, 3), (9, 12, 1), (6, 5, 5), (1, 4, 2), (3, 1, 1), (2, 8, 6)]
)
def test_raw_samples_reach_the_brute_force_optimum(method, clients, sites, k):
    d, weights = tiny(clients, sites), np.random.default_rng(1).integers(0, 5, clients)
    result = qp.solve(qp.KMedian(d, k, weights=weights), method, seed=0)
    assert result.cost == result.sampled_cost == pytest.approx(k_median_optimum(d, k, weights))
    assert len(set(result.solution.medians)) == k
    assert set(result.solution.assignment) <= set(result.solution.medians)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [3, 5])
def test_stacks_of_identical_points_cost_nothing(method, k):
    result = qp.solve(
        qp.KMedian.from_points(np.repeat([[0, 0], [5, 0], [0, 7]], 10, axis=0), k), method, seed=0
    )
    assert result.sampled_cost == 0
    assert len(set(result.solution.medians)) == k


@pytest.mark.parametrize("method", METHODS)
def test_each_piece_of_a_graph_gets_a_median(method):
    graph = nx.disjoint_union_all([nx.path_graph(9), nx.path_graph(3), nx.empty_graph(1)])
    result = qp.solve(qp.KMedian.from_graph(graph, 3), method, seed=0)
    assert (result.sampled_cost, result.solution.medians.tolist()) == (22, [4, 10, 12])
    with pytest.raises(qp.InputError, match="k = 2, no choice of sites reaches"):
        qp.KMedian.from_graph(graph, 2)


def test_a_cover_that_greed_misses_is_found():
    reach = np.array([[1, 1, 0], [1, 1, 0], [0, 1, 0], [1, 0, 1], [1, 0, 1], [0, 0, 1]])
    result = qp.solve(
        qp.KMedian(np.where(reach, 1, np.inf), 2), "assignment", dimod.RandomSampler(), rounds=1, seed=0
    )
    assert result.solution.medians.tolist() == [1, 2]


def test_graph_distances_follow_direction_parallel_edges_and_zero_lengths():
    graph = nx.MultiDiGraph(
        [("a", "b", {"km": 5}), ("a", "b", {"km": 2}), ("b", "c", {"km": 0}), ("c", "a", {"km": 9})]
    )
    nx.set_node_attributes(graph, {"a": 1, "b": 2, "c": 3}, "people")
    problem = qp.KMedian.from_graph(graph, 1, sites=["c", "a"], weights="people", length="km")
    assert problem.distances.tolist() == [[2, 0], [0, 9], [0, 9]]
    assert problem.weights.tolist() == [1, 2, 3]


def test_points_take_other_sites_and_metrics():
    assert qp.KMedian.from_points(
        [[0, 0]], 1, sites=[[3, 4], [1, 1]], metric="cityblock"
    ).distances.tolist() == [[7, 2]]
    quarter = qp.KMedian.from_points([[0, 179], [0, -91]], 1, metric="great-circle").distances[0, 1]
    assert quarter == pytest.approx(np.pi / 2 * 6371.0088)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        *((lambda k=k: qp.KMedian(tiny(2, 3), k), r"between 1 and .*\(3\)") for k in (0, 4, 1.5)),
        (lambda: qp.KMedian([[1, np.nan]], 1), r"distances\[0, 1\] is nan"),
        (lambda: qp.KMedian([[1, -1]], 1), r"distances\[0, 1\]"),
        (lambda: qp.KMedian([[1, 2], [1]], 1), "rectangular"),
        (lambda: qp.KMedian([], 1), "at least one row"),
        (lambda: qp.KMedian([[1]], 1, weights=[np.inf]), r"weights\[0\]"),
        (lambda: qp.KMedian([[1]], 1, weights=[1, 2]), "each of the 1 clients"),
        (lambda: qp.KMedian.from_points([[0, 0], [1, np.inf]], 1), r"points\[1, 1\]"),
        (lambda: qp.KMedian.from_points([[120, 40]], 1, metric="great-circle"), "latitude"),
        (lambda: qp.KMedian.from_points(np.zeros((50_000, 2)), 1, metric="cosine"), "the limit"),
        (lambda: qp.KMedian.from_graph(nx.Graph([(0, 1, {"weight": 1}), (1, 2, {})]), 1), r"edge \(1, 2\)"),
        (lambda: qp.KMedian(np.ones((1001, 1000)), 1).formulate("assignment"), "compact"),
        (lambda: qp.KMedian(np.ones((10, 4000)), 1).formulate("assignment").to_bqm(), "compact"),
        (lambda: qp.KMedian([[1]], 1).formulate().to_bqm({"one_hot": 1}), "'onehot'"),
        (lambda: qp.KMedian([[1]], 1).formulate().to_bqm({"onehot": np.nan}), "finite"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize("k", [1, 4])
@pytest.mark.parametrize("opened", [0, 2, 4, 9])
def test_polish_ends_with_k_sites_that_no_swap_improves(opened, k):
    d = tiny(25, 12)
    medians = set(qp.KMedian(d, k).improve(np.arange(opened), np.inf).medians.tolist())
    swaps = [medians - {old} | {new} for old in medians for new in set(range(12)) - medians]
    assert len(medians) == k
    assert d[:, list(medians)].min(axis=1).sum() <= min(d[:, list(swap)].min(axis=1).sum() for swap in swaps)


@given(
    st.integers(0, 10**6),
    st.integers(1, 3),
    st.sampled_from([1, 0.37, 1e-9]),
    st.sampled_from([(7, 6), (5, 40)]),
)
def test_the_bound_is_never_above_the_optimum_whatever_solution_it_aims_at(seed, k, unit, shape):
    d = unit * np.random.default_rng(seed).integers(0, 12, shape)
    problem = qp.KMedian(d, k if shape[1] < 10 else 2)
    assert problem.prover()(problem.place(range(problem.k)), np.inf, True) <= k_median_optimum(
        d, problem.k
    ) * (1 + 1e-9)


def test_the_bound_holds_where_clients_keep_only_their_nearest_sites():
    d = tiny(9, 60)
    problem = qp.KMedian(d, 9)
    assert problem.prover()(problem.place(range(9)), np.inf, True) == pytest.approx(d.min(axis=1).sum())


def test_the_summary_claims_optimality_only_with_a_proof():
    problem = qp.KMedian.from_points(np.random.default_rng(0).uniform(0, 1, (30, 2)), 4)
    assert "optimal, proven" in str(qp.solve(problem, seed=0, rounds=12))
    poor = qp.solve(problem, search=False, polish=False, seed=0)
    assert 5.3 < poor.lower_bound <= 5.366154
    assert "% of optimal" in str(poor)
