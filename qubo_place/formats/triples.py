"""A QUBO as triples: ``variables entries``, then ``i j bias`` from 1. Each line counts once."""

from pathlib import Path

import dimod
import numpy as np

from qubo_place.core.options import FormatOptions
from qubo_place.formats.edge_lines import read_edges
from qubo_place.formats.text import Lines


def read(path: Path, _options: FormatOptions) -> dimod.BinaryQuadraticModel:
    lines = Lines(path, skip=("#",))
    terms = read_edges(lines, *lines.counts(2, "the numbers of variables and entries"))
    pairs = terms.tails, terms.heads, terms.weights
    return dimod.BQM.from_numpy_vectors(
        np.zeros(len(terms.names)), pairs, 0, dimod.BINARY, variable_order=terms.names
    )
