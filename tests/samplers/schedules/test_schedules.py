"""Coolings, stopping rules, limits and the parallel forms."""

import dimod
import numpy as np
import pytest

import qubo_place as qp
from tests.oracles import ground_energy, is_local_minimum, random_model, same_rows

BQM = random_model(14)
GLASS = random_model(120, 0.1)


def sample(bqm=BQM, **options):
    return qp.MetropolisSampler().sample(bqm, **{"num_reads": 16, "seed": 0} | options)


def temperatures(**options):
    return sample(trace=True, **options).info["trace"]["temperature"]


@pytest.mark.parametrize(
    ("cooling", "expected"),
    [
        (qp.Geometric(), [16, 8, 4, 2, 1]),
        (qp.Linear(), [16, 12.25, 8.5, 4.75, 1]),
        (qp.LundyMees(), [16, 64 / 19, 64 / 34, 64 / 49, 1]),
        (qp.Logarithmic(depth=3), 3 / np.log([2, 3, 4, 5, 6])),
        (qp.Logarithmic(), 16 / np.log2([2, 3, 4, 5, 6])),
        (qp.WarmStart(skip=0.5), [4, 8**0.5, 2, 2**0.5, 1]),
        (qp.Reheat(qp.Linear(), cycles=2, back_to=0.6), [16, 8.5, 1, 4, 1]),
    ],
)
def test_each_cooling_follows_its_formula(cooling, expected):
    assert temperatures(cooling=cooling, beta_range=(1 / 16, 1), num_sweeps=5) == pytest.approx(expected)


def test_coolings_that_set_their_own_range_or_length():
    assert temperatures(cooling=qp.Constant(2), num_sweeps=3) == pytest.approx([2, 2, 2])
    assert temperatures(cooling=qp.Custom([3, 0, 1]), num_sweeps_per_beta=2) == pytest.approx(
        [3, 3, 0, 0, 1, 1]
    )
    assert temperatures(cooling=qp.Custom(lambda done: 2 - done), num_sweeps=3) == pytest.approx([2, 1.5, 1])
    assert temperatures(cooling=qp.Geometric(0.5), beta_range=(1 / 8, 1)) == pytest.approx([8, 4, 2, 1])


def test_the_default_schedule_is_the_published_one_and_watching_changes_no_sample():
    assert 1 / temperatures(num_sweeps=50) == pytest.approx(qp.default_beta_schedule(BQM, 50))
    options = {"bqm": GLASS, "num_sweeps": 60, "num_sweeps_per_beta": 4}
    assert same_rows(sample(trace=True, **options), sample(**options))


def test_aarts_korst_steps_by_the_spread_and_ends_cold():
    options = {
        "bqm": GLASS,
        "num_reads": 1,
        "beta_range": (0.3, 30),
        "num_sweeps_per_beta": 10,
        "trace": True,
    }
    trace = sample(cooling=qp.AartsKorst(delta=0.5), **options).info["trace"]
    betas, spreads = 1 / trace["temperature"][::10], trace["mean_energy"].reshape(-1, 10).std(axis=1)
    assert np.diff(betas)[:-1] == pytest.approx(np.log(1.5) / (3 * spreads[:-2]), rel=1e-5)
    assert betas[-1] == pytest.approx(30)


def test_reheating_follows_a_stall_and_the_run_still_ends_cold():
    trace = sample(GLASS, cooling=qp.ReheatOnStall(below=0.02), num_sweeps=300, trace=True).info["trace"]
    rises = np.flatnonzero(np.diff(trace["temperature"]) > 0)
    assert len(rises) > 0
    assert (trace["acceptance"][rises] < 0.02).all()
    assert trace["temperature"][-1] == trace["temperature"].min()


def test_a_warm_start_keeps_what_a_hot_start_melts():
    options = {
        "bqm": GLASS,
        "initial_states": sample(GLASS).truncate(1),
        "initial_states_generator": "tile",
        "num_sweeps": 10,
    }
    assert (
        sample(cooling=qp.WarmStart(), **options).record.energy.mean()
        < sample(**options).record.energy.mean() - 2
    )


def test_each_stopping_rule_stops_at_its_moment():
    def stopped(rule, **options):
        info = sample(stop=[qp.MaxMoves(10**9), rule], trace=True, **options).info
        assert info["stopped_by"] == type(rule).__name__
        return info["trace"]

    assert len(stopped(qp.MaxMoves(14 * 7))["temperature"]) == 7
    best = stopped(qp.NoImprovement(5))["best_energy"]
    assert best[-7] > best[-6] == best[-1] if len(best) > 6 else len(set(best)) == 1
    assert stopped(qp.NoAcceptance(3), beta_range=(0.1, 1000))["acceptance"][-4:].astype(bool).tolist() == [
        True,
        False,
        False,
        False,
    ]
    before, last = stopped(qp.LowestTemperature(1.0))["temperature"][-2:]
    assert before > 1.0 >= last
    before, last = stopped(qp.Target(-150), bqm=GLASS)["best_energy"][-2:]
    assert before > -150 >= last
    assert len(stopped(qp.TimeLimit(0.05), num_sweeps=10**12)["temperature"]) >= 1


@pytest.mark.parametrize("sampler", [qp.MetropolisSampler(), qp.TemperingSampler()])
def test_a_target_ends_an_endless_run_with_a_read_that_meets_it(sampler):
    target = ground_energy(BQM)
    runs = [
        sampler.sample(
            BQM, num_reads=70, num_sweeps=10**12, target_energy=target, seed=0, num_threads=threads
        )
        for threads in (1, 2)
    ]
    assert runs[0].info["stopped_by"] == "target_energy"
    assert runs[0].first.energy == pytest.approx(target)
    assert same_rows(*runs)


def test_a_target_just_below_the_optimum_is_never_claimed():
    assert sample(target_energy=ground_energy(BQM) - 1e-10).info["stopped_by"] is None


def test_a_time_limit_stretches_the_schedule_or_adds_reads_or_only_caps():
    stretched = sample(time_limit=0.3, trace=True, beta_range=(0.1, 10))
    assert stretched.info["stopped_by"] is None
    assert stretched.info["trace"]["temperature"][-1] == pytest.approx(0.1)
    assert sample(num_reads=None, num_sweeps=10, time_limit=0.2).info["stopped_by"] == "time_limit"
    assert sample(num_sweeps=10**12, time_limit=0.05).info["stopped_by"] == "time_limit"
    assert same_rows(sample(num_sweeps=10, time_limit=1e6), sample(num_sweeps=10, keep_best=True))


def test_best_states_are_the_lowest_that_each_read_had():
    options = {"num_reads": 1, "cooling": qp.Constant(3), "num_sweeps": 200}
    energies = sample(trace=True, **options).info["trace"]["mean_energy"]
    assert sample(keep_best=True, **options).first.energy == pytest.approx(energies.min())
    assert energies.min() < energies[-1]


@pytest.mark.parametrize("kind", ["int8", "int32"])
def test_descent_ends_at_local_minima(kind):
    bqm = random_model(20, 0.3, kind)
    assert all(is_local_minimum(bqm, row) for row in sample(bqm, num_sweeps=0, descend=True))


def test_restarts_continue_from_the_lowest_read():
    options = {"bqm": GLASS, "cooling": qp.Constant(0)}
    assert (
        sample(parallel="restart", num_sweeps=2, **options).record.energy.max()
        <= sample(num_sweeps=1, **options).first.energy
    )


@pytest.mark.parametrize(
    "options",
    [
        {"parallel": "restart"},
        {"parallel": "all_flips"},
        {"proposal_acceptance_criteria": "Johnson"},
        {"cooling": qp.AartsKorst()},
    ],
)
def test_each_form_finds_the_ground_state_whatever_the_threads(options):
    assert sample(**options).first.energy == pytest.approx(ground_energy(BQM))
    assert same_rows(sample(num_threads=1, **options), sample(num_threads=3, **options))


@pytest.mark.parametrize("kind", ["int8", "int32"])
def test_tempering_finds_a_ladder_whose_rungs_all_swap(kind):
    bqm = random_model(120, 0.1, kind)
    runs = [qp.TemperingSampler().sample(bqm, num_reads=5, seed=0, num_threads=threads) for threads in (1, 2)]
    dimod.testing.assert_sampleset_energies(runs[0], bqm)
    assert same_rows(*runs)
    assert runs[0].info["swap_rates"].min() > 0.2
    assert runs[0].first.energy <= sample(bqm, num_reads=64).first.energy + 1e-9


def test_the_trace_is_plotted():
    sampleset = sample(trace=True, num_sweeps=20)
    assert qp.plot_trace(sampleset).axes[1].lines[0].get_ydata() == pytest.approx(
        sampleset.info["trace"]["acceptance"]
    )
