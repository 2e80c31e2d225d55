"""The best so far. It is valid at every moment, so an interrupt loses nothing."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.rounds import Findings


class Solution(Protocol):
    @property
    def cost(self) -> float:
        """Infinite if a rule is broken."""


S = TypeVar("S", bound=Solution)
#: Takes a solution, a deadline, and whether this is the last call. Gives a proven bound, or None.
Prover = Callable[[S, float, bool], float | None]


class Sampled(NamedTuple):
    """What is kept of a QUBO search. The sampler, which may hold a connection, is no part of it."""

    sampler_name: str
    model: PenaltyModel
    findings: Findings
    pretuning_rounds: int = 0


@dataclass
class Incumbent(Generic[S]):
    """The best solution and bound, and the account of how they were found.

    Attributes
    ----------
    sign
        1 for a cost to be minimised, and -1 for one to be maximised.
    found_by, raw_solution
        The stage that found ``solution``, and what the first method found by itself.
    bound_is_final
        Whether a method has raised the bound as far as the problem's prover would.
    infeasible, conflict, closest
        Whether it is proven that there is no solution, rows that prove it, and the least violating one.
    offered, room
        The best of all feasible solutions, best first, and how many of them are kept.
    improvements
        The seconds and the cost of each solution that was the best so far.
    details, diagnosis
        What else a method has to show, such as a histogram; and why there is no solution.
    """

    sign: int = 1
    solution: S | None = None
    found_by: str = ""
    raw_solution: S | None = None
    bound: float | None = None
    bound_is_final: bool = False
    infeasible: bool = False
    conflict: list[Hashable] = field(default_factory=list)
    closest: S | None = None
    offered: list[S] = field(default_factory=list)
    room: int = 20
    sampled: Sampled | None = None
    improvements: list[tuple[float, float]] = field(default_factory=list)
    seconds: dict[str, float] = field(
        default_factory=lambda: dict.fromkeys(("formulating", "polishing", "bounding"), 0.0)
    )
    details: dict[str, Any] = field(default_factory=dict)
    diagnosis: str = ""

    def is_as_good_as(self, cost: float | None) -> bool:
        return self.solution is not None and cost is not None and self.sign * (self.solution.cost - cost) <= 0

    @property
    def proven(self) -> bool:
        return self.is_as_good_as(self.bound)
