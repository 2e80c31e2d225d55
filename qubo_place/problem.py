"""What `solve`, `tune` and the CLI need of a problem."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from penalties.model import one_of
from penalties.penalty_model import PenaltyModel
from penalties.search import Findings

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Problem(ABC):
    """A problem that can be written as a QUBO. Its solutions have a ``cost``."""

    name: ClassVar[str]
    maximizing = False

    @property
    @abstractmethod
    def formulations(self) -> Mapping[str, Callable[..., PenaltyModel]]:
        """Each QUBO method's name, and what builds its model from this problem. The first is the default."""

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

    def choose_method(self) -> str:
        """Pick the method for ``"auto"``."""
        return next(iter(self.formulations))

    @abstractmethod
    def polish(self, model: PenaltyModel, findings: Findings, deadline: float) -> Any:
        """Return the best solution that repair and local search make of the samples, or None."""

    def lower_bound(self, solution: Any, deadline: float) -> float | None:
        """Return a proven bound on the optimum, if this problem has one."""
        return None

    @abstractmethod
    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw ``count`` candidate solutions uniformly, and return the feasible ones' costs."""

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
    def solution_table(self, solution: Any) -> Iterable[Sequence[Any]]:
        """Return the solution as a header, followed by rows."""

    def check_drawable(self) -> None:
        """Raise `ValueError` unless `draw` can work."""
        raise ValueError(
            "This problem has no picture. Plot the search with `qubo-place tune --plot` instead."
        )

    def draw(self, solution: Any, ax: "Axes") -> None:
        """Draw a solution."""
        self.check_drawable()

    def __repr__(self) -> str:
        return f"<{self.describe()}>"


def abbreviated(items: Sequence[Any], most: int = 30) -> str:
    """Join items with commas, and count those that are left out."""
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most} more" if len(items) > most else "")
