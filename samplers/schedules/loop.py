"""The loop that every annealer shares: ask for temperatures, advance the reads, check the rules."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from samplers.schedules.cooling import Cooling
from samplers.schedules.progress import Progress
from samplers.schedules.stopping import Cancelled, StoppingRule
from samplers.schedules.temperatures import Span
from samplers.support.clock import clock

# Compiled code is not interrupted, so this is how late a time limit or Ctrl-C can be noticed.
_SLICE_SECONDS = 0.03
_LONGEST_SLICE = 2**16
_SPREAD_SWEEPS = 10


class Reads(Protocol):
    """A batch of reads that advance together."""

    count: int
    size: int  # trial moves per read in a sweep

    @property
    def work_per_sweep(self) -> float:
        """A rough upper bound on a sweep's nanoseconds."""

    def advance(self, betas: np.ndarray) -> int:
        """Sweep once at each inverse temperature and return the number of moves taken."""

    def energies(self, best: bool = False) -> np.ndarray:
        """Return each read's energy, now or at its best."""

    def reached(self, target: float) -> bool:
        """Say whether some read has had the target energy."""

    def restart_from_best(self) -> None:
        """Put every read in the current state of the lowest one."""


@dataclass(frozen=True)
class Plan:
    """How to anneal. With ``num_temperatures=None`` the schedule stretches to the deadline."""

    cooling: Cooling
    span: Span
    num_temperatures: float | None
    sweeps_per_temperature: int = 1
    started: float = field(default_factory=clock)
    deadline: float = math.inf
    target: float | None = None
    stop: Sequence[StoppingRule] = ()
    restart: bool = False
    trace: bool = False
    until_cold: bool = False

    @property
    def watched(self) -> bool:
        """Whether something looks at the reads after every sweep."""
        rules = any(not isinstance(rule, Cancelled) for rule in self.stop)
        return bool(self.cooling.adaptive or rules or self.restart or self.trace)


@dataclass
class Outcome:
    """How an anneal went. ``stopped_by`` is None if the schedule ran to its end."""

    sweeps: int
    stopped_by: str | None
    trace: dict[str, np.ndarray] | None


def run_plan(reads: Reads, plan: Plan) -> Outcome:
    """Advance the reads through the plan."""
    hold = plan.sweeps_per_temperature
    progress = Progress(
        plan.span, plan.num_temperatures or 1, recent_energies=deque(maxlen=max(hold, _SPREAD_SWEEPS))
    )
    curve, pace = plan.cooling.begin(), _Pace(plan, reads.work_per_sweep)
    rows: list[tuple[float, ...]] = []
    stopped_by = None
    while not stopped_by and (count := pace.next_slice(progress)):
        betas = np.full(count, progress.beta)
        opening = np.arange(-progress.sweeps % hold, count, hold)
        if len(opening):
            fresh = curve(pace.fractions(progress, opening), progress)
            betas[opening[0] :] = fresh if hold == 1 else fresh[np.arange(count - opening[0]) // hold]
        taken = reads.advance(betas)
        pace.record(count)
        progress.sweeps, progress.beta = progress.sweeps + count, float(betas[-1])
        ends_temperature = progress.sweeps % hold == 0
        if plan.watched:
            _observe(progress, reads, taken, plan)
        if plan.trace:
            rows.append(
                (
                    progress.temperature,
                    progress.recent_energies[-1].mean(),
                    progress.best_energy,
                    progress.acceptance,
                )
            )
        if plan.until_cold and ends_temperature and progress.beta >= plan.span.last:
            break
        stopped_by = _reason_to_stop(progress, reads, plan, pace)
        if plan.restart and ends_temperature and not stopped_by and not pace.finished(progress):
            reads.restart_from_best()
    columns = ("temperature", "mean_energy", "best_energy", "acceptance")
    trace = dict(zip(columns, np.reshape(rows, (-1, len(columns))).T, strict=True)) if plan.trace else None
    return Outcome(progress.sweeps, stopped_by, trace)


def _observe(progress: Progress, reads: Reads, taken: int, plan: Plan) -> None:
    best = float(reads.energies(best=True).min())
    progress.moves += reads.size
    progress.seconds = clock() - plan.started
    progress.acceptance = taken / max(1, reads.count * reads.size)
    progress.sweeps_since_improvement = (
        0 if best < progress.best_energy else progress.sweeps_since_improvement + 1
    )
    progress.sweeps_since_acceptance = 0 if taken else progress.sweeps_since_acceptance + 1
    progress.best_energy = best
    progress.recent_energies.append(reads.energies())


def _reason_to_stop(progress: Progress, reads: Reads, plan: Plan, pace: "_Pace") -> str | None:
    if plan.target is not None and reads.reached(plan.target):
        return "target_energy"
    for rule in plan.stop:
        if rule(progress):
            return getattr(rule, "__name__", type(rule).__name__)
    if plan.num_temperatures is not None and not pace.finished(progress) and clock() >= plan.deadline:
        return "time_limit"
    return None


class _Pace:
    """Cuts a run into slices of sweeps, and says how far through the schedule each sweep is."""

    def __init__(self, plan: Plan, work_per_sweep: float) -> None:
        self._plan = plan
        self._seconds_per_sweep = 1e-9 * work_per_sweep
        self._total = (
            None if plan.num_temperatures is None else plan.num_temperatures * plan.sweeps_per_temperature
        )
        # Where a run stops on its target must not depend on the clock.
        self._fixed = 1 if plan.watched else None if plan.target is None else 1 + int(5e6 / work_per_sweep)
        self._fraction, self._left, self._marked = 0.0, math.inf, clock()

    def finished(self, progress: Progress) -> bool:
        return self._fraction >= 1 if self._total is None else progress.sweeps >= self._total

    def next_slice(self, progress: Progress) -> int:
        if self.finished(progress):
            return 0
        count = self._fixed or min(1 + int(_SLICE_SECONDS / self._seconds_per_sweep), _LONGEST_SLICE)
        self._marked = clock()
        if self._total is not None:
            return int(min(count, self._total - progress.sweeps))
        self._left = max(1, int((self._plan.deadline - self._marked) / self._seconds_per_sweep))
        if not progress.sweeps:
            self._left = max(self._left, 2)  # the first estimate is too rough to end on
        progress.num_temperatures = (progress.sweeps + self._left) / self._plan.sweeps_per_temperature
        # Slices shrink towards the deadline, so that errors in the estimate are made up for.
        return min(count, max(1, int(self._left // 4)))

    def fractions(self, progress: Progress, offsets: np.ndarray) -> np.ndarray:
        """Place the sweeps at ``offsets`` into the coming slice between 0 and 1."""
        if self._plan.num_temperatures is None:
            return np.minimum(1, self._fraction + (1 - self._fraction) * (offsets + 1) / self._left)
        if self._plan.num_temperatures == 1:
            return np.ones(len(offsets))
        return (
            (progress.sweeps + offsets)
            // self._plan.sweeps_per_temperature
            / (self._plan.num_temperatures - 1)
        )

    def record(self, count: int) -> None:
        self._seconds_per_sweep = max(clock() - self._marked, 1e-6) / count
        self._fraction = (
            1.0 if count >= self._left else self._fraction + (1 - self._fraction) * count / self._left
        )
