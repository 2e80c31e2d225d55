"""DIMACS graphs: ``c`` comments, ``p edge nodes edges``, then ``e i j`` from 1, perhaps with a weight."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from qubo_place.core.inputs import Network
from qubo_place.core.options import FormatOptions
from qubo_place.formats.edge_lines import read_edges
from qubo_place.formats.text import Lines


def read(path: Path, _options: FormatOptions) -> Network:
    """An edge that is listed in both directions counts once. Weights of nodes are passed over."""
    lines = Lines(path, skip=("c", "C", "n", "N"))
    size, count = lines.counts(2, "'p edge' and the numbers of nodes and edges", after=2, tag="p")
    for at in range(lines.position, len(lines.texts)):
        if lines.texts[at].split()[0].lower() != "e":
            raise lines.error(at, "'e' and two nodes")
        lines.texts[at] = lines.texts[at].lstrip()[1:]
    width = 3 if len(lines.texts) > 1 and len(lines.texts[1].split()) == 3 else 2
    # Files list an edge once or in both directions, and count it once or twice, in every combination.
    listed = len(lines.texts) - 1
    network = read_edges(lines, size, listed if count in (listed / 2, 2 * listed) else count, width=width)
    keys = np.minimum(network.tails, network.heads) * size + np.maximum(network.tails, network.heads)
    once = np.sort(np.unique(keys, return_index=True)[1])
    if count == 2 * listed and len(once) < listed:
        raise lines.error(len(lines.texts), f"{count} edges")
    return replace(
        network, tails=network.tails[once], heads=network.heads[once], weights=network.weights[once]
    )
