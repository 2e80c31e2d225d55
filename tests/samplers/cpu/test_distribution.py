"""At a fixed temperature the kernels sample Boltzmann weights, and reads are independent."""

import numpy as np
import pytest

import qubo_place as qp
from samplers.cpu import batch as cpu
from samplers.cpu.batch import Variant
from samplers.cpu.layouts import Dense, Recounted, Sparse
from samplers.primitives import acceptance, noise
from tests.oracles import FIELD_TYPES, boltzmann_p_value, free_spins, independence_p_value, random_model

VARIANTS = [
    *(("int8", Variant(Recounted, lanes)) for lanes in (32, 64)),
    *(("int32", Variant(Sparse, lanes)) for lanes in (16, 32, 64)),
    *((kind, Variant(Sparse, 1)) for kind in FIELD_TYPES),
    *((kind, Variant(Dense, 16)) for kind in ("int16", "int32", "float64")),
    ("int16", Variant(Sparse, 64)),
    ("float64", Variant(Sparse, 64)),
    ("int8", Variant(Dense, 1)),
    ("int32", Variant(Dense, 1)),
]


def equilibrium(bqm, beta, reads=100_000, sweeps=40, **options):
    return qp.MetropolisSampler().sample(bqm, (beta, beta), reads, sweeps, seed=0, **options)


def one_trial_each(size, reads, beta, field=1.0, **options):
    """Offer every read one uphill flip of cost ``2 * field`` at each of many free spins."""
    start = {"initial_states": (np.full((1, size), -1), range(size)), "initial_states_generator": "tile"}
    return equilibrium(free_spins(size, field), beta, reads, 1, **start, **options).record.sample == 1


@pytest.mark.parametrize(("kind", "variant"), VARIANTS, ids=str)
def test_every_kernel_variant_has_boltzmann_weights(monkeypatch, kind, variant):
    monkeypatch.setattr(cpu, "choose_variant", lambda *_: variant)
    bqm, beta = random_model(5, kind=kind, seed=2), 0.5 / FIELD_TYPES[kind][0]
    # Metropolis in sequential order can cycle on flips of zero cost, which whole-numbered models have.
    for rule in ["Gibbs"] + ["Metropolis"] * (kind != "int8"):
        assert boltzmann_p_value(bqm, beta, equilibrium(bqm, beta, proposal_acceptance_criteria=rule)) > 1e-4


def test_metropolis_in_random_order_has_boltzmann_weights_despite_ties():
    bqm = random_model(5, kind="int8", vartype="BINARY")
    assert boltzmann_p_value(bqm, 0.7, equilibrium(bqm, 0.7, randomize_order=True)) > 1e-4


def test_a_temperature_beyond_fixed_point_has_boltzmann_weights():
    bqm = random_model(5, kind="int8")
    assert boltzmann_p_value(bqm, 0.002, equilibrium(bqm, 0.002, proposal_acceptance_criteria="Gibbs")) > 1e-4


def test_the_coldest_rung_of_tempering_has_boltzmann_weights():
    bqm = random_model(5)
    sampleset = qp.TemperingSampler().sample(
        bqm, num_reads=40_000, num_sweeps=40, beta_ladder=[0.1, 0.4, 0.9], keep_best=False, seed=0
    )
    assert boltzmann_p_value(bqm, 0.9, sampleset) > 1e-4


def test_the_boltzmann_test_notices_thresholds_that_are_3_percent_off(monkeypatch):
    planted = (noise.threshold_tables(acceptance.METROPOLIS) * 1.03).astype(np.int16)
    monkeypatch.setattr(cpu, "threshold_tables", lambda rule: planted)
    bqm = random_model(5, seed=2)
    assert boltzmann_p_value(bqm, 0.5, equilibrium(bqm, 0.5)) < 1e-4


@pytest.mark.parametrize(
    ("rule", "cost", "probability"),
    [
        ("Metropolis", 0.1, np.exp(-0.1)),
        ("Metropolis", 3.0, np.exp(-3)),
        ("Metropolis", 12.0, np.exp(-12)),
        ("Barker", 1.0, 1 / (1 + np.e)),
        (qp.Johnson(), 0.25, 0.75),
        ("johnson", 1.01, 0.0),
    ],
)
def test_each_rule_accepts_at_its_probability_even_in_the_tail(rule, cost, probability):
    taken = one_trial_each(20_000, 1280, cost / 2, proposal_acceptance_criteria=rule)
    expected = probability * taken.size
    assert abs(taken.sum() - expected) <= 4 * np.sqrt(expected * (1 - probability)) + 1e-3 * expected


def test_metropolis_takes_every_flip_of_zero_cost_and_gibbs_half():
    assert one_trial_each(1000, 64, 50.0, field=0.0).all()
    assert one_trial_each(
        1000, 64, 50.0, field=0.0, proposal_acceptance_criteria="Gibbs"
    ).mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("options", [{}, {"randomize_order": True}])
@pytest.mark.parametrize("beta", [0.3, 1.5])
def test_reads_are_independent(beta, options):
    samples = np.hstack(one_trial_each(1000, 64 * 100, beta, **options).reshape(-1, 64, 1000))
    assert independence_p_value(samples) > 1e-4


def test_the_independence_test_notices_a_table_whose_entries_repeat(monkeypatch):
    planted = noise.threshold_tables(acceptance.METROPOLIS).copy()
    planted[:, 1::4] = planted[:, :-1:4]
    monkeypatch.setattr(cpu, "threshold_tables", lambda rule: planted)
    assert independence_p_value(np.hstack(one_trial_each(1000, 64 * 100, 0.3).reshape(-1, 64, 1000))) < 1e-4


def test_no_two_lanes_correlate_beyond_the_stated_bound():
    """This is exact: it goes through every place in every table."""
    tables = noise.threshold_tables(acceptance.METROPOLIS)
    for cost in np.geomspace(0.02, 8, 25):
        above = tables >= cost * noise.ONE
        single = above[:, : noise.PERIOD].mean() ** 3
        both = [
            ((above[:, : noise.PERIOD] & above[:, lag : lag + noise.PERIOD]).mean(axis=1) ** 3).mean()
            for lag in range(1, 64)
        ]
        correlations = (np.array(both) - single**2) / (single * (1 - single))
        assert np.abs(correlations).max() < 0.01
        assert abs(correlations.mean()) < 0.001


def test_all_flips_takes_one_accepted_flip_uniformly():
    taken = one_trial_each(5, 20_000, 1e-9, parallel="all_flips")
    assert (taken.sum(axis=1) == 1).all()
    assert taken.mean(axis=0) == pytest.approx(0.2, abs=0.012)
