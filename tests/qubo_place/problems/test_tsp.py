import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.distance import cdist

import qubo_place as qp
from qubo_place.problems.tsp.annealing import TourTracks
from tests.instances import matrix
from tests.oracles import shortest_tour, tour_length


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
    tracks = TourTracks(qp.TSP(distances).neighbours, start, start, tour_length(distances, start), 1, seed, 1)
    assert tracks.advance(np.full(30, 0.05))
    assert sorted(tracks.routes[0].tour) == list(start)
    assert tracks.energies()[0] == tour_length(distances, tracks.routes[0].tour)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "round"])
def test_lengths_from_coordinates_equal_a_recount(metric):
    points, start = np.random.default_rng(0).uniform(0, 99, (450, 2 + (metric != "round"))), np.arange(450)
    distances = np.floor(cdist(points, points) + 0.5) if metric == "round" else cdist(points, points, metric)
    tracks = TourTracks(
        qp.TSP.from_points(points, metric=metric).neighbours,
        start,
        start,
        tour_length(distances, start),
        1,
        0,
        1,
    )
    tracks.advance(np.full(20, 0.3))
    assert tracks.energies()[0] == pytest.approx(tour_length(distances, tracks.routes[0].tour))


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
