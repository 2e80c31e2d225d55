"""A program laid out for the moves: by column, with one-hot groups taken out of the rows."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from samplers.constrained.program import Program
from samplers.models.groups import disjoint_rows

BIT, INTEGER, REAL = range(3)
#: How far a variable without a bound may go.
FARTHEST = 2.0**40
# A dense table of the objective's pairs is kept if it has at most this many cells for each pair.
_CELLS_A_PAIR, _ALWAYS_DENSE = 64, 2**20


class Structure(NamedTuple):
    """What all tracks share. Rows are hard up to ``hard``, and soft and squared from ``first_squared``."""

    low: np.ndarray
    high: np.ndarray
    kinds: np.ndarray
    squares: np.ndarray  # the objective's diagonal
    column_starts: np.ndarray
    entry_rows: np.ndarray
    entry_variables: np.ndarray
    coefficients: np.ndarray  # 0 for a variable that is in a row only through products
    two_way: np.ndarray  # [entry]: whether it may move its row either way, as all but a plain bit may
    row_starts: np.ndarray
    one_way_starts: np.ndarray  # [row]: where its plain bits begin
    product_starts: np.ndarray
    product_rows: np.ndarray
    product_others: np.ndarray
    product_coefficients: np.ndarray
    pair_starts: np.ndarray
    pair_others: np.ndarray
    pair_coefficients: np.ndarray
    pair_table: np.ndarray  # the same as a matrix, or empty
    groups: np.ndarray  # [variable]: its one-hot group, or -1
    group_starts: np.ndarray
    members: np.ndarray  # by group, and within it by class
    classes: np.ndarray  # [variable]: its longest other row, such as the bin that it puts an item in
    tolerances: np.ndarray
    hard: int
    first_squared: int


def one_hot_groups(program: Program) -> tuple[np.ndarray, np.ndarray]:
    """Return disjoint rows that hold exactly one bit, and each variable's place among them or -1."""
    matrix, lengths = program.matrix, np.diff(program.matrix.indptr)
    plain = program.binary[matrix.indices] & (matrix.data == program.row_high[program.entry_rows])
    one_hot = (
        program.plain_rows & (program.row_low == program.row_high) & (program.sum_by_row(plain) == lengths)
    )
    return disjoint_rows(matrix, one_hot)


def lay_out(program: Program) -> tuple[Program, Structure]:
    """Return the program without its groups' rows and with the others reordered, and its structure."""
    group_rows, groups = one_hot_groups(program)
    others = np.delete(np.arange(len(program.soft)), group_rows)
    ranks = (program.soft > 0).astype(int) + program.squared
    program = program.with_rows(others[np.argsort(ranks[others], kind="stable")])
    size, (row, first, second, coefficient) = program.size, program.products

    # The imaginary part marks the variables that are in a row's products.
    marks = sparse.csr_array(
        (np.full(2 * len(row), 1j), (np.tile(row, 2), np.append(first, second))), program.matrix.shape
    )
    columns = (program.matrix + marks if len(row) else program.matrix).tocsc()
    variables = np.repeat(np.arange(size, dtype=np.uint32), np.diff(columns.indptr))
    two_way = ~program.binary[variables] | (columns.data.imag != 0)
    lengths, two_ways = (
        np.bincount(columns.indices, own, len(program.soft)).astype(np.int64) for own in (None, two_way)
    )
    row_starts = np.append(0, lengths.cumsum())

    apart = first != second
    owners = np.append(first, second[apart])
    by_owner = np.argsort(owners, kind="stable")
    upper = sparse.triu(program.quadratic, 1, "csr")
    pairs = (upper + upper.T).tocsr()
    pairs.sort_indices()
    dense = pairs.nnz and size**2 <= max(_CELLS_A_PAIR * pairs.nnz, _ALWAYS_DENSE)

    classes = np.zeros(size, np.int64)
    np.maximum.at(classes, variables, lengths[columns.indices] * len(lengths) + columns.indices)
    classes %= max(len(lengths), 1)
    grouped = np.flatnonzero(groups >= 0)
    structure = Structure(
        low=program.low.clip(-FARTHEST),
        high=program.high.clip(None, FARTHEST),
        kinds=np.where(program.binary, BIT, np.where(program.integral, INTEGER, REAL)).astype(np.uint8),
        squares=program.quadratic.diagonal() if size else np.zeros(0),
        column_starts=columns.indptr.astype(np.uint64),
        entry_rows=columns.indices.astype(np.uint32),
        entry_variables=variables,
        coefficients=np.ascontiguousarray(columns.data.real),
        two_way=two_way,
        row_starts=row_starts,
        one_way_starts=row_starts[:-1] + two_ways,
        product_starts=np.append(0, np.bincount(owners, minlength=size).cumsum()).astype(np.uint64),
        product_rows=np.append(row, row[apart])[by_owner].astype(np.uint32),
        product_others=np.append(second, first[apart])[by_owner].astype(np.uint32),
        product_coefficients=np.append(coefficient, coefficient[apart])[by_owner],
        pair_starts=pairs.indptr.astype(np.uint64),
        pair_others=pairs.indices.astype(np.uint32),
        pair_coefficients=pairs.data,
        pair_table=pairs.astype(np.float32).toarray() if dense else np.zeros((0, 0), np.float32),
        groups=groups,
        group_starts=np.append(0, np.bincount(groups[grouped]).cumsum()).astype(np.int64),
        members=grouped[
            np.argsort(groups[grouped] * np.int64(len(lengths) + 1) + classes[grouped], kind="stable")
        ],
        classes=classes,
        # Continuous variables would use up a row's tolerance, and so beat the optimum.
        tolerances=np.where(program.has_real, program.tolerance / 100, program.tolerance),
        hard=int((program.soft == 0).sum()),
        first_squared=int((~program.squared).sum()),
    )
    return program, structure
