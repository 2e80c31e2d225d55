"""What `solve`, `tune` and the CLI need of a problem."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from penalties.model import one_of
from penalties.penalty_model import PenaltyModel
from qubo_place.errors import InputError
from qubo_place.runs import Method

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_GUESSES_AT_ONCE = 256

Prover = Callable[[Any, float, bool], float | None]


class Problem(ABC):
    """A problem that can be written as a QUBO, and may have methods of its own.

    Its solutions have a ``cost``.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    maximizing = False
    #: The format that a delimited file is read in, for this problem.
    table_format = "table"
    #: Headings and lines for the summary, which say what in the input was read as what.
    reading: Mapping[str, str] = {}

    @classmethod
    def from_input(cls, found: Any) -> "Problem":
        """Build from the `Places` or `Network` of a file. Further keywords become options of `read`."""
        raise InputError(f"This file cannot be read as {cls.name}.")

    @property
    @abstractmethod
    def formulations(self) -> Mapping[str, Callable[..., PenaltyModel]]:
        """Each QUBO method's name, and what builds its model from this problem. The first is the default."""

    @property
    def methods(self) -> Mapping[str, Method]:
        """The methods that need no QUBO."""
        return {}

    @abstractmethod
    def defining_data(self) -> Iterable[Any]:
        """Yield the arrays and plain values that tell this problem from any other of its kind."""

    @property
    def sign(self) -> int:
        """The factor that makes a lower cost a better one."""
        return -1 if self.maximizing else 1

    def digest(self) -> str:
        """Return a fingerprint that is the same in every process."""
        digest = hashlib.sha256(self.name.encode())
        for item in self.defining_data():
            if isinstance(item, np.ndarray):
                digest.update(np.ascontiguousarray(item, np.float64).data)
            digest.update(repr(getattr(item, "shape", None) or item).encode())
        return digest.hexdigest()

    def formulate(self, method: str | None = None, **options: Any) -> PenaltyModel:
        """Write the problem as a penalty model."""
        method = next(iter(self.formulations)) if method is None else method
        one_of("method", method, self.formulations)
        return self.formulations[method](self, **options)

    def formulate_for_search(
        self, method: str, learns_prices: bool, inequalities: str | None = None
    ) -> PenaltyModel:
        """Return the form that `solve` samples, which may lean on prices if they are learnt."""
        if inequalities is not None:
            raise ValueError(
                "inequalities applies to general models alone. This problem's own need no encoding."
            )
        return self.formulate(method)

    def choose_formulation(self, for_hardware: bool = False) -> str:
        """Pick the QUBO method for ``"auto"``: the best, or for hardware the one with the fewest
        variables.
        """
        return next(iter(self.formulations))

    def suits_qubo(self) -> bool:
        """Say whether ``"auto"`` should try a QUBO before ``"anneal"``, if there is such a method."""
        return True

    def least_seconds(self, method: str) -> float:
        """Estimate the time to a method's first answer. It is 0 if the method will refuse the size."""
        return 0.0

    def repair(self, model: PenaltyModel, bits: np.ndarray) -> Any:
        """Return what `improve` can start from, given a sample that need not be feasible; or None."""
        return None

    def improve(self, start: Any, deadline: float) -> Any:
        """Return the solution that local search makes of a solution, or of what `repair` returned."""
        return start

    def prover(self) -> Prover:
        """Return what gives a proven bound on the optimum, or None.

        It is called with a solution, a deadline, and whether this is the last call.
        """
        return lambda *_: None

    @abstractmethod
    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw ``count`` candidate solutions uniformly, and return the feasible ones' costs."""

    def guesses(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """As `random_costs`, a part at a time."""
        parts = (
            self.random_costs(min(_GUESSES_AT_ONCE, count - done), rng)
            for done in range(0, count, _GUESSES_AT_ONCE)
        )
        return np.concatenate([np.empty(0), *parts])

    @abstractmethod
    def describe(self) -> str:
        """Say in one line what the problem is."""

    @abstractmethod
    def describe_solution(self, solution: Any) -> tuple[str, str]:
        """Return a heading, and the solution in one line."""

    @abstractmethod
    def solution_data(self, solution: Any) -> dict[str, Any]:
        """Return the solution as plain data for JSON."""

    @abstractmethod
    def restore(self, data: dict[str, Any]) -> Any:
        """Undo `solution_data`, as far as `draw` needs."""

    @abstractmethod
    def solution_table(self, solution: Any) -> Iterable[Sequence[Any]]:
        """Return the solution as a header, followed by rows."""

    def read_solution(self, path: str | os.PathLike[str]) -> Any:
        """Read a solution in one of the formats of `writers`, and price it."""
        raise InputError(f"There is no format of solutions to read for {self.name}.")

    def writers(self) -> Mapping[str, Callable[[Any], str]]:
        """Return, for each suffix besides those of tables, what writes a solution as text."""
        return {}

    def check_drawable(self) -> None:
        """Raise `ValueError` unless `draw` can work."""
        raise ValueError(
            "This problem has no picture. Plot the search with `qubo-place tune --plot` instead."
        )

    def can_draw(self) -> bool:
        try:
            self.check_drawable()
        except ValueError:
            return False
        return True

    def draw(self, solution: Any, ax: "Axes") -> None:
        """Draw a solution."""
        self.check_drawable()

    def __repr__(self) -> str:
        return f"<{self.describe()}>"


def abbreviated(items: Sequence[Any], most: int = 30) -> str:
    """Join items with commas, and count those that are left out."""
    shown = list(map(str, items[:most]))
    return ("; " if any("," in item for item in shown) else ", ").join(shown) + (
        f" and {len(items) - most} more" if len(items) > most else ""
    )


def checked_permutation(name: str, order: Iterable[int], size: int) -> np.ndarray:
    values = np.array(order if isinstance(order, np.ndarray) else list(order))
    if values.dtype.kind not in "iu" or not np.array_equal(np.sort(values), np.arange(size)):
        raise InputError(
            f"{name} must hold each index from 0 to {size - 1} once, got {abbreviated(values.tolist(), 8)}."
        )
    return values.astype(np.int64)
