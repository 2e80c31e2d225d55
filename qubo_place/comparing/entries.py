"""What is compared, and one run of it."""

import os
import platform
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from qubo_place.comparing.figures import Record
from qubo_place.errors import Interrupted, TooLittleTime
from qubo_place.problem import Problem
from qubo_place.solving import solve
from samplers.compiler import clock, compile_seconds

GUESSING = "random guessing"
INTERRUPTED = "It was interrupted after some paid calls."
_MOST_ROUNDS_KEPT = 200
_PACKAGES = ("qubo-place", "numpy", "scipy", "numba", "dimod", "dwave-samplers")
_OPTIONAL_PACKAGES = {"openjij": "openjij", "dwave.system": "dwave-system"}


@dataclass(frozen=True)
class Entry:
    """A row of a comparison: its label, and its own arguments to `solve`."""

    label: str
    method: str
    arguments: Mapping[str, Any]
    #: Whether its calls cost money, and whether its sampler embeds, which may take long.
    paid: bool = False
    embeds: bool = False


def blank_record(problem: str, entry: str, seed: int, error: str | None = None) -> Record:
    return {
        "problem": problem, "entry": entry, "seed": seed, "error": error, "method": None,
        "cost": None, "raw_cost": None, "lower_bound": None, "solution": None,
        "seconds": None, "cores_used": None, "timings": {}, "reads": 0, "feasible_reads": {},
        "improvements": [], "history": [], "machine": None,
    }  # fmt: skip


@cache
def _processor() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"


def machine() -> dict[str, Any]:
    """Describe the hardware and the versions. Nothing here names the host or the user."""
    versions = {"python": platform.python_version()}
    for name in (*_PACKAGES, *(name for module, name in _OPTIONAL_PACKAGES.items() if module in sys.modules)):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {
        "system": platform.system(),
        "processor": _processor(),
        "cores": os.cpu_count(),
        "versions": versions,
    }


def machine_line(described: dict[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in described["versions"].items())
    return f"{described['system']}, {described['processor']}, {described['cores']} cores; {versions}"


@dataclass
class Bench:
    """A problem and its entries, as a worker holds them."""

    name: str
    problem: Problem
    entries: list[Entry]
    common: Mapping[str, Any]
    warm: frozenset[int] = frozenset()

    def run(self, task: tuple[int, int]) -> Record:
        """Run one entry on one seed."""
        number, seed = task
        entry, compiled = self.entries[number], compile_seconds()
        arguments: dict[str, Any] = {**self.common, **entry.arguments}
        if number not in self.warm and not entry.paid and arguments["time_limit"] is not None:
            # Imports and cached tables would otherwise be charged to an entry's first seed.
            self.warm |= {number}
            brief: dict[str, Any] = {"time_limit": min(0.05, arguments["time_limit"])}
            with suppress(TooLittleTime):
                solve(self.problem, entry.method, seed=seed, **arguments | brief)
        began, used = time.perf_counter(), time.process_time()
        try:
            result = solve(self.problem, entry.method, seed=seed, **arguments)
        except Interrupted as interrupt:
            if not (entry.paid and interrupt.result.history):
                raise
            result = interrupt.result  # what was paid for is kept
        cores_used = (time.process_time() - used) / (time.perf_counter() - began)
        history, timings = result.history, dict(result.timings)
        shares = [
            {"": row.feasible_share} | {name: 1 - share for name, share in row.failed.items()}
            for row in history
        ]
        timings["building"] = timings.get("building", 0.0) + timings.pop("formulating")
        timings["polishing"] += timings.pop("bounding")
        return blank_record(
            self.name, entry.label, seed, INTERRUPTED if result.interrupted else result.failure
        ) | {
            "method": result.method,
            "cost": result.cost,
            "raw_cost": result.raw_cost,
            "lower_bound": result.lower_bound,
            "solution": None if result.solution is None else self.problem.solution_data(result.solution),
            "seconds": timings.pop("total"),
            "cores_used": cores_used,
            "timings": timings | {"compiling": compile_seconds() - compiled},
            "reads": result.num_reads,
            "feasible_reads": {
                name: round(sum(row.reads * share[name] for row, share in zip(history, shares, strict=True)))
                for name in (shares[0] if shares else ())
            },
            "improvements": [list(point) for point in result.improvements],
            "history": [
                [row.seconds, row.feasible_share] for row in history[:: 1 + len(history) // _MOST_ROUNDS_KEPT]
            ],
            "machine": machine(),
        }

    def guess(self, task: tuple[int, int]) -> Record:
        """Draw so many solutions uniformly."""
        (count, seed), began = task, clock()
        rng, sign = np.random.default_rng(seed), self.problem.sign
        costs = self.problem.guesses(count, rng)
        best = sign * float((sign * costs).min()) if len(costs) else None
        found = {"cost": best, "raw_cost": best, "reads": count, "feasible_reads": {"": len(costs)}}
        return blank_record(self.name, GUESSING, seed) | found | {"seconds": clock() - began}
