"""qbsolv files: ``p qubo topology maxNodes nDiagonals nCouplers``, then ``i j bias`` from 0."""

import math
from pathlib import Path

import dimod
import numpy as np

from qubo_place.errors import InputError
from qubo_place.formats.text import line_error, words_by_line
from qubo_place.general import as_problem
from qubo_place.problem import Problem


def read_bqm(path: Path) -> dimod.BinaryQuadraticModel:
    """Every line counts once. The variables are the nodes that some line names."""
    lines = ((number, words) for number, words in words_by_line(path) if not words[0].lower().startswith("c"))
    number, words = next(lines, (1, []))
    if (
        len(words) != 6
        or " ".join(words[:2]).lower() != "p qubo"
        or not all(word.isdecimal() for word in words[3:])
    ):
        raise line_error(
            path, number, words, "'p qubo', a topology, and the numbers of nodes, diagonals and couplers"
        )
    size, diagonals, couplers = map(int, words[3:])
    pairs, biases = [], []
    for number, words in lines:
        try:
            first, second, text = words
            pair, bias = (int(first), int(second)), float(text)
        except ValueError:
            pair, bias = (0, 0), math.nan
        if not (0 <= min(pair) <= max(pair) < min(size, 2**62) and math.isfinite(bias)):
            raise line_error(path, number, words, f"two nodes from 0 to {size - 1} and a finite bias")
        pairs.append(pair)
        biases.append(bias)
    if len(pairs) != diagonals + couplers:
        raise InputError(
            f"{path} announces {diagonals} diagonals and {couplers} couplers, but holds {len(pairs)} in all."
        )
    nodes, places = np.unique(np.array(pairs, np.int64).reshape(-1, 2).T, return_inverse=True)
    terms = *places.reshape(2, -1), np.array(biases)
    return dimod.BQM.from_numpy_vectors(
        np.zeros(len(nodes)), terms, 0, dimod.BINARY, variable_order=nodes.tolist()
    )


def read(path: Path, maximize: bool = False) -> Problem:
    return as_problem(read_bqm(path), maximize)
