import gc
import weakref

import dimod
import numpy as np
import pytest

import qubo_place as qp
from samplers.cpu.batch import CpuBatch
from tests.oracles import ground_energy, random_model

POINTS = np.random.default_rng(0).uniform(0, 1, (30, 2))
PROBLEM = qp.KMedian.from_points(POINTS, k=4)
OPTIMUM = 5.366153


@pytest.mark.parametrize(("sampler", "rounds"), [("metropolis", None), ("neal", 15), ("tempering", 15)])
def test_the_thirty_points_are_solved_by_the_samples_themselves(sampler, rounds):
    result = qp.solve(PROBLEM, method="assignment", sampler=sampler, seed=0, rounds=rounds)
    assert result.cost == pytest.approx(OPTIMUM)
    assert result.solution.medians.tolist() == [0, 3, 16, 29]
    assert result.cost <= result.sampled_cost <= 1.01 * OPTIMUM
    assert result.model.decode(result.sampleset)[0].cost == result.sampled_cost
    dimod.testing.assert_sampleset_energies(
        result.sampleset, PROBLEM.formulate("assignment").to_bqm(result.multipliers)
    )


@pytest.mark.parametrize("method", ["assignment", "compact"])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_units_change_no_quality(method, scale):
    assert qp.solve(qp.KMedian.from_points(POINTS * scale, 4), method, seed=0).sampled_cost == pytest.approx(
        OPTIMUM * scale, rel=1e-6
    )


def test_polish_never_touches_the_sampled_cost():
    options = {"method": "assignment", "search": False, "seed": 0}
    polished, raw = qp.solve(PROBLEM, **options), qp.solve(PROBLEM, polish=False, **options)
    assert raw.cost == raw.sampled_cost == polished.sampled_cost > 1.2 * polished.cost
    assert "after polish" in str(polished)


def test_a_sampler_that_draws_noise_gets_no_credit():
    result = qp.solve(PROBLEM, "assignment", dimod.RandomSampler(), seed=0)
    assert result.sampled_cost is None
    assert "after repair and polish" in str(result)
    assert qp.solve(PROBLEM, "assignment", dimod.RandomSampler(), seed=0, polish=False, rounds=2).cost is None


def test_energies_that_a_sampler_claims_are_ignored():
    class Honest(qp.MetropolisSampler):
        def sample(self, bqm, **options):
            assert isinstance(bqm, dimod.BQM)
            return super().sample(bqm, **options)

    class Boastful(Honest):
        def sample(self, bqm, **options):
            sampleset = super().sample(bqm, **options)
            sampleset.record.energy[:] = -np.arange(len(sampleset))
            return sampleset

    assert (
        qp.solve(PROBLEM, sampler=Boastful(), seed=0, rounds=9).sampled_cost
        == qp.solve(PROBLEM, sampler=Honest(), seed=0, rounds=9).sampled_cost
    )


@pytest.mark.parametrize("method", ["assignment", "compact"])
def test_a_recorded_seed_repeats_the_run_whatever_the_threads(method):
    first = qp.solve(PROBLEM, method, rounds=6, sampler_options={"num_threads": 1})
    again = qp.solve(PROBLEM, method, rounds=6, sampler_options={"num_threads": 3}, seed=first.seed)
    assert [(entry.weights, entry.cost) for entry in first.history] == [
        (entry.weights, entry.cost) for entry in again.history
    ]


@pytest.mark.parametrize("search", ["prices", "grow", "bisect", False])
def test_the_search_starts_from_the_users_multipliers(search):
    weights = {"onehot": 3.0, "k_count": 2.0, "cover": 4.0}
    history = qp.solve(PROBLEM, "assignment", multipliers=weights, search=search, seed=0, rounds=40).history
    assert history[0].weights == weights
    assert history[-1].weights["onehot"] < 1 if search else history[-1].weights == weights


def test_a_time_limit_lifts_the_default_number_of_rounds():
    result = qp.solve(qp.KMedian([[1, 2], [2, 1]], 1), time_limit=0.3, num_sweeps=5, stop_early=False)
    assert result.timings["total"] > 0.25
    assert len(qp.solve(PROBLEM, time_limit=1e6, rounds=2).history) == 2


def test_ctrl_c_carries_the_best_so_far():
    def interrupt(entry, done):
        if entry.number == 9:
            raise KeyboardInterrupt

    with pytest.raises(qp.Interrupted) as caught:
        qp.solve(PROBLEM, seed=0, on_round=interrupt)
    assert caught.value.result.interrupted
    assert caught.value.result.sampled_cost == qp.solve(PROBLEM, seed=0, rounds=9).sampled_cost


def test_ctrl_c_within_one_long_anneal_keeps_its_best_state(monkeypatch):
    bqm, advance = random_model(10), CpuBatch.advance

    def advance_once(batch, betas):
        advance(batch, np.full(200, 2.0))
        raise KeyboardInterrupt

    monkeypatch.setattr(CpuBatch, "advance", advance_once)
    with pytest.raises(qp.Interrupted) as caught:
        qp.solve(bqm, time_limit=1000, seed=0)
    assert caught.value.result.cost == pytest.approx(ground_energy(bqm))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_read": 10}, "num_read"),
        ({"sampler_options": {"num_read": 10}}, "takes no option 'num_read'"),
        ({"method": "magic"}, "'compact'"),
        ({"sampler": "magic"}, "neal"),
        ({"sampler": dimod.RandomSampler}, "instance"),
        ({"time_limit": 0}, "time_limit"),
        ({"maximize": True}, "general model"),
    ],
)
def test_wrong_arguments_are_errors(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        qp.solve(PROBLEM, **options)


def test_nothing_keeps_a_finished_model_alive():
    result = qp.solve(PROBLEM, rounds=2)
    model = weakref.ref(result.model)
    del result
    gc.collect()
    assert model() is None


def test_names_stay_text_in_notebooks_and_plots():
    result = qp.solve(qp.KMedian.from_points([[0, 0]], 1, client_names=[r"<b>$\oops$"]), rounds=1)
    assert "<b>" not in result._repr_html_()
    ax = result.plot()
    ax.figure.canvas.draw()  # as mathematics, this name would fail to parse
    assert len(ax.collections[0].get_segments()) == 1
