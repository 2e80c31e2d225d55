"""qbsolv files: ``p qubo topology maxNodes nDiagonals nCouplers``, then ``i j bias`` from 0."""

from pathlib import Path

import dimod
import numpy as np

from qubo_place.core.options import FormatOptions
from qubo_place.formats.text import Lines


def read(path: Path, _options: FormatOptions | None = None) -> dimod.BinaryQuadraticModel:
    """Every line counts once. The variables are the nodes that some line names."""
    lines = Lines(path, skip=("c", "C"))
    size, diagonals, couplers = lines.counts(
        3, "'p qubo', a topology, and the numbers of nodes, diagonals and couplers", after=3, tag="p qubo "
    )
    expected = f"two nodes from 0 to {size - 1} and a finite bias"
    rows = lines.rows(diagonals + couplers, 3, expected, "diagonals and couplers", last=True)
    good = ((rows[:, :2] >= 0) & (rows[:, :2] < min(size, 2**53)) & (rows[:, :2] % 1 == 0)).all(axis=1)
    if not good.all():
        raise lines.error(1 + int(good.argmin()), expected)
    nodes, places = np.unique(rows[:, :2].T.astype(np.int64), return_inverse=True)
    terms = *places.reshape(2, -1), rows[:, 2].copy()
    return dimod.BQM.from_numpy_vectors(
        np.zeros(len(nodes)), terms, 0, dimod.BINARY, variable_order=nodes.tolist()
    )
