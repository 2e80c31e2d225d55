"""What a method works within."""

import math
from bisect import insort
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Generic

from qubo_place.core.budget import Budget
from qubo_place.core.incumbent import Incumbent, Prover, S
from samplers.support.clock import clock
from samplers.support.threads import thread_count


@dataclass(frozen=True)
class Run(Generic[S]):
    """What a `Method` is handed: a ``seed``, a ``budget``, and the best so far, as ``incumbent``.

    A method calls `offer` with each solution that it finds, and returns once `over` is true or its own
    work is done. `repeats` is the usual loop for that.
    """

    seed: int
    num_threads: int | None
    budget: Budget
    incumbent: Incumbent[S] = field(default_factory=Incumbent)
    stage: str = ""
    start: Any = None  # as the user gave it
    prover: Prover[S] | None = None
    on_progress: Callable[[float | None, float | None], object] | None = None

    @property
    def threads(self) -> int:
        return thread_count(self.num_threads)

    @property
    def best(self) -> S | None:
        return self.incumbent.solution

    @property
    def solution(self) -> S:
        """As `best`, once a feasible solution has been offered."""
        assert self.best is not None
        return self.best

    @property
    def deadline(self) -> float:
        return self.budget.deadline

    @property
    def satisfied(self) -> bool:
        """Whether there is no reason to look for a better solution."""
        return (self.budget.stop_early and self.incumbent.proven) or self.incumbent.is_as_good_as(
            self.budget.target
        )

    @property
    def over(self) -> bool:
        return self.satisfied or self.budget.seconds_left <= 0

    @property
    def target_energy(self) -> float | None:
        """The cost, as one to be minimised, that would satisfy."""
        goals = (self.budget.target, self.incumbent.bound if self.budget.stop_early else None)
        return max((self.incumbent.sign * goal for goal in goals if goal is not None), default=None)

    def offer(self, solution: S | None) -> bool:
        """Keep a solution if its cost is finite and the best so far, and say whether it was."""
        kept, better = self.incumbent, False
        if solution is not None and math.isfinite(solution.cost):
            insort(kept.offered, solution, key=lambda own: kept.sign * own.cost)
            del kept.offered[kept.room :]
            if better := not kept.is_as_good_as(solution.cost):
                kept.solution, kept.found_by = solution, self.stage
                kept.improvements.append((clock() - self.budget.started, solution.cost))
        self.report()
        return better

    def offer_optimum(self, solution: S | None) -> None:
        """Offer a solution than which none is better."""
        self.offer(solution)
        self.offer_bound(None if self.best is None else self.best.cost)

    def offer_bound(self, bound: float | None) -> None:
        """Keep a proven bound on the optimum, if it is the tightest so far."""
        kept = self.incumbent
        if bound is not None and (kept.bound is None or kept.sign * (bound - kept.bound) > 0):
            kept.bound = bound

    def prove(self, last: bool = False) -> None:
        """Bring the bound up to date. Before the ``last`` call, only if it could end the run."""
        if (
            self.prover
            and self.best is not None
            and not self.incumbent.proven
            and (last or self.budget.stop_early)
        ):
            with self.timing("bounding"):
                self.offer_bound(self.prover(self.best, self.deadline, last))

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = clock()
        yield
        self.incumbent.seconds[stage] += clock() - began

    def report(self, share: float | None = None) -> None:
        """Tell the caller the best cost, and the share of the budget that is spent, if that is known."""
        if self.on_progress is not None:
            share = max(share or 0, self.budget.spent(0)) if self.budget.uses_all_time else share
            self.on_progress(None if self.best is None else self.best.cost, share)

    def repeats(self, usual: float, asked: float | None = None) -> Iterator[int]:
        """Count from 0, at least once: as often as ``asked``, or until a time limit, or as is ``usual``."""
        budget = self.budget.with_work(usual, asked)
        for number in count():
            yield number
            self.report(budget.spent(number + 1))
            if number + 1 >= budget.work or self.over:
                return
