"""The GPU beside the same host's CPU."""

from functools import partial

import numpy as np

import qubo_place as qp
from benchmarks import instances
from benchmarks.measure import median_time, table, time_to_solution

SAMPLER = qp.MetropolisSampler()


def copy_bandwidth():
    """Measure bytes read plus written per second, in a copy on the card."""
    from numba import cuda

    source, target = cuda.device_array(2**31, np.int8), cuda.device_array(2**31, np.int8)
    return 2 * source.nbytes / median_time(lambda: (target.copy_to_device(source), cuda.synchronize()), 9)[0]


def floor_seconds(bqm, reads, sweeps, bandwidth):
    """Time to stream, in every sweep, one bit a read and variable both ways and 4 bytes a coupling."""
    return sweeps * (reads * bqm.num_variables / 4 + 4 * bqm.num_interactions) / bandwidth


def throughput_rows(data, bandwidth):
    models = [("50 x 50 torus", instances.torus()), ("G22", instances.gset(data, "G22"))]
    cases = [(*model, reads) for model in models for reads in (4096, 16_384)]
    for name, bqm, reads in [*cases, ("2,000 dense Gaussian", instances.gaussian(2000), 4096)]:
        sample = partial(SAMPLER.sample, bqm, num_reads=reads, seed=0)
        gpu, on_gpu = median_time(partial(sample, device="cuda"))
        cpu, on_cpu = median_time(sample, 1 if bqm.num_interactions > 10**6 else 3)
        updates = reads * bqm.num_variables * 1000 / 1e9
        energies = f"{on_gpu.record.energy.mean():.1f}, {on_cpu.record.energy.mean():.1f}"
        floor = floor_seconds(bqm, reads, 1000, bandwidth)
        yield (
            name,
            reads,
            f"{gpu * 1e3:.0f}",
            f"{floor * 1e3:.1f}",
            f"{updates / gpu:.1f}",
            f"{updates / cpu:.2f}",
            f"{cpu / gpu:.1f}",
            energies,
        )


def solution_rows(data, bandwidth):
    bqm, target = instances.gset(data, "G1"), -instances.published(data)["G1"]
    for reads, sweeps in [(1024, 40), (1024, 60), (512, 100), (128, 1000)]:
        sample = partial(SAMPLER.sample, bqm, num_reads=reads, num_sweeps=sweeps, device="cuda")
        sample()
        total, call, share = time_to_solution(lambda seed, sample=sample: sample(seed=seed), target, 100)
        floor = floor_seconds(bqm, reads, sweeps, bandwidth)
        yield reads, sweeps, f"{share:.2%}", f"{call * 1e3:.1f}", f"{floor * 1e3:.3f}", f"{total * 1e3:.1f}"


def run(data):
    bandwidth = copy_bandwidth()
    print(f"\nA copy on the card moves {bandwidth / 1e12:.2f} TB/s.")
    header = (
        "Model",
        "Reads",
        "GPU call, ms",
        "Floor, ms",
        "GPU updates/ns",
        "CPU updates/ns",
        "Times the CPU",
        "Mean energy: GPU, CPU",
    )
    table("Whole calls of 1,000 sweeps", header, throughput_rows(data, bandwidth))
    header = "Reads", "Sweeps", "Reads that succeed", "Call, ms", "Floor, ms", "Time to solution, ms"
    table("Time to solution on G1", header, solution_rows(data, bandwidth))
