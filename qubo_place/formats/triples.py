"""A QUBO as triples: ``variables entries``, then ``i j bias`` from 1. Each line counts once."""

from pathlib import Path

import dimod
import numpy as np

from qubo_place.formats.edge_lines import read_edges
from qubo_place.formats.text import Lines
from qubo_place.general import as_problem
from qubo_place.problem import Problem


def read(path: Path, maximize: bool = False) -> Problem:
    lines = Lines(path, skip=("#",))
    terms = read_edges(lines, *lines.counts(2, "the numbers of variables and entries"))
    pairs = terms.tails, terms.heads, terms.weights
    bqm = dimod.BQM.from_numpy_vectors(
        np.zeros(len(terms.names)), pairs, 0, dimod.BINARY, variable_order=terms.names
    )
    return as_problem(bqm, maximize)
