"""What a method is given, and what it has found so far."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from samplers.compiler import clock


@dataclass
class Run:
    """One call of a method. It is valid at every moment, so an interrupt loses nothing.

    Attributes
    ----------
    timed
        Whether the time until the deadline is to be used in full. Otherwise it only cuts work short.
    sign
        1 for a cost to be minimised, and -1 for one to be maximised.
    improvements
        The seconds and the cost of each solution that was the best so far.
    details
        What else the method has to show, such as a histogram.
    diagnosis
        Why there is no solution, if there is none.
    """

    seed: int
    threads: int
    started: float
    deadline: float = math.inf
    timed: bool = False
    sign: int = 1
    prover: Callable[[Any, float, bool], float | None] = lambda *_: None
    target: float | None = None
    stop_early: bool = True
    on_progress: Callable[[float | None, float | None], Any] | None = None
    best: Any = None
    bound: float | None = None
    improvements: list[tuple[float, float]] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    diagnosis: str = ""

    def offer(self, solution: Any) -> bool:
        """Keep a solution if it is feasible and the best so far, and say whether it was."""
        better = (
            solution is not None
            and math.isfinite(solution.cost)
            and (self.best is None or self.sign * (solution.cost - self.best.cost) < 0)
        )
        if better:
            self.best = solution
            self.improvements.append((clock() - self.started, solution.cost))
        self.report()
        return better

    def report(self, share: float | None = None) -> None:
        """Tell the caller the best cost, and the share of the budget that is spent, if that is known."""
        if self.on_progress is not None:
            if self.timed:
                share = min(1.0, max(share or 0, (clock() - self.started) / (self.deadline - self.started)))
            self.on_progress(None if self.best is None else self.best.cost, share)

    def spend(self, stage: str, since: float) -> None:
        """Count the time since a reading of the clock towards a stage."""
        self.seconds[stage] = self.seconds.get(stage, 0.0) + clock() - since

    def prove(self, last: bool) -> None:
        """Bring the bound up to date. Before the ``last`` call, only if it could end the run."""
        if self.best is not None and not self.proven and (last or self.stop_early):
            began = clock()
            self.offer_bound(self.prover(self.best, self.deadline, last))
            self.spend("bounding", began)

    def offer_bound(self, bound: float | None) -> None:
        if bound is not None and (self.bound is None or self.sign * (bound - self.bound) > 0):
            self.bound = bound

    def repeats(self, most: float) -> Iterator[int]:
        """Count from 0, at least once, until ``most`` or the end of the run."""
        number = 0
        while not number or (number < most and not self.over):
            yield number
            number += 1
            self.report(min(1.0, number / most))

    @property
    def proven(self) -> bool:
        """Whether the best solution meets the bound."""
        return self._meets(self.bound)

    @property
    def satisfied(self) -> bool:
        """Whether there is no reason to look for a better solution."""
        return (self.stop_early and self.proven) or self._meets(self.target)

    @property
    def enough(self) -> float | None:
        """The energy at which a method may stop: the target or the bound, as a cost to be minimised."""
        goals = (self.target, self.bound if self.stop_early else None)
        return max((self.sign * goal for goal in goals if goal is not None), default=None)

    @property
    def over(self) -> bool:
        return self.satisfied or clock() >= self.deadline

    def _meets(self, cost: float | None) -> bool:
        return self.best is not None and cost is not None and self.sign * (self.best.cost - cost) <= 0


class Method(NamedTuple):
    """A method that needs no QUBO: ``function(problem, run, **options)`` offers solutions to the run."""

    function: Callable[..., None]
    polished: bool = False
