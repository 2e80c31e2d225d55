"""Raw samples of the tuned QUBO on the public constrained models. dimod checks every answer."""

import math
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import dimod
import neal
import numpy as np

import qubo_place as qp
from benchmarks.cqm import SECONDS, SEEDS, gap, public_models
from benchmarks.measure import table
from benchmarks.peers import checked_cost

CORES = 2
# On each core, neal gets reads of another length, since no one length suits all models.
NEAL_SWEEPS = (1000, 10_000)
MOST_DIMOD_PAIRS = 3e7


class Noise(dimod.Sampler):
    parameters, properties = {"num_reads": [], "seed": []}, None

    def sample(self, bqm, num_reads, seed):
        bits = np.random.default_rng(seed).integers(0, 2, (num_reads, bqm.num_variables), np.int8)
        return dimod.SampleSet.from_samples((bits, bqm.variables), "BINARY", np.zeros(num_reads))


def _neal(bqm, seed, sweeps, beta_range):
    ends, reads = time.perf_counter() + SECONDS, int(3e6 / (bqm.num_variables + 100)) + 1
    options = {"beta_range": beta_range, "interrupt_function": lambda: time.perf_counter() > ends}
    return neal.Neal().sample(bqm, num_reads=reads, num_sweeps=sweeps, seed=seed, **options).aggregate()


def neal_on_both_cores(pool, bqm, seed, beta_range=None):
    jobs = [
        pool.submit(_neal, bqm, CORES * seed + core, NEAL_SWEEPS[core], beta_range) for core in range(CORES)
    ]
    return dimod.concatenate([job.result() for job in jobs])


def exported_to_neal(pool, cqm):
    """Export once, and yield the best solution for each seed."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.bqm"
        beta_range = qp.export(cqm, path, time_limit=SECONDS, seed=0)["multipliers"]["beta_range"]
        bqm = dimod.BQM.from_file(path.read_bytes())
        for seed in SEEDS:
            yield qp.decode(cqm, neal_on_both_cores(pool, bqm, seed, beta_range), path).sampled_solution


def dimods_own(pool, cqm):
    """`cqm_to_bqm` with its default weight. Its inverse is slow, so only the lowest reads are decoded."""
    if sum(row.lhs.num_variables**2 for row in cqm.constraints.values()) / 2 > MOST_DIMOD_PAIRS:
        return math.inf
    try:
        bqm, invert = dimod.cqm_to_bqm(cqm)
    except ValueError:  # it takes no quadratic rows, and no integers from other than zero
        return math.inf
    rows = [invert(sample) for sample in neal_on_both_cores(pool, bqm, 0).truncate(50).samples()]
    judged = dimod.SampleSet.from_samples_cqm(rows, cqm).record
    return judged.energy[judged.is_feasible].min(initial=math.inf)


def contest(pool, cqm, value):
    """A run that reaches the value stops, since its gap is then 0."""
    solve = partial(qp.solve, cqm, "qubo", time_limit=SECONDS, target=value)
    ours = [solve(seed=seed) for seed in SEEDS]
    solutions = {
        "Ours": [result.sampled_solution for result in ours],
        "Flips only": [solve(seed=seed, exchanges=False).sampled_solution for seed in SEEDS],
        "neal, exported": list(exported_to_neal(pool, cqm)),
        "Noise": [qp.solve(cqm, "qubo", Noise(), rounds=50, seed=0).sampled_solution],
    }
    costs = {name: np.median([checked_cost(cqm, one) for one in own]) for name, own in solutions.items()}
    return costs | {"`cqm_to_bqm`, neal": dimods_own(pool, cqm)}, ours[0].qubo_size


def run(data):
    names, results = ["Ours", "Flips only", "neal, exported", "Noise", "`cqm_to_bqm`, neal"], []

    def row(pool, model, cqm, value):
        costs, size = contest(pool, cqm, value)
        results.append({name: (cost < math.inf, gap(cost, value)) for name, cost in costs.items()})
        cells = (f"{own:.2f}" if feasible else "none" for feasible, own in results[-1].values())
        return model, size.bits, size.free_bits, size.sampled_bits, *cells

    with ProcessPoolExecutor(CORES) as pool:
        rows = (row(pool, *own) for own in public_models(data / "constrained"))
        table("Raw samples: gaps in percent", ["Model", "Bits", "After presolve", "Sampled", *names], rows)

    def totals(name):
        feasible, gaps = np.transpose([own[name] for own in results])
        return name, int(feasible.sum()), (gaps <= 5).sum(), (gaps <= 1).sum()

    table("Raw samples", ["Sampler", "Feasible", "Within 5%", "Within 1%"], map(totals, names))
