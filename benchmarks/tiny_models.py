"""Random tiny models with near misses, big-M rows and fractions, against enumeration in whole numbers."""

import itertools
from typing import NamedTuple

import dimod
import numpy as np

import qubo_place as qp
from benchmarks.measure import table, timed

KINDS = ("near miss", "big M", "fractions", "mixed")


class Tiny(NamedTuple):
    """``rows @ x`` against ``bounds`` by ``senses``. The CQM has each row divided by its ``divisors``."""

    highs: np.ndarray
    linear: np.ndarray
    pairs: np.ndarray
    rows: list[np.ndarray]
    senses: list[str]
    bounds: list[int]
    divisors: list[int]


def _near_miss(rng, highs):
    """Return a row that some point misses by 1 or 2, among terms of hundreds or thousands."""
    row = rng.integers(50, rng.choice([500, 5000, 100_000]), len(highs)) * (rng.random(len(highs)) < 0.85)
    sense = rng.choice(["<=", "<=", ">="])
    return row, sense, row @ rng.integers(0, highs + 1) + rng.integers(1, 3) * (-1 if sense == "<=" else 1), 1


def _big_m(rng, highs):
    switch, big = rng.choice(np.flatnonzero(highs == 1)), 10 ** rng.integers(2, 7)
    row = rng.integers(-3, 10, len(highs)) * (rng.random(len(highs)) < 0.4)
    bound = rng.choice([0, rng.integers(-2, 12)])
    row[switch] = big * rng.choice([-1, 1])
    return row, "<=", bound + max(row[switch], 0), 1


def _fractions(rng, highs):
    row = rng.integers(-20, 100, len(highs)) * (rng.random(len(highs)) < 0.7)
    sense = rng.choice(["<=", ">=", "=="], p=[0.45, 0.35, 0.2])
    return row, sense, row @ rng.integers(0, highs + 1), rng.choice([3, 7, 10, 100, 1000])


def tiny_model(kind, rng):
    highs = np.ones(rng.integers(2, 11), int)
    highs[1 : rng.integers(1, 4)] = rng.integers(2, 8)
    makers = {"near miss": [_near_miss], "big M": [_big_m], "fractions": [_fractions]}
    own = makers.get(kind, [_near_miss, _big_m, _fractions])
    rows = [own[rng.integers(len(own))](rng, highs) for _ in range(rng.integers(1, 5))]
    if kind == "big M":  # something must be switched on
        rows.append((np.ones(len(highs), int), ">=", rng.integers(0, highs.sum()), 1))
    size = len(highs)
    pairs = np.triu(rng.integers(-9, 10, (size, size)) * (rng.random((size, size)) < 0.3), 1)
    linear = rng.integers(-30, 31, size) if rng.random() < 0.5 else -rng.integers(1, 31, size)
    return Tiny(highs, linear, pairs * (rng.random() < 0.3), *map(list, zip(*rows, strict=True)))


def as_cqm(tiny):
    cqm = dimod.CQM()
    for at, high in enumerate(tiny.highs.tolist()):
        cqm.add_variable("BINARY" if high == 1 else "INTEGER", at, lower_bound=0, upper_bound=high)
    cqm.set_objective(
        [*enumerate(tiny.linear), *((u, v, tiny.pairs[u, v]) for u, v in np.argwhere(tiny.pairs))]
    )
    for row, sense, bound, divisor in zip(*tiny[3:], strict=True):
        cqm.add_constraint_from_iterable(list(enumerate(row / divisor)), str(sense), bound / divisor)
    return cqm


def costs(tiny, points):
    """Price each point, with infinity for one that breaks a row."""
    values = (points @ tiny.linear + ((points @ tiny.pairs) * points).sum(axis=1)).astype(float)
    for row, sense, bound in zip(tiny.rows, tiny.senses, tiny.bounds, strict=True):
        over = points @ row - bound
        values[{"<=": over > 0, ">=": over < 0, "==": over != 0}[sense]] = np.inf
    return values


def outcome(tiny, **options):
    """Return infeasible, optimal, suboptimal, missed or wrong."""
    optimum = costs(tiny, np.array(list(itertools.product(*map(range, tiny.highs + 1))))).min()
    result = qp.solve(as_cqm(tiny), "qubo", **options)
    if result.solution is None:
        return "infeasible" if optimum == np.inf else "missed"
    if costs(tiny, np.array([[result.solution[at] for at in range(len(tiny.highs))]]))[0] != result.cost:
        return "wrong"
    return "optimal" if result.cost == optimum else "suboptimal"


def run(_data, count=250, seed=2027):
    outcomes = ("infeasible", "optimal", "suboptimal", "missed", "wrong")

    def row(kind, **options):
        rng = np.random.default_rng([seed, KINDS.index(kind)])
        models = [tiny_model(kind, rng) for _ in range(count)]
        seconds, found = timed(lambda: [outcome(tiny, seed=at, **options) for at, tiny in enumerate(models)])
        return kind, options.get("rounds", "default"), *map(found.count, outcomes), f"{seconds / count:.2f}"

    rows = (row(kind, **options) for options in ({}, {"rounds": 40}) for kind in KINDS)
    table("Tiny models against enumeration", ["Rows", "Rounds", *outcomes, "Seconds a model"], rows)
