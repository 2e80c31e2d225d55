"""Tours, quadratic assignment, and `anneal` over a user's states, beside fast-tsp and simanneal."""

import random
from functools import partial

import fast_tsp
import numba
import numpy as np
import simanneal

import qubo_place as qp
from benchmarks import instances
from benchmarks.measure import gap, median_time, table


def problems(data, pattern):
    found = {path.stem: qp.read(path) for path in data.glob(pattern)}
    return [
        (name, found[name], instances.published(data)[name])
        for name in sorted(found, key=lambda name: found[name].size)
    ]


def percent(cost, value):
    return "none" if cost is None else f"{gap(cost, value):.2f}%"


def tour_rows(data):
    warm = qp.TSP.from_points(np.random.default_rng(0).uniform(0, 1, (230, 2)))
    seconds, ring = median_time(lambda: qp.solve(warm, "ring", seed=0, polish=False), 5)
    yield (
        "230 uniform cities",
        percent(ring.cost, qp.solve(warm, "anneal", time_limit=1).cost),
        f"{seconds:.3f}",
        "",
        "",
        "",
        "",
    )
    for name, problem, value in problems(data, "tsplib/*.tsp"):
        if 1002 < problem.size < 18_000:
            continue
        cells, limit = [name, "", ""], 5 if problem.size <= 1002 else 60
        if problem.metric is not None:
            rings = [qp.solve(problem, "ring", seed=seed, polish=False) for seed in range(3)]
            cells[1:] = (
                percent(np.mean([ring.cost for ring in rings]), value),
                f"{max(ring.timings['total'] for ring in rings):.2f}",
            )
        result = qp.solve(problem, "anneal", seed=0, time_limit=limit, target=value)
        cells += [percent(result.cost, value), f"{result.timings['total']:.2f}", "", ""]
        if problem.size <= 1002:
            # fast-tsp takes 16-bit distances. A file that it solves at once is not given all 5 s.
            whole = np.rint(problem.distances * min(1, 65_535 / problem.distances.max())).astype(int).tolist()
            cells[5] = percent(problem.visit(fast_tsp.find_tour(whole, 0.5)).cost, value)
            cells[5] = (
                cells[5]
                if cells[5] == "0.00%"
                else percent(problem.visit(fast_tsp.find_tour(whole, 5)).cost, value)
            )
        if problem.size <= 52:
            cells[6] = percent(
                qp.solve(problem, "qubo", seed=0, time_limit=20, target=value).sampled_cost, value
            )
        yield cells


def layout_rows(data):
    for name, problem, value in problems(data, "qaplib/*.dat"):
        runs = [
            qp.solve(problem, "anneal", seed=seed, time_limit=5 if problem.size <= 30 else 10, target=value)
            for seed in range(3)
        ]
        qubo = qp.solve(problem, "qubo", seed=0) if problem.size <= 30 else None
        yield (
            name,
            percent(max(result.cost for result in runs), value),
            f"{max(result.timings['total'] for result in runs):.2f}",
            *(
                (
                    percent(qubo.sampled_cost, value),
                    f"{qubo.timings['total']:.1f}",
                    percent(qubo.random_cost, value),
                )
                if qubo
                else [""] * 3
            ),
        )


def solutions_row(data):
    paths = [*data.glob("tsplib/*.opt.tour"), *data.glob("qaplib/*.sln")]
    read = [
        qp.read(path.with_name(name + (".dat" if path.suffix == ".sln" else ".tsp"))).read_solution(path).cost
        == instances.published(data)[name]
        for path in paths
        for name in [path.name.partition(".")[0]]
    ]
    yield (f"{sum(read)} of {len(paths)}",)


def landscape(seed):
    shifted = np.arange(100) / 100 - np.random.default_rng(seed).uniform(-0.5, 0.5, (2, 1))
    ridges = np.sin(np.pi * shifted) + 0.07 * np.cos(12 * np.pi * shifted)
    return ridges[0][:, None] + ridges[1]


def height(cell, heights):
    return heights[cell[0]][cell[1]]


def hop(cell):
    for axis in (0, 1):
        cell[axis] = min(99, max(0, cell[axis] + random.randint(-2, 2)))


class Climber(simanneal.Annealer):
    """simanneal at its fastest: flat copies, and no progress lines."""

    copy_strategy, updates, steps, Tmax, Tmin = "slice", 0, 200_000, 0.06, 0.005
    heights = landscape(0).tolist()

    def move(self):
        hop(self.state)

    def energy(self):
        return -height(self.state, self.heights)


def landscape_rows():
    compiled, step, found = numba.njit(height), qp.GridStep(0, 99, 2), []
    for seed in range(1000, 1020):
        heights = landscape(seed)
        result = qp.anneal(
            compiled,
            step,
            lambda rng: rng.integers(0, 100, 2),
            args=(heights,),
            maximize=True,
            num_tracks=50,
            num_steps=3000,
            seed=seed,
        )
        found.append((result.energies == heights.max()).sum())
    yield (
        "Tracks of 50 that find the peak, mean and least of 20 landscapes",
        f"{np.mean(found):.1f}, {min(found)}",
    )
    peer = Climber.steps / median_time(lambda: Climber([5, 5]).anneal())[0]
    yield "simanneal, million moves a second", f"{peer / 1e6:.2f}"
    cases = [
        ("The same plain functions, times that", height, hop, Climber.heights, 1, Climber.steps),
        ("Compiled, one thread, times that", compiled, step, landscape(0), 1, 10**7),
        ("Compiled, two tracks on two threads, times that", compiled, step, landscape(0), 2, 10**7),
    ]
    for name, energy, move, heights, tracks, steps in cases:
        options = {"args": (heights,), "maximize": True, "num_tracks": tracks, "num_steps": steps}
        seconds = median_time(partial(qp.anneal, energy, move, [5, 5], **options))[0]
        yield name, f"{tracks * steps / seconds / peer:.1f}"


def run(data):
    table("A rugged landscape", ("Case", "Measured"), landscape_rows())
    table(
        "Tours", ("File", "`ring`", "Seconds", "`anneal`", "Seconds", "fast-tsp", "`qubo`"), tour_rows(data)
    )
    table(
        "Layouts",
        ("File", "`anneal`, worst of 3", "Slowest, s", "`qubo`", "Seconds", "Random guessing"),
        layout_rows(data),
    )
    table("Published solutions", ("That cost their published value",), solutions_row(data))
