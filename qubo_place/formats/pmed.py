"""OR-Library p-median files: ``nodes edges k``, then ``i j length`` for each undirected edge."""

from pathlib import Path

import numpy as np

from qubo_place.core.inputs import Network
from qubo_place.core.limits import check_size
from qubo_place.core.options import FormatOptions
from qubo_place.formats.edge_lines import read_edges
from qubo_place.formats.text import Lines


def read(path: Path, _options: FormatOptions) -> Network:
    """Nodes count from 1. Where an edge repeats, its last line holds, as the published optima assume."""
    lines = Lines(path, hint="If it is a table of points, give --format table.")
    size, count, k = lines.counts(3, "the numbers of nodes, edges and medians")
    check_size(size, size)
    network = read_edges(lines, size, count, lowest=0)
    keys = np.minimum(network.tails, network.heads) * size + np.maximum(network.tails, network.heads)
    last = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
    ends = network.tails[last], network.heads[last]
    return Network(network.names, *ends, network.weights[last], stated={"k": k}, reading=network.reading)
