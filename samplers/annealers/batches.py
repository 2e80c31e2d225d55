"""A call's reads, run batch after batch on whichever device was asked for."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from samplers.cpu.reads import Batch
from samplers.models.samplesets import INTERRUPTED
from samplers.primitives.noise import GROUP, read_keys
from samplers.schedules.arguments import InitialStates
from samplers.schedules.loop import Outcome, Plan, run_plan
from samplers.support.checks import whole_number
from samplers.support.clock import clock

MOST_SAMPLE_BYTES = 8 * 10**9
_BYTES_PER_ROW = 16


@dataclass(frozen=True)
class Job:
    """What to draw. With ``num_reads=None``, batches follow each other until the deadline."""

    plan: Plan
    initial: InitialStates
    num_reads: int | None
    batch_size: int
    seed: int
    descend: bool = False
    interrupt: Callable[[], object] | None = None
    first_read: int = 0

    def __post_init__(self) -> None:
        if whole_number("first_read", self.first_read, 0) % GROUP:
            raise ValueError(f"first_read must be a multiple of {GROUP}, got {self.first_read}.")
        may_end_early = self.interrupt is not None or self.plan.deadline < math.inf
        reads = min(self.batch_size, self.num_reads or math.inf) if may_end_early else self.num_reads or 0
        if reads * (self.initial.bits.shape[1] + _BYTES_PER_ROW) > MOST_SAMPLE_BYTES:
            raise ValueError(
                f"{reads:,} reads would need more than the limit of {MOST_SAMPLE_BYTES / 1e9:.0f} "
                "GB. Lower num_reads."
            )


def run_batches(
    job: Job, new_batch: Callable[[np.ndarray, np.ndarray], Batch]
) -> tuple[list[tuple[np.ndarray, np.ndarray]], Outcome]:
    """Return the samples and energies of each batch, and how the last one went.

    ``new_batch`` takes the reads' given states and their keys.
    """
    results: list[tuple[np.ndarray, np.ndarray]] = []
    first, wanted = 0, job.num_reads or math.inf
    while True:
        count = int(min(job.batch_size, wanted - first))
        began, plan = clock(), job.plan
        with new_batch(
            job.initial.rows(first, count), read_keys(job.seed, job.first_read + first, count)
        ) as batch:
            if plan.num_temperatures is None:  # reading a batch out takes about as long as setting it up
                plan = replace(plan, deadline=plan.deadline - (clock() - began))
            try:
                outcome = run_plan(batch, plan)
            except KeyboardInterrupt:
                outcome = Outcome(batch.sweeps, INTERRUPTED, None)
            if outcome.stopped_by == "time_limit" and results:
                break  # beside finished reads, half-cooled ones would only skew the statistics
            if batch.keep_best:
                batch.return_to_best()
            while job.descend and outcome.stopped_by != INTERRUPTED and batch.descend():
                pass
            samples, energies = batch.results()
        if job.interrupt is not None and outcome.stopped_by != INTERRUPTED:
            for read in range(1, count + 1):
                if job.interrupt():
                    samples, energies, outcome.stopped_by = (
                        samples[:read],
                        energies[:read],
                        "interrupt_function",
                    )
                    break
        results.append((samples, energies))
        first += count
        if not outcome.stopped_by and first < wanted and clock() >= job.plan.deadline:
            outcome.stopped_by = "time_limit"
        if outcome.stopped_by or first >= wanted:
            break
    return results, outcome
