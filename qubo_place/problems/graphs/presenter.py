"""A labelling in words and tables, and drawn as coloured nodes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.core.presenter import Presenter, Table
from qubo_place.core.text import abbreviated
from qubo_place.display.figures import add_lines, add_points, literal, palette
from qubo_place.display.maps import scaled_classically
from qubo_place.problems.graphs.instance import GraphInstance, Labelling

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS, _MOST_SPRUNG, _MOST_EDGES, _MOST_DRAWN = 40, 300, 40_000, 25_000


def _places(problem: GraphInstance) -> np.ndarray:
    """Lay the nodes out by their hops from some landmarks, and let springs part those of a small graph."""
    from scipy.sparse.csgraph import dijkstra

    marks, links = np.unique(np.linspace(0, problem.size - 1, 50).astype(int)), abs(problem.adjacency)
    places = scaled_classically(dijkstra(links, indices=marks, unweighted=True).T, marks)
    places = np.pad(places, ((0, 0), (0, 1)))[:, :2] + np.random.default_rng(0).normal(
        0, 0.05, (problem.size, 2)
    )
    if not 2 < problem.size <= _MOST_SPRUNG:
        return places
    import networkx

    start = dict(enumerate(places / np.abs(places).max()))
    return np.array(
        list(networkx.spring_layout(networkx.Graph(links), pos=start, weight=None, seed=0).values())
    )


class LabellingPresenter(Presenter[GraphInstance, Labelling]):
    def headline(self, solution: Labelling) -> tuple[str, str]:
        return f"{self.problem.label.capitalize()} sizes", abbreviated(
            np.bincount(solution.labels, minlength=self.problem.k).tolist()
        )

    def from_data(self, data: dict[str, Any]) -> Labelling:
        return self.problem.labelled(data["labels"])

    def table(self, solution: Labelling) -> Table:
        return [("node", self.problem.label), *zip(self.problem.names, solution.labels.tolist(), strict=True)]

    def why_no_picture(self) -> str | None:
        if self.problem.size > _MOST_DRAWN:
            return (
                f"A picture takes {_MOST_DRAWN:,} nodes at most, got {self.problem.size:,}. Write a table "
                "with --out."
            )
        return None

    def draw(self, solution: Labelling, ax: "Axes") -> None:
        problem = self.problem
        places, labels = _places(problem), solution.labels
        ends = np.column_stack([problem.tails, problem.heads])[:: 1 + len(problem.tails) // _MOST_EDGES]
        counted = (labels[ends[:, 0]] != labels[ends[:, 1]]) == problem.counts_cut
        width = float(np.clip(15 / np.sqrt(len(ends) + 1), 0.1, 1.2))
        names = (
            ("within a " + problem.label, "cut") if problem.counts_cut else ("between colours", "in conflict")
        )
        for chosen, colour, name in zip((~counted, counted), ("0.78", "#b3261e"), names, strict=True):
            add_lines(
                ax,
                places[ends[chosen]],
                colors=colour,
                linewidths=width,
                alpha=0.7,
                label=name,
                rasterized=len(ends) > 2000,
            )
        named = problem.size <= _MOST_LABELS
        colours = palette(
            "Set3" if named else "tab10" if problem.k <= 10 else "tab20", labels % (12 if named else 20)
        )
        add_points(
            ax,
            places,
            c=colours,
            s=280 if named else np.clip(6000 / problem.size, 1, 50),
            edgecolors="0.3",
            linewidths=0.6 * named,
            zorder=3,
        )
        for node, place in zip(problem.names, places, strict=True) if named else ():
            ax.annotate(literal(node), place, ha="center", va="center", fontsize="small")
        ax.set(xticks=[], yticks=[])
        ax.margins(0.06)
        legend = ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
        for handle in legend.get_lines():
            handle.set_linewidth(1.5)
