"""Exact presolve: a smaller or tighter program that has an optimum of the given one."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from penalties.modelling.model import Model, Variables
from penalties.presolve.cliques import with_merged_cliques
from penalties.presolve.flattening import grid_of, program_of
from samplers.constrained.program import Program

# Each pass visits every term. Together they visit about this many at most, or make the least number.
_MOST_VISITS, _LEAST_PASSES, _MOST_PASSES = 3e6, 2, 200
_EPSILON = 2.0**-50


class Infeasible(Exception):
    """The rows cannot all hold."""


@dataclass(frozen=True, eq=False)
class Reduction:
    """A ``program`` over the ``free`` variables of a larger one, whose others have these ``values``."""

    program: Program
    free: np.ndarray
    values: np.ndarray

    def restore(self, x: np.ndarray) -> np.ndarray:
        whole = self.values.copy()
        whole[self.free] = x
        return whole


def presolve(program: Program, cliques: bool = True) -> Reduction:
    """Propagate bounds, fix variables, drop redundant rows, shrink big-M coefficients, and merge cliques."""
    program = with_tight_bounds(program, keep_all=False)
    free, values = program.low < program.high, np.where(program.low < program.high, 0.0, program.low)
    program = program.restricted(free, values)
    _, least, most, slack = _checked_ranges(program)
    binds_below, binds_above = least < program.row_low - slack, most > program.row_high + slack
    whole = ~program.plain_rows | (program.row_low == program.row_high)
    program = replace(
        program,
        row_low=np.where(binds_below | whole, program.row_low, -np.inf),
        row_high=np.where(binds_above | whole, program.row_high, np.inf),
    ).with_rows(np.flatnonzero(binds_below | binds_above | ~program.plain_rows))
    program = _with_least_big_m(program)
    return Reduction(with_merged_cliques(program) if cliques else program, free, values)


def with_tight_bounds(program: Program, keep_all: bool = True) -> Program:
    """Propagate bounds. Without ``keep_all`` solutions may be lost, but never every optimal one."""
    for _ in range(int(np.clip(_MOST_VISITS / (program.matrix.nnz + 1), _LEAST_PASSES, _MOST_PASSES))):
        low, high = _propagated(program) if keep_all else _dominated(program, *_propagated(program))
        if (low == program.low).all() and (high == program.high).all():
            break
        program = replace(program, low=low, high=high)
    return program


def narrowed_variables(model: Model) -> dict[str, Variables]:
    """Return the arrays of variables whose bounds the rows narrow, with those bounds."""
    try:
        program = with_tight_bounds(program_of(model, objective=False))
    except Infeasible:
        return {}
    origins, steps = grid_of(model)
    low, high = origins + steps * program.low, origins + steps * program.high
    return {
        name: replace(block, low=low[block.indices], high=high[block.indices])
        for name, block in model.variables.items()
        if ((low[block.indices] > block.low) | (high[block.indices] <= block.high - block.step)).any()
    }


def _checked_ranges(
    program: Program,
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray, np.ndarray, np.ndarray]:
    """Return each entry's least and most, each row's, and by how much a row may miss."""
    data, columns = program.matrix.data, program.matrix.indices
    ends = data * program.low[columns], data * program.high[columns]
    entries = np.minimum(*ends), np.maximum(*ends)
    least, most = map(program.sum_by_row, entries)
    sizes = np.abs(np.nan_to_num([least, most], posinf=0, neginf=0)).sum(axis=0)
    margin = program.tolerance + _EPSILON * sizes
    impossible = program.plain_rows & (
        (least > program.row_high + margin) | (most < program.row_low - margin)
    )
    if impossible.any():
        raise Infeasible
    return entries, least, most, program.tolerance


def _propagated(program: Program) -> tuple[np.ndarray, np.ndarray]:
    """No variable can take more of a row than the others leave it."""
    (entry_least, entry_most), least, most, slack = _checked_ranges(program)
    low, high, matrix, rows = program.low.copy(), program.high.copy(), program.matrix, program.entry_rows
    spans = entry_most - entry_least
    for sign, bounds, own, sums in (
        (1, program.row_high, entry_least, least),
        (-1, program.row_low, entry_most, most),
    ):
        endless = np.isinf(own)
        others_endless = program.sum_by_row(endless)[rows] > endless if endless.any() else endless
        own = np.where(endless, 0, own)
        sums = program.sum_by_row(own) if endless.any() else sums
        rooms = np.where(program.plain_rows, sign * (bounds - sums) + slack + _EPSILON * np.abs(sums), np.inf)
        at = np.flatnonzero((spans > rooms[rows]) & ~others_endless)
        variables, factors = matrix.indices[at], sign * matrix.data[at]
        limits = (rooms[rows[at]] + sign * own[at]) / np.abs(factors)
        whole = np.floor(limits + _EPSILON * np.abs(limits))
        # A continuous bound could creep without end, so only one that was infinite is replaced.
        limits = np.where(program.integral[variables], whole, np.where(np.isinf(spans[at]), limits, np.inf))
        np.minimum.at(high, variables[factors > 0], limits[factors > 0])
        np.maximum.at(low, variables[factors < 0], -limits[factors < 0])
    if (low > high).any():
        raise Infeasible
    return low, high


def _dominated(program: Program, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Put a variable at a bound where moving there breaks no row and costs nothing."""
    matrix, rows, size = program.matrix, program.entry_rows, program.size
    above, below = np.isfinite(program.row_high)[rows], np.isfinite(program.row_low)[rows]
    rising = matrix.data > 0
    blocks_up, blocks_down = (
        np.bincount(matrix.indices[np.where(rising, *sides)], minlength=size) > 0
        for sides in ((above, below), (below, above))
    )
    simple = np.diff(program.quadratic.indptr) == 0
    simple[np.concatenate([program.quadratic.indices, program.products.first, program.products.second])] = (
        False
    )
    falls = simple & ~blocks_down & (program.linear >= 0) & np.isfinite(low)
    rises = simple & ~blocks_up & (program.linear <= 0) & np.isfinite(high) & ~falls
    return np.where(rises, high, low), np.where(falls, low, high)


def _with_least_big_m(program: Program) -> Program:
    """Shrink a bit's coefficient to the most by which its row can be violated."""
    _, least, most, _ = _checked_ranges(program)
    above, matrix, rows = np.isinf(program.row_low), program.matrix, program.entry_rows
    with np.errstate(invalid="ignore"):
        surplus = np.where(above, most - program.row_high, program.row_low - least)
    one_sided = program.plain_rows & (above != np.isinf(program.row_high)) & (surplus > 0)
    shrinks = one_sided[rows] & program.binary[matrix.indices] & (np.abs(matrix.data) > surplus[rows])
    if not shrinks.any():
        return program
    data = np.where(shrinks, np.copysign(surplus[rows], matrix.data), matrix.data)
    # The bound moves with the terms that are set where the row is furthest outside it.
    shifts = program.sum_by_row((data - matrix.data) * ((matrix.data > 0) == above[rows]))
    shrunk = sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)
    return replace(
        program, matrix=shrunk, row_low=program.row_low + shifts, row_high=program.row_high + shifts
    )
