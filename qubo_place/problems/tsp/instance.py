"""A tour's distances, and its length."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qubo_place.core.checks import as_square, checked_permutation, refuse_cells
from qubo_place.core.inputs import MetricLike, Places
from qubo_place.core.labels import Labels, TableLike, is_frame, only_counts, square_by_label
from qubo_place.core.problem import Problem
from qubo_place.distances.spaces import MatrixSpace, Space
from qubo_place.formats.tables.frames import frame_distances
from qubo_place.problems.tsp.moves import NeighbourLists, neighbour_lists

if TYPE_CHECKING:
    pass


@dataclass(frozen=True, eq=False)
class Tour:
    """The cities in order from city 0, and the length of the round trip."""

    tour: np.ndarray
    cost: float


def about_cities(places: Places) -> dict[str, str]:
    return {
        heading: text.replace("client", "city") if heading == "Distances" else text
        for heading, text in places.reading.items()
        if heading != "Sites"
    }


class TSPInstance(Problem[Tour]):
    """All of `TSP` that its methods and its formulation work on."""

    space: Space
    size: int
    symmetric: bool

    def __init__(self, distances: TableLike, *, names: Sequence[Hashable] | None = None) -> None:
        cities = None
        if is_frame(distances) and not (only_counts(distances.index) and only_counts(distances.columns)):
            places = frame_distances(distances)
            self.reading = about_cities(places)
            if places.names is None or places.names == places.site_names:
                distances, cities = places.distances, Labels.of_data("cities", places.site_names)
            else:
                distances, cities = square_by_label("distances", distances, "cities")
        if not isinstance(distances, Space):
            table = as_square("distances", distances)
            np.fill_diagonal(table, 0)
            distances = MatrixSpace(table)
        self.space, self.size, self.symmetric = distances, distances.shape[0], True
        if isinstance(distances, MatrixSpace):
            table = distances.distances
            refuse_cells(
                "distances",
                table,
                (table >= 0) & (table < 1e140),
                "a tour needs finite distances of 0 or more",
            )
            self.symmetric = np.array_equal(table, table.T)
        self._cities = (cities or Labels("cities", self.size)).named("names", names)
        self.names = self._cities.shown
        self.points: np.ndarray | None = None
        self.metric: MetricLike = None
        self.origin = ""

    @cached_property
    def distances(self) -> np.ndarray:
        """The whole matrix. From coordinates it is made on first use."""
        distances = self.space.matrix()
        np.fill_diagonal(distances, 0)
        return distances

    @cached_property
    def neighbours(self) -> NeighbourLists:
        return neighbour_lists(self.space, self.symmetric, lambda: self.distances)

    def legs(self, tour: np.ndarray) -> np.ndarray:
        """Return the distance from each stop to the next."""
        following = np.empty_like(tour)
        following[tour] = np.roll(tour, -1)
        return self.space.paired(following)[tour] * (self.size > 1)

    def lengths(self, tours: np.ndarray) -> np.ndarray:
        return self.distances[tours, np.roll(tours, -1, axis=1)].sum(axis=1)

    def visit(self, order: Iterable[int]) -> Tour:
        """Price an order of the cities.

        It is turned to start at 0, and towards the lower neighbour if it may be.
        """
        tour = checked_permutation("A tour", self._cities.indices("A tour", order), self.size)
        tour = np.roll(tour, -int(tour.argmin()))
        if self.symmetric and tour[-1] < tour[1 % self.size]:
            tour = np.roll(tour[::-1], 1)
        return Tour(tour, float(self.legs(tour).sum()))

    def defining_data(self) -> Iterable[object]:
        return self.space.defining_data()

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.array([self.legs(rng.permutation(self.size)).sum() for _ in range(count)])

    def describe(self) -> str:
        origin = f" ({self.origin})" if self.origin else ""
        return f"{'' if self.symmetric else 'asymmetric '}tour of {self.size} cities{origin}"
