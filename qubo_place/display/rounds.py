"""Feasible share and cost, along a search or over a grid of weights."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from penalties.search.rounds import Round
from qubo_place.core.text import number
from qubo_place.display.figures import literal, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_FAMILIES = 8


def round_rows(history: Sequence[Round]) -> list[dict[str, Any]]:
    """Return one flat row for each round."""
    rows = []
    extras, priced = (
        dict.fromkeys(name for entry in history for name in getattr(entry, part))
        for part in ("extra_weights", "prices")
    )
    varied = [name for name in ("bits", "sweeps") if len({getattr(entry, name) for entry in history}) > 1]
    for entry in history:
        row: dict[str, Any] = {"round": entry.number} | {
            f"weight {name}": weight for name, weight in entry.weights.items()
        }
        row |= {f"most extra weight {name}": entry.extra_weights.get(name, 0.0) for name in extras}
        for name in priced:
            ends = f"least price {name}", f"most price {name}"
            row |= dict(zip(ends, entry.prices.get(name, (0.0, 0.0)), strict=True))
        row |= {name: getattr(entry, name) for name in varied}
        if entry.broken_share is not None:
            row |= {"weight chain_strength": entry.chain_strength, "failed chains": entry.broken_share}
        row |= {f"failed {name}": share for name, share in entry.failed.items()}
        rows.append(
            row | {"feasible": entry.feasible_share, "cost": entry.cost, "best cost": entry.best_cost}
        )
    return rows


def round_table(history: Sequence[Round], most: int) -> list[list[str]]:
    """Return a header and rows for people. A long search is thinned to about ``most``, and its best round."""
    rows = round_rows(history)
    best = next(
        (row for row in rows if row["cost"] is not None and row["cost"] == rows[-1]["best cost"]), None
    )
    stride = math.ceil(len(rows) / most)
    shown = [row for at, row in enumerate(rows) if at % stride == 0 or row is best or row is rows[-1]]
    cells = list(map(_cells, shown))
    return [list(cells[0] if cells else ["round"]), *(list(row.values()) for row in cells)]


def _cells(row: dict[str, Any]) -> dict[str, str]:
    """Join a family's weight with its extras, and its prices, into a range each."""
    cells = {
        name: _cell(name, value) for name, value in row.items() if not name.startswith(("most ", "least "))
    }
    for name, value in row.items():
        if name.startswith("most extra ") and value:
            weight = name.removeprefix("most extra ")
            cells[weight] += f" to {row[weight] + value:.3g}"
    prices = {
        name.removeprefix("least "): " to ".join(
            dict.fromkeys(f"{end:.3g}" for end in (value, row["most" + name[5:]]))
        )
        for name, value in row.items()
        if name.startswith("least ")
    }
    first = {name: cell for name, cell in cells.items() if name.startswith(("round", "weight"))}
    return first | prices | cells


def _cell(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    if name.startswith(("failed", "feasible")):
        return f"{value:.0%}"
    return f"{value:.3g}" if name.startswith("weight") else number(value)


def plot_rounds(
    history: Sequence[Round], random_cost: float | None, varied: Sequence[str], maximizing: bool
) -> "Figure":
    """``varied`` are the families along a grid's axes, if the rounds are a grid's points."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    if len(varied) > 1:
        return _plot_grid(history, varied[:2], maximizing)
    figure = new_figure(8, 5.5 if varied else 8)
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
    if random_cost is not None:
        cost.plot(places, [random_cost] * len(places), color="0.5", linestyle="--", label="random guessing")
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


def _plot_grid(history: Sequence[Round], names: Sequence[str], maximizing: bool) -> "Figure":
    """Draw two families' weights. Where more vary, each cell shows the best over those."""
    ticks = [sorted({entry.multiplier(name) for entry in history}) for name in names]
    shares, costs = np.full((2, len(ticks[1]), len(ticks[0])), np.nan)
    better = np.fmax if maximizing else np.fmin
    for entry in history:
        cell = ticks[1].index(entry.multiplier(names[1])), ticks[0].index(entry.multiplier(names[0]))
        shares[cell] = np.fmax(shares[cell], entry.feasible_share)
        costs[cell] = better(costs[cell], np.nan if entry.cost is None else entry.cost)
    panels: list[tuple[str, np.ndarray, dict[str, Any]]] = [
        ("Feasible share", shares, {"vmin": 0, "vmax": 1}),
        (
            "Best sampled cost (blank: none feasible)",
            costs,
            {"cmap": "viridis" if better is np.fmax else "viridis_r"},
        ),
    ]
    figure = new_figure(11, 4.5)
    for ax, (title, values, style) in zip(figure.subplots(1, 2), panels, strict=True):
        figure.colorbar(ax.imshow(values, origin="lower", aspect="auto", **style), ax=ax)
        ax.set(title=title, xlabel=f"weight of {literal(names[0])}", ylabel=f"weight of {literal(names[1])}")
        for axis, weights in zip((ax.xaxis, ax.yaxis), ticks, strict=True):
            stride = -(-len(weights) // 10)
            axis.set_ticks(range(0, len(weights), stride), [f"{weight:.3g}" for weight in weights[::stride]])
    return figure
