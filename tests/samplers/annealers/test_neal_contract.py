import inspect
import unittest

import dimod
import neal
import numpy as np
import pytest

import qubo_place as qp
from tests.oracles import random_model, same_rows

BQM = random_model(8)
sample = qp.MetropolisSampler().sample


@dimod.testing.load_sampler_bqm_tests(qp.MetropolisSampler)
class TestMetropolisConformance(unittest.TestCase):
    pass


@dimod.testing.load_sampler_bqm_tests(qp.TemperingSampler)
class TestTemperingConformance(unittest.TestCase):
    pass


def test_arguments_parameters_and_properties_are_neals():
    ours, theirs = qp.MetropolisSampler(), neal.SimulatedAnnealingSampler()
    dimod.testing.assert_sampler_api(ours)
    assert (
        list(inspect.signature(ours.sample).parameters)[:13]
        == list(inspect.signature(theirs.sample).parameters)[:13]
    )
    assert theirs.parameters.items() <= ours.parameters.items()
    assert ours.properties == theirs.properties
    assert isinstance(ours, dimod.Initialized)


@pytest.mark.parametrize("labels", [["b", "c", "a"], [2, 0, 1], ["b", 0, (1, 2)]])
@pytest.mark.parametrize(
    "options", [{"beta_range": (1, 2)}, {"beta_schedule_type": "custom", "beta_schedule": [1, 2]}]
)
def test_the_sample_set_is_laid_out_as_neals(labels, options):
    bqm = dimod.BQM(dict(zip(labels, [9, -9, 8], strict=True)), {}, 1.5, "BINARY")
    ours, theirs = (call(bqm, num_reads=3, seed=0, **options) for call in (sample, neal.Neal().sample))
    assert list(ours.variables) == list(theirs.variables)
    assert ours.record.dtype == theirs.record.dtype
    assert same_rows(ours, theirs)
    assert ours.info["timing"].keys() == theirs.info["timing"].keys()
    assert all(ours.info[key] == theirs.info[key] for key in ("beta_range", "beta_schedule_type"))


@pytest.mark.parametrize(
    "options",
    [
        {"beta_range": (0.05, 1), "num_sweeps": 6},
        {"beta_range": (0, 1), "num_sweeps": 6, "beta_schedule_type": "linear"},
        {"beta_range": (2, 0.2), "num_sweeps": 6, "num_sweeps_per_beta": 3},
        {"beta_range": (0.01, 0.5), "num_sweeps": 2, "num_sweeps_per_beta": 2},
        {"beta_schedule": [0.3, 0, np.inf], "beta_schedule_type": "custom"},
        {"beta_range": (0.2, 1), "num_sweeps": 3, "randomize_order": True},
        {"beta_range": (0.2, 1), "num_sweeps": 3, "proposal_acceptance_criteria": "gibbs"},
    ],
)
def test_mean_energy_equals_neals_far_from_equilibrium(options):
    bqm = random_model(30, 0.3)
    ours, theirs = (
        call(bqm, num_reads=4000, seed=1, **options).record.energy for call in (sample, neal.Neal().sample)
    )
    assert abs(ours.mean() - theirs.mean()) < 4 * np.sqrt((ours.var() + theirs.var()) / 4000)


CUSTOM = {"beta_schedule_type": "custom"}


@pytest.mark.parametrize(
    ("options", "error"),
    [
        *(({"beta_range": ends}, ValueError) for ends in ([1], [1, 2, 3], [-1, 1], [0, 1], [np.nan, 1])),
        ({"num_reads": 0}, ValueError),
        ({"num_reads": 1.5}, TypeError),
        ({"num_sweeps": -1}, ValueError),
        ({"num_sweeps": 10.0}, TypeError),
        ({"num_sweeps_per_beta": 3}, ValueError),
        ({"num_sweeps_per_beta": 0}, ValueError),
        ({"num_sweeps_per_beta": 2.0}, TypeError),
        ({"beta_schedule_type": "cubic", "num_sweeps": 1}, ValueError),
        ({"seed": -1}, ValueError),
        ({"seed": 1.0}, TypeError),
        ({"seed": np.random.default_rng(0)}, TypeError),
        ({"interrupt_function": 1}, TypeError),
        (CUSTOM, ValueError),
        ({"beta_schedule": [1]}, ValueError),
        (CUSTOM | {"beta_schedule": []}, ValueError),
        (CUSTOM | {"beta_schedule": [1, -1]}, ValueError),
        (CUSTOM | {"beta_schedule": [1, 2], "num_sweeps": 3}, ValueError),
        (CUSTOM | {"beta_schedule": [1, 2], "beta_range": [1, 3]}, ValueError),
        ({"initial_states": {0: 1}}, ValueError),
        ({"initial_states": (np.full((1, 8), 2), range(8))}, ValueError),
        (
            {
                "initial_states": (np.ones((1, 8)), range(8)),
                "num_reads": 2,
                "initial_states_generator": "none",
            },
            ValueError,
        ),
        ({"initial_states_generator": "tile"}, ValueError),
        ({"initial_states_generator": "zeros"}, ValueError),
        ({"proposal_acceptance_criteria": "Glauber"}, ValueError),
        ({"time_limit": float("nan")}, ValueError),
        ({"num_reads": 10**11}, ValueError),
        ({"stop": qp.NoImprovement}, TypeError),
        ({"parallel": "yes"}, ValueError),
        ({"device": "tpu"}, ValueError),
        ({"cooling": qp.Linear(), "beta_schedule_type": "linear"}, ValueError),
    ],
)
def test_bad_arguments_are_refused(options, error):
    with pytest.raises(error):
        sample(BQM, **options)


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float64, np.uint8, bool])
def test_initial_states_of_any_dtype_order_and_vartype_come_back_after_no_sweeps(dtype):
    states = np.random.default_rng(0).integers(0, 2, (70, 8)).astype(dtype)
    before = states.copy()
    drawn = sample(BQM, initial_states=(states, range(7, -1, -1)), num_sweeps=0).record.sample
    assert (drawn == 2 * before[:, ::-1].astype(int) - 1).all()
    assert (states == before).all()


def test_missing_initial_states_are_tiled_or_random_and_extra_ones_dropped():
    given = {"initial_states": ([[1] * 8, [-1] * 8], range(8)), "num_sweeps": 0, "seed": 0}
    assert sample(BQM, num_reads=5, initial_states_generator="tile", **given).record.sample.sum(
        axis=1
    ).tolist() == [8, -8, 8, -8, 8]
    assert len(np.unique(sample(BQM, num_reads=9, **given).record.sample, axis=0)) > 5
    assert sample(BQM, num_reads=1, **given).record.sample.sum() == 8


def test_an_interrupt_function_ends_the_reads_and_its_errors_surface():
    answers = iter([False, False, True])
    assert len(sample(BQM, num_reads=100, interrupt_function=lambda: next(answers))) == 3
    with pytest.raises(ZeroDivisionError):
        sample(BQM, interrupt_function=lambda: 1 / 0)


def test_without_a_seed_numpys_global_state_decides_and_the_seed_is_recorded():
    runs = []
    for _ in range(2):
        np.random.seed(4)  # noqa: NPY002
        runs.append(sample(BQM, num_reads=9, num_sweeps=1))
    runs.append(sample(BQM, num_reads=9, num_sweeps=1, seed=runs[0].info["seed"]))
    assert same_rows(*runs)
    assert not same_rows(runs[0], sample(BQM, num_reads=9, num_sweeps=1))


def test_an_empty_model_gives_rows_of_its_offset():
    assert sample(dimod.BQM({}, {}, 2.5, "SPIN"), num_reads=3).record.energy.tolist() == [2.5] * 3
