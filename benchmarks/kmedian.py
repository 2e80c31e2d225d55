"""Raw samples of the k-median formulations, and the time to build them."""

from functools import partial
from itertools import combinations

import dimod
import numpy as np

import qubo_place as qp
from benchmarks import instances
from benchmarks.measure import gap, mean_gap, median_time, table, timed

FRESH_SEEDS = range(1000, 1020)


def enumerated(problem):
    choices = np.array(list(combinations(range(problem.num_sites), problem.k)))
    return problem.distances[:, choices].min(axis=2).sum(axis=0).min()


def row(name, cases, solve):
    """Summarise ``solve`` over pairs of a problem and its optimum."""
    solve(cases[0][0], rounds=2)  # compiles
    runs = [
        (*timed(partial(solve, problem, seed=seed)), optimum) for seed, (problem, optimum) in enumerate(cases)
    ]
    gaps = np.array([gap(result.sampled_cost, optimum) for _, result, optimum in runs])
    polished = sum(gap(result.cost, optimum) < 1e-7 for _, result, optimum in runs)
    guessing = [gap(result.random_cost, optimum) for _, result, optimum in runs]
    worst = "" if np.isnan(gaps).all() else f"{np.nanmax(gaps):.2f}%"
    slowest = max(seconds - result.timings["compiling"] for seconds, result, _ in runs)
    return (
        name,
        f"{(gaps < 1e-7).sum()} of {len(cases)}",
        mean_gap(gaps),
        worst,
        mean_gap(guessing),
        polished,
        f"{slowest:.2f}",
    )


def quality_rows(data):
    def fresh(scale=1.0):
        problems = [instances.points(30, 4, seed, scale) for seed in FRESH_SEEDS]
        return [(problem, enumerated(problem)) for problem in problems]

    def pmed(numbers):
        return [
            (qp.read(data / "pmed" / f"pmed{number}.txt"), instances.published(data)[f"pmed{number}"])
            for number in numbers
        ]

    assignment, compact = (
        partial(qp.solve, method=method, stop_early=False) for method in ("assignment", "compact")
    )
    yield row("assignment, 30 points", fresh(), assignment)
    for scale in (1e-6, 1e6):
        yield row(f"the same, distances times {scale:g}", fresh(scale), assignment)
    yield row("the same, on neal", fresh(), partial(assignment, sampler="neal"))
    yield row("the same, on noise", fresh(), partial(assignment, sampler=dimod.RandomSampler()))
    yield row("the same, safe weights and no search", fresh(), partial(assignment, search=False, rounds=60))
    yield row("assignment, pmed1 to 5", pmed(range(1, 6)), assignment)
    yield row("assignment, pmed11", pmed([11]), assignment)
    yield row("compact, 30 points", fresh(), compact)
    yield row(
        "compact, all pmed files",
        pmed(sorted(int(path.stem[4:]) for path in (data / "pmed").iterdir())),
        compact,
    )


def building_rows():
    for size in (100, 300):
        problem = instances.points(size, 5, 1)
        seconds, model = median_time(partial(problem.formulate, "assignment"))
        weighting, bqm = median_time(partial(model.to_bqm, {"onehot": 1.0, "k_count": 2.0, "cover": 3.0}))
        linear, (first, second, biases), offset = bqm.to_numpy_vectors(sort_indices=True)
        del bqm
        bare = median_time(
            partial(dimod.BQM.from_numpy_vectors, linear, (first, second, biases), offset, "BINARY")
        )[0]
        yield size, f"{len(biases):,}", f"{seconds:.3f}", f"{weighting:.3f}", f"{weighting / bare:.2f}"


def run(data):
    header = (
        "Case",
        "Optimal",
        "Mean gap",
        "Worst gap",
        "Random guessing",
        "Optimal after polish",
        "Slowest, s",
    )
    table("Raw samples", header, quality_rows(data))
    header = "Points", "Couplings", "`formulate`, s", "`to_bqm`, s", "Over bare `from_numpy_vectors`"
    table("Building the full assignment model", header, building_rows())
