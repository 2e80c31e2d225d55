"""Chains of qubits on a chip."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection

from qubo_place.errors import InputError
from qubo_place.plots import literal, new_figure

if TYPE_CHECKING:
    from qubo_place.hardware import Embedding


def plot_embedding(embedding: "Embedding", ax: Any = None, figure: Any = None) -> Any:
    import dwave.graphs
    import networkx

    if embedding.chains is None:
        raise InputError(f"There is no embedding to draw. {embedding.reason}")
    ax, graph = ax or new_figure(figure, 8, 8).subplots(), embedding.chip.graph
    family = graph.graph.get("family")
    places = (
        getattr(dwave.graphs, f"{family}_layout")(graph)
        if embedding.chip.has_lattice
        else networkx.spectral_layout(graph)
    )
    owner = {qubit: at for at, chain in enumerate(embedding.chains.values()) for qubit in chain}
    colours = colormaps["turbo"](0.05 + 0.9 * (np.arange(len(embedding.chains)) * 0.618 % 1))
    links = [(one, other) for one, other in graph.edges(owner) if owner[one] == owner.get(other)]
    ax.scatter(*np.array(list(places.values())).T, s=3, color="0.82", linewidths=0)
    segments = [(places[one], places[other]) for one, other in links]
    ax.add_collection(
        LineCollection(segments, colors=[colours[owner[one]] for one, _ in links], linewidths=0.9)
    )
    if owner:
        ax.scatter(
            *np.array([places[qubit] for qubit in owner]).T,
            s=9,
            c=colours[list(owner.values())],
            linewidths=0,
        )
    ax.set_title(
        literal(
            f"{len(colours)} variables on {len(owner):,} qubits of {embedding.chip.name}, a colour "
            "for each chain"
        )
    )
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax
