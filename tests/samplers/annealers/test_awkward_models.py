"""Inputs and situations that trip other samplers."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import dimod
import numpy as np
import pytest

import qubo_place as qp
from samplers.backends.registry import BACKENDS, find_sampler
from tests.oracles import ground_energy, random_model
from tests.paths import ROOT

sample = qp.MetropolisSampler().sample


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bias_that_is_not_finite_is_named(bad):
    with pytest.raises(ValueError, match="variable 'b'"):
        sample(dimod.BQM({"a": 1, "b": bad}, {}, 0, "SPIN"))
    with pytest.raises(ValueError, match="'a' and 'c'"):
        sample(dimod.BQM({"b": 1}, {("a", "c"): bad}, 0, "SPIN"))


@pytest.mark.parametrize(
    "name", ["metropolis", "tempering", "neal", "exact", "openjij-sa", "embedded(topology=P2)"]
)
def test_a_misspelt_keyword_warns(name):
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning, match="num_read"):
        find_sampler(name).sampler.sample(random_model(3), num_read=10)


@pytest.mark.parametrize("name", sorted(BACKENDS.keys() - {"dwave"}))
def test_labels_of_mixed_types_work(name):
    bqm = dimod.BQM({0: 1, "a": -2, (1, 2): 0.5}, {(0, "a"): 1, ("a", (1, 2)): -3}, 0, "SPIN")
    sampler = find_sampler(name, {"topology": "P2"} if name == "embedded" else {}).sampler
    options = {} if name == "exact" else {"num_reads": 30, "seed": 0}
    assert sampler.sample(bqm, **options).first.sample == {0: -1, "a": 1, (1, 2): 1}


def test_large_seeds_are_accepted_and_differ():
    draws = [
        sample(random_model(40), num_sweeps=0, seed=seed).record.sample.tobytes()
        for seed in (0, 2**31, 2**32, np.uint64(2**63), 2**100)
    ]
    assert len(set(draws)) == 5


@pytest.mark.parametrize(
    "label", [int, str, lambda v: (v, str(v), (v,))[v % 3], lambda v: frozenset({v, "x"})]
)
def test_equal_models_built_in_another_order_give_equal_samples(label):
    source, rng = random_model(15, 0.5), np.random.default_rng(0)
    drawn = []
    for _ in range(2):
        bqm = dimod.BQM("SPIN")
        bqm.add_linear_from((label(v), source.linear[v]) for v in rng.permutation(15).tolist())
        pairs = list(source.iter_quadratic())
        bqm.add_quadratic_from(
            (label(pairs[at][0]), label(pairs[at][1]), pairs[at][2]) for at in rng.permutation(len(pairs))
        )
        drawn.append(
            [dict(row) for row in sample(bqm, num_reads=6, num_sweeps=3, seed=1).samples(sorted_by=None)]
        )
    assert drawn[0] == drawn[1]


@pytest.mark.parametrize("field", [1e-3, 1e-17])
def test_weak_fields_and_rounding_residue_leave_the_default_temperatures_useful(field):
    bqm = random_model(16, 0.4, "int8", seed=3)
    bqm.add_linear_from((v, field * (-1) ** v - bias) for v, bias in list(bqm.linear.items()))
    sampleset = sample(bqm, num_reads=20, seed=0)
    assert sampleset.first.energy == pytest.approx(ground_energy(bqm), abs=1e-9)
    assert sampleset.info["beta_range"][1] < 1e5


def test_terms_from_a_millionth_to_a_million_are_all_optimised():
    parts = [random_model(10, seed=seed) for seed in range(3)]
    bqm = dimod.BQM("SPIN")
    for at, (part, scale) in enumerate(zip(parts, (1e-6, 1, 1e6), strict=True)):
        bqm.update(scale * part.relabel_variables({v: 10 * at + v for v in range(10)}, inplace=False))
    drawn = sample(bqm, num_reads=32, seed=0).record.sample
    optimal = [
        np.isclose(part.energies((drawn[:, 10 * at : 10 * at + 10], range(10))), ground_energy(part))
        for at, part in enumerate(parts)
    ]
    assert np.all(optimal, axis=0).mean() > 0.3


def test_fractions_and_numpy_scalars_are_converted():
    bqm = dimod.BQM(
        {"a": Fraction(1, 3), "b": np.float32(-0.5)},
        {("a", "b"): np.int16(-2)},
        Fraction(1, 2),
        "BINARY",
        dtype=object,
    )
    assert sample(bqm, num_reads=4, seed=0).first.energy == pytest.approx(1 / 3 - 2)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_scaling_the_model_changes_no_sample(scale):
    bqm = random_model(30, 0.3, "int8")
    assert (
        sample(bqm, num_reads=9, num_sweeps=20, seed=0).record.sample
        == sample(scale * bqm, num_reads=9, num_sweeps=20, seed=0).record.sample
    ).all()


@pytest.mark.parametrize("name", ["metropolis", "tempering", "neal"])
def test_ctrl_c_ends_an_endless_call(name):
    bqm, sampler = random_model(50), find_sampler(name).sampler
    sampler.sample(bqm, num_reads=64, num_sweeps=10)
    options = (
        {"num_reads": 100_000, "num_sweeps": 20_000}
        if name == "neal"
        else {"num_reads": 64, "num_sweeps": 10**12}
    )
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        sampler.sample(bqm, **options)
    if name != "neal":
        dimod.testing.assert_sampleset_energies(caught.value.sampleset, bqm)


def draw(threads=2):
    return sample(
        random_model(200, 0.1, "int8"), num_reads=130, num_sweeps=200, seed=7, num_threads=threads
    ).record.sample


def test_samples_do_not_depend_on_the_threads_or_on_calls_beside_them():
    with ThreadPoolExecutor(4) as pool:
        assert all((samples == draw(1)).all() for samples in pool.map(draw, [2, 3, 5, 70]))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_samples_after_its_parent_has():
    expected = draw()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (pool.apply_async(draw).get(timeout=120) == expected).all()


def test_it_runs_where_no_cache_can_be_written():
    code = """
import tempfile
def refuse(*arguments, **options): raise PermissionError
tempfile.TemporaryFile = refuse  # how numba tries each folder
import qubo_place as qp, penalties.encoding.expansion, samplers.cpu.sweep
assert type(samplers.cpu.sweep.run_sweeps._cache).__name__ == "NullCache"
print(qp.MetropolisSampler().sample_ising({0: 1}, {}, beta_range=(1, 99)).first.energy)
"""
    done = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        cwd=ROOT,
        env=os.environ,
    )
    assert done.stdout == "-1.0\n", done.stderr


def test_a_missing_gpu_extra_is_named(monkeypatch):
    from samplers.cuda import device

    monkeypatch.setattr(device, "find_spec", lambda name: None)
    with pytest.raises(qp.DeviceError, match=r"pip install '.\[cuda\]'"):
        device.open_device.__wrapped__()
