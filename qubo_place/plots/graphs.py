"""A graph whose nodes are coloured by their labels."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection

from qubo_place.plots import literal
from qubo_place.plots.maps import scaled_classically

if TYPE_CHECKING:
    from qubo_place.graphs.problem import GraphProblem, Labelling

_MOST_LABELS, _MOST_SPRUNG, _MOST_EDGES = 40, 300, 40_000


def _places(problem: "GraphProblem") -> np.ndarray:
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


def draw_labelling(problem: "GraphProblem", solution: "Labelling", ax: Any) -> None:
    places, labels = _places(problem), solution.labels
    ends = np.column_stack([problem.tails, problem.heads])[:: 1 + len(problem.tails) // _MOST_EDGES]
    counted = (labels[ends[:, 0]] != labels[ends[:, 1]]) == problem.counts_cut
    width = float(np.clip(15 / np.sqrt(len(ends) + 1), 0.1, 1.2))
    names = ("within a " + problem.label, "cut") if problem.counts_cut else ("between colours", "in conflict")
    for chosen, colour, name in zip((~counted, counted), ("0.78", "#b3261e"), names, strict=True):
        lines = LineCollection(
            list(places[ends[chosen]]),
            colors=colour,
            linewidths=width,
            alpha=0.7,
            label=name,
            rasterized=len(ends) > 2000,
        )
        ax.add_collection(lines)
    named = problem.size <= _MOST_LABELS
    colours = colormaps["Set3" if named else "tab10" if problem.k <= 10 else "tab20"](
        labels % (12 if named else 20)
    )
    ax.scatter(
        *places.T,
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
    for handle in ax.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False
    ).legend_handles:
        handle.set_linewidth(1.5)
