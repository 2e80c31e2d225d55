"""Timing, and the figures that the tables share."""

import math
import pickle
import subprocess
import sys
import tempfile
import time

import numpy as np


def timed(call):
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def median_time(call, repeats=3):
    """Return the median seconds of a call after one to warm up, and its last result."""
    call()
    # Results are dropped at once: kept, they would make each call pay for fresh memory.
    earlier = [timed(call)[0] for _ in range(repeats - 1)]
    seconds, result = timed(call)
    return float(np.median([*earlier, seconds])), result


# Linux starts a child's peak memory from its parent's, so a small process in between measures.
_METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(status, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def run_process(arguments, status=0, **options):
    """Return the seconds and the peak megabytes of a whole process, which must end with this status."""
    output = subprocess.run(
        [sys.executable, "-c", _METER, *arguments], stdout=subprocess.PIPE, check=True, **options
    ).stdout
    ended, seconds, megabytes = map(float, output.split())
    assert ended == status, (arguments, ended)
    return seconds, megabytes


def in_own_process(function, *arguments):
    """Return the seconds and the peak megabytes of a process that calls a function, and what that returns."""
    with tempfile.NamedTemporaryFile() as file:
        call = f"{function.__name__}(*{arguments!r})"
        code = f"import pickle; from {function.__module__} import *; "
        code += f"pickle.dump({call}, open({file.name!r}, 'wb'))"
        return *run_process([sys.executable, "-c", code]), pickle.load(file)


def time_to_solution(sample, target, calls):
    """Return the seconds to 99% success, a call's seconds and the share of reads that succeed.

    ``sample`` takes a seed. Reads are independent, so their share gives the chance of a call.
    """
    runs = [timed(lambda seed=seed: sample(seed).record.energy) for seed in range(calls)]
    seconds = float(np.median([seconds for seconds, _ in runs]))
    share = np.mean([energies <= target + 1e-6 for _, energies in runs])
    if share in (0, 1):
        return (seconds if share else math.inf), seconds, share
    return seconds * max(1, math.log(0.01) / (len(runs[0][1]) * math.log1p(-share))), seconds, share


def table(title, header, rows):
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def gap(cost, optimum):
    """Return the excess over a minimum in percent, or NaN without a cost."""
    return math.nan if cost is None else max(0.0, 100 * (cost - optimum) / abs(optimum))


def mean_gap(gaps):
    """Format the mean of those that were feasible, and count the others."""
    missing = int(np.isnan(gaps).sum())
    if missing == len(gaps):
        return "none feasible"
    return f"{np.nanmean(gaps):.2f}%" + (f" ({missing} infeasible)" if missing else "")
