"""How solutions are shown and stored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from qubo_place.core.incumbent import S
from qubo_place.core.method import P
from qubo_place.core.text import abbreviated

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Table = Iterable[Sequence[object]]


class Presenter(Generic[P, S]):
    """Shows a problem's solutions. This one lists the fields of a dataclass, and draws nothing."""

    def __init__(self, problem: P) -> None:
        self.problem = problem

    def to_data(self, solution: S) -> dict[str, Any]:
        """Return plain data for JSON."""
        return {name: np.asarray(value).tolist() for name, value in vars(solution).items() if name != "cost"}

    def from_data(self, data: dict[str, Any]) -> S:
        """Undo `to_data`. ``--start`` needs this, and `draw` in the report of a comparison."""
        raise NotImplementedError

    def table(self, solution: S) -> Table:
        """Return a header, followed by rows."""
        return [("field", "value"), *self.to_data(solution).items()]

    def headline(self, solution: S) -> tuple[str, str]:
        """Return a heading, and the solution in one line."""
        return "Solution", abbreviated(
            [f"{name} = {value}" for name, value in self.to_data(solution).items()]
        )

    def writers(self) -> Mapping[str, Callable[[S], str]]:
        """Return, for each suffix besides those of tables, what writes a solution as text."""
        return {}

    def why_no_picture(self) -> str | None:
        """Return None if `draw` can work."""
        return "This problem has no picture. Plot the search with `qubo-place tune --plot` instead."

    def draw(self, solution: S, ax: "Axes") -> None:
        """Draw on matplotlib axes."""
        raise NotImplementedError
