"""A tour in words, tables, TSPLIB's format and a picture."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.core.presenter import Presenter, Table
from qubo_place.core.text import abbreviated
from qubo_place.display.figures import add_points, literal
from qubo_place.display.maps import on_page
from qubo_place.formats import tsplib
from qubo_place.problems.tsp.instance import Tour, TSPInstance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 30


def draw_cities(problem: TSPInstance, ax: "Axes") -> np.ndarray:
    cities = on_page(ax, problem.points, problem.metric, lambda: problem.distances)
    add_points(
        ax,
        cities,
        s=np.clip(2000 / problem.size, 0.3, 22),
        color="0.15",
        linewidths=0,
        zorder=3,
        rasterized=problem.size > 10_000,
    )
    return cities


def closed(points: np.ndarray) -> np.ndarray:
    return np.vstack([points, points[:1]]).T


class TourPresenter(Presenter[TSPInstance, Tour]):
    def headline(self, solution: Tour) -> tuple[str, str]:
        return "Tour", abbreviated([self.problem.names[city] for city in solution.tour.tolist()])

    def to_data(self, solution: Tour) -> dict[str, Any]:
        return {
            "tour": solution.tour.tolist(),
            "names": [str(self.problem.names[city]) for city in solution.tour.tolist()],
        }

    def from_data(self, data: dict[str, Any]) -> Tour:
        return self.problem.visit(data["tour"])

    def table(self, solution: Tour) -> Table:
        yield "stop", "city", "distance to next"
        names = map(self.problem.names.__getitem__, solution.tour.tolist())
        yield from zip(
            range(1, self.problem.size + 1), names, self.problem.legs(solution.tour).tolist(), strict=True
        )

    def writers(self) -> Mapping[str, Callable[[Tour], str]]:
        return {".tour": lambda solution: tsplib.tour_text(solution.tour, solution.cost)}

    def why_no_picture(self) -> None:
        return None

    def draw(self, solution: Tour, ax: "Axes") -> None:
        problem = self.problem
        cities = draw_cities(problem, ax)
        ax.plot(*closed(cities[solution.tour]), linewidth=np.clip(40 / problem.size**0.5, 0.3, 1.4))
        for name, place in zip(problem.names, cities, strict=True) if problem.size <= _MOST_LABELS else ():
            ax.annotate(literal(name), place, xytext=(4, 4), textcoords="offset points", fontsize="small")
