import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qubo_place as qp
from qubo_place.problems.qap.annealing import LayoutTracks
from tests.instances import matrix
from tests.oracles import layout_cost


@pytest.mark.parametrize("method", ["qubo", "anneal"])
@pytest.mark.parametrize("symmetric", list(itertools.product([True, False], repeat=2)))
@pytest.mark.parametrize("size", [1, 2, 6])
def test_layouts_are_the_cheapest(method, symmetric, size):
    flows, distances = matrix(size, 1, symmetric[0], -5), matrix(size, 2, symmetric[1])
    result = qp.solve(qp.QAP(flows, distances), method, seed=0)
    cheapest = min(layout_cost(flows, distances, places) for places in itertools.permutations(range(size)))
    assert result.raw_cost == layout_cost(flows, distances, result.solution.assignment) == cheapest


@given(st.integers(2, 12), st.integers(0, 99), st.booleans(), st.booleans())
def test_a_tracks_running_cost_equals_a_recount(size, seed, symmetric_flows, symmetric_distances):
    flows, distances = matrix(size, seed, symmetric_flows), matrix(size, seed + 1, symmetric_distances)
    tracks = LayoutTracks(qp.QAP(flows, distances), count=1, seed=seed, threads=1)
    assert tracks.advance(np.full(20, 1e-6))
    assert tracks.energies()[0] == layout_cost(flows, distances, tracks.swaps[0].places)
    assert tracks.energies(best=True)[0] == layout_cost(flows, distances, tracks.bests[0])
