"""Constraint rows over bits: as they are judged, and as they are penalised."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penalties.polynomials import Polynomials

# A row may miss its bound by this share of its terms' size: float64 rounding, and nothing more.
TOLERANCE = 2.0**-46

# With g a row's value, its penalty is g**2 if EQUAL, g (g + 1) / 2 if PAIRED, and g**2 if OPEN.
#
# EQUAL   holds at g = 0.
# PAIRED  is whole-numbered and holds at g = -1 and 0. This one form is at-most-one, implication, a
#         forbidden pair and the definition of a product, all without slack.
# OPEN    holds at g <= 0. No quadratic is zero on all of that, so it needs a price, and is not exact.
EQUAL, PAIRED, OPEN = range(3)


@dataclass(frozen=True)
class Check:
    """``low <= rows <= high`` as the user stated it. Feasibility is judged on this alone."""

    rows: Polynomials
    low: np.ndarray
    high: np.ndarray

    @cached_property
    def tolerance(self) -> np.ndarray:
        return TOLERANCE * (self.rows.sum_by_row(np.abs(self.rows.coefficient)) + np.abs(self.rows.constant))

    def take(self, chosen: np.ndarray) -> "Check":
        """Keep the rows of a mask."""
        if chosen.all():
            return self
        return Check(self.rows.take(np.flatnonzero(chosen)), self.low[chosen], self.high[chosen])

    def violated(self, bits: np.ndarray) -> np.ndarray:
        """Say for ``bits[bit, sample]`` which ``[row, sample]`` do not hold."""
        values = self.rows(bits)
        return (values > (self.high + self.tolerance)[:, None]) | (
            values < (self.low - self.tolerance)[:, None]
        )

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
