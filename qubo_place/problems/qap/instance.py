"""Flows and distances, and the cost of a layout."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from qubo_place.core.checks import as_square, checked_permutation, refuse_cells
from qubo_place.core.errors import InputError
from qubo_place.core.labels import Labels, TableLike, square_by_label
from qubo_place.core.problem import Problem

if TYPE_CHECKING:
    pass

MOST_FACILITIES = 2000


@dataclass(frozen=True, eq=False)
class Layout:
    """Each facility's location, and the cost."""

    assignment: np.ndarray
    cost: float


class QAPInstance(Problem[Layout]):
    """All of `QAP` that its method and its formulation work on."""

    flows: np.ndarray
    distances: np.ndarray
    size: int

    def __init__(
        self,
        flows: TableLike,
        distances: TableLike,
        *,
        names: Sequence[Hashable] | None = None,
        location_names: Sequence[Hashable] | None = None,
    ) -> None:
        flows, facilities = square_by_label("flows", flows, "facilities")
        distances, locations = square_by_label("distances", distances, "locations")
        self.flows, self.distances = as_square("flows", flows), as_square("distances", distances)
        self.size = len(self.flows)
        if self.size > MOST_FACILITIES:
            raise InputError(
                f"Quadratic assignment takes 1 to {MOST_FACILITIES:,} facilities, got {self.size:,}."
            )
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

    def defining_data(self) -> Iterable[object]:
        return self.flows, self.distances

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.array([self.price(rng.permutation(self.size)) for _ in range(count)])

    def describe(self) -> str:
        return f"quadratic assignment of {self.size} facilities"
