"""K-median's `anneal` on the published instances, beside FasterPAM and k-means."""

import re
import time

import kmedoids
import numpy as np
from scipy.spatial import cKDTree

import qubo_place as qp
from benchmarks import instances
from benchmarks.measure import gap, in_own_process, table, timed

SEEDS = range(3)
TSPLIB = {"fl1400": (10, 100, 400), "pcb3038": (10, 150, 500), "rl5934": (10, 300, 1500)}


def fasterpam(distances, k, seconds, threads):
    """Restart until the time is up, and return the best cost. The last restart may run over."""
    deadline, costs = time.perf_counter() + seconds, []
    while not costs or time.perf_counter() < deadline:
        costs.append(kmedoids.fasterpam(distances, k, random_state=len(costs), n_cpu=threads).loss)
    return min(costs)


def seconds_to(result, cost):
    return min((seconds for seconds, reached in result.improvements if reached <= cost), default=np.inf)


def pmed_row(data):
    paths = sorted((data / "pmed").iterdir(), key=lambda path: int(re.sub(r"\D", "", path.name)))
    cases = [(qp.read(path), instances.published(data)[path.stem]) for path in paths]
    qp.solve(cases[1][0], "anneal")
    runs = [
        (qp.solve(problem, "anneal", seed=seed, num_threads=1, time_limit=0.5), optimum)
        for problem, optimum in cases
        for seed in range(10)
    ]
    below = np.array([100 * (optimum - result.lower_bound) / optimum for result, optimum in runs])
    peer = sum(
        fasterpam(np.array(problem.distances), problem.k, 0.5, 1) == optimum for problem, optimum in cases
    )
    bounding, total = (sum(result.timings[stage] for result, _ in runs) for stage in ("bounding", "total"))
    yield (
        f"{sum(result.cost == optimum for result, optimum in runs)} of {len(runs)}",
        f"{max(seconds_to(*run) for run in runs):.2f}",
        sum(result.gap == 0 for result, _ in runs),
        f"{below.mean():.2f}%",
        f"{below.min():.2f}% to {below.max():.2f}%",
        f"{bounding / total:.0%}",
        f"{peer} of {len(cases)}",
    )


def tsplib_rows(data):
    for name, sizes in TSPLIB.items():
        for k in sizes:
            problem, value = (
                qp.read(data / "tsplib" / f"{name}.tsp", k=k, metric="floor"),
                instances.published(data)[f"{name}-p{k}"],
            )
            peer = fasterpam(problem.space.matrix().astype(np.float32), k, 10, 2)
            result = qp.solve(problem, "anneal", seed=0, time_limit=10)
            below = 100 * (value - result.lower_bound) / value
            yield (
                name,
                k,
                f"{gap(peer, value):.3f}%",
                f"{seconds_to(result, peer):.2f}",
                f"{gap(result.cost, value):.3f}%",
                f"{below:.3f}%",
                f"{result.timings['total']:.1f}",
            )


def large_case(size, clustered):
    rng = np.random.default_rng(7)
    points = rng.uniform(0, 1, (size, 2))
    if clustered:
        points = points[rng.integers(0, 40, size)] + rng.normal(0, 1, (size, 2)) * rng.uniform(
            0.005, 0.06, (size, 1)
        )
    return points


def anneal_large(size, clustered):
    result = qp.solve(qp.KMedian.from_points(large_case(size, clustered), 100), seed=0)
    return result.cost, result.gap, result.timings["bounding"] / result.timings["total"]


def large_rows():
    from sklearn.cluster import KMeans  # here, so that the measured process does not load it

    for size, clustered in ((10_000, False), (30_000, False), (100_000, False), (100_000, True)):
        seconds, megabytes, (cost, proven, bounding) = in_own_process(anneal_large, size, clustered)
        points = large_case(size, clustered)
        centres = KMeans(100, n_init=10, random_state=0).fit(points).cluster_centers_
        snapped = cKDTree(points[cKDTree(points).query(centres)[1]]).query(points)[0].sum()
        yield (
            f"{size:,}{', clustered' * clustered}",
            f"{seconds:.1f}",
            f"{megabytes:,.0f}",
            f"{100 * (snapped / cost - 1):+.2f}%",
            f"{proven:.2%}",
            f"{bounding:.0%}",
        )


def capacitated_rows(data):
    cases = [
        (qp.read(data / "pmedcap" / "pmedcap1.txt", instance=at), instances.published(data)[f"pmedcap1-{at}"])
        for at in range(1, 21)
    ]
    for method, some in (("anneal", cases * len(SEEDS)), ("assignment", cases)):
        runs = [
            (qp.solve(problem, method, seed=at // 20), optimum) for at, (problem, optimum) in enumerate(some)
        ]
        gaps = [gap(result.raw_cost, optimum) for result, optimum in runs]
        polished = np.mean([gap(result.cost, optimum) for result, optimum in runs])
        below = np.mean([100 * (optimum - result.lower_bound) / optimum for result, optimum in runs])
        slowest = max(result.timings["total"] for result, _ in runs)
        yield (
            method,
            f"{gaps.count(0)} of {len(runs)}",
            f"{np.mean(gaps):.2f}%",
            f"{polished:.2f}%",
            f"{below:.1f}%",
            f"{slowest:.1f}",
        )


def san_francisco_row(data):
    path = next((data / "places").glob("SF_network_distance*"))
    seconds, result = timed(lambda: qp.solve(qp.read(path, k=4, weight="demand"), seed=0))
    yield f"{result.cost:.2f}", f"{instances.published(data)['sf-p4']:.2f}", result.gap == 0, f"{seconds:.2f}"


def run(data):
    header = (
        "Optimal runs",
        "Latest find, s",
        "Proven",
        "Bound below optimum, mean",
        "Its range",
        "Its share of the time",
        "FasterPAM optimal",
    )
    table("pmed, 0.5 s on one core", header, pmed_row(data))
    header = (
        "Points",
        "k",
        "FasterPAM's gap",
        "Our time to its cost, s",
        "Our gap",
        "Bound below the value",
        "Seconds used",
    )
    table("TSPLIB points, 10 s", header, tsplib_rows(data))
    table(
        "k = 100",
        ("Points", "Seconds", "Peak MB", "Snapped k-means", "Proven within", "Bound's share of the time"),
        large_rows(),
    )
    table(
        "pmedcap1",
        ("Method", "Optimal", "Mean gap", "After polish", "Bound below optimum", "Slowest, s"),
        capacitated_rows(data),
    )
    table("San Francisco", ("Cost", "Published", "Proven", "Seconds"), san_francisco_row(data))
