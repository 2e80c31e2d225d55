"""What every problem is."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar, Generic, NamedTuple

import numpy as np

from penalties.encoding.penalty_model import PenaltyModel
from qubo_place.core.checks import one_of
from qubo_place.core.errors import InputError, as_input_errors
from qubo_place.core.formulation import Formulation
from qubo_place.core.incumbent import Prover, S
from qubo_place.core.inputs import Network, Places
from qubo_place.core.method import Method
from qubo_place.core.options import ProblemOptions
from qubo_place.core.presenter import Presenter
from qubo_place.core.text import number

_GUESSES_AT_ONCE = 256

Formulations = Mapping[str, type[Formulation]]
Methods = Mapping[str, type[Method]]


def by_name(*methods: type[Method]) -> Methods:
    return {method.name: method for method in methods}


class Breach(NamedTuple):
    """By how much a row is missed, and what that costs: infinitely much, if the row is hard."""

    row: Hashable
    amount: float
    cost: float

    def __str__(self) -> str:
        cost = f" at a cost of {number(self.cost)}" if self.cost < math.inf else ""
        return f"{self.row} by {number(self.amount)}{cost}"


class Problem(ABC, Generic[S]):
    """A problem whose solutions, of the type ``S``, have a ``cost``.

    A subclass has `formulations`, `methods` or both. For one that a `Model` states, subclass `ModelProblem`.

    Attributes
    ----------
    name, title
        What ``--problem`` takes, and what a report is headed with.
    options, reads
        The `ProblemOptions` and the kinds of input that `from_input` takes: `Places`, `Network`, or
        `pathlib.Path` to read the file itself.
    maximizing
        Whether a higher cost is better.
    first_share
        The most of a time limit that the first of several `auto_methods` gets.
    table_format
        The format that a delimited file is read in.
    reading
        Headings and lines for the summary, which say what in the input was read as what.
    """

    name: ClassVar[str]
    title: ClassVar[str] = "Problem"
    options: ClassVar[type[ProblemOptions]] = ProblemOptions
    reads: ClassVar[tuple[type, ...]] = (Places, Network)
    table_format: ClassVar[str] = "table"
    first_share: ClassVar[float] = 0.5
    maximizing = False
    reading: Mapping[str, str] = {}

    @classmethod
    def from_input(cls, found: Any, options: Any) -> "Problem[S]":
        """Build from what a file holds, which is one of ``reads``, and an instance of ``options``."""
        raise InputError(f"The problem {cls.name} cannot be read from a file.")

    @abstractmethod
    def describe(self) -> str:
        """Say in one line what the problem is."""

    @abstractmethod
    def defining_data(self) -> Iterable[object]:
        """Yield the arrays and plain values that tell this problem from any other of its kind."""

    @abstractmethod
    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw ``count`` candidate solutions uniformly, and return the feasible ones' costs."""

    @property
    def formulations(self) -> Formulations:
        """The QUBO methods, by name. The first is the default."""
        return {}

    @property
    def methods(self) -> Methods:
        """The methods that need no QUBO, by name."""
        return {}

    @property
    def presenter(self) -> Presenter[Any, S]:
        return Presenter(self)

    def best_formulation(self, for_hardware: bool = False) -> str:
        """Name the QUBO method that suits this size, or for hardware the one with the fewest variables."""
        if not self.formulations:
            raise InputError(
                f"The problem {self.name} has no QUBO. Its methods are: {', '.join(self.methods)}."
            )
        return next(iter(self.formulations))

    def auto_methods(self) -> list[str]:
        """Name the methods that ``"auto"`` runs, one after the other."""
        return [*self.formulations, *self.methods][:1]

    def improve(self, start: S, deadline: float) -> S | None:
        """Return what local search makes of a solution, or of what a formulation's ``repair`` returned.

        ``deadline`` is a reading of ``time.perf_counter``, less the time spent on compiling.
        """
        return start

    def read_start(self, start: Any) -> S | None:
        """Price the ``start`` that a user gave. None means that it is only a part of a solution."""
        raise InputError(f"The problem {self.name} takes no start.")

    def breaches(self, solution: S) -> list[Breach]:
        """Return the rows that a solution breaks, soft ones included."""
        return []

    def closest_sample(self, model: PenaltyModel, bits: np.ndarray) -> S | None:
        """Return the least violating of some samples, none of which is feasible."""
        return None

    def prover(self) -> Prover[S] | None:
        """Return what bounds the optimum during one run, if anything does.

        It takes the best solution, a deadline, and whether this is the last call, and gives a bound or None.
        """
        return None

    def formulate(self, method: str | None = None, **options: object) -> PenaltyModel:
        """Write the problem as a penalty model, by one of its `formulations`."""
        method = next(iter(self.formulations), "qubo") if method is None else method
        one_of("method", method, self.formulations)
        with as_input_errors():
            return self.formulations[method](self, **options)  # type: ignore[arg-type]

    @property
    def sign(self) -> int:
        """The factor that makes a lower cost a better one."""
        return -1 if self.maximizing else 1

    def __repr__(self) -> str:
        return f"<{self.describe()}>"


def digest_of(problem: Problem[S]) -> str:
    """Return a fingerprint that is the same in every process."""
    digest = hashlib.sha256(problem.name.encode())
    for item in problem.defining_data():
        if isinstance(item, np.ndarray):
            digest.update(np.ascontiguousarray(item, np.float64).data)
        digest.update(repr(getattr(item, "shape", None) or item).encode())
    return digest.hexdigest()


def best_guess(problem: Problem[S], count: int, seed: int) -> tuple[float | None, int]:
    """Return the best cost among so many uniform guesses, and how many of them were feasible."""
    rng, sizes = np.random.default_rng(seed), np.diff([*range(0, count, _GUESSES_AT_ONCE), count]).tolist()
    costs = problem.sign * np.concatenate([np.empty(0), *(problem.random_costs(size, rng) for size in sizes)])
    return problem.sign * float(costs.min()) if len(costs) else None, len(costs)
