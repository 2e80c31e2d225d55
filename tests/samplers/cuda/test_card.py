"""Checks that need a real card."""

import os
import subprocess
import sys
import unittest

import dimod
import numpy as np
import pytest

from samplers.annealers.metropolis import MetropolisSampler
from samplers.schedules.cooling import Constant
from tests.oracles import FIELD_TYPES, boltzmann_p_value, free_spins, independence_p_value, random_model


@pytest.fixture(autouse=True)
def card(simulated, gpu):
    if simulated:
        pytest.skip("too slow for the simulator")


class OnCard(MetropolisSampler):
    def sample(self, bqm, **options):
        return super().sample(bqm, device="cuda", **options)


@dimod.testing.load_sampler_bqm_tests(OnCard)
class TestConformance(unittest.TestCase):
    pass


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize(
    ("kind", "rule"), [*((kind, "Gibbs") for kind in FIELD_TYPES), ("int32", "Metropolis")]
)
def test_samples_have_boltzmann_weights(monkeypatch, dense, kind, rule):
    monkeypatch.setattr("samplers.cuda.batch._is_dense", lambda packed: dense)
    bqm, beta = random_model(5, kind=kind), 0.5 / FIELD_TYPES[kind][0]
    sampleset = OnCard().sample(
        bqm,
        num_reads=200_000,
        num_sweeps=60,
        cooling=Constant(1 / beta),
        proposal_acceptance_criteria=rule,
        seed=0,
    )
    assert boltzmann_p_value(bqm, beta, sampleset) > 1e-4
    assert boltzmann_p_value(bqm, 1.03 * beta, sampleset) < 1e-4


@pytest.mark.parametrize(("dense", "size", "reads"), [(False, 50_000, 64), (True, 200, 64 * 200)])
def test_reads_are_independent(monkeypatch, dense, size, reads):
    monkeypatch.setattr("samplers.cuda.batch._is_dense", lambda packed: dense)
    start = (np.full((1, size), -1), range(size))
    sampleset = OnCard().sample(
        free_spins(size), num_reads=reads, beta_range=(0.5, 0.5), num_sweeps=1, seed=0,
        initial_states=start, initial_states_generator="tile",
    )  # fmt: skip
    samples = np.hstack(sampleset.record.sample.reshape(-1, 64, size))
    assert (samples == 1).mean() == pytest.approx(np.exp(-1), rel=0.01)
    assert independence_p_value(samples) > 1e-4


@pytest.mark.parametrize("density", [0.02, 1.0])
def test_a_seed_repeats_and_energies_agree_with_the_cpu(density):
    bqm, options = random_model(300, density), {"num_reads": 1000, "num_sweeps": 50, "seed": 3}
    first, again = OnCard().sample(bqm, **options), OnCard().sample(bqm, **options)
    assert (first.record.sample == again.record.sample).all()
    dimod.testing.assert_sampleset_energies(first, bqm)
    gpu, cpu = first.record.energy, MetropolisSampler().sample(bqm, **options).record.energy
    assert abs(gpu.mean() - cpu.mean()) < 4 * np.sqrt((gpu.var() + cpu.var()) / 1000)


def test_a_time_limit_ends_an_endless_run():
    sampleset = OnCard().sample(random_model(300, 0.02), num_reads=64, num_sweeps=10**12, time_limit=0.2)
    assert sampleset.info["stopped_by"] == "time_limit"


def test_a_hidden_card_is_reported_as_such():
    code = "from samplers.cuda import open_device; open_device()"
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert (
        "no card"
        in subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True
        ).stderr
    )
