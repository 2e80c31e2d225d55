"""What is compared, and one run of it."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from qubo_place.commands.comparing.figures import Record
from qubo_place.commands.solve import solve
from qubo_place.core.errors import Interrupted, TooLittleTime
from qubo_place.core.method import Method
from qubo_place.core.problem import Problem, best_guess
from qubo_place.display.machine import machine
from samplers.support.clock import clock, compile_seconds

GUESSING = "random guessing"
INTERRUPTED = "It was interrupted after some paid calls."
_MOST_ROUNDS_KEPT = 200


@dataclass(frozen=True)
class Entry:
    """A row of a comparison."""

    label: str
    method: Method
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


@dataclass
class Contest:
    """A problem and its entries, as a worker holds them."""

    name: str
    problem: Problem
    entries: list[Entry]
    time_limit: float | None
    cores: int = 1
    warm: frozenset[int] = frozenset()

    def run(self, task: tuple[int, int]) -> Record:
        """Run one entry on one seed."""
        number, seed = task
        entry, compiled = self.entries[number], compile_seconds()
        solving = partial(
            solve, self.problem, entry.method, seed=seed, num_threads=self.cores, stop_early=False
        )
        if number not in self.warm and not entry.paid and self.time_limit is not None:
            # Imports and cached tables would otherwise be charged to an entry's first seed.
            self.warm |= {number}
            with suppress(TooLittleTime):
                solving(time_limit=min(0.05, self.time_limit))
        began, used = time.perf_counter(), time.process_time()
        try:
            result = solving(time_limit=self.time_limit)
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
            "solution": None if result.solution is None else self.problem.presenter.to_data(result.solution),
            "seconds": timings.pop("total"),
            "cores_used": cores_used,
            "timings": timings | {"compiling": compile_seconds() - compiled},
            "reads": result.num_reads,
            "exchanges": result.exchanges,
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
        best, feasible = best_guess(self.problem, count, seed)
        found = {"cost": best, "raw_cost": best, "reads": count, "feasible_reads": {"": feasible}}
        return blank_record(self.name, GUESSING, seed) | found | {"seconds": clock() - began}
