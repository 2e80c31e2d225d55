"""Numbers that only take up the slack of one row, and so follow from its other variables."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from samplers.constrained.program import Program


class Slacks(NamedTuple):
    """Each is the value within its bounds that is nearest to ``(bounds - others @ x) / factors``."""

    variables: np.ndarray
    others: sparse.csr_array
    bounds: np.ndarray
    factors: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def fill_in(self, x: np.ndarray) -> None:
        x[self.variables] = 0
        x[self.variables] = ((self.bounds - self.others @ x) / self.factors).clip(self.low, self.high)


def _lone_entries(program: Program, rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return one wanted entry of each of these rows whose number is in no other, and can fill any gap."""
    matrix, at, variables = program.matrix, program.entry_rows, program.matrix.indices
    lone = (np.bincount(variables, minlength=program.size) == 1) & program.in_no_product & ~program.binary
    wanted = wanted & lone[variables] & (rows & program.plain_rows)[at]
    if not wanted.any():
        return np.zeros(0, int)
    bounds = np.array([program.row_low, program.row_high])
    whole = (
        (program.sum_by_row(matrix.data % 1 != 0) == 0)
        & ~program.has_real
        & (bounds == np.rint(bounds)).all(axis=0)
    )
    entries = np.flatnonzero(
        wanted & (~program.integral[variables] | (whole[at] & (np.abs(matrix.data) == 1)))
    )
    return entries[np.unique(at[entries], return_index=True)[1]]


def _taken_out(program: Program, entries: np.ndarray, bounds: np.ndarray) -> tuple[Program, Slacks]:
    """Fix the entries' variables at 0. ``bounds`` is by row."""
    rows, variables = program.entry_rows[entries], program.matrix.indices[entries]
    own = program.matrix.data[entries], program.low[variables], program.high[variables]
    low, high = program.low.copy(), program.high.copy()
    low[variables] = high[variables] = 0
    return replace(program, low=low, high=high), Slacks(variables, program.matrix[rows], bounds[rows], *own)


def without_slacks(program: Program) -> tuple[Program, Slacks]:
    """Make an equality a range, and hand the cost of its slack to the row's other variables."""
    entries = _lone_entries(program, program.row_low == program.row_high, program.matrix.data != 0)
    rows, (program, slacks) = program.entry_rows[entries], _taken_out(program, entries, program.row_high)
    ends, prices = (
        slacks.factors * np.array([slacks.low, slacks.high]),
        program.linear[slacks.variables] / slacks.factors,
    )
    row_low, row_high = program.row_low.copy(), program.row_high.copy()
    row_low[rows], row_high[rows] = slacks.bounds - ends.max(axis=0), slacks.bounds - ends.min(axis=0)
    costs = {
        "linear": program.linear - prices @ slacks.others,
        "offset": program.offset + prices @ slacks.bounds,
    }
    return replace(program, row_low=row_low, row_high=row_high, **costs), slacks


def without_excesses(program: Program) -> tuple[Program, Slacks]:
    """Make a row soft if a number, at a cost, makes up for all by which it can be missed."""
    at, variables, data = program.entry_rows, program.matrix.indices, program.matrix.data
    costly = (program.linear > 0) & (program.low == 0) & (program.high > 0)
    entries = _lone_entries(program, program.row_low < program.row_high, costly[variables])
    least, most = map(program.sum_by_row, _taken_out(program, entries, program.row_high)[0].entry_ranges())
    with np.errstate(invalid="ignore"):
        over, under = (most - program.row_high)[at[entries]], (program.row_low - least)[at[entries]]
    mended, other = np.where(data[entries] < 0, [over, under], [under, over])
    reach = np.abs(data[entries]) * program.high[variables[entries]]
    entries = entries[(mended > 0) & (mended <= reach) & ~(other > 0)]
    rows, above = at[entries], data[entries] < 0
    row_low, row_high, soft, tolerance = map(
        np.copy, (program.row_low, program.row_high, program.soft, program.tolerance)
    )
    row_low[rows[above]], row_high[rows[~above]] = -np.inf, np.inf
    program, slacks = _taken_out(program, entries, np.where(np.isinf(row_low), row_high, row_low))
    soft[rows], tolerance[rows] = program.linear[slacks.variables] / np.abs(slacks.factors), 0
    return replace(program, row_low=row_low, row_high=row_high, soft=soft, tolerance=tolerance), slacks
