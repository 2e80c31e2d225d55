"""The Metropolis sampler beside neal and other peers."""

import math
import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from importlib.util import find_spec

import neal
import numpy as np
from dwave.samplers import TabuSampler

import qubo_place as qp
from benchmarks import instances
from benchmarks.measure import median_time, table, time_to_solution, timed
from qubo_place.formats.qbsolv import read as read_bqm

OURS = partial(qp.MetropolisSampler().sample, num_threads=1)
NEAL = neal.SimulatedAnnealingSampler().sample


def models():
    return {
        "50 x 50 torus": instances.torus(),
        "2,000 nodes, 20,000 unit edges": instances.unit_edges(),
        "Assignment QUBO of 40 points": instances.points(40, 4, 1).formulate("assignment").to_bqm(),
        "500 dense Gaussian couplings": instances.gaussian(),
    }


def speed_rows():
    for name, bqm in models().items():
        working = qp.default_beta_schedule(bqm)[[10, 960]].tolist()
        for label, ends in (("neal's", neal.default_beta_range(bqm)), ("working", working)):
            ours, drawn = median_time(partial(OURS, bqm, ends, 64, seed=0))
            theirs, expected = timed(partial(NEAL, bqm, ends, 64, seed=0))
            one = (
                median_time(partial(NEAL, bqm, ends, 1), 7)[0]
                / median_time(partial(OURS, bqm, ends, 1), 7)[0]
            )
            a, b = drawn.record.energy, expected.record.energy
            apart = (a.mean() - b.mean()) / math.sqrt((a.var() + b.var()) / 63)
            rate = 64_000 * bqm.num_variables / ours / 1e9
            yield name, label, f"{rate:.2f}", f"{theirs / ours:.0f}", f"{one:.1f}", f"{apart:+.1f}"


def thread_rows():
    for name, bqm in models().items():
        ratios = []
        for reads in (64, 128, 512):
            one, two = (
                partial(OURS, bqm, num_reads=reads, seed=0, num_threads=threads) for threads in (1, 2)
            )
            same = (one().record == two().record).all()
            # Calls alternate, so that a busy spell on the machine hits both.
            ratio = np.median([timed(one)[0] / timed(two)[0] for _ in range(5)])
            ratios.append(f"{ratio:.2f}" + ("" if same else ", samples differ"))
        yield name, *ratios


def solution_rows(data):
    for name in ("G1", "G11", "G43"):
        bqm, target = instances.gset(data, name), -instances.published(data)[name]
        schedule = {"beta_schedule_type": "custom", "beta_schedule": qp.default_beta_schedule(bqm)}
        peers = [
            (partial(OURS, bqm, num_reads=64), 40),
            (partial(NEAL, bqm, num_reads=64), 10),
            (partial(NEAL, bqm, num_reads=64, **schedule), 4),
            (partial(TabuSampler().sample, bqm, num_reads=64), 4),
        ]
        if find_spec("openjij"):
            import openjij

            # Given a seed, OpenJij repeats one read.
            peers.append((lambda seed, bqm=bqm: openjij.SASampler().sample(bqm, num_reads=64), 4))
        OURS(bqm, num_reads=64)
        found = [
            time_to_solution(lambda seed, sample=sample: sample(seed=seed), target, calls)
            for sample, calls in peers
        ]
        cells = [
            f"{total:.3g} s ({share:.1%})" if share else f"none in {64 * calls} reads"
            for (total, _, share), (_, calls) in zip(found, peers, strict=True)
        ]
        yield name, f"{found[1][0] / found[0][0]:.0f}", *cells, *["not installed"] * (5 - len(peers))


def bqp_rows(data):
    for path in sorted((data / "bqp").iterdir(), key=lambda path: (len(path.name), path.name)):
        bqm, value = -read_bqm(path), instances.published(data)[path.stem]
        sample = partial(OURS, bqm, time_limit=0.2, target_energy=-value)
        sample()
        runs = [timed(partial(sample, seed=seed)) for seed in range(10)]
        yield (
            path.stem,
            sum(-drawn.first.energy == value for _, drawn in runs),
            f"{np.median([seconds for seconds, _ in runs]):.3f}",
        )


def cut_rows(data):
    for name in ("G14", "G22", "G55", "G81"):
        bqm = instances.gset(data, name)
        OURS(bqm, time_limit=0.01)
        runs = [timed(partial(OURS, bqm, time_limit=2, seed=seed)) for seed in range(5)]
        cuts = sorted(round(-drawn.first.energy) for _, drawn in runs)
        yield (
            name,
            cuts[2],
            f"{cuts[0]} to {cuts[-1]}",
            round(instances.published(data)[name]),
            f"{max(seconds for seconds, _ in runs):.3f}",
        )


def other_rows():
    small = instances.gaussian(20)
    ours, theirs = (
        median_time(partial(sample, small), 200)[0] for sample in (qp.MetropolisSampler().sample, NEAL)
    )
    yield "A default call on 20 variables", f"{ours * 1e3:.2f} ms; neal {theirs * 1e3:.2f} ms"
    for side in (316, 1000):
        bqm = instances.torus(side)
        tracemalloc.start()
        seconds = timed(partial(OURS, bqm, num_reads=64, num_sweeps=100))[0]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield (
            f"A torus of {side**2:,} spins, 64 reads of 100 sweeps",
            f"{seconds:.2f} s; peak {peak / 1e6:.0f} MB beside the model",
        )
    code = (
        "import qubo_place as qp; qp.MetropolisSampler().sample_ising({0: 3**0.5}, {(0, 1): 1}, num_reads=64)"
    )
    with tempfile.TemporaryDirectory() as cache:
        for which in ("The first process ever", "A later process"):
            start = partial(
                subprocess.run,
                [sys.executable, "-c", code],
                env=os.environ | {"NUMBA_CACHE_DIR": cache},
                check=True,
            )
            yield f"{which}, start to first sample set", f"{timed(start)[0]:.1f} s"


def run(data):
    header = (
        "Model",
        "Beta range",
        "Updates/ns",
        "Times neal",
        "Times neal, one read",
        "Mean energies apart, in standard errors",
    )
    table("Speed on one core", header, speed_rows())
    table("Two threads over one", ("Model", "64 reads", "128 reads", "512 reads"), thread_rows())
    header = "Graph", "Times neal", "Ours", "neal", "neal, our schedule", "Tabu", "OpenJij"
    table("Time to solution", header, solution_rows(data))
    table(
        "Beasley's QUBOs within 0.2 s",
        ("File", "Seeds of 10 that reach the value", "Median seconds"),
        bqp_rows(data),
    )
    table(
        "Cuts in 2 s",
        ("Graph", "Median of 5 seeds", "Range", "Best known", "Longest call, s"),
        cut_rows(data),
    )
    table("Small, large and first calls", ("Case", "Measured"), other_rows())
