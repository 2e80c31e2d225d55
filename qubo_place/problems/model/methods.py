"""A model's methods that need no QUBO."""

import queue
import threading
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from penalties.modelling.values import Values
from penalties.presolve.reductions import Infeasible, Reduction, presolve
from qubo_place.core.budget import Budget
from qubo_place.core.checks import whole_number
from qubo_place.core.errors import InputError
from qubo_place.core.incumbent import Incumbent
from qubo_place.core.method import Method
from qubo_place.core.run import Run
from qubo_place.problems.model import PresolveOptions, RowSearchOptions
from qubo_place.problems.model.alternatives import alternatives
from qubo_place.problems.model.conflicts import conflicting_rows
from qubo_place.problems.model.highs import solve_with_highs
from qubo_place.problems.model.instance import ModelInstance
from qubo_place.problems.model.linear_form import has_linear_form
from qubo_place.problems.model.search import ProgramSearch
from qubo_place.problems.model.solutions import SharedSolutions
from qubo_place.workers.pool import Job, Payload, Workers
from samplers.support.clock import clock, compiling
from samplers.support.threads import start_in_background

# On workers, the searches share their best so many times.
_EPOCHS = 4
_BEFORE_ALTERNATIVES = 0.97
_NOT_FOUND = (
    "No solution was found that keeps every row, and there may be none. Allow more time, or see which rows "
    "the closest one breaks."
)


def _presolved(problem: ModelInstance, run: Run[Values], wanted: bool) -> SharedSolutions:
    """A program that presolve refutes stays as it is, for a search of its closest solution."""
    program, incumbent = problem.program, run.incumbent
    reduction = Reduction(program, np.ones(program.size, bool), np.zeros(program.size))
    incumbent.diagnosis = incumbent.diagnosis or _NOT_FOUND
    try:
        reduction = presolve(program) if wanted else reduction
    except Infeasible:
        incumbent.infeasible = True
    shared = SharedSolutions(problem, replace(reduction, program=reduction.program.with_sorted_rows()), run)
    if not reduction.program.size:
        violation, cost = shared.offer(np.zeros(0), "presolve")
        run.offer_bound(None if violation else problem.sign * cost)
    return shared


def _start(problem: ModelInstance, shared: SharedSolutions) -> np.ndarray | None:
    """Share the best solution so far, and return the user's start, in which NaN marks what is left open."""
    run, program, free = shared.run, shared.program, shared.reduction.free
    if run.best is not None:
        shared.offer(problem.program_values(run.best)[free].clip(program.low, program.high), "presolve")
    if run.start is None:
        return None
    x = problem.program_values(run.start)[free].clip(program.low, program.high)
    x = np.where(program.integral, np.rint(x), x)
    if not np.isnan(x).any():
        shared.offer(x, "start")
    return x


class _ProgramMethod(PresolveOptions, Method[ModelInstance]):
    leaves_time = False
    with_highs: ClassVar[bool] = True

    def run(self, problem: ModelInstance, run: Run[Values]) -> None:
        self.search(problem, run)
        if run.best is None and run.incumbent.infeasible:
            rows = conflicting_rows(problem.program, run.deadline, self.with_highs)
            run.incumbent.conflict = problem.row_names(rows)

    @abstractmethod
    def search(self, problem: ModelInstance, run: Run[Values]) -> None: ...

    def least_seconds(self, problem: ModelInstance) -> float:
        return 1e-6 * (0.4 * problem.model.size + 0.25 * problem.count_terms())


class AnnealRows(RowSearchOptions, _ProgramMethod):
    """Anneal on the rows themselves."""

    name = "anneal"
    with_highs = False

    def search(self, problem: ModelInstance, run: Run[Values]) -> None:
        wanted = whole_number("num_solutions", self.num_solutions)
        own = replace(run, budget=run.budget.share(1 if wanted == 1 else _BEFORE_ALTERNATIVES))
        if not run.satisfied:
            (self._search_here if self.workers is None else self._search_apart)(problem, own)
        if wanted > 1 and run.best is not None and problem.program.size:
            run.incumbent.room = max(run.incumbent.room, wanted)
            for x in alternatives(
                problem.program, problem.program_values(run.best), wanted, run.seed, run.deadline
            ):
                replace(run, stage="anneal").offer(problem.solution(x))

    def _search_here(self, problem: ModelInstance, run: Run[Values]) -> None:
        shared = _presolved(problem, run, self.presolve)
        if shared.program.size:
            start = _start(problem, shared)
            search = ProgramSearch(shared, self, with_highs=self.with_highs and not run.incumbent.infeasible)
            search.search(start)

    def _search_apart(self, problem: ModelInstance, run: Run[Values]) -> None:
        """Let each worker search on its own, from the best of all after each epoch."""
        seeds, kept = np.random.default_rng(run.seed), run.incumbent
        with Workers(self.workers, run.num_threads or 1) as workers:
            payload, timed = (
                Payload.of((problem, replace(self, workers=None, num_solutions=1))),
                run.budget.uses_all_time,
            )

            def epoch(seconds: float, count: int) -> Iterator[Incumbent[Values]]:
                start, budget = (
                    run.start if run.best is None else run.best,
                    (seconds, timed, run.budget.target),
                )
                tasks = [(int(seeds.integers(2**32)), workers.cores, budget, start) for _ in range(count)]
                return workers.ordered(Job(_search_on_worker, payload, task) for task in tasks)

            with compiling():
                list(epoch(1e-3, workers.count))
            epochs = _EPOCHS if timed else 2
            for left in range(epochs, 0, -1):
                for found in epoch(run.budget.seconds_left / left - 0.03, workers.count if timed else 2):
                    for solution in found.offered:
                        replace(run, stage=found.found_by).offer(solution)
                    run.offer_bound(found.bound)
                    closest = (own for own in (kept.closest, found.closest) if own is not None)
                    kept.closest = min(closest, key=problem.violation, default=None)
                    kept.infeasible, kept.diagnosis = kept.infeasible or found.infeasible, found.diagnosis
                if run.over or kept.infeasible:
                    break


def _search_on_worker(content: tuple[ModelInstance, AnnealRows], task: tuple[Any, ...]) -> Incumbent[Values]:
    (problem, method), (seed, threads, (seconds, timed, target), start) = content, task
    budget = Budget(ends=clock() + seconds, uses_all_time=timed, target=target)
    run = Run(seed, threads, budget, Incumbent[Values](problem.sign), start=start)
    method.search(problem, run)
    return run.incumbent


class Hybrid(AnnealRows):
    """Anneal, and on a linear model let HiGHS solve the whole and parts of the best solution."""

    with_highs = True


class Milp(_ProgramMethod):
    """Solve a linear model with HiGHS."""

    def search(self, problem: ModelInstance, run: Run[Values]) -> None:
        if not has_linear_form(problem.program):
            raise InputError(
                "The method 'milp' takes only linear models, and products of a bit and a bounded variable. "
                "This one has other products, or squares. Use 'auto' or 'anneal'."
            )
        shared, stop = _presolved(problem, run, self.presolve), threading.Event()
        if shared.program.size and not run.incumbent.infeasible:
            start = _start(problem, shared)
            # Where HiGHS's answer breaks a row by less than its tolerance, it tries again with its least one.
            for tolerance in (1e-6, 1e-9):
                if not self._solve(shared, start, stop, tolerance) or run.over:
                    break
        if run.best is None and shared.program.size:
            run.incumbent.closest = run.incumbent.closest or _closest(problem, run)

    def _solve(
        self, shared: SharedSolutions, start: np.ndarray | None, stop: threading.Event, tolerance: float
    ) -> bool:
        """Say whether HiGHS's answer fails on the model's own rows."""
        run, found = shared.run, queue.SimpleQueue[np.ndarray]()
        solving = partial(
            solve_with_highs,
            seconds=run.budget.seconds_left,
            seed=run.seed,
            on_solution=found.put,
            mip_feasibility_tolerance=tolerance,
        )
        known = start if shared.best is None else shared.best
        future = start_in_background(solving, shared.program, lambda: known, stop)
        try:
            # Its presolve does not watch the clock, so it may have to be left to itself.
            while not future.done() and run.budget.seconds_left > -0.15 and not run.satisfied:
                with suppress(queue.Empty):
                    shared.offer(found.get(timeout=0.005), "milp")
        finally:
            if not future.done():
                stop.set()
        if not future.done():
            return False
        shared.offer_verdict(verdict := future.result(), "milp")
        return verdict.x is not None and shared.offer(verdict.x, "milp")[0] > 0


def _closest(problem: ModelInstance, run: Run[Values]) -> Values | None:
    """HiGHS gives none, so where the model is proven infeasible a short anneal looks for it."""
    own = Run(
        run.seed,
        run.num_threads,
        replace(run.budget, uses_all_time=False),
        Incumbent[Values](problem.sign, infeasible=True),
    )
    if run.incumbent.infeasible:
        AnnealRows(presolve=False).search(problem, own)
    return own.incumbent.closest
