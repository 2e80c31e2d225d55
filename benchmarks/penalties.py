"""The general search on plain CQMs, beside fixed weights at equal time."""

import math
import time
from functools import partial

import dimod
import neal
import numpy as np

import qubo_place as qp
from benchmarks import constrained, instances
from benchmarks.kmedian import FRESH_SEEDS, enumerated
from benchmarks.measure import gap, mean_gap, table, timed
from penalties.encoding.weight_rules import RULES

SIZES = (50, 100, 150, 200)


def dimod_and_neal(cqm, seconds):
    """Return the best feasible cost that `cqm_to_bqm` and neal reach with their defaults."""
    deadline = time.perf_counter() + seconds
    bqm, _ = dimod.cqm_to_bqm(cqm)
    drawn = neal.Neal().sample(
        bqm, num_reads=20_000, seed=0, interrupt_function=lambda: time.perf_counter() > deadline
    )
    judged = dimod.SampleSet.from_samples_cqm(dimod.keep_variables(drawn, cqm.variables), cqm).record
    return judged.energy[judged.is_feasible].min() if judged.is_feasible.any() else None


def guess(name, case, result):
    """Draw uniformly from a space that keeps the easy constraints, and return the best feasible cost."""
    if name != "generalised assignment":
        return result.random_cost
    costs, rows, _, high = case
    bits = np.eye(5)[np.random.default_rng(0).integers(5, size=(result.num_reads, len(costs) // 5))].reshape(
        -1, len(costs)
    )
    best = (bits @ costs)[(bits @ rows.T <= high).all(axis=1)].min(initial=math.inf)
    return best if best < math.inf else None


def compare(name, cases, optima, guessing):
    """Each other way gets the time that the default search took on the same instance."""
    gaps, times = [], []
    for case, optimum in zip(cases, optima, strict=True):
        cqm = constrained.as_cqm(*case)
        qp.solve(cqm, rounds=2)  # compiles
        seconds, result = timed(partial(qp.solve, cqm, "qubo", seed=0))
        seconds -= result.timings["compiling"]
        ruled = [
            qp.solve(cqm, multipliers=rule, search=False, time_limit=seconds, seed=0).sampled_cost
            for rule in RULES
        ]
        costs = [result.sampled_cost, dimod_and_neal(cqm, seconds), *ruled, guessing(case, result)]
        gaps.append([gap(cost, optimum) for cost in costs])
        times.append(seconds)
    return name, f"{max(times):.1f}", *map(mean_gap, np.transpose(gaps))


def rows():
    for name, generate in constrained.FAMILIES.items():
        cases = [generate(size, np.random.default_rng(1000 + size)) for size in SIZES]
        yield compare(name, cases, [constrained.optimum(*case) for case in cases], partial(guess, name))
    problems = [instances.points(30, 4, seed) for seed in FRESH_SEEDS[:4]]
    cases = [constrained.k_median(problem.distances, 4) for problem in problems]
    remaining = iter(problems)
    yield compare(
        "k-median, 30 points", cases, [enumerated(problem) for problem in problems],
        lambda _, result: next(remaining).random_costs(result.num_reads, np.random.default_rng(0)).min(),
    )  # fmt: skip


def run(data):
    table(
        "Mean gap of raw samples",
        ("Model", "Slowest, s", "Price search", "`cqm_to_bqm`, neal", *RULES, "Random guessing"),
        rows(),
    )
