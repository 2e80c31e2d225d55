"""Which of a listed model's rows play the same role, judged without a look at their labels."""

import numpy as np
from scipy import sparse

from penalties.modelling.polynomials import Polynomials

# Sorted by length or by their terms' size, rows part where the next one is larger by such a factor.
_LONGER, _FAR_LONGER, _LARGER = 1.5, 4, 8
# The smaller step counts only between sets of at least so many rows, and for at least so many terms.
_LEAST_ROWS, _LEAST_LONGER = 3, 4


def _numbered(*columns: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys = np.unique(keys * (column.max(initial=0) + 1) + column, return_inverse=True)[1]
    return keys


def _parted_by_size(
    roles: np.ndarray, sizes: np.ndarray, factor: float, smaller: float | None = None
) -> np.ndarray:
    order = np.lexsort((sizes, roles))
    before, after = sizes[order][:-1], sizes[order][1:]
    sure = (np.diff(roles[order]) != 0) | (after > factor * before)
    cuts = sure | ((after > (smaller or factor) * before) & (after >= before + _LEAST_LONGER))
    counts = np.diff(np.concatenate([[-1], np.flatnonzero(cuts), [len(cuts)]]))
    cuts[cuts] = sure[cuts] | (np.minimum(counts[:-1], counts[1:]) >= _LEAST_ROWS)
    parted = np.zeros(len(roles), np.int64)
    parted[order[1:]] = cuts.cumsum()
    return parted


def _directions(terms: Polynomials, roles: np.ndarray, plain_sums: np.ndarray) -> np.ndarray:
    """Part sums that form a grid, as a permutation's do, into its rows and its columns."""
    from scipy.sparse.csgraph import connected_components

    sides = np.zeros(len(roles), np.int64)
    for role in np.unique(roles[plain_sums]):
        own = terms.terms(roles[terms.row] == role)
        counts = np.bincount(own.first)
        if not len(counts) or (counts[own.first] != 2).any():
            continue
        rows, ends = np.unique(own.row[np.argsort(own.first, kind="stable")], return_inverse=True)
        (one, other), count = ends.reshape(-1, 2).T, len(rows)
        # Each row has a twin. Only if the rows can be coloured in two do the twins fall apart from them.
        edges = np.append(one, other), count + np.append(other, one)
        parts, part = connected_components(
            sparse.csr_array((np.ones(len(ends)), edges), (2 * count,) * 2), False
        )
        if parts == 2:
            sides[rows] = part[:count]
    return sides


def find_roles(terms: Polynomials, shapes: np.ndarray, plain_sums: np.ndarray, bits: int) -> np.ndarray:
    """Number the rows' roles. The variables from ``bits`` on are numbers, and those before are bits.

    Rows of one role have the same shape, kinds of variable and direction, and lengths and terms of like size.
    """
    lengths = terms.sum_by_row(np.ones(len(terms.row)))
    kinds = (terms.sum_by_row(terms.first < bits) > 0) + 2 * (terms.sum_by_row(terms.first >= bits) > 0)
    roles = _parted_by_size(_numbered(shapes, kinds), lengths, _FAR_LONGER, _LONGER)
    roles = _parted_by_size(roles, terms.sum_by_row(np.abs(terms.coefficient)) / lengths.clip(1), _LARGER)
    return _numbered(roles, _directions(terms, roles, plain_sums))
