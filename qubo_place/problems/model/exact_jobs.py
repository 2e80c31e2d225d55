"""HiGHS's jobs in a search: the whole program, and parts of the best solution."""

import math
from functools import partial
from typing import Any

import numpy as np

from penalties.presolve.relaxation import Relaxation
from qubo_place.problems.model.highs import Verdict, solve_with_highs
from qubo_place.problems.model.jobs import Job, Jobs, Sequel
from qubo_place.problems.model.linear_form import has_linear_form
from qubo_place.problems.model.neighbourhoods import Neighbourhoods
from qubo_place.problems.model.solutions import SharedSolutions
from samplers.constrained.program import Program
from samplers.support.clock import clock

# The whole gets this share of the time at first, and a part so many units. Without a time limit, nodes.
_WHOLE_SHARE, _PART_UNITS, _WHOLE_NODES, _PART_NODES = 0.3, 5, 500, 50
# A part's time doubles after so many that ran out of it without a gain.
_PATIENCE = 8
# Only a time limit bounds HiGHS's work at the root, which on a large model takes minutes.
_MOST_TERMS, _MOST_TERMS_UNTIMED = 1e6, 1e5
_PRODUCTS_A_VARIABLE, _PRODUCTS_ANYWAY = 3, 200


def suits_highs(program: Program, timed: bool) -> bool:
    """Many products make a relaxation too weak to be of use."""
    products = program.quadratic.nnz + len(program.products.row)
    few = products <= _PRODUCTS_A_VARIABLE * program.size + _PRODUCTS_ANYWAY
    return (
        few and program.terms <= (_MOST_TERMS if timed else _MOST_TERMS_UNTIMED) and has_linear_form(program)
    )


class ExactJobs:
    """``units`` is the work that the parts have had."""

    def __init__(self, shared: SharedSolutions, jobs: Jobs, relaxation: Relaxation | None) -> None:
        self.shared, self.jobs, self.program, self.relaxation = shared, jobs, shared.program, relaxation
        self.neighbourhoods, self.units, self._idle = Neighbourhoods(self.program, relaxation), 0.0, 0

    def whole(self, seconds: float | None = None) -> Job:
        """With a time limit, HiGHS and the other jobs hand each other their solutions as they go."""
        shared, jobs, known = self.shared, self.jobs, self.shared.best
        seconds = min(seconds or _WHOLE_SHARE * jobs.seconds_left, jobs.seconds_left)
        solve = partial(solve_with_highs, self.program, stop=jobs.stop, seconds=seconds, seed=jobs.new_seed())

        def found(x: np.ndarray) -> None:
            jobs.post(partial(shared.offer, x, "HiGHS"))

        def job() -> Sequel:
            if jobs.timed:
                return partial(shared.offer_verdict, solve(lambda: shared.best, on_solution=found), "HiGHS")
            return partial(shared.offer_verdict, solve(lambda: known, nodes=_WHOLE_NODES), "HiGHS")

        return job

    def part(self, parents: list[np.ndarray]) -> Job:
        """Free some variables of the best solution. While there is none, try the whole for ever longer."""
        shared, jobs, best = self.shared, self.jobs, self.shared.best
        units = _PART_UNITS * 2 ** min(self._idle / _PATIENCE, 20)
        self.units += units
        seconds = min(units * jobs.unit_seconds if jobs.timed else math.inf, jobs.seconds_left)
        if best is None:
            self._idle += _PATIENCE
            return self.whole(seconds)
        slack = math.inf if self.relaxation is None else shared.cost - self.relaxation.bound
        kind, free = self.neighbourhoods.choose(best, parents, slack, jobs.rng)
        limits = {
            "seconds": seconds,
            "nodes": math.inf if jobs.timed else _PART_NODES,
            "seed": jobs.new_seed(),
        }

        def job() -> Sequel:
            began, verdict = clock(), self._solve_part(free, best, best[free], **limits)
            return partial(finish, verdict, (clock() - began) / jobs.unit_seconds if jobs.timed else units)

        def finish(verdict: Verdict, used: float) -> None:
            before = shared.cost
            if free.all():
                shared.offer_verdict(verdict, "HiGHS")
            elif verdict.x is not None:
                shared.offer(verdict.x, "HiGHS on a part")
            gained = shared.cost < before - 1e-9 * abs(before)
            self.neighbourhoods.learn(kind, verdict.finished, gained, used)
            self._idle = 0 if gained else self._idle + (not verdict.finished)
            self.units += used - units

        return job

    def with_best_reals(self, x: np.ndarray) -> np.ndarray | None:
        """Keep the whole numbers, and let a linear program set any continuous variables."""
        if self.program.integral.all():
            return None
        return self._solve_part(~self.program.integral, x, None, seconds=self.jobs.seconds_left).x

    def _solve_part(
        self, free: np.ndarray, x: np.ndarray, start: np.ndarray | None, **limits: Any
    ) -> Verdict:
        if not free.any():
            return Verdict(None, -math.inf, True)
        verdict = solve_with_highs(self.program.restricted(free, x), lambda: start, self.jobs.stop, **limits)
        if verdict.x is None:
            return verdict
        whole = x.copy()
        whole[free] = verdict.x
        return verdict._replace(x=whole)
