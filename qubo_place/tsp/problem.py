"""The travelling salesman problem and its solutions."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from penalties.penalty_model import PenaltyModel
from qubo_place.errors import InputError
from qubo_place.formats import tsplib
from qubo_place.formats.tables.frames import frame_distances, frame_points
from qubo_place.formats.tables.sources import is_frame
from qubo_place.inputs import Network, Places
from qubo_place.labels import Labels, only_counts, square_by_label
from qubo_place.metrics import as_points, as_square, refuse_cells
from qubo_place.problem import Problem, abbreviated, checked_permutation
from qubo_place.runs import Method
from qubo_place.spaces import MatrixSpace, Space, space_of
from qubo_place.tsp import annealing, ring
from qubo_place.tsp.moves import Roads, roads_of
from qubo_place.tsp.qubo import MOST_CITIES, TourModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Up to this many cities, the QUBO ends within about a second.
_SMALL = 12


@dataclass(frozen=True, eq=False)
class Tour:
    """The cities in order from city 0, and the length of the round trip."""

    tour: np.ndarray
    cost: float


def _about_cities(places: Places) -> dict[str, str]:
    return {
        heading: text.replace("client", "city") if heading == "Distances" else text
        for heading, text in places.reading.items()
        if heading != "Sites"
    }


class TSP(Problem):
    """Visit every city once and return, by the shortest way.

    ``distances[i, j]`` leads from i to j. It must be finite, and need not be symmetric. A DataFrame's
    columns are matched with its rows by label, and the labels become the names.

    Examples
    --------
    >>> TSP.from_points([[0, 0], [3, 0], [3, 4]]).visit([2, 0, 1]).cost
    12.0
    """

    name, title = "tsp", "Travelling salesman"
    space: Space
    size: int
    symmetric: bool

    def __init__(self, distances: Any, *, names: Sequence[Hashable] | None = None) -> None:
        cities = None
        if is_frame(distances) and not (only_counts(distances.index) and only_counts(distances.columns)):
            places = frame_distances(distances)
            self.reading = _about_cities(places)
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
        self.metric: Any = None
        self.origin = ""

    @classmethod
    def from_points(
        cls, points: Any, *, metric: Any = None, names: Sequence[Hashable] | None = None
    ) -> "TSP":
        """Build from a row of coordinates for each city. Metrics and frames are as for `KMedian`."""
        reading: dict[str, str] = {}
        cities: Any = names
        if is_frame(points):
            places = frame_points(points, metric)
            cities = Labels.of_data("cities", places.names, points.index).named("names", names)
            points, metric, reading = places.points, places.metric, _about_cities(places)
        metric = metric or "euclidean"
        points = as_points("points", points, metric)
        space, origin = space_of(points, points, metric)
        problem = cls(space, names=cities)
        problem.points, problem.metric, problem.origin, problem.reading = points, metric, origin, reading
        return problem

    @classmethod
    def from_input(cls, found: Places | Network) -> "TSP":
        places = found.places() if isinstance(found, Network) else found
        if places.distances is None and places.sites is None:
            problem = cls.from_points(places.points, metric=places.metric, names=places.names)
        elif places.distances is not None and places.names == places.site_names:
            problem = cls(places.distances, names=places.names)
            problem.points, problem.metric = places.points, places.metric
        else:
            raise InputError("A tour needs one set of places, and here the clients differ from the sites.")
        problem.reading = _about_cities(places)
        return problem

    @cached_property
    def distances(self) -> np.ndarray:
        """The whole matrix. From coordinates it is made on first use."""
        distances = self.space.matrix()
        np.fill_diagonal(distances, 0)
        return distances

    @cached_property
    def roads(self) -> Roads:
        return roads_of(self)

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

    @property
    def formulations(self) -> Mapping[str, Callable[..., PenaltyModel]]:
        return {"qubo": TourModel}

    @property
    def methods(self) -> Mapping[str, Method]:
        return {"anneal": Method(annealing.anneal_tour), "ring": Method(ring.ring, polished=True)}

    def defining_data(self) -> Iterable[Any]:
        return self.space.defining_data()

    def suits_qubo(self) -> bool:
        return self.size <= _SMALL

    def least_seconds(self, method: str) -> float:
        if method == "qubo":
            return 0.5e-6 * self.size**3 if self.size <= MOST_CITIES else 0.0
        if isinstance(self.space, MatrixSpace):
            return 1e-8 * self.size**2
        return 1e-6 * self.size * (11 if method == "anneal" else 5)

    def repair(self, model: PenaltyModel, bits: np.ndarray) -> Tour:
        return model.solution(bits)

    def improve(self, start: Tour, deadline: float) -> Tour:
        return self.visit(annealing.descend(self, start.tour, deadline))

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.array([self.legs(rng.permutation(self.size)).sum() for _ in range(count)])

    def describe(self) -> str:
        origin = f" ({self.origin})" if self.origin else ""
        return f"{'' if self.symmetric else 'asymmetric '}tour of {self.size} cities{origin}"

    def describe_solution(self, solution: Tour) -> tuple[str, str]:
        return "Tour", abbreviated([self.names[city] for city in solution.tour.tolist()])

    def solution_data(self, solution: Tour) -> dict[str, Any]:
        return {
            "tour": solution.tour.tolist(),
            "names": [str(self.names[city]) for city in solution.tour.tolist()],
        }

    def restore(self, data: dict[str, Any]) -> Tour:
        return self.visit(data["tour"])

    def solution_table(self, solution: Tour) -> Iterable[Sequence[Any]]:
        yield "stop", "city", "distance to next"
        names = map(self.names.__getitem__, solution.tour.tolist())
        yield from zip(range(1, self.size + 1), names, self.legs(solution.tour).tolist(), strict=True)

    def writers(self) -> Mapping[str, Callable[[Any], str]]:
        return {".tour": lambda solution: tsplib.tour_text(solution.tour, solution.cost)}

    def read_solution(self, path: str | os.PathLike[str]) -> Tour:
        return self.visit(tsplib.read_tour(Path(path), self.size))

    def check_drawable(self) -> None:
        pass

    def draw(self, solution: Tour, ax: "Axes") -> None:
        from qubo_place.plots.tours import draw_tour

        draw_tour(self, solution, ax)
