"""Tours, quadratic assignment and the graph problems, against enumeration."""

import itertools

import dimod
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.distance import cdist

import qubo_place as qp
from qubo_place.tsp.annealing import TourTracks
from tests.oracles import cut_weight, layout_cost, shortest_tour, tour_length


def matrix(size, seed, symmetric, low=0):
    table = np.random.default_rng(seed).integers(low, 30, (size, size)).astype(float)
    return table + table.T if symmetric else table


def graph(size, seed, low=1):
    made, rng = nx.gnp_random_graph(size, 0.5, seed=seed), np.random.default_rng(seed)
    nx.set_edge_attributes(made, {edge: int(rng.integers(low, 9)) for edge in made.edges}, "weight")
    return nx.relabel_nodes(made, {0: "a", 1: (1, 2)})


@pytest.mark.parametrize("method", ["qubo", "anneal"])
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("size", [1, 2, 3, 4, 8])
def test_tours_are_the_shortest(method, symmetric, size):
    distances = matrix(size, size, symmetric) * (1 - np.eye(size))
    result = qp.solve(qp.TSP(distances), method, seed=0)
    assert sorted(result.solution.tour) == list(range(size))
    assert result.raw_cost == tour_length(distances, result.solution.tour) == shortest_tour(distances)


@pytest.mark.parametrize("symmetric", [True, False])
def test_a_huge_number_for_no_road_is_avoided(symmetric):
    distances = matrix(8, 5, symmetric)
    distances[distances % 3 == 0] = 1e18
    assert qp.solve(qp.TSP(distances), "anneal", seed=0).cost == shortest_tour(distances) < 1e18


@given(st.integers(4, 40), st.integers(0, 99), st.booleans())
def test_a_tracks_running_length_equals_a_recount(size, seed, symmetric):
    distances = matrix(size, seed, symmetric)
    start = np.arange(size)
    tracks = TourTracks(qp.TSP(distances).roads, start, start, tour_length(distances, start), 1, seed, 1)
    assert tracks.advance(np.full(30, 0.05))
    assert sorted(tracks.routes[0].tour) == list(start)
    assert tracks.energies()[0] == tour_length(distances, tracks.routes[0].tour)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "round"])
def test_lengths_from_coordinates_equal_a_recount(metric):
    points, start = np.random.default_rng(0).uniform(0, 99, (450, 2 + (metric != "round"))), np.arange(450)
    distances = np.floor(cdist(points, points) + 0.5) if metric == "round" else cdist(points, points, metric)
    tracks = TourTracks(
        qp.TSP.from_points(points, metric=metric).roads, start, start, tour_length(distances, start), 1, 0, 1
    )
    tracks.advance(np.full(20, 0.3))
    assert tracks.energies()[0] == pytest.approx(tour_length(distances, tracks.routes[0].tour))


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


@pytest.mark.parametrize("method", ["qubo", "anneal"])
@pytest.mark.parametrize("symmetric", list(itertools.product([True, False], repeat=2)))
@pytest.mark.parametrize("size", [1, 2, 6])
def test_layouts_are_the_cheapest(method, symmetric, size):
    flows, distances = matrix(size, 1, symmetric[0], -5), matrix(size, 2, symmetric[1])
    result = qp.solve(qp.QAP(flows, distances), method, seed=0)
    cheapest = min(layout_cost(flows, distances, places) for places in itertools.permutations(range(size)))
    assert result.raw_cost == layout_cost(flows, distances, result.solution.assignment) == cheapest


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize(
    ("kind", "method", "low"),
    [
        ("maxcut", "qubo", -4),
        ("partition", "qubo", 1),
        ("partition", "anneal", 1),
        ("partition", "anneal", -4),
        ("coloring", "qubo", 1),
        ("coloring", "anneal", 1),
        ("maxcut", "anneal", -4),
    ],
)
def test_labellings_are_the_best(kind, method, low, k):
    made, k = graph(7, 3, low), k + (method == "anneal" and kind != "partition")
    every = list(itertools.product(range(k), repeat=7))
    if kind == "maxcut":
        problem, price, pick = qp.MaxCut(made, k), lambda labels: cut_weight(made, labels), max
    elif kind == "partition":
        problem, price, pick = qp.Partition(made, k), lambda labels: cut_weight(made, labels), min
        every = [labels for labels in every if np.ptp(np.bincount(labels, minlength=k)) <= 1]
    else:
        bare = nx.Graph(made.edges)
        bare = nx.compose(nx.create_empty_copy(made), bare)
        problem, price, pick = (
            qp.Coloring(made, k),
            lambda labels: len(bare.edges) - cut_weight(bare, labels),
            min,
        )
    result = qp.solve(problem, method, seed=0)
    assert tuple(result.solution.labels) in every
    assert result.raw_cost == price(result.solution.labels) == pick(map(price, every))


def test_noise_gets_no_sampled_cost_but_polish_makes_solutions_of_it():
    for problem in (
        qp.TSP(matrix(9, 0, True)),
        qp.QAP(matrix(7, 0, True), matrix(7, 1, True)),
        qp.Partition(graph(30, 0), 3),
    ):
        result = qp.solve(problem, "qubo", "random", rounds=2, seed=0)
        assert result.sampled_cost is None
        assert result.cost < np.median(problem.guesses(50, np.random.default_rng(0)))


def test_graphs_without_edges_and_with_loops():
    assert (
        qp.solve(qp.MaxCut(nx.empty_graph(3))).cost
        == qp.solve(qp.Partition(nx.empty_graph(3)), "anneal").cost
        == 0
    )
    assert qp.solve(qp.MaxCut(nx.MultiGraph([(0, 0), (0, 1), (1, 0)]))).cost == 2
    with pytest.raises(qp.InputError, match="to itself"):
        qp.Coloring(nx.Graph([(0, 0)]), 2)


def test_the_ring_finds_a_circle_and_is_reported_apart_from_polish():
    angles = np.random.default_rng(0).permutation(40) * 2 * np.pi / 40
    circle = qp.solve(qp.TSP.from_points(np.column_stack([np.cos(angles), np.sin(angles)])), "ring", seed=0)
    assert circle.raw_cost == pytest.approx(80 * np.sin(np.pi / 40))
    problem = qp.TSP.from_points(np.random.default_rng(0).uniform(0, 1, (200, 2)))
    polished, bare = (qp.solve(problem, "ring", seed=1, polish=polish) for polish in (True, False))
    assert polished.cost < polished.raw_cost == bare.cost < 1.1 * qp.solve(problem, "anneal", seed=0).cost
    assert polished.sampled_cost is None
    assert "Before polish" in str(polished)


def test_the_ring_can_be_set_watched_and_filmed(tmp_path):
    problem, frames = (
        qp.TSP.from_points(np.random.default_rng(0).uniform(0, 50, (20, 2)), metric="great-circle"),
        [],
    )
    options = {
        "learning_rate": 0.9,
        "final_learning_rate": 0.1,
        "radius": 9,
        "final_radius": 0.5,
        "nodes_per_city": 4,
    }
    result = qp.solve(problem, "ring", seed=0, steps=3000, on_frame=frames.append, **options)
    assert [(frame.learning_rate, frame.radius) for frame in (frames[0], frames[-1])] == [
        (0.9, 9),
        (0.1, 0.5),
    ]
    assert (frames[-1].step, frames[-1].nodes.shape) == (3000, (80, 2))
    assert frames[-1].length == pytest.approx(result.raw_cost)
    result.details["frames"].save(tmp_path / "ring.gif")
    assert Image.open(tmp_path / "ring.gif").n_frames == len(frames)


@pytest.mark.parametrize("method", ["ring", "anneal"])
@pytest.mark.parametrize(
    "points", [[[1, 1]], [[0, 0], [3, 4]], [[2, 2]] * 30, [[at, 0] for at in range(30)]], ids=len
)
def test_cities_on_a_point_or_a_line(method, points):
    assert qp.solve(qp.TSP.from_points(points), method, seed=0).cost == 2 * cdist(points, points).max()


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
    for suffix in (".csv", ".json", *problem.writers()):
        result.save(tmp_path / f"out{suffix}")
    for suffix in problem.writers():
        assert problem.read_solution(tmp_path / f"out{suffix}").cost == result.cost
    assert problem.restore(result.to_dict()["solution"]).cost == result.cost
    qp.export(result, tmp_path / "model.bqm")
    assert qp.decode(problem, result.sampleset, tmp_path / "model.bqm").sampled_cost == result.sampled_cost
