"""Facilities at their locations, with the heaviest flows between them."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import LineCollection

from qubo_place.plots import literal
from qubo_place.plots.maps import flattened

if TYPE_CHECKING:
    from qubo_place.qap.problem import QAP, Layout

_MOST_LABELS = 60


def draw_layout(problem: "QAP", solution: "Layout", ax: Any) -> None:
    places = flattened(np.abs(problem.distances))[solution.assignment]
    places = np.pad(places, ((0, 0), (0, 1)))[:, :2]
    flows = np.triu(np.abs(problem.flows + problem.flows.T), 1)
    heaviest = np.unravel_index(np.argsort(flows, axis=None)[-3 * problem.size :], flows.shape)
    shares = flows[heaviest] / (flows.max() or 1)
    ax.add_collection(
        LineCollection(list(places[np.transpose(heaviest)]), linewidths=3.5 * shares, alpha=0.45)
    )
    named = problem.size <= _MOST_LABELS
    ax.scatter(*places.T, s=12, color="0.2", zorder=3)
    box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": "0.3"}
    for name, place in zip(problem.names, places, strict=True) if named else ():
        ax.annotate(literal(name), place, ha="center", va="center", fontsize="small", bbox=box, zorder=4)
    ax.set(xticks=[], yticks=[], xlabel="locations laid out from the distances; lines are the heaviest flows")
    ax.margins(0.12)
