"""From constraint rows over bits to squares, with as few new bits as each row allows."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import lcm

import numpy as np

from penalties.encoding.bits import Bits
from penalties.encoding.rows import EQUAL, OPEN, PAIRED, Check, Squares
from penalties.modelling.polynomials import NONE, Polynomials
from penalties.presolve.rounding import TOLERANCE

_LARGEST_DENOMINATOR = 10**6
# The slack of a row that has no common unit moves in steps of this share of the row's range.
_SLACK_RESOLUTION = 2.0**-20
# Such a row has no least violation, so its weight is made for one of this many steps. Made for a
# single step, it would charge as much for the slack's rounding as for a violation.
_STEPS_TO_OUTWEIGH = 256
# An unbalanced penalty is lowest this many typical terms inside the bound.
_UNBALANCED_MARGIN = 0.5


def _units(rows: Polynomials) -> np.ndarray:
    """Return for each row the largest number that divides all its coefficients, or 0 if none does."""
    units = np.zeros(len(rows))
    sizes = np.abs(rows.coefficient)
    largest = np.zeros(len(rows))
    np.maximum.at(largest, rows.row, sizes)
    pending = largest > 0
    units[~pending] = 1.0

    def attempt(scales: np.ndarray) -> None:
        scaled = sizes * scales[rows.row]
        whole = np.rint(scaled)
        misfit = (np.abs(scaled - whole) > 16 * TOLERANCE * scaled) | (scaled > 2**44)
        fits = pending & (rows.sum_by_row(misfit) == 0)
        divisors = np.zeros(len(rows), np.int64)
        np.gcd.at(divisors, rows.row, np.where(misfit, 0, whole).astype(np.int64))
        units[fits] = divisors[fits] / scales[fits]
        pending[fits] = False

    attempt(np.ones(len(rows)))
    if pending.any():
        # What is left is decimals and fractions, or those in some odd unit. Few values tend to recur.
        ratios, place = np.unique(
            np.where(pending[rows.row], sizes / largest[rows.row], 1), return_inverse=True
        )
        denominators = np.array(
            [Fraction(ratio).limit_denominator(_LARGEST_DENOMINATOR).denominator for ratio in ratios]
        )
        common = np.ones(len(rows), object)
        np.frompyfunc(lambda a, b: min(lcm(a, b), 2**31), 2, 1).at(common, rows.row, denominators[place])
        attempt(common.astype(np.float64) / np.where(pending, largest, 1))
    return units


@dataclass(frozen=True)
class Tight:
    """Linear rows without constants, and bounds that the bits can attain. ``unit`` is 0 if unknown."""

    rows: Polynomials
    low: np.ndarray
    high: np.ndarray
    unit: np.ndarray
    binds_below: np.ndarray
    binds_above: np.ndarray

    @classmethod
    def of(cls, check: Check) -> "Tight":
        rows = check.rows.shifted(-check.rows.constant)
        lowest, highest = rows.bit_range()
        low, high = check.low - check.rows.constant, check.high - check.rows.constant
        # Shifting the bounds and dividing by the unit have roundings of their own.
        tolerance = np.maximum(check.tolerance, TOLERANCE * np.minimum(highest - lowest, 2.0**40))
        binds = low > lowest + tolerance, high < highest - tolerance
        low, high, unit = np.maximum(low, lowest), np.minimum(high, highest), _units(rows)
        divisor = np.where(unit > 0, unit, 1)
        low = np.where(unit > 0, np.ceil((low - tolerance) / divisor) * unit, low)
        high = np.where(unit > 0, np.floor((high + tolerance) / divisor) * unit, high)
        return cls(rows, low, high, unit, *binds)

    def take(self, chosen: np.ndarray) -> "Tight":
        if chosen.all():
            return self
        columns = self.low, self.high, self.unit, self.binds_below, self.binds_above
        return Tight(self.rows.take(np.flatnonzero(chosen)), *(column[chosen] for column in columns))

    @property
    def step(self) -> np.ndarray:
        lowest, highest = self.rows.bit_range()
        return np.where(self.unit > 0, self.unit, _SLACK_RESOLUTION * (highest - lowest))

    @property
    def gap(self) -> np.ndarray:
        """The square of the least violation that a safe weight has to outweigh."""
        return (self.step * np.where(self.unit > 0, 1, _STEPS_TO_OUTWEIGH)) ** 2


def without_products(check: Check, bits: Bits, purpose: str, forbid: bool = True) -> tuple[Check, Squares]:
    """Make the rows linear, and return the squares that this takes.

    With ``forbid``, a sum of positive products that must be zero becomes forbidden pairs. Any other
    product gets a bit ``z`` of its own: ``2 z - x - y`` is -1 or 0 exactly when ``z = x y``.
    """
    rows = check.rows
    if not rows.quadratic.any():
        return check, Squares.stack([])
    signs = np.sign(rows.coefficient)
    at_floor = (check.high <= rows.constant + check.tolerance) & (rows.sum_by_row(signs < 0) == 0)
    at_ceiling = (check.low >= rows.constant - check.tolerance) & (rows.sum_by_row(signs > 0) == 0)
    forbidden = rows.quadratic & (at_floor | at_ceiling)[rows.row] & forbid
    pairs = Polynomials.variables(rows.first[forbidden]) + Polynomials.variables(rows.second[forbidden])
    rows = rows.terms(~forbidden)
    products = rows.quadratic
    factors, place = np.unique(
        np.stack([rows.first[products], rows.second[products]]), axis=1, return_inverse=True
    )
    new = bits.new(f"{purpose} product", np.ones(factors.shape[1]))[2]
    definitions = Polynomials.variables(new).scaled(2) + (
        Polynomials.variables(factors[0]) + Polynomials.variables(factors[1])
    ).scaled(-1)
    first = rows.first.copy()
    first[products] = new[place.ravel()]
    linear = Polynomials(rows.constant, rows.row, first, np.full(len(first), NONE), rows.coefficient)
    return replace(check, rows=linear), Squares.of(
        Polynomials.stack([pairs.shifted(-1), definitions]), PAIRED
    )


def _at_most_one(tight: Tight) -> tuple[np.ndarray, Polynomials]:
    """Find one-sided rows, such as ``3 x + 4 y <= 5``, that allow any one literal and no two."""
    lowest, highest = tight.rows.bit_range()
    room = np.where(tight.binds_above, tight.high - lowest, highest - tight.low)[tight.rows.row]
    sizes = np.abs(tight.rows.coefficient)
    misfit = (sizes > room * (1 + TOLERANCE)) | (2 * sizes <= room * (1 + 16 * TOLERANCE))
    found = (tight.binds_above != tight.binds_below) & (tight.rows.sum_by_row(misfit) == 0)
    rows = tight.take(found).rows.scaled(np.where(tight.binds_above[found], 1, -1))
    negated = rows.sum_by_row(rows.coefficient < 0)
    return found, Polynomials.linear(negated - 1, rows.row, rows.first, np.sign(rows.coefficient))


def _with_slack(tight: Tight, bits: Bits, purpose: str) -> Squares:
    step = tight.step
    slack = bits.integers(f"{purpose} slack", np.floor((tight.high - tight.low) / step + 1e-6)).scaled(step)
    return Squares.of((tight.rows + slack).shifted(-tight.high), EQUAL, tight.gap)


def _open(tight: Tight, unbalanced: bool) -> Squares:
    above, below = tight.take(tight.binds_above), tight.take(tight.binds_below)
    rows = Polynomials.stack([above.rows.shifted(-above.high), below.rows.shifted(-below.low).scaled(-1)])
    step = np.concatenate([above.step, below.step])
    typical = rows.sum_by_row(np.abs(rows.coefficient)) / rows.sum_by_row(rows.coefficient != 0)
    # With a tilt of one step, the penalty is zero at the bound and one step inside it.
    tilt = 2 * _UNBALANCED_MARGIN * typical if unbalanced else step
    return Squares.of(rows, OPEN, step * (step + tilt), tilt)


def encode_rows(check: Check, inequalities: str, bits: Bits, purpose: str) -> Squares:
    """Encode linear rows, leaving out those that cannot be violated."""
    tight = Tight.of(check)
    tight = tight.take(
        (tight.binds_below | tight.binds_above) & (tight.rows.sum_by_row(np.ones(len(tight.rows.row))) > 0)
    )
    width = (tight.high - tight.low) / tight.step
    equal, paired = width < 0.5, (tight.unit > 0) & (np.rint(width) == 1)
    equalities, pairs, rest = tight.take(equal), tight.take(paired), tight.take(~equal & ~paired)
    exclusive, literals = _at_most_one(rest)
    rest = rest.take(~exclusive)
    parts = [
        Squares.of(equalities.rows.shifted(-equalities.high), EQUAL, equalities.gap),
        Squares.of(pairs.rows.shifted(-pairs.high).scaled(1 / pairs.unit), PAIRED),
        Squares.of(literals, PAIRED),
        _with_slack(rest, bits, purpose)
        if inequalities == "slack"
        else _open(rest, inequalities == "unbalanced"),
    ]
    return Squares.stack(parts)


def with_excess(check: Check, bits: Bits, purpose: str) -> tuple[Check, Polynomials]:
    """Let linear rows miss their bounds by new numbers. Returns the looser rows and those numbers."""
    step = Tight.of(check).step
    lowest, highest = check.rows.bit_range()
    rows, total = check.rows, Polynomials.linear(np.zeros(len(step)))
    for side, sign, worst in (("over", -1, highest - check.high), ("under", 1, check.low - lowest)):
        worst = np.where(worst > check.tolerance, worst, 0)
        # Where a bound lies between two values of the row, the smallest violation is a part of a step.
        part = np.where(worst > 0, worst - step * np.floor(worst / step + 1e-9), 0)
        part = np.where(part > 1e-9 * step, part, 0)
        excess = bits.integers(f"{purpose} {side}", np.floor(worst / step + 1e-9)).scaled(step)
        excess += bits.integers(f"{purpose} {side} part", 1.0 * (part > 0)).scaled(part)
        rows, total = rows + excess.scaled(sign), total + excess
    return replace(check, rows=rows.over_bits()), total


def merge_opposites(checks: dict[str, Check]) -> dict[str, Check]:
    """Where two rows bound the same sum, give the first both bounds and free the second."""
    everything = Polynomials.stack([check.rows for check in checks.values()])
    if len(everything) < 2:
        return checks
    low, high = (
        np.concatenate([getattr(check, side) for check in checks.values()]) - everything.constant
        for side in ("low", "high")
    )
    # Equal rows have equal fingerprints, and opposite rows opposite ones. Terms are sorted.
    prints = everything.sum_by_row(
        everything.coefficient * np.sin(1.0 + everything.first + np.e * everything.second**2)
    )
    order = np.argsort(np.abs(prints), kind="stable")
    twins = np.flatnonzero((np.diff(np.abs(prints[order])) == 0) & (prints[order[1:]] != 0))
    kept, freed = order[twins], order[twins + 1]
    signs = np.sign(prints[kept] * prints[freed])
    difference = (everything.take(kept) + everything.take(freed).scaled(-signs)).over_bits()
    same = difference.sum_by_row(difference.coefficient != 0) == 0
    if not same.any():
        return checks
    for keep, free, sign in zip(kept[same][::-1], freed[same][::-1], signs[same][::-1], strict=True):
        bounds = (low[free], high[free]) if sign > 0 else (-high[free], -low[free])
        low[keep], high[keep] = max(low[keep], bounds[0]), min(high[keep], bounds[1])
        low[free], high[free] = -np.inf, np.inf
    ends = np.cumsum([len(check.low) for check in checks.values()])[:-1]
    bounds_by_family = zip(
        np.split(low + everything.constant, ends), np.split(high + everything.constant, ends), strict=True
    )
    return {
        name: Check(check.rows, *bounds, check.allowance)
        for (name, check), bounds in zip(checks.items(), bounds_by_family, strict=True)
    }
