"""Models with continuous variables from MIPLIB, very large CQMs, and the time to convert them."""

import csv
import math

import dimod
import numpy as np

import qubo_place as qp
from benchmarks.measure import in_own_process, table, timed
from benchmarks.peers import checked_cost


def from_mps(path):
    import highspy

    highs, cqm = highspy.Highs(), dimod.CQM()
    highs.silent()
    highs.readModel(str(path))
    highs.ensureRowwise()
    lp = highs.getLp()
    for at, (kind, low, high) in enumerate(zip(lp.integrality_, lp.col_lower_, lp.col_upper_, strict=True)):
        whole = kind == highspy.HighsVarType.kInteger
        vartype = "REAL" if not whole else "BINARY" if (low, high) == (0, 1) else "INTEGER"
        cqm.add_variable(
            vartype, at, lower_bound=max(low, -1e30), upper_bound=min(high, 2**53 - 1 if whole else 1e30)
        )
    cqm.set_objective([*enumerate(lp.col_cost_), (lp.offset_,)])
    starts, terms = lp.a_matrix_.start_, list(zip(lp.a_matrix_.index_, lp.a_matrix_.value_, strict=True))
    for row, (low, high) in enumerate(zip(lp.row_lower_, lp.row_upper_, strict=True)):
        for sense, bound in [("==", low)] if low == high else [(">=", low), ("<=", high)]:
            if math.isfinite(bound):
                cqm.add_constraint_from_iterable(terms[starts[row] : starts[row + 1]], sense, bound)
    return cqm


def _one_hots(labels, rng, discrete):
    cqm = dimod.CQM()
    cqm.add_variables("BINARY", labels)
    cqm.set_objective(zip(labels, rng.integers(1, 100, len(labels)).tolist(), strict=True))
    for at in range(0, len(labels), 4):
        if discrete:
            cqm.add_discrete(labels[at : at + 4], label=f"pick_{at}", check_overlaps=False)
        else:
            cqm.add_constraint_from_iterable([(label, 1) for label in labels[at : at + 4]], "==", 1)
    for pair in rng.permutation(len(labels))[:200_000].reshape(-1, 2).tolist():
        cqm.add_constraint_from_iterable([(labels[at], 1) for at in pair], "<=", 1)
    return cqm


def _knapsack(rng, size=100_000):
    cqm, weights = dimod.CQM(), rng.integers(1, 1000, size)
    cqm.add_variables("BINARY", size)
    cqm.set_objective(enumerate((-weights - rng.integers(0, 100, size)).tolist()))
    cqm.add_constraint_from_iterable(enumerate(weights.tolist()), "<=", int(weights.sum() // 3))
    return cqm


LARGE = {
    "A million bits, numbered": lambda rng: _one_hots(range(10**6), rng, discrete=False),
    "A million bits, named, by `add_discrete`": lambda rng: _one_hots(
        [f"x{at}" for at in range(10**6)], rng, True
    ),
    "One row of 100,000 bits": _knapsack,
}


def solve_large(name):
    building, cqm = timed(lambda: LARGE[name](np.random.default_rng(0)))
    result = qp.solve(cqm, time_limit=5, seed=0)
    return building, result.improvements[0][0], result.timings["total"], result.gap


def convert_large(name):
    cqm, options = LARGE[name](np.random.default_rng(0)), qp.ModelProblem.options()
    return timed(lambda: qp.ModelProblem.from_input(cqm, options))[0]


def run(data):
    with open(data / "best.csv") as file:
        optima = {row["instance"]: row["value"] for row in csv.DictReader(file)}

    def mixed(name):
        cqm = from_mps(data / "mps" / f"{name}.mps.gz")
        results = (qp.solve(cqm, method, time_limit=5, seed=0) for method in ("auto", "milp", "anneal"))
        cells = (
            f"{checked_cost(cqm, own.solution):.9g}"
            + f", proven in {own.timings['total']:.1f} s" * (own.gap == 0)
            for own in results
        )
        return name, optima[name], *cells

    table(
        "Continuous variables",
        ["Model", "Optimum", "`auto`", "`milp`", "`anneal`"],
        map(mixed, ("egout", "flugpl", "misc03")),
    )

    def large(name):
        _, megabytes, (building, first, total, gap) = in_own_process(solve_large, name)
        seconds = building, in_own_process(convert_large, name)[2], first, total
        return name, *(f"{own:.2f}" for own in seconds), "" if gap is None else f"{gap:.2%}", round(megabytes)

    header = [
        "Model",
        "dimod builds, s",
        "We convert, s",
        "First answer, s",
        "Return, s",
        "Proven gap",
        "Peak MB",
    ]
    table("Large models", header, map(large, LARGE))
