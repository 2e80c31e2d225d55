"""Exact presolve: a smaller or tighter program that has an optimum of the given one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from penalties.modelling.model import Model, Variables
from penalties.presolve.cliques import with_merged_cliques
from penalties.presolve.flattening import grid_of, program_of
from penalties.presolve.slacks import Slacks, without_excesses, without_slacks
from samplers.constrained.program import Program

# Each pass visits every term. Together they visit about this many at most, or make the least number.
_MOST_VISITS, _LEAST_PASSES, _MOST_PASSES = 3e6, 2, 200
_EPSILON = 2.0**-50


class Infeasible(Exception):
    """The rows cannot all hold."""


@dataclass(frozen=True, eq=False)
class Reduction:
    """A ``program`` over the ``free`` variables of a larger one. The others are fixed, or slacks."""

    program: Program
    free: np.ndarray
    values: np.ndarray
    slacks: Sequence[Slacks] = ()

    def restore(self, x: np.ndarray) -> np.ndarray:
        whole = self.values.copy()
        whole[self.free] = x
        for slacks in self.slacks:
            slacks.fill_in(whole)
        return whole


def presolve(program: Program, thorough: bool = True) -> Reduction:
    """Propagate bounds, fix variables, drop redundant rows, and shrink big-M coefficients.

    If ``thorough``, also take out slack variables, and merge cliques.
    """
    program, slacks = with_tight_bounds(program, keep_all=False), list[Slacks]()
    if thorough and not program.binary.all():
        program, first = without_slacks(program)
        program, second = without_excesses(program)
        slacks = [second, first]
    free, values = program.low < program.high, np.where(program.low < program.high, 0.0, program.low)
    program = _with_binding_sides(program.restricted(free, values))
    binding = np.isfinite(program.row_low) | np.isfinite(program.row_high)
    program = _with_least_big_m(program.with_rows(np.flatnonzero(binding)))
    return Reduction(with_merged_cliques(program) if thorough else program, free, values, slacks)


def _with_binding_sides(program: Program) -> Program:
    """Open the bounds of rows that cannot be passed. An equality stays one unless it is sure to hold."""
    _, least, most, slack = _checked_ranges(program)
    slack = np.where(program.has_real, 0, slack)  # continuous variables would use it up
    below, above = least < program.row_low - slack, most > program.row_high + slack
    kept = ~program.plain_rows | ((program.row_low == program.row_high) & (below | above))
    return replace(
        program,
        row_low=np.where(below | kept, program.row_low, -np.inf),
        row_high=np.where(above | kept, program.row_high, np.inf),
    )


def _surplus(program: Program) -> np.ndarray:
    """Return the most by which each row with one bound can be missed."""
    _, least, most, _ = _checked_ranges(program)
    with np.errstate(invalid="ignore"):
        return np.where(np.isinf(program.row_low), most - program.row_high, program.row_low - least)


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
    entries = program.entry_ranges()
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
        rooms = np.where(program.plain_rows, sign * (bounds - sums), np.inf)
        at = np.flatnonzero((spans > rooms[rows]) & ~others_endless)
        variables, factors, leeway = (
            matrix.indices[at],
            sign * matrix.data[at],
            slack + _EPSILON * np.abs(sums),
        )
        limits = (rooms[rows[at]] + sign * own[at]) / np.abs(factors)
        whole = np.floor(limits + leeway[rows[at]] / np.abs(factors) + _EPSILON * np.abs(limits))
        # A continuous bound could creep without end, so only one that was infinite is replaced.
        limits = np.where(program.integral[variables], whole, np.where(np.isinf(spans[at]), limits, np.inf))
        np.minimum.at(high, variables[factors > 0], limits[factors > 0])
        np.maximum.at(low, variables[factors < 0], -limits[factors < 0])
    if (low > high)[program.integral].any():
        raise Infeasible
    # Continuous bounds may cross within a tolerance. If by more, their rows are refuted next.
    high = np.maximum(high, program.low)
    return np.minimum(low, high), high


def _dominated(program: Program, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Put a variable at a bound where moving there breaks no row and costs nothing."""
    matrix, rows, size = program.matrix, program.entry_rows, program.size
    above, below = np.isfinite(program.row_high)[rows], np.isfinite(program.row_low)[rows]
    rising = matrix.data > 0
    blocks_up, blocks_down = (
        np.bincount(matrix.indices[np.where(rising, *sides)], minlength=size) > 0
        for sides in ((above, below), (below, above))
    )
    simple = program.in_no_product
    falls = simple & ~blocks_down & (program.linear >= 0) & np.isfinite(low)
    rises = simple & ~blocks_up & (program.linear <= 0) & np.isfinite(high) & ~falls
    return np.where(rises, high, low), np.where(falls, low, high)


def _with_least_big_m(program: Program) -> Program:
    """Shrink a bit's coefficient to the most by which its row can be violated."""
    above, matrix, rows, surplus = (
        np.isinf(program.row_low),
        program.matrix,
        program.entry_rows,
        _surplus(program),
    )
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
