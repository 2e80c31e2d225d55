"""How closely a comparison keeps its budget, and what a second worker gains."""

from distributed import LocalCluster

import qubo_place as qp
from benchmarks import instances
from benchmarks.measure import table, timed


def budget_rows(data):
    problems = {"30 points": instances.points(30, 4, 0), "G1": qp.read(data / "gset" / "G1.txt")}
    comparison = qp.compare(
        problems, ["metropolis", "neal", "tabu"], reference={"G1": instances.published(data)["G1"]}, seeds=10
    )
    for row in comparison.rows():
        seconds = [run["seconds"] for run in comparison.runs_of(row["problem"])[row["entry"]]]
        yield (
            row["problem"],
            row["entry"],
            f"{min(seconds):.2f} to {max(seconds):.2f}",
            f"{row['median_raw_gap']:.2%}",
            f"{row['success']:.0%}",
        )


def worker_rows(data):
    graph, points = qp.read(data / "gset" / "G22.txt"), instances.points(100, 8, 0)
    grid = {"onehot": [0.1, 0.2, 0.4, 0.8], "cover": [0.1, 0.2, 0.4]}
    jobs = {
        "A comparison of 24 runs": lambda workers: qp.compare(
            graph, seeds=24, num_sweeps=16_000, workers=workers
        ),
        "A grid of 12 points": lambda workers: qp.tune(
            points, "assignment", grid=grid, num_sweeps=8000, seed=0, workers=workers
        ),
        "1,024 reads": lambda workers: qp.solve(
            graph, num_reads=1024, num_sweeps=24_000, seed=0, workers=workers
        ),
    }
    for name, job in jobs.items():
        one, two = (timed(lambda count=count, job=job: job(count))[0] for count in (1, 2))
        yield name, "local processes", f"{one:.1f}", f"{one / two:.2f}"
    seconds = []
    for count in (1, 2):
        with LocalCluster(
            n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster:
            seconds.append(
                timed(lambda cluster=cluster: jobs["A comparison of 24 runs"](cluster.scheduler_address))[0]
            )
    yield "A comparison of 24 runs", "Dask", f"{seconds[0]:.1f}", f"{seconds[0] / seconds[1]:.2f}"


def run(data):
    table(
        "A budget of 1 s",
        ("Problem", "Entry", "Seconds used", "Median raw gap", "Success"),
        budget_rows(data),
    )
    table("Two workers over one", ("Job", "On", "One worker, s", "Speed-up"), worker_rows(data))
