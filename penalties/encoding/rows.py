"""Constraint rows over bits: as they are judged, and as they are penalised."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from penalties.modelling.polynomials import Polynomials
from penalties.presolve.rounding import EPSILON, TOLERANCE

# With g a row's value, its penalty is g**2 if EQUAL, g (g + 1) / 2 if PAIRED, and g**2 if OPEN.
#
# EQUAL   holds at g = 0.
# PAIRED  is whole-numbered and holds at g = -1 and 0. This one form is at-most-one, implication, a
#         forbidden pair and the definition of a product, all without slack.
# OPEN    holds at g <= 0. No quadratic is zero on all of that, so it needs a price, and is not exact.
EQUAL, PAIRED, OPEN = range(3)


@dataclass(frozen=True)
class Check:
    """``low <= rows <= high`` as the user stated it. Feasibility is judged on this alone.

    A row may miss its bounds by its ``allowance``, and by the rounding of the terms that are set.
    """

    rows: Polynomials
    low: np.ndarray
    high: np.ndarray
    allowance: np.ndarray

    @classmethod
    def exact(cls, rows: Polynomials, low: np.ndarray, high: np.ndarray) -> "Check":
        return cls(rows, low, high, np.zeros(len(rows)))

    @cached_property
    def _sizes(self) -> Polynomials:
        return replace(
            self.rows, constant=np.abs(self.rows.constant), coefficient=np.abs(self.rows.coefficient)
        )

    @cached_property
    def _rounding(self) -> np.ndarray:
        """The share of its terms' size by which each row's sum may be off. Whole numbers add up exactly."""
        rows = self.rows
        fractions = rows.sum_by_row(rows.coefficient != np.rint(rows.coefficient))
        fractions += sum(side != np.rint(side) for side in (rows.constant, self.low, self.high))
        steps = 4 + np.bincount(rows.row, minlength=len(rows))
        return np.where(fractions, np.minimum(steps * EPSILON, TOLERANCE), EPSILON / 2)

    @cached_property
    def tolerance(self) -> np.ndarray:
        """The most by which any state may miss each row."""
        sizes = self._sizes
        return self.allowance + self._rounding * (sizes.sum_by_row(sizes.coefficient) + sizes.constant)

    def take(self, chosen: np.ndarray) -> "Check":
        """Keep the rows of a mask."""
        if chosen.all():
            return self
        rows = self.rows.take(np.flatnonzero(chosen))
        return Check(rows, self.low[chosen], self.high[chosen], self.allowance[chosen])

    def violated(self, bits: np.ndarray) -> np.ndarray:
        """Say for ``bits[bit, sample]`` which ``[row, sample]`` do not hold."""
        values = self.rows(bits)
        missed = (values > self.high[:, None]) | (values < self.low[:, None])
        if (self._rounding == EPSILON / 2).all() and self.tolerance.max(initial=0) < 1:
            return missed
        misses = np.maximum(values - self.high[:, None], self.low[:, None] - values)
        if (missed & (misses <= self.tolerance[:, None])).any():
            return misses > self.allowance[:, None] + self._rounding[:, None] * self._sizes(bits)
        return missed

    def impossible(self) -> np.ndarray:
        """Say which rows no state at all can meet."""
        lowest, highest = self.rows.bit_range()
        return (lowest > self.high + self.tolerance) | (highest < self.low - self.tolerance)

    def excess(self, bits: np.ndarray) -> np.ndarray:
        """Say by how much each ``[row, sample]`` misses its bounds."""
        values = self.rows(bits)
        return np.maximum(values - self.high[:, None], self.low[:, None] - values).clip(0) * self.violated(
            bits
        )


@dataclass(frozen=True)
class Squares:
    """Linear rows whose penalties are left factored.

    ``gap`` is a floor under each row's penalty when it is violated. A row's price starts at
    ``tilt`` times its weight.
    """

    rows: Polynomials
    kind: np.ndarray
    gap: np.ndarray
    tilt: np.ndarray

    @classmethod
    def of(
        cls, rows: Polynomials, kind: int, gap: np.ndarray | float = 1.0, tilt: np.ndarray | float = 0.0
    ) -> "Squares":
        return cls(rows, *(np.broadcast_to(value, len(rows)) for value in (kind, gap, tilt)))

    @classmethod
    def stack(cls, parts: Sequence["Squares"]) -> "Squares":
        parts = [part for part in parts if len(part)] or [cls.of(Polynomials.linear(()), EQUAL)]
        if len(parts) == 1:
            return parts[0]
        columns = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("kind", "gap", "tilt")
        )
        return cls(Polynomials.stack([part.rows for part in parts]), *columns)

    def __len__(self) -> int:
        return len(self.kind)

    def coefficients(self, weights: np.ndarray, prices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's factors on ``g**2`` and on ``g``."""
        paired = self.kind == PAIRED
        return np.where(paired, weights / 2, weights), prices + weights * np.where(paired, 0.5, self.tilt)
