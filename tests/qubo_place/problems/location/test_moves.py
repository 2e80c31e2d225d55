"""The moves' running figures, against recounts."""

import numpy as np
import pytest

import qubo_place as qp
from qubo_place.problems.location.capacitated import LoadedTracks, tabulate
from qubo_place.problems.location.swaps import SwapTracks


@pytest.mark.parametrize("k", [2, 5])
@pytest.mark.parametrize("seed", range(5))
def test_swaps_keep_each_clients_two_nearest_and_each_medians_loss(k, seed):
    distances = np.random.default_rng(seed).random((30, 15))
    pairs = qp.KMedian(distances, k).reduced.pairs(np.arange(15), distances.max(axis=1))
    tracks = SwapTracks(pairs, [np.arange(k)], np.array([[2.0, 1.0]]), seed, 1)
    assert tracks.advance(np.full(20, 1.5))
    state = tracks.states[0]
    served = distances[:, state.medians]
    assert state.costs == pytest.approx(np.sort(served, axis=1)[:, :2])
    without_each = [np.delete(served, slot, axis=1).min(axis=1).sum() for slot in range(k)]
    assert state.losses[:k] == pytest.approx(without_each - served.min(axis=1).sum())


@pytest.mark.parametrize("seed", range(10))
def test_moves_under_capacities_keep_the_cost_and_the_loads(seed):
    rng = np.random.default_rng(seed)
    distances, demands = rng.random((30, 12)), rng.integers(1, 9, 30)
    problem, medians = qp.KMedian(distances, 4, demands=demands, capacities=demands.sum() / 3), np.arange(4)
    tracks = LoadedTracks(tabulate(problem, medians, np.inf)[1], [(medians, np.arange(30) % 4)], 0.3, seed, 1)
    tracks.advance(np.full(20, 3.0))
    assert tracks.advance(np.array([1.0]))  # each sweep starts from a recount, so the last one must move
    state = tracks.states[0]
    assert tracks.energies()[0] == pytest.approx(distances[range(30), state.medians[state.slots]].sum())
    assert state.loads[:4] == pytest.approx(np.bincount(state.slots, demands, 4))
    best = distances[range(30), state.best_medians[state.best_slots]].sum()
    assert tracks.energies(best=True)[0] == pytest.approx(best)
    assert np.bincount(state.best_slots, demands).max() <= demands.sum() / 3
