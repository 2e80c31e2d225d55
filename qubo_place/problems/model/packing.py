"""Programs that the lane kernel anneals better: bits, of which each row allows at most one."""

import dimod
import numpy as np
from scipy import sparse

from samplers.constrained.program import Program

_MOST_PAIRS = 2e6
# A pair costs this much more than the lesser of its bits is worth, which is the least that keeps it out.
_MARGIN = 1.01


def is_packing(program: Program) -> bool:
    if not program.binary.all() or not len(program.soft):
        return bool(program.binary.all())
    return bool(
        program.is_linear
        and program.plain_rows.all()
        # With costs and rows that need a bit, as in set partitioning, chains of repairs do better.
        and not (program.linear.any() and (program.row_low > 0).any())
        and (program.matrix.data == 1).all()
        and (program.row_high == 1).all()
        and (np.diff(program.matrix.indptr).astype(float) ** 2).sum() <= 2 * _MOST_PAIRS
    )


def packing_bqm(program: Program, reward: float) -> dimod.BinaryQuadraticModel:
    """A feasible state's energy is its cost. Each row that needs a bit and has none adds ``reward``."""
    needs = program.row_low > 0
    linear = program.linear - reward * (needs @ program.matrix)
    pairs, offset = program.quadratic.tocoo(), program.offset + reward * needs.sum()
    if len(needs):
        pairs = sparse.triu(program.matrix.T @ program.matrix, 1, "coo")
        pairs.data = _MARGIN * np.minimum(-linear[pairs.row], -linear[pairs.col]).clip(0)
    return dimod.BQM.from_numpy_vectors(linear, (pairs.row, pairs.col, pairs.data), offset, "BINARY")
