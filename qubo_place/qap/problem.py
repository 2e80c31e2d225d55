"""The quadratic assignment problem, its solutions and its QUBO."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from penalties.penalty_model import MARGIN, PenaltyModel
from penalties.polynomials import NONE, Polynomials
from qubo_place.errors import InputError
from qubo_place.labels import Labels, square_by_label
from qubo_place.metrics import as_square, refuse_cells
from qubo_place.permutations import PermutationModel
from qubo_place.problem import Problem, abbreviated, checked_permutation
from qubo_place.qap import annealing
from qubo_place.runs import Method

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The QUBO has a coupling for nearly every pair of its n * n bits.
MOST_FACILITIES, MOST_IN_QUBO = 2000, 64
_SMALL = 8


def check_facilities(size: int) -> None:
    if not 1 <= size <= MOST_FACILITIES:
        raise InputError(f"Quadratic assignment takes 1 to {MOST_FACILITIES:,} facilities, got {size:,}.")


@dataclass(frozen=True, eq=False)
class Layout:
    """Each facility's location, and the cost."""

    assignment: np.ndarray
    cost: float


class QAP(Problem):
    """Give each facility a location ``p[i]``, so that the sum of ``flows[i, j] * distances[p[i],
    p[j]]`` is least.

    Both matrices are square and of one size. They need not be symmetric, and their diagonals count.
    A DataFrame's columns are matched with its rows by label, and the labels become the names.

    Examples
    --------
    >>> QAP([[0, 2], [1, 0]], [[0, 5], [3, 0]]).assign([1, 0]).cost
    11.0
    """

    name, title = "qap", "Quadratic assignment"
    table_format = "qaplib"
    flows: np.ndarray
    distances: np.ndarray
    size: int

    def __init__(
        self, flows: Any, distances: Any, *, names: Sequence[Hashable] | None = None,
        location_names: Sequence[Hashable] | None = None,
    ) -> None:  # fmt: skip
        flows, facilities = square_by_label("flows", flows, "facilities")
        distances, locations = square_by_label("distances", distances, "locations")
        self.flows, self.distances = as_square("flows", flows), as_square("distances", distances)
        self.size = len(self.flows)
        check_facilities(self.size)
        if self.flows.shape != self.distances.shape:
            raise InputError(
                f"flows and distances must be of one size, got {self.size} and {len(self.distances)}."
            )
        for name, table in (("flows", self.flows), ("distances", self.distances)):
            refuse_cells(name, table, np.abs(table) < 1e70, "it must be finite, and below 1e70")
        self._facilities = (facilities or Labels("facilities", self.size)).named("names", names)
        self._locations = (locations or Labels("locations", self.size)).named(
            "location_names", location_names
        )
        self.names, self.location_names = self._facilities.shown, self._locations.shown

    def price(self, places: np.ndarray) -> float:
        return float((self.flows * self.distances[np.ix_(places, places)]).sum())

    def assign(self, locations: Iterable[int]) -> Layout:
        """Price each facility's location."""
        ordered = self._facilities.order("An assignment", locations)
        places = checked_permutation(
            "An assignment", self._locations.indices("An assignment", ordered), self.size
        )
        return Layout(places, self.price(places))

    @property
    def formulations(self) -> Mapping[str, Callable[..., PenaltyModel]]:
        return {"qubo": LayoutModel}

    @property
    def methods(self) -> Mapping[str, Method]:
        return {"anneal": Method(annealing.anneal_layout)}

    def defining_data(self) -> Iterable[Any]:
        return self.flows, self.distances

    def suits_qubo(self) -> bool:
        return self.size <= _SMALL

    def least_seconds(self, method: str) -> float:
        if method == "qubo":
            return 0.2e-6 * self.size**4 if self.size <= MOST_IN_QUBO else 0.0
        return 0.2e-6 * self.size**2

    def repair(self, model: PenaltyModel, bits: np.ndarray) -> Layout:
        return model.solution(bits)

    def improve(self, start: Layout, deadline: float) -> Layout:
        return self.assign(annealing.descend(self, start.assignment, deadline))

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.array([self.price(rng.permutation(self.size)) for _ in range(count)])

    def describe(self) -> str:
        return f"quadratic assignment of {self.size} facilities"

    def describe_solution(self, solution: Layout) -> tuple[str, str]:
        return "Locations", abbreviated(
            [self.location_names[place] for place in solution.assignment.tolist()]
        )

    def solution_data(self, solution: Layout) -> dict[str, Any]:
        return {"assignment": solution.assignment.tolist()}

    def restore(self, data: dict[str, Any]) -> Layout:
        return self.assign(data["assignment"])

    def solution_table(self, solution: Layout) -> Iterable[Sequence[Any]]:
        locations = map(self.location_names.__getitem__, solution.assignment.tolist())
        return [("facility", "location"), *zip(self.names, locations, strict=True)]

    def writers(self) -> Mapping[str, Callable[[Any], str]]:
        from qubo_place.formats.qaplib import sln_text

        return {".sln": lambda solution: sln_text(solution.assignment, solution.cost)}

    def read_solution(self, path: str | os.PathLike[str]) -> Layout:
        """Some of QAPLIB's files list each location's facility instead.

        The cost that they state tells which.
        """
        from qubo_place.formats.qaplib import read_sln

        places, stated = read_sln(Path(path), self.size)
        direct, inverse = self.assign(places), self.assign(places.argsort())
        return inverse if inverse.cost == stated != direct.cost else direct

    def check_drawable(self) -> None:
        pass

    def draw(self, solution: Layout, ax: "Axes") -> None:
        from qubo_place.plots.layouts import draw_layout

        draw_layout(self, solution, ax)


def _centred(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Split the entries off the diagonal into a rest with sums of zero, plus a term of the row and
    of the column.
    """
    n, off = len(table), ~np.eye(len(table), dtype=bool)
    rows, columns = (table * off).sum(axis=1), (table * off).sum(axis=0)
    if n < 3:
        return table * off, 0 * rows, 0 * rows
    mean = rows.sum() / (n - 1) / 2
    by_row, by_column = (
        ((n - 1) * one + other - n * mean) / (n * (n - 2))
        for one, other in ((rows, columns), (columns, rows))
    )
    return (table - by_row[:, None] - by_column) * off, by_row, by_column


class LayoutModel(PermutationModel):
    """``x[facility, location]``. The families are ``facility`` and ``location``.

    A search centres both matrices. What that takes out of the couplings is linear on permutations.
    """

    def __init__(self, problem: QAP) -> None:
        if problem.size > MOST_IN_QUBO:
            raise InputError(
                f"The QUBO takes {MOST_IN_QUBO} facilities at most, got {problem.size}. Use the "
                "method 'anneal'."
            )
        super().__init__(problem, problem.size, ("facility", "location"))

    def _terms(self, centred: bool) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the linear terms, the couplings as a symmetric matrix over bits, and the constant."""
        flows, distances, off = self.problem.flows, self.problem.distances, 1 - np.eye(self.n)
        linear, constant = np.outer(flows.diagonal(), distances.diagonal()), 0.0
        flows, distances = flows * off, distances * off
        if centred:
            (rest, by_row, by_column), whole = _centred(flows), distances
            linear = linear + np.outer(by_row, whole.sum(axis=1)) + np.outer(by_column, whole.sum(axis=0))
            flows, (distances, by_row, by_column) = rest, _centred(whole)
            linear = linear + np.outer(rest.sum(axis=1), by_row) + np.outer(rest.sum(axis=0), by_column)
            constant = self.n * linear.mean()
            linear = linear - linear.mean(axis=0) - linear.mean(axis=1)[:, None] + linear.mean()
        couplings = np.kron(flows, distances)
        return linear.ravel(), couplings + couplings.T, constant

    def objective(self, shaping: dict[str, np.ndarray]) -> Polynomials:
        linear, couplings, constant = self._terms(
            bool(shaping) and bool(self.shaping(shaping, "centred", 1)[0])
        )
        first, second = np.nonzero(np.tril(couplings, -1))
        terms = np.append(np.arange(self.size), first), np.append(np.full(self.size, NONE), second)
        return Polynomials(
            np.array([constant]),
            np.zeros(len(terms[0]), np.int64),
            *terms,
            np.append(linear, couplings[first, second]),
        )

    def centring(self) -> tuple[dict[str, np.ndarray], float]:
        linear, couplings, _ = self._terms(True)
        return {"centred": np.ones(1)}, float(
            np.sqrt((linear**2).mean() + self.n * (couplings**2).mean())
        ) or 1.0

    def default_weights(self) -> dict[str, float]:
        """Return weights under which any violation outweighs the objective's whole range."""
        reach = np.abs(self.problem.flows).sum() * np.abs(self.problem.distances).max()
        negative = min(self.problem.flows.min(), self.problem.distances.min()) < 0
        return (
            super().default_weights()
            if negative
            else dict.fromkeys(self.families, MARGIN * float(reach) or 1.0)
        )

    def permutation_costs(self, places: np.ndarray) -> np.ndarray:
        return np.array([self.problem.price(row) for row in places])

    def solution(self, bits: np.ndarray) -> Layout:
        return self.problem.assign(self.closest(bits))
