"""Feasible share and cost, along a search or over a grid of weights."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from qubo_place.plots import literal, new_figure

if TYPE_CHECKING:
    from qubo_place.tuning import Tuning

_MOST_FAMILIES = 8


def plot_tuning(tuning: "Tuning", figure: Any = None) -> Any:
    varied = [name for name, weights in (tuning.grid or {}).items() if len(weights) > 1]
    if tuning.grid and len(varied) > 1:
        return _plot_grid(tuning, varied[:2], new_figure(figure, 11, 4.5))
    history, figure = tuning.history, new_figure(figure, 8, 5.5 if varied else 8)
    if varied:
        history = sorted(history, key=lambda entry: entry.multiplier(varied[0]))
    places = [entry.multiplier(varied[0]) if varied else entry.number for entry in history]
    cost, share, *rest = axes = figure.subplots(2 if varied else 3, sharex=True)
    cost.plot(
        places,
        np.array([entry.cost for entry in history], float),
        "o",
        markersize=4,
        label="best feasible sample of the round",
    )
    if tuning.result.random_cost is not None:
        cost.plot(
            places,
            [tuning.result.random_cost] * len(places),
            color="0.5",
            linestyle="--",
            label="random guessing",
        )
    cost.set_ylabel("cost, before polish")
    lines = share.plot(places, [entry.feasible_share for entry in history], color="black", linewidth=2)
    names = list(history[0].failed)[:_MOST_FAMILIES]
    for name in names:
        lines += share.plot(
            places, [1 - entry.failed[name] for entry in history], linewidth=1, color=f"C{names.index(name)}"
        )
    share.set(ylabel="reads that satisfy", ylim=(-0.03, 1.03))
    share.yaxis.set_major_formatter(PercentFormatter(1))
    share.legend(
        lines,
        ["all families", *map(literal, names)],
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
    )
    if varied:
        share.set(xlabel=f"weight of {literal(varied[0])}", xscale="log" if places[0] > 0 else "linear")
    else:
        cost.step(
            places, np.array([entry.best_cost for entry in history], float), where="post", label="best so far"
        )
        for name in set(names) & history[0].weights.keys():
            rest[0].plot(
                places, [entry.multiplier(name) or np.nan for entry in history], color=f"C{names.index(name)}"
            )
        axes[-1].set(
            xlabel="round", ylabel="weight", yscale="log" if any(history[0].weights.values()) else "linear"
        )
        axes[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    cost.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, fontsize="small")
    return figure


def _plot_grid(tuning: "Tuning", names: list[str], figure: Any) -> Any:
    """Draw two families' weights. Where more vary, each cell shows the best over those."""
    ticks = [sorted({entry.multiplier(name) for entry in tuning.history}) for name in names]
    shares, costs = np.full((2, len(ticks[1]), len(ticks[0])), np.nan)
    better = np.fmax if tuning.result.problem.maximizing else np.fmin
    for entry in tuning.history:
        cell = ticks[1].index(entry.multiplier(names[1])), ticks[0].index(entry.multiplier(names[0]))
        shares[cell] = np.fmax(shares[cell], entry.feasible_share)
        costs[cell] = better(costs[cell], np.nan if entry.cost is None else entry.cost)
    panels: list[tuple[str, Any, dict[str, Any]]] = [
        ("Feasible share", shares, {"vmin": 0, "vmax": 1}),
        (
            "Best sampled cost (blank: none feasible)",
            costs,
            {"cmap": "viridis" if better is np.fmax else "viridis_r"},
        ),
    ]
    for ax, (title, values, style) in zip(figure.subplots(1, 2), panels, strict=True):
        figure.colorbar(ax.imshow(values, origin="lower", aspect="auto", **style), ax=ax)
        ax.set(title=title, xlabel=f"weight of {literal(names[0])}", ylabel=f"weight of {literal(names[1])}")
        for axis, weights in zip((ax.xaxis, ax.yaxis), ticks, strict=True):
            stride = -(-len(weights) // 10)
            axis.set_ticks(range(0, len(weights), stride), [f"{weight:.3g}" for weight in weights[::stride]])
    return figure
