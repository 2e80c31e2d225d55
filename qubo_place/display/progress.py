"""Cost against time, and the histogram of all costs."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from qubo_place.display.figures import new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Points = Sequence[tuple[float, float]]


def plot_progress(
    ax: "Axes | None", stages: Mapping[str, Points], seconds: float, bound: float | None
) -> "Axes":
    """``stages`` hold the seconds and cost of each new best solution, by what found it."""
    ax, points = ax or new_figure(7, 4).subplots(), [point for own in stages.values() for point in own]
    ax.step(*zip(*points, (seconds, points[-1][1]), strict=True), where="post", color="0.6", linewidth=1)
    for (label, own), marker in zip(stages.items(), "oD", strict=False):
        if own:
            ax.plot(*zip(*own, strict=True), marker, markersize=5, label=label)
    if bound is not None:
        ax.axhline(bound, color="C2", linestyle="--", linewidth=1, label="proven bound")
    ax.set(xlabel="seconds", ylabel="best cost so far", xlim=(0, None))
    ax.legend(frameon=False)
    return ax


def plot_histogram(ax: "Axes | None", counts: np.ndarray, edges: np.ndarray, best: float) -> "Axes":
    ax = ax or new_figure(7, 4).subplots()
    ax.stairs(counts, edges, fill=True)
    ax.axvline(best, color="C3", linewidth=1, label="best")
    ax.set(xlabel="cost", ylabel="solutions", title=f"{counts.sum():,} feasible solutions")
    ax.legend(frameon=False)
    return ax
