"""The travelling salesman problem: its constructors, and which methods it has."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from qubo_place.core.errors import InputError
from qubo_place.core.files import PathLike
from qubo_place.core.inputs import MetricLike, Network, Places
from qubo_place.core.labels import Labels, TableLike, is_frame
from qubo_place.core.options import ProblemOptions
from qubo_place.core.problem import Formulations, Methods, by_name
from qubo_place.distances.metrics import as_points
from qubo_place.distances.paths import as_places
from qubo_place.distances.spaces import space_of
from qubo_place.formats import tsplib
from qubo_place.formats.tables.frames import frame_points
from qubo_place.problems.tsp.annealing import AnnealTour, descend
from qubo_place.problems.tsp.instance import Tour, TSPInstance, about_cities
from qubo_place.problems.tsp.presenter import TourPresenter
from qubo_place.problems.tsp.qubo import TourModel
from qubo_place.problems.tsp.ring import Ring

if TYPE_CHECKING:
    pass

# Up to this many cities, the QUBO ends within about a second.
_SMALL = 12


class TSP(TSPInstance):
    """Visit every city once and return, by the shortest way.

    ``distances[i, j]`` leads from i to j. It must be finite, and need not be symmetric. A DataFrame's
    columns are matched with its rows by label, and the labels become the names. The methods are ``qubo``,
    ``anneal`` and ``ring``, and a solution is a `Tour`.

    Examples
    --------
    >>> TSP.from_points([[0, 0], [3, 0], [3, 4]]).visit([2, 0, 1]).cost
    12.0
    """

    name, title = "tsp", "Travelling salesman"

    @classmethod
    def from_points(
        cls, points: TableLike, *, metric: MetricLike = None, names: Sequence[Hashable] | None = None
    ) -> Self:
        """Build from a row of coordinates for each city. Metrics and frames are as for `KMedian`."""
        reading: dict[str, str] = {}
        cities: Any = names
        if is_frame(points):
            places = frame_points(points, metric)
            cities = Labels.of_data("cities", places.names, points.index).named("names", names)
            points, metric, reading = places.points, places.metric, about_cities(places)
        metric = metric or "euclidean"
        points = as_points("points", points, metric)
        space, origin = space_of(points, points, metric)
        problem = cls(space, names=cities)
        problem.points, problem.metric, problem.origin, problem.reading = points, metric, origin, reading
        return problem

    @classmethod
    def from_input(cls, found: Places | Network, options: ProblemOptions) -> Self:
        places = as_places(found)
        if places.distances is None and places.sites is None:
            problem = cls.from_points(places.points, metric=places.metric, names=places.names)
        elif places.distances is not None and places.names == places.site_names:
            problem = cls(places.distances, names=places.names)
            problem.points, problem.metric = places.points, places.metric
        else:
            raise InputError("A tour needs one set of places, and here the clients differ from the sites.")
        problem.reading = about_cities(places)
        return problem

    @property
    def formulations(self) -> Formulations:
        return {"qubo": TourModel}

    @property
    def methods(self) -> Methods:
        return by_name(AnnealTour, Ring)

    @property
    def presenter(self) -> TourPresenter:
        return TourPresenter(self)

    def auto_methods(self) -> list[str]:
        return ["qubo", "anneal"] if self.size <= _SMALL else ["anneal"]

    def read_start(self, start: Any) -> Tour:
        return self.visit(getattr(start, "tour", start))

    def improve(self, start: Tour, deadline: float) -> Tour:
        return self.visit(descend(self, start.tour, deadline))

    def read_solution(self, path: PathLike) -> Tour:
        """Read a TSPLIB ``.tour`` file, and price it."""
        return self.visit(tsplib.read_tour(Path(path), self.size))
