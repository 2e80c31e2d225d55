"""`anneal` over a user's own states."""

import itertools
from collections import Counter

import numba
import numpy as np
import pytest
from scipy import stats

import qubo_place as qp
from tests.oracles import shortest_tour, tour_length

DISTANCES = np.random.default_rng(0).uniform(1, 9, (7, 7))
DISTANCES += DISTANCES.T


def bowl(point, centre):
    return ((point - centre) ** 2).sum()


def weighted(state):
    return 0.5 * (state * np.arange(len(state))).sum()


@pytest.mark.parametrize("move", [qp.Swap(), qp.Reverse()], ids=["swap", "reverse"])
def test_permutation_moves_find_the_shortest_tour(move):
    result = qp.anneal(
        lambda tour: tour_length(DISTANCES, tour), move, list(range(7)), num_steps=1500, seed=0
    )
    assert result.energy == pytest.approx(shortest_tour(DISTANCES))
    assert [tour_length(DISTANCES, tour) for tour in result.states] == result.energies.tolist()


@pytest.mark.parametrize(
    ("move", "states"),
    [
        (qp.Swap(), list(itertools.permutations(range(3)))),
        (qp.Reverse(), list(itertools.permutations(range(4)))),
        (qp.GridStep(0, 2, reach=2), list(itertools.product(range(3), repeat=2))),
    ],
    ids=["swap", "reverse", "grid"],
)
def test_at_one_temperature_states_have_their_boltzmann_weights(move, states):
    result = qp.anneal(
        weighted, move, states[0], cooling=qp.Constant(1.0), num_steps=5000, num_tracks=20, trace=True, seed=0
    )
    seen = Counter(tuple(state) for path in result.paths for state in path[2:])
    weights = np.exp([-weighted(np.array(state)) for state in states])
    assert (
        stats.chisquare([seen[state] for state in states], weights / weights.sum() * seen.total()).pvalue
        > 1e-3
    )


def test_compiled_and_plain_runs_agree_on_any_number_of_threads():
    arguments = qp.GaussianStep([-5, 0], [5, 1]), [4, 0.5]
    options = {"args": (np.array([1.0, 3.0]),), "contraction": 1e-3, "num_steps": 4000, "seed": 2}
    compiled = numba.njit(bowl)
    plain, *others = (
        qp.anneal(bowl, *arguments, **options),
        *(qp.anneal(compiled, *arguments, num_threads=threads, **options) for threads in (1, 2)),
    )
    assert plain.state == pytest.approx([1, 1], abs=0.02)
    assert [run.compiled for run in (plain, *others)] == [False, True, True]
    for other in others:
        assert np.array(other.states) == pytest.approx(np.array(plain.states))


def test_compiled_moves_on_scalars():
    result = qp.anneal(
        numba.njit(lambda x: -abs(x - 17)),
        numba.njit(lambda x, rng: x + rng.integers(-2, 3)),
        0,
        maximize=True,
    )
    assert (result.compiled, result.state, result.energy) == (True, 17, 0)


def test_a_move_that_changes_its_argument_harms_neither_the_start_nor_the_best():
    def move(state, rng):
        state["bins"][rng.integers(2)][0] += rng.choice([-1, 1])

    def energy(state):
        return abs(state["bins"][0][0] - 3) + abs(state["bins"][1][0] + 2)

    start = {"bins": [[0], [0]]}
    result = qp.anneal(energy, move, start, num_steps=400, num_tracks=2, seed=0)
    assert (start, result.state) == ({"bins": [[0], [0]]}, {"bins": [[3], [-2]]})


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"cooling": cooling}
            for cooling in (
                qp.Geometric(0.9),
                qp.Linear(),
                qp.LundyMees(),
                qp.Logarithmic(),
                qp.AartsKorst(5),
                qp.Reheat(),
                qp.ReheatOnStall(),
                qp.WarmStart(),
                qp.Custom([3, 1, 0]),
            )
        ),
        *({"acceptance": rule} for rule in ("gibbs", qp.Johnson())),
        {"restart": True},
        {"beta_range": (0.1, 10)},
    ],
)
def test_every_schedule_and_rule_applies(options):
    assert (
        qp.anneal(
            bowl, qp.GridStep(-9, 9), [9, 9], args=(2,), num_steps=600, num_tracks=3, seed=0, **options
        ).energy
        == 0
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"stop": qp.NoImprovement(3)}, "NoImprovement"),
        ({"stop": qp.MaxMoves(100)}, "MaxMoves"),
        ({"stop": qp.TimeLimit(0.01)}, "TimeLimit"),
        ({"target_energy": -50, "maximize": True}, "target_energy"),
        ({"time_limit": 0.05}, "time_limit"),
    ],
)
def test_an_endless_run_is_stopped(options, reason):
    assert (
        qp.anneal(bowl, qp.GridStep(-9, 9), [9, 9], args=(2,), num_steps=10**12, **options).stopped_by
        == reason
    )


def test_steps_are_counted_exactly_and_contract():
    steps = []

    def move(state, rng, step):
        steps.append(step)
        return state + rng.normal()

    result = qp.anneal(abs, move, 1.0, num_steps=777, num_tracks=1, contraction=0.01, beta_range=(1, 9))
    assert result.num_steps == len(steps) - result.pilot_steps == 777
    assert (steps[-777], steps[-1]) == pytest.approx((1, 0.01))


def test_temperatures_follow_the_energys_unit_and_forbidden_states_are_left():
    def run(unit):
        return qp.anneal(
            lambda cell: np.inf if cell[0] > 6 else unit * bowl(cell, 2),
            qp.GridStep(-9, 9),
            [9, 9],
            num_steps=500,
            seed=0,
        )

    assert run(1).energy == 0
    assert (
        qp.anneal(
            lambda cell: cell[0] if cell[0] < 3 else np.inf,
            qp.GridStep(-9, 9),
            [0],
            maximize=True,
            num_steps=99,
        ).energy
        == 2
    )
    assert np.array(run(1024).beta_range) * 1024 == pytest.approx(run(1).beta_range)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((lambda _: np.nan, qp.Swap(), [0, 1]), "NaN"),
        ((abs, lambda _: None, 3), "returned None"),
        ((sum, qp.Swap, [0, 1]), "such as Swap"),
        ((sum, qp.GridStep(0, 3), [5, 1]), "outside the box"),
        ((sum, qp.GridStep(0, 3), [0.5, 1]), "whole numbers"),
        ((sum, lambda a, b, c, d: a, [0]), "must take"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        qp.anneal(*arguments)
