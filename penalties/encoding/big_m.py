"""Linear rows over bits, restated so that they allow the same states and make gentler penalties.

This follows presolve, which cannot see the digits of integers or the bits of products.

A literal is a bit or its negation, whichever raises the row. Each row then reads
``sum of sizes * literals <= room``, and its ``surplus`` is how far all literals together exceed that.
"""

import numpy as np

from penalties.encoding.encodings import Tight
from penalties.encoding.rows import Check
from penalties.modelling.polynomials import Polynomials


def tightened(check: Check) -> Check | None:
    """Return rows with the same solutions, or None if no row gains.

    A literal that does not fit on its own gets a row that clears it. One that is larger than the
    surplus, as a big M is, shrinks to that. If it then leaves room for no other, as in
    ``x + y <= 2 z``, the row becomes one for each pair.
    """
    tight = Tight.of(check)
    rows, row = tight.rows, tight.rows.row
    lowest, highest = rows.bit_range()
    one_sided = (tight.binds_above != tight.binds_below) & (tight.low <= tight.high)
    # In its own unit a row is whole-numbered, and all that follows is exact.
    unit, whole = np.where(tight.unit > 0, tight.unit, 1), tight.unit > 0

    def in_units(values: np.ndarray, at: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.where(whole[at], np.rint(values / unit[at]), values)

    sizes = in_units(np.abs(rows.coefficient), row)
    room = in_units(np.where(tight.binds_above, tight.high - lowest, highest - tight.low))
    surplus = in_units(np.where(tight.binds_above, highest - tight.high, tight.low - lowest))
    margin = np.where(whole, 0, check.tolerance)
    cleared = one_sided[row] & (sizes > (room + margin)[row]) & (rows.sum_by_row(sizes > 0) > 1)[row]
    sizes, surplus = np.where(cleared, 0, sizes), (surplus - rows.sum_by_row(sizes * cleared)).clip(0)
    large = one_sided[row] & (sizes >= surplus[row]) & (sizes > 0)
    shrunk = large & (sizes > surplus[row])
    sizes = np.where(large, surplus[row], sizes)
    room = rows.sum_by_row(sizes) - surplus

    small = ~large & (sizes > 0)
    fits_beside = small & (sizes <= (room - surplus + margin)[row])
    paired = (
        (rows.sum_by_row(large) == 1) & (rows.sum_by_row(small) > 1) & (rows.sum_by_row(fits_beside) == 0)
    )
    changed = paired | (rows.sum_by_row(cleared | shrunk) > 0)
    if not changed.any():
        return None

    rises = (rows.coefficient > 0) == tight.binds_above[row]
    literals = Polynomials.linear(~rises, np.arange(len(row)), rows.first, np.where(rises, 1, -1))
    partner = np.zeros(len(rows), np.int64)
    partner[row[large]] = np.flatnonzero(large)
    conflicts = np.flatnonzero(small & paired[row])
    remaining = changed & ~paired
    parts = [
        (
            literals.scaled(sizes * unit[row]).gather(row, len(rows)).take(np.flatnonzero(remaining)),
            (room * unit)[remaining],
        ),
        (literals.take(conflicts) + literals.take(partner[row[conflicts]]), np.ones(len(conflicts))),
        (literals.take(np.flatnonzero(cleared)), np.zeros(cleared.sum())),
    ]
    same, new_high = check.take(~changed), np.concatenate([high for _, high in parts])
    return Check(
        Polynomials.stack([same.rows, *(sums for sums, _ in parts)]).over_bits(),
        np.append(same.low, np.full(len(new_high), -np.inf)),
        np.append(same.high, new_high),
        np.concatenate(
            [
                check.allowance[~changed],
                (check.tolerance * ~whole)[remaining],
                np.zeros(len(new_high) - remaining.sum()),
            ]
        ),
    )


def switched(check: Check) -> np.ndarray:
    """Say which rows one bit all but turns off, as in ``start + 3 <= other + M * before``.

    Where it is off such a row takes values far from its bound, which only slack leaves unpunished.
    """
    rows, (lowest, highest) = check.rows, check.rows.bit_range()
    sizes, largest = np.abs(rows.coefficient), np.zeros(len(rows))
    np.maximum.at(largest, rows.row, sizes)
    surplus = np.maximum(highest - check.high, check.low - lowest)
    return (rows.sum_by_row(1.5 * sizes > largest[rows.row]) == 1) & (2 * largest >= surplus)
