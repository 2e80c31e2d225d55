"""A layout in words, tables and QAPLIB's format, and drawn with its heaviest flows."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.core.presenter import Presenter, Table
from qubo_place.core.text import abbreviated
from qubo_place.display.figures import add_lines, add_points, literal
from qubo_place.display.maps import flattened
from qubo_place.formats.qaplib import sln_text
from qubo_place.problems.qap.instance import Layout, QAPInstance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 60


class LayoutPresenter(Presenter[QAPInstance, Layout]):
    def headline(self, solution: Layout) -> tuple[str, str]:
        return "Locations", abbreviated(
            [self.problem.location_names[place] for place in solution.assignment.tolist()]
        )

    def from_data(self, data: dict[str, Any]) -> Layout:
        return self.problem.assign(data["assignment"])

    def table(self, solution: Layout) -> Table:
        locations = map(self.problem.location_names.__getitem__, solution.assignment.tolist())
        return [("facility", "location"), *zip(self.problem.names, locations, strict=True)]

    def writers(self) -> Mapping[str, Callable[[Layout], str]]:
        return {".sln": lambda solution: sln_text(solution.assignment, solution.cost)}

    def why_no_picture(self) -> None:
        return None

    def draw(self, solution: Layout, ax: "Axes") -> None:
        problem = self.problem
        places = flattened(np.abs(problem.distances))[solution.assignment]
        places = np.pad(places, ((0, 0), (0, 1)))[:, :2]
        flows = np.triu(np.abs(problem.flows + problem.flows.T), 1)
        heaviest = np.unravel_index(np.argsort(flows, axis=None)[-3 * problem.size :], flows.shape)
        shares = flows[heaviest] / (flows.max() or 1)
        add_lines(ax, places[np.transpose(heaviest)], linewidths=3.5 * shares, alpha=0.45)
        named = problem.size <= _MOST_LABELS
        add_points(ax, places, s=12, color="0.2", zorder=3)
        box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": "0.3"}
        for name, place in zip(problem.names, places, strict=True) if named else ():
            ax.annotate(literal(name), place, ha="center", va="center", fontsize="small", bbox=box, zorder=4)
        ax.set(
            xticks=[], yticks=[], xlabel="locations laid out from the distances; lines are the heaviest flows"
        )
        ax.margins(0.12)
