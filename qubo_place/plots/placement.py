"""Clients joined to their medians."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection

from qubo_place.plots import literal
from qubo_place.plots.maps import on_page, projected

if TYPE_CHECKING:
    from qubo_place.kmedian.problem import KMedian, Placement

_MOST_LABELS, _MOST_LINES = 25, 10_000


def draw_placement(problem: "KMedian", solution: "Placement", ax: Any) -> None:
    clients = on_page(problem, ax)
    sites = clients if problem.sites is None else projected(problem.sites, problem.metric)
    palette = colormaps["tab10" if problem.k <= 10 else "tab20"](np.arange(problem.k) % 20)
    colours = palette[np.searchsorted(solution.medians, solution.assignment)]
    if problem.sites is not problem.points and len(sites) <= _MOST_LINES:
        ax.scatter(*sites.T, marker="s", s=18, facecolors="none", edgecolors="0.6", label="candidate site")
    if len(clients) <= _MOST_LINES:
        lines = list(np.stack([clients, sites[solution.assignment]], axis=1))
        ax.add_collection(LineCollection(lines, colors=colours, linewidths=0.7, alpha=0.5))
    area = np.clip(2500 / len(clients), 4, 28) * np.clip(
        problem.weights / (problem.weights.mean() or 1), 0.25, 20
    )
    ax.scatter(
        *clients.T, c=colours, s=area, linewidths=0, label="client", rasterized=len(clients) > _MOST_LINES
    )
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
    if len(problem.open_sites):
        ax.scatter(
            *sites[problem.open_sites].T, s=420, facecolors="none", edgecolors="black", label="already open"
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
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=4, frameon=False)
