"""Clients joined to their medians."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection

from qubo_place.plots import literal

if TYPE_CHECKING:
    from qubo_place.kmedian.problem import KMedian, Placement

_MOST_LABELS = 25


def _flattened(distances: np.ndarray) -> np.ndarray:
    """Place points in the plane so that they roughly keep their distances (classical scaling)."""
    finite = np.isfinite(distances)
    squares = np.where(finite, distances, 2 * distances[finite].max() + 1) ** 2
    squares = (squares + squares.T) / 2
    centred = squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares - squares.mean()
    from scipy.linalg import eigh

    values, vectors = eigh(centred / 2, subset_by_index=(max(0, len(squares) - 2), len(squares) - 1))
    return (vectors * np.sqrt(values.clip(0)))[:, ::-1]


def _layout(problem: "KMedian", ax: Any) -> tuple[np.ndarray, np.ndarray]:
    clients, sites, aspect, labels = problem.points, problem.sites, 1.0, ("x", "y")
    if clients is None or sites is None:
        clients = sites = _flattened(problem.distances)
        labels = "laid out from the distances, which a plane can only approximate", ""
        ax.set(xticks=[], yticks=[])
    elif problem.metric == "great-circle":
        aspect, labels = 1 / max(0.1, np.cos(np.radians(clients[:, 0].mean()))), ("longitude", "latitude")
        clients, sites = clients[:, ::-1], sites[:, ::-1]
    elif clients.shape[1] > 2:
        labels = f"first of {clients.shape[1]} coordinates", "second"
    ax.set(xlabel=labels[0], ylabel=labels[1])
    ax.set_aspect(aspect, adjustable="datalim")
    return np.pad(clients, ((0, 0), (0, 1)))[:, :2], np.pad(sites, ((0, 0), (0, 1)))[:, :2]


def draw_placement(problem: "KMedian", solution: "Placement", ax: Any) -> None:
    clients, sites = _layout(problem, ax)
    palette = colormaps["tab10"](np.arange(problem.k) % 10)
    colours = palette[np.searchsorted(solution.medians, solution.assignment)]
    if problem.sites is not problem.points:
        ax.scatter(*sites.T, marker="s", s=18, facecolors="none", edgecolors="0.6", label="candidate site")
    ax.add_collection(
        LineCollection(
            list(np.stack([clients, sites[solution.assignment]], axis=1)),
            colors=colours,
            linewidths=0.7,
            alpha=0.5,
        )
    )
    area = np.clip(2500 / len(clients), 4, 28) * np.clip(
        problem.weights / (problem.weights.mean() or 1), 0.25, 20
    )
    ax.scatter(*clients.T, c=colours, s=area, linewidths=0, label="client")
    ax.scatter(
        *sites[solution.medians].T,
        c=palette,
        marker="*",
        s=220 if problem.k <= _MOST_LABELS else 70,
        edgecolors="black",
        linewidths=0.7,
        zorder=3,
        label="median",
    )
    for site in solution.medians if problem.k <= _MOST_LABELS else ():
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
        ax.annotate(
            literal(problem.site_names[site]),
            sites[site],
            xytext=(8, 8),
            textcoords="offset points",
            bbox=box,
        )
    ax.margins(0.08)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=3, frameon=False)
