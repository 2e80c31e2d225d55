"""A comparison's gaps by entry, and its costs and feasible shares against time."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.display.figures import literal, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CURVES = 10


def _gap_axis(ax: "Axes", name: str, gaps: list[float]) -> None:
    """Show gaps on a scale that is logarithmic but for a stretch around zero."""
    positive = [value for value in gaps if 0 < value < np.inf]
    if positive and max(positive) > 30 * min(positive):
        linear = 10.0 ** np.floor(np.log10(max(min(positive), 1e-4)))
        getattr(ax, f"set_{name}scale")("symlog", linthresh=linear, linscale=0.5)
        ax.set(**{f"{name}lim": (min(1.3 * min(gaps), -0.3 * linear), 1.5 * max(positive))})
    getattr(ax, f"{name}axis").set_major_formatter(lambda value, _: f"{100 * value:.3g}%")


def plot_comparison(
    entries: Mapping[str, Sequence[Mapping[str, Any]]], gap: Callable[[float | None], float]
) -> "Figure":
    """``entries`` hold the records of each one's runs, and ``gap`` measures a cost."""
    from matplotlib.ticker import PercentFormatter

    searched = any(
        share < 1 for records in entries.values() for record in records for _, share in record["history"]
    )
    figure = new_figure(9, 4.6 + 0.35 * len(entries))
    top, bottom = np.ravel(
        figure.subfigures(2, squeeze=False, height_ratios=[1.1 + 0.35 * len(entries), 3.5])
    )
    spread, (progress, *history) = top.subplots(), bottom.subplots(1, 1 + searched, squeeze=False)[0]
    final, early, lines = [], [], {}
    for row, (label, records) in enumerate(entries.items()):
        colour = f"C{row % 10}"
        for key, offset, fill in (("raw_cost", -0.14, colour), ("cost", 0.14, "none")):
            gaps = [gap(record[key]) for record in records if record[key] is not None]
            spread.scatter(
                gaps, [row + offset] * len(gaps), facecolors=fill, edgecolors=colour, s=28, alpha=0.8
            )
            final += gaps
        for record in records[:_MOST_CURVES]:
            raw = gap(record["raw_cost"])
            points = [(seconds, gap(cost)) for seconds, cost in record["improvements"]]
            if points := [point for point in points if point[1] >= raw]:
                seconds, gaps = map(list, zip(*points, (record["seconds"], raw), strict=True))
                style = {"where": "post", "color": colour, "alpha": 0.7, "linewidth": 1.1, "marker": "."}
                (lines[label],) = progress.step(seconds, gaps, **style)
                early += gaps
            if history and record["history"]:
                history[0].plot(*zip(*record["history"], strict=True), color=colour, alpha=0.6, linewidth=1)
    spread.set_yticks(range(len(entries)), map(literal, entries))
    spread.set(
        ylim=(max(len(entries), 1) - 0.5, -0.5), xlabel="gap of each run: filled before polish, open after"
    )
    spread.grid(axis="x", alpha=0.3)
    _gap_axis(spread, "x", final)
    progress.set(xlabel="seconds", ylabel="best gap so far, before polish", xlim=(0, None))
    _gap_axis(progress, "y", early)
    if lines:
        bottom.legend(lines.values(), map(literal, lines), loc="outside lower center", ncols=4, frameon=False)
    for ax in history:
        ax.set(xlabel="seconds", ylabel="feasible reads of each round", xlim=(0, None), ylim=(-0.03, 1.03))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
