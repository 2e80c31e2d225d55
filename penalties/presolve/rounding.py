"""By how much a row may miss its bounds because its numbers were rounded."""

import numpy as np

from penalties.modelling.polynomials import Polynomials

# Sums of float64 numbers are off by at most this share of their terms' size.
TOLERANCE = 2.0**-46
EPSILON = 2.0**-52


def _written_rounding(numbers: np.ndarray) -> np.ndarray:
    """Return half a unit in the last digit of those that a file plainly rounded, as 0.333333333333.

    Those have 9 to 15 digits, 5 or more of them decimals. Shorter numbers are meant as they stand.
    """
    halves, sizes = np.zeros(len(numbers)), np.abs(numbers)
    pending = np.flatnonzero((sizes != np.rint(sizes)) & (sizes > 1e-100))
    leading = np.floor(np.log10(sizes[pending]))
    for digits in range(8, 16):
        scale = 10.0 ** (digits - 1 - leading)
        scaled = sizes[pending] * scale
        ends = np.abs(scaled - np.rint(scaled)) <= 2 * EPSILON * scaled
        halves[pending[ends]] = np.where((digits > 8) & (scale >= 1e5), 0.5 / scale, 0)[ends]
        pending, leading = pending[~ends], leading[~ends]
    return halves


def bound_sizes(rows: Polynomials, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return the size of each row's bound, which dimod's tolerance is relative to."""
    return np.abs(np.nan_to_num(np.where(np.isfinite(high), high, low) - rows.constant, neginf=0))


def allowance(rows: Polynomials, bounds: np.ndarray, largest: np.ndarray) -> np.ndarray:
    """Return what the written digits allow, and dimod would accept too. ``largest`` is by variable."""
    halves, factors = _written_rounding(rows.coefficient), np.append(largest, 1)  # NONE indexes the 1
    rounded = rows.sum_by_row(halves * factors[rows.first] * factors[rows.second]) + _written_rounding(bounds)
    return np.minimum(rounded, 1e-8 + 1e-6 * bounds)
