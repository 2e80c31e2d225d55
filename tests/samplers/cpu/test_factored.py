"""Squared rows as running sums, and exchange moves, against dimod's own expansion."""

from itertools import permutations

import dimod
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import qubo_place as qp
from samplers.cpu import factored as batches
from samplers.cpu.factored import FactoredBatch
from samplers.cpu.reads import Settings
from samplers.models.factored import Factored, PackedFactored
from samplers.models.graph import read_graph
from samplers.models.groups import NO_GROUPS, find_groups
from samplers.primitives.noise import read_keys
from tests.oracles import boltzmann_p_value, same_rows


def grid_rows(items, places):
    return np.kron(np.eye(items), np.ones(places)), np.tile(np.eye(places), items)


def rows_of(kind, rng, side=3):
    """Return rows and the sums that they ask for."""
    by_item, by_place = grid_rows(side, side)
    if kind == "permutation":
        return np.vstack([by_item, by_place]), np.ones(2 * side)
    if kind == "assignment":
        return np.vstack([by_item, by_place * rng.integers(1, 4, side**2)]), np.repeat([1.0, 2.0], side)
    if kind == "gaps":  # some places are not open to some items
        return np.vstack([by_item, by_place])[:, rng.permutation(side**2)[2:]], np.ones(2 * side)
    return np.array([np.ones(side**2), rng.integers(-1, 3, side**2)]), np.array([4.0, 2.0])


def both_forms(kind, rng, side=3, density=0.6, exchanges=True):
    rows, sums = rows_of(kind, rng, side)
    size, weights = rows.shape[1], rng.uniform(0.3, 1.2, len(sums))
    pairs = np.triu(rng.normal(0, 0.6, (size, size)) * (rng.random((size, size)) < density), 1)
    bqm = dimod.BQM(rng.normal(0, 0.6, size), pairs, 1.5, "BINARY")
    graph, matrix = read_graph(bqm), sparse.csr_array(rows)
    for row, total, weight in zip(rows, sums, weights, strict=True):
        bqm.add_linear_equality_constraint(list(enumerate(row)), weight, -total)
    groups = find_groups(matrix, sums == 1, np.ones(len(sums), bool)) if exchanges else NO_GROUPS
    return Factored(graph, matrix.tocsc(), -sums, weights, groups), bqm


KINDS = ["permutation", "assignment", "gaps", "count"]


@pytest.mark.parametrize("exchanges", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_reads_have_boltzmanns_weights(kind, exchanges, monkeypatch):
    monkeypatch.setattr(batches, "_BITS_A_SWAP", 0.25)  # so that a bias in them would outweigh the flips
    monkeypatch.setattr(batches, "_BITS_A_TRADE", 0.25)
    monkeypatch.setattr(batches, "_UNBALANCED", 1)
    model, bqm = both_forms(kind, np.random.default_rng(1), exchanges=exchanges)
    sampleset = qp.MetropolisSampler().sample(
        model, num_reads=20_000, num_sweeps=60, beta_range=(1, 1), seed=0
    )
    assert sampleset.record.energy == pytest.approx(bqm.energies(sampleset))
    assert boltzmann_p_value(bqm, 1, sampleset) > 1e-3
    assert boltzmann_p_value(bqm, 1.1, sampleset) < 1e-3


@settings(deadline=None, max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from(KINDS), st.sampled_from([0.05, 0.9]))
def test_the_running_energy_equals_a_recount(seed, kind, density):
    model, bqm = both_forms(kind, np.random.default_rng(seed), 8, density)
    start = np.zeros((0, bqm.num_variables), np.int8)
    with FactoredBatch(PackedFactored.of(model), Settings(), start, read_keys(seed, 0, 20)) as batch:
        batch.advance(np.geomspace(0.2, 3, 30))
        samples = batch.results()[0]
        assert batch.energies() == pytest.approx(bqm.energies((samples, range(bqm.num_variables))))


@pytest.mark.parametrize("density", [0.05, 0.9])
def test_exchanges_sample_permutations_that_flips_cannot_leave(density):
    model, bqm = both_forms("permutation", np.random.default_rng(2), 7, density)
    stiff = Factored(model.graph, model.rows, model.constants, 1e4 * model.weights, model.groups)
    options = {"initial_states": [np.eye(7).ravel()], "initial_states_generator": "tile", "seed": 0}
    options |= {"num_reads": 64, "num_sweeps": 600, "beta_range": (0.3, 20)}
    best = bqm.energies((np.eye(7)[list(permutations(range(7)))].reshape(-1, 49), range(49))).min()
    assert qp.MetropolisSampler().sample(stiff, **options).first.energy == pytest.approx(best)
    flips = Factored(model.graph, model.rows, model.constants, stiff.weights)
    assert (qp.MetropolisSampler().sample(flips, **options).record.sample == np.eye(7).ravel()).all()


def test_threads_do_not_change_the_reads_and_temperatures_are_found():
    model, bqm = both_forms("assignment", np.random.default_rng(3), 12, 0.05)
    one, three = (
        qp.MetropolisSampler().sample(model, num_reads=70, num_sweeps=300, seed=0, num_threads=count)
        for count in (1, 3)
    )
    assert same_rows(one, three)
    expanded = qp.MetropolisSampler().sample(bqm, num_reads=70, num_sweeps=300, seed=0)
    assert one.record.energy.mean() < expanded.record.energy.mean() + 1
