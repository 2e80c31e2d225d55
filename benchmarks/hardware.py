"""Embedding on Pegasus, and raw samples through the rehearsal."""

import numpy as np
from dwave.embedding.chain_strength import uniform_torque_compensation

import qubo_place as qp
from benchmarks import instances
from benchmarks.measure import gap, mean_gap, table, timed

SEEDS = range(1000, 1002)


def fit_rows():
    qp.embed(instances.points(10, 2, 0))
    for size in (30, 100, 170):
        seconds, embedding = timed(lambda size=size: qp.embed(instances.points(size, size // 8, 0)))
        got = embedding.figures
        yield size, f"{got['qubits']:,}", got["longest_chain"], got["precision_bits"], f"{seconds:.2f}"


def rehearsal_rows(data):
    cases = {
        "30 points, k = 4": [instances.points(30, 4, seed) for seed in SEEDS],
        "60 points, k = 8": [instances.points(60, 8, seed) for seed in SEEDS],
        "pmed2": [qp.read(data / "pmed" / "pmed2.txt")] * len(SEEDS),
    }
    for name, problems in cases.items():
        optima = [qp.solve(problem, "milp").cost for problem in problems]
        for noise in (0, 0.01, 0.03):
            tuned, ocean = (
                [
                    qp.tune(
                        problem, sampler="embedded", sampler_options={"noise": noise} | options, seed=seed
                    ).result
                    for seed, problem in enumerate(problems)
                ]
                for options in ({}, {"chain_strength": uniform_torque_compensation})
            )
            gaps = [
                np.array(
                    [
                        gap(getattr(result, cost), optimum)
                        for result, optimum in zip(results, optima, strict=True)
                    ]
                )
                for results, cost in (
                    (tuned, "sampled_cost"),
                    (ocean, "sampled_cost"),
                    (tuned, "random_cost"),
                )
            ]
            yield (
                name,
                f"{noise:.0%}",
                f"{tuned[0].num_reads:,}",
                mean_gap(gaps[0]),
                f"{np.max(gaps[0]):.2f}%",
                *map(mean_gap, gaps[1:]),
            )


def run(data):
    table(
        "The compact form on P16", ("Points", "Qubits", "Longest chain", "Bits needed", "Seconds"), fit_rows()
    )
    header = (
        "Problem",
        "Noise",
        "Reads",
        "Tuned chains, mean gap",
        "Worst",
        "Ocean's chain strength",
        "Random guessing",
    )
    table("Through `embedded`", header, rehearsal_rows(data))
