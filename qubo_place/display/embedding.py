"""Chains of qubits on a chip."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from qubo_place.display.figures import add_lines, add_points, literal, new_figure, palette

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes


def plot_embedding(
    ax: "Axes | None",
    chains: Sequence[Sequence[int]],
    places: Mapping[int, np.ndarray],
    graph: "nx.Graph",
    chip: str,
) -> "Axes":
    """``places`` say where each qubit of the chip's ``graph`` is drawn."""
    ax = ax or new_figure(8, 8).subplots()
    owner = {qubit: at for at, chain in enumerate(chains) for qubit in chain}
    colours = palette("turbo", 0.05 + 0.9 * (np.arange(len(chains)) * 0.618 % 1))
    links = [(one, other) for one, other in graph.edges(owner) if owner[one] == owner.get(other)]
    add_points(ax, np.array(list(places.values())), s=3, color="0.82", linewidths=0)
    segments = [(places[one], places[other]) for one, other in links]
    add_lines(ax, segments, colors=[colours[owner[one]] for one, _ in links], linewidths=0.9)
    if owner:
        add_points(
            ax,
            np.array([places[qubit] for qubit in owner]),
            s=9,
            c=colours[list(owner.values())],
            linewidths=0,
        )
    ax.set_title(
        literal(f"{len(colours)} variables on {len(owner):,} qubits of {chip}, a colour for each chain")
    )
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax
