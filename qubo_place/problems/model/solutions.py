"""The solutions and the bound that the parts of a search share."""

import math
import sys
from dataclasses import replace

import numpy as np

from penalties.modelling.values import Values
from penalties.presolve.reductions import Reduction
from qubo_place.core.errors import InputError
from qubo_place.core.run import Run
from qubo_place.problems.model.highs import UNBOUNDED, Verdict
from qubo_place.problems.model.instance import ModelInstance
from samplers.constrained.layout import FARTHEST
from samplers.constrained.program import Program

_KEPT = 12
# The result lists so many solutions, or fewer if they would hold more values than this.
_MOST_LISTED, _MOST_VALUES_LISTED = 200, 2e6
# HiGHS's bound may be off by this share, and one that is closer than that to the cost proves it.
_DOUBT = 1e-9
# Values are rounded to so many decimals, if that moves them and the cost by at most this share.
_DECIMALS, _NOISE = 3, 1e-7


class SharedSolutions:
    """Takes values for a presolved program, and offers the run those that hold on the user's own rows."""

    def __init__(self, problem: ModelInstance, reduction: Reduction, run: Run[Values]) -> None:
        self.problem, self.reduction, self.run, self.program = problem, reduction, run, reduction.program
        #: The best feasible ones with their costs, which are to be minimised, and else the least violating.
        self.ranked: list[tuple[float, np.ndarray]] = []
        self.closest: tuple[float, np.ndarray | None] = math.inf, None
        self._seen: set[int] = set()
        run.incumbent.room = int(min(_MOST_LISTED, 1 + _MOST_VALUES_LISTED / (problem.model.size + 1)))

    @property
    def best(self) -> np.ndarray | None:
        return self.ranked[0][1] if self.ranked else None

    @property
    def cost(self) -> float:
        return self.ranked[0][0] if self.ranked else math.inf

    def offer(self, x: np.ndarray, source: str) -> tuple[float, float]:
        """Return their violation and their cost."""
        whole = self._tidied(self.reduction.restore(x + 0.0))
        x, (violation, cost) = whole[self.reduction.free], self.problem.program.judge(whole)
        if (key := hash(whole.tobytes())) in self._seen:
            return violation, cost
        self._seen.add(key)
        if violation and not self.ranked and violation < self.closest[0]:
            self.closest, self.run.incumbent.closest = (violation, x), self.problem.solution(whole)
        if not violation:
            endless = (np.abs(x) >= FARTHEST / 2) & np.isinf(self.program.high - self.program.low)
            if endless.any() and cost - self.program.offset < -FARTHEST / 4 * self.program.cost_range[0]:
                raise InputError(UNBOUNDED)
            # Of equal costs the latest comes first, which lets the search drift across ties.
            self.ranked = sorted([(cost, x), *self.ranked], key=lambda entry: entry[0])[:_KEPT]
            replace(self.run, stage=source).offer(self.problem.solution(whole))
        return violation, cost

    def _tidied(self, x: np.ndarray) -> np.ndarray:
        """Turn 26.999999998 into 27, where the rows allow it."""
        program = self.problem.program
        if program.integral.all():
            return x
        rounded = np.round(x, _DECIMALS).clip(program.low, program.high) + 0.0
        tidy = np.where(np.abs(rounded - x) <= _NOISE * (1 + np.abs(x)), rounded, x)
        (violation, cost), before = program.judge(tidy), program.judge(x)[1]
        return (
            tidy if not violation and cost <= before + _NOISE * (abs(before) + program.cost_range[0]) else x
        )

    def offer_verdict(self, verdict: Verdict, source: str) -> None:
        """Take what HiGHS has made of the whole program."""
        if verdict.x is not None:
            self.offer(verdict.x, source)
        self.offer_bound(verdict.bound)

    def offer_bound(self, bound: float, doubt: float = _DOUBT) -> None:
        program, run = self.program, self.run
        if bound > _highest_cost(program) and not self.ranked:
            run.incumbent.infeasible = True
        if not math.isfinite(bound):
            return
        margin = doubt * (abs(bound - program.offset) + min(program.cost_range[0], 1))
        if _has_whole_costs(program):
            bound = program.offset + math.ceil(bound - program.offset - 1000 * margin)
        elif abs(bound - self.cost) <= margin * (1 if program.integral.all() else _NOISE / _DOUBT):
            bound = self.cost
        else:
            bound -= 1000 * margin
        if bound <= self.cost + margin:  # a bound above a solution proves only that HiGHS has erred
            run.offer_bound(float(self.problem.sign * min(bound, self.cost)) + 0.0)


def _highest_cost(program: Program) -> float:
    """Return a finite number that only a bound on an infeasible program can exceed."""
    if not program.is_linear or program.soft.any():
        return sys.float_info.max
    ends = np.where(program.linear > 0, program.high, np.where(program.linear < 0, program.low, 0))
    return min(program.offset + 2 * float(np.abs(program.linear * ends).sum()) + 1, sys.float_info.max)


def _has_whole_costs(program: Program) -> bool:
    """Say whether all costs differ from the offset by whole numbers."""
    pairs, soft = program.quadratic.tocoo(), program.with_rows(np.flatnonzero(program.soft))
    numbers = [program.linear, pairs.data, soft.soft, soft.matrix.data, soft.products.coefficient]
    numbers += [np.nan_to_num(side, posinf=0, neginf=0) for side in (soft.row_low, soft.row_high)]
    variables = np.concatenate([np.flatnonzero(program.linear), pairs.row, pairs.col])
    return bool(
        program.integral[variables].all()
        and not soft.has_real.any()
        and (np.concatenate(numbers) % 1 == 0).all()
    )
