"""A penalty model's bits under the shared presolve."""

from contextlib import suppress

import numpy as np

from penalties.encoding.rows import OPEN, PAIRED
from penalties.encoding.terms import Terms
from penalties.presolve.reductions import Infeasible, with_tight_bounds
from samplers.constrained.program import Products, Program

# A row that has no common unit has slack in steps of 2**-20 of its range.
_TOLERANCE = 2.0**-19


def presolved_bits(terms: Terms, kinds: np.ndarray, forbidden: np.ndarray | bool = False) -> Program:
    """Return the program whose rows hold where the squares do, with bounds that keep an optimum."""
    count, nothing, sizes = len(kinds), np.zeros(0, np.int64), abs(terms.matrix).sum(axis=1)
    program = Program(
        low=np.zeros(terms.size),
        high=np.ones(terms.size) - forbidden,
        integral=np.ones(terms.size, bool),
        offset=terms.offset,
        linear=terms.linear,
        quadratic=terms.pairs,
        matrix=terms.matrix,
        products=Products(nothing, nothing, nothing, np.zeros(0)),
        row_low=np.select([kinds == OPEN, kinds == PAIRED], [-np.inf, -1], 0) - terms.constant,
        row_high=-terms.constant,
        tolerance=np.zeros(count),
        soft=np.zeros(count),
        squared=np.zeros(count, bool),
    )
    fractional = (program.sum_by_row(terms.matrix.data % 1 != 0) > 0) | (terms.constant % 1 != 0)
    program.tolerance[fractional] = _TOLERANCE * sizes[fractional]
    least = program.sum_by_row(terms.matrix.data.clip(None, 0))
    program.row_low[(program.row_low <= least) & (kinds == PAIRED)] = -np.inf
    with suppress(Infeasible):
        return with_tight_bounds(program, keep_all=False)
    return program
