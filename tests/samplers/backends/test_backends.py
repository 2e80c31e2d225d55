import sys

import dimod
import numpy as np
import pytest

import qubo_place as qp
from samplers.backends.registry import BACKENDS, find_sampler
from tests.oracles import k_median_optimum

ONES = dimod.BQM({"a": -1, "b": -2}, {}, 0, "BINARY")
PROBLEM = qp.KMedian.from_points(np.random.default_rng(0).uniform(0, 1, (12, 2)), 3)


@pytest.mark.parametrize("name", sorted(BACKENDS.keys() - {"dwave", "embedded"}))
def test_every_back_end_solves(name):
    result = qp.solve(qp.KMedian(PROBLEM.distances[:, :5], 2), "compact", name, seed=0, rounds=8)
    assert result.sampled_cost == pytest.approx(k_median_optimum(PROBLEM.distances[:, :5], 2))


def test_options_go_to_the_constructor_or_the_call_and_a_missing_extra_says_how_to_get_it(monkeypatch):
    assert find_sampler("tests.fakes:Coin(chance=1, fault=hang, seed=4)")[1:][1] == {"seed": 4}
    assert vars(find_sampler("tests.fakes:Coin(chance=1, fault=hang)").sampler)["fault"] == "hang"
    assert (
        len(
            set(
                find_sampler("openjij-sqa")
                .sampler.sample(dimod.generators.ran_r(1, 40, seed=0), num_reads=6, num_sweeps=3, seed=0)
                .record.energy
            )
        )
        > 1
    )
    monkeypatch.setitem(sys.modules, "openjij", None)
    with pytest.raises(ImportError, match=r"pip install '.\[openjij\]'"):
        qp.compare(ONES, "openjij-sa")


@pytest.mark.parametrize("name", ["openjij-sa", "openjij-sqa"])
def test_openjij_draws_distinct_reads_of_one_quality_at_any_scale(name):
    def energies(scale):
        bqm = dimod.generators.ran_r(1, 60, seed=0)
        bqm.scale(scale)
        result = qp.solve(bqm, "qubo", name, seed=0, num_reads=20, num_sweeps=30)
        assert len(np.unique(result.sampleset.record.sample, axis=0)) > 5
        return result.sampleset.record.energy.mean() / scale

    assert [energies(1e-4), energies(1e4)] == pytest.approx([energies(1)] * 2, rel=0.05)
