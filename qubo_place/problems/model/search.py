"""The search on a program: anneals, HiGHS and parts of the best solution, as jobs on threads.

Anneals tune their own settings by successive halving. Many short ones try settings, the best of those run
longer, and the winner, or a variant of it, runs from then on.
"""

import math
import queue
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from qubo_place.core.checks import optional_count
from qubo_place.problems.model import RowSearchOptions
from qubo_place.problems.model.anneals import FIRST_ON_CORES, FIRST_ON_WHOLE, WHOLE, Annealer, Settings
from qubo_place.problems.model.highs import Verdict, is_well_scaled, solve_with_highs
from qubo_place.problems.model.neighbourhoods import KINDS, Neighbourhoods
from qubo_place.problems.model.solutions import SharedSolutions
from samplers.constrained.tracks import RowTrack
from samplers.support.clock import clock
from samplers.support.threads import in_background, in_parallel

# The anneals of each rung, and how many units they last. The last rung goes on without end.
_RUNGS = ((10, 1), (5, 3), (3, 9), (math.inf, 20))
# A time limit has so many units on all threads together. Without one, a unit has so many sweeps.
_UNITS, _LONGEST_UNIT = 170, 2.0
_SWEEPS_A_TERM, _UNIT_SWEEPS = 0.02, (8, 300)
_SECONDS_A_SWEEP, _LEAST_SWEEPS_A_TERM = 1e-4, 0.001
# Without a time limit, so many jobs run in batches of a fixed size, whatever the threads.
_JOBS, _BATCH, _NODES, _NODES_A_PART = 32, 4, 500, 50
_FIRST_HIGHS_SHARE, _PART_UNITS, _MOST_TERMS_IN_HIGHS = 0.3, 5, 1e6
_SECONDS_TO_END = 0.1

#: What a job returns: the rest of its work, for the main thread.
Sequel = Callable[[], object]
Job = Callable[[], Sequel]


class Trial(NamedTuple):
    violation: float
    cost: float
    settings: Settings


class ProgramSearch:
    def __init__(self, shared: SharedSolutions, options: RowSearchOptions, with_highs: bool) -> None:
        self.shared, self.run, self.program = shared, shared.run, shared.program
        program, budget = self.program, self.run.budget
        self.rng, self.stop, self.sequels = (
            np.random.default_rng(self.run.seed),
            threading.Event(),
            queue.SimpleQueue[tuple[Sequel, bool]](),
        )
        self.annealer = Annealer(program, options, budget.share(0.1).deadline)
        relaxation, self.timed = self.annealer.relaxation, budget.uses_all_time
        if relaxation is not None:
            shared.offer_bound(relaxation.bound, doubt=0)
        self.parts = (
            Neighbourhoods(program, relaxation)
            if with_highs and program.is_linear and program.terms <= _MOST_TERMS_IN_HIGHS
            else None
        )
        self.asked_sweeps = optional_count("num_sweeps", options.num_sweeps)
        self.least_sweeps = _LEAST_SWEEPS_A_TERM * (program.size + program.matrix.nnz)
        self.unit_seconds = min(budget.seconds_left * self.run.threads / _UNITS, _LONGEST_UNIT)
        self.unit_sweeps = float(np.clip(_SWEEPS_A_TERM * program.terms, *_UNIT_SWEEPS))
        self.trials: list[list[Trial]] = [[] for _ in _RUNGS]
        self.anneals = self.parts_solved = self.idle_parts = 0
        #: For anneals and for parts: their recent gains, and the work that each has had.
        self.gains, self.spent = {"anneal": 1.0, "part": 1.0}, {"anneal": 0.0, "part": 0.0}

    def search(self, start: np.ndarray | None) -> None:
        """Keep the threads busy until the budget ends."""
        self._compile()
        jobs, running, done = self._jobs(start), 0, 0
        width, most = (self.run.threads, math.inf) if self.timed else (_BATCH, _JOBS)
        try:
            while not done or not (self._is_over() or done >= most):
                if self.timed:
                    for _ in range(width - running):
                        threading.Thread(target=self._work, args=(next(jobs),), daemon=True).start()
                    running, done = width - self._finish_one(self.run.budget.seconds_left), done + 1
                else:
                    self._run_batch([next(jobs) for _ in range(width)])
                    done += width
                self.run.report(None if self.timed else done / most)
        finally:
            self.stop.set()
            waited = clock() + _SECONDS_TO_END
            while running > 0 and clock() < waited:
                running -= self._finish_one(waited - clock())

    def _is_over(self) -> bool:
        # After a proof of infeasibility, the first two rungs still look for the closest solution.
        proven = self.run.incumbent.infeasible and len(self.trials[1]) >= _RUNGS[1][0]
        return self.run.over or proven

    def _compile(self) -> None:
        """The clock discounts compilation on this thread only."""
        core = self.annealer.core(WHOLE, None)
        RowTrack(
            core.program, core.structure, self.annealer.first_values()[core.free], core.weights, 0
        ).advance(np.empty(0))

    def _work(self, job: Job) -> None:
        try:
            self.sequels.put((job(), True))
        except Exception as error:
            self.sequels.put((partial(_raise, error), True))

    def _finish_one(self, seconds: float) -> bool:
        """Take what a job reports next, and say whether that job has ended."""
        try:
            sequel, ended = self.sequels.get(timeout=min(max(seconds, 0), 0.1))
        except queue.Empty:
            return False
        sequel()
        return ended

    def _run_batch(self, jobs: list[Job]) -> None:
        """Take the results in the jobs' order, so that they do not depend on the threads."""
        for sequel in in_background(in_parallel, lambda at: jobs[at](), len(jobs), self.run.threads):
            sequel()

    def _jobs(self, start: np.ndarray | None) -> Iterator[Job]:
        if start is not None:
            yield self._anneal(Settings(WHOLE, 1), None, 1, start)
        yield self._next_anneal()
        if self.parts is not None:
            yield self._whole_in_highs(_FIRST_HIGHS_SHARE * self.run.budget.seconds_left)
        while True:
            tuned = self.anneals >= _RUNGS[0][0]
            if (
                self.parts is None
                or not tuned
                or self.run.incumbent.infeasible
                or self.spent["anneal"] < self.spent["part"]
            ):
                yield self._next_anneal()
            elif self.shared.best is None:
                self.idle_parts += 8
                self.spent["part"] += self._part_units()
                yield self._whole_in_highs(self._part_units() * self.unit_seconds)
            else:
                yield self._part(self.parts)

    def _next_anneal(self) -> Job:
        number, self.anneals, has_cores = self.anneals, self.anneals + 1, self.annealer.relaxation is not None
        rung = 0
        while number >= _RUNGS[rung][0]:
            number, rung = int(number - _RUNGS[rung][0]), rung + 1
        first, units = FIRST_ON_CORES if has_cores else FIRST_ON_WHOLE, _RUNGS[rung][1]
        earlier = (
            next((sorted(own) for own in self.trials[rung - (rung < len(_RUNGS) - 1) :: -1] if own), None)
            if rung
            else None
        )
        if earlier is None:
            return self._anneal(first[number % len(first)], rung, units)
        if rung < len(_RUNGS) - 1:
            settings = earlier[number // 2 % len(earlier)].settings
            return self._anneal(settings.varied(self.rng, has_cores) if number % 2 else settings, rung, units)
        settings = (
            earlier[0].settings.varied(self.rng, has_cores)
            if self.rng.random() < 0.6
            else earlier[0].settings
        )
        if (
            number % 3
            and (known := self.shared.closest[1] if self.shared.best is None else self.shared.best)
            is not None
        ):
            return self._anneal(settings, None, units / 4, known)
        return self._anneal(settings, rung, units)

    def _anneal(
        self, settings: Settings, rung: int | None, units: float, start: np.ndarray | None = None
    ) -> Job:
        """An anneal from a ``start`` says nothing about its settings, and has no ``rung``."""
        left, seed = self.run.budget.seconds_left - 0.01, int(self.rng.integers(2**62))
        seconds, sweeps = left, self.asked_sweeps or int(max(units * self.unit_sweeps, self.least_sweeps))
        stretched = self.timed and not self.asked_sweeps
        if stretched:
            seconds = max(units * self.unit_seconds, self.least_sweeps * _SECONDS_A_SWEEP)
            seconds = left if seconds > left / 1.5 else seconds
        core, target = (
            self.annealer.core(settings.core, self.shared.best if start is None else start),
            self.run.target_energy,
        )
        self._charge("anneal", units)

        def job() -> Sequel:
            x = self.annealer.anneal(
                core,
                settings,
                start,
                seed,
                sweeps=None if stretched else sweeps,
                seconds=seconds,
                target=-math.inf if target is None else target,
                stop=self.stop,
            )
            return partial(finish, x)

        def finish(x: np.ndarray) -> None:
            before = self.shared.cost
            violation, cost = self.shared.offer(x, "anneal")
            self._credit("anneal", units, cost < before and not violation)
            if rung is not None:
                self.trials[rung].append(Trial(violation, cost, settings))

        return job

    def _charge(self, arm: str, units: float) -> None:
        """Each arm gets work in proportion to its recent gains, but never less than a fifth."""
        if self.anneals > _RUNGS[0][0]:
            self.spent[arm] += units / float(np.clip(self.gains[arm] / sum(self.gains.values()), 0.2, 0.8))

    def _credit(self, arm: str, units: float, gained: bool) -> None:
        if self.anneals > _RUNGS[0][0]:
            self.gains[arm] = self.gains[arm] * 0.97**units + gained + 0.01

    def _whole_in_highs(self, seconds: float) -> Job:
        seconds, known, seed = (
            min(seconds, self.run.budget.seconds_left),
            self.shared.best,
            int(self.rng.integers(2**31)),
        )

        def found(x: np.ndarray) -> None:
            self.sequels.put((partial(self.shared.offer, x, "HiGHS"), False))

        def job() -> Sequel:
            if self.timed:
                verdict = solve_with_highs(
                    self.program,
                    lambda: self.shared.best,
                    self.stop,
                    seconds=seconds,
                    seed=seed,
                    on_solution=found,
                )
            else:
                verdict = solve_with_highs(
                    self.program, lambda: known, self.stop, seconds=seconds, nodes=_NODES, seed=seed
                )
            return partial(take_verdict, self.shared, verdict)

        return job

    def _part_units(self) -> float:
        """Parts get longer while none gains."""
        return _PART_UNITS * 2 ** min(self.idle_parts / 8, 20)

    def _part(self, parts: Neighbourhoods) -> Job:
        shared, relaxation = self.shared, self.annealer.relaxation
        kind, self.parts_solved = KINDS[self.parts_solved % len(KINDS)], self.parts_solved + 1
        solutions, units = [x for _, x in shared.ranked], self._part_units()
        free = parts.free(
            kind, solutions, shared.cost - relaxation.bound if relaxation else math.inf, self.rng
        )
        seconds, seed = (
            min(units * self.unit_seconds if self.timed else math.inf, self.run.budget.seconds_left - 0.01),
            int(self.rng.integers(2**31)),
        )
        nodes, own = math.inf if self.timed else _NODES_A_PART, solutions[0][free]
        self._charge("part", units)

        def job() -> Sequel:
            began = clock()
            verdict = Verdict(None, -math.inf, True)
            if free.any():
                verdict = solve_with_highs(
                    self.program.restricted(free, solutions[0]),
                    lambda: own,
                    self.stop,
                    seconds=seconds,
                    nodes=nodes,
                    seed=seed,
                )
            return partial(finish, verdict, (clock() - began) / self.unit_seconds if self.timed else units)

        def finish(verdict: Verdict, used: float) -> None:
            before, x = shared.cost, solutions[0].copy()
            if free.all():
                take_verdict(shared, verdict)
            elif verdict.x is not None:
                x[free] = verdict.x
                shared.offer(x, "HiGHS on a part")
            gained = shared.cost < before
            parts.learn(kind, verdict.finished, gained)
            self.idle_parts = 0 if gained else self.idle_parts + (not verdict.finished)
            self._charge("part", used - units)
            self._credit("part", used, gained)

        return job


def take_verdict(shared: SharedSolutions, verdict: Verdict, source: str = "HiGHS") -> None:
    """Offer HiGHS's solution of the whole program, and its bound unless tolerances may have made that."""
    if verdict.x is not None:
        shared.offer(verdict.x, source)
    if is_well_scaled(shared.program):
        shared.offer_bound(verdict.bound)


def _raise(error: Exception) -> None:
    raise error
