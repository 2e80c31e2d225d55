"""Gset files: ``nodes edges``, then ``i j weight`` for each undirected edge, from 1."""

from pathlib import Path

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import Network
from qubo_place.core.options import FormatOptions
from qubo_place.formats.edge_lines import read_edges
from qubo_place.formats.text import Lines


def read(path: Path, options: FormatOptions) -> Network:
    """A QUBO's triples look the same but for their diagonal, so loops need the ``format`` to be given."""
    lines = Lines(path)
    network = read_edges(lines, *lines.counts(2, "the numbers of nodes and edges"))
    loops = (network.tails == network.heads) & (network.weights != 0)
    if loops.any() and options.format is None:
        raise InputError(
            f"{path}, line {lines.numbers[1 + loops.argmax()]}: a node is joined to itself, as on a QUBO's "
            "diagonal. Give --format triples for a QUBO, perhaps with --maximize, or --format gset for a "
            "graph."
        )
    return network
