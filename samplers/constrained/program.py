"""A constrained model as flat arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

_LOOSEST = 300


class Products(NamedTuple):
    """Term ``t`` adds ``coefficient[t] * x[first[t]] * x[second[t]]`` to the row ``row[t]``."""

    row: np.ndarray
    first: np.ndarray
    second: np.ndarray
    coefficient: np.ndarray

    def where(self, chosen: np.ndarray) -> "Products":
        return Products(*(column[chosen] for column in self))


@dataclass(frozen=True, eq=False, kw_only=True)
class Program:
    """Minimise ``offset + linear @ x + x @ quadratic @ x``, under ``row_low <= rows <= row_high``.

    Attributes
    ----------
    quadratic
        Upper triangular.
    matrix, products
        The rows' linear terms, and their others.
    tolerance
        By how much each row may miss its bounds.
    soft, squared
        What a row costs for each unit of its violation, or of the square of that. A hard row has 0.
    """

    low: np.ndarray
    high: np.ndarray
    integral: np.ndarray
    offset: float
    linear: np.ndarray
    quadratic: sparse.csr_array
    matrix: sparse.csr_array
    products: Products
    row_low: np.ndarray
    row_high: np.ndarray
    tolerance: np.ndarray
    soft: np.ndarray
    squared: np.ndarray

    @property
    def size(self) -> int:
        return len(self.low)

    @property
    def terms(self) -> int:
        return self.size + self.quadratic.nnz + self.matrix.nnz + len(self.products.row)

    @property
    def is_linear(self) -> bool:
        return not (self.quadratic.nnz or len(self.products.row) or self.squared.any())

    @cached_property
    def binary(self) -> np.ndarray:
        return self.integral & (self.low == 0) & (self.high == 1)

    @cached_property
    def entry_rows(self) -> np.ndarray:
        """The row of each entry of `matrix`."""
        return np.repeat(np.arange(len(self.row_low)), np.diff(self.matrix.indptr))

    @cached_property
    def plain_rows(self) -> np.ndarray:
        """Which rows are hard and linear."""
        return (self.soft == 0) & (np.bincount(self.products.row, minlength=len(self.soft)) == 0)

    @cached_property
    def has_real(self) -> np.ndarray:
        """Which rows have a continuous variable."""
        real, (row, first, second, _) = ~self.integral, self.products
        return (
            self.sum_by_row(real[self.matrix.indices])
            + np.bincount(row, real[first] | real[second], len(self.soft))
            > 0
        )

    @cached_property
    def in_no_product(self) -> np.ndarray:
        alone = np.diff(self.quadratic.indptr) == 0
        alone[np.concatenate([self.quadratic.indices, self.products.first, self.products.second])] = False
        return alone

    def sum_by_row(self, values: np.ndarray) -> np.ndarray:
        """Add up one number for each entry of `matrix`."""
        return np.bincount(self.entry_rows, values, len(self.row_low)).astype(np.float64, copy=False)

    def entry_ranges(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the least and the most that each entry of `matrix` can add to its row."""
        ends = [self.matrix.data * side[self.matrix.indices] for side in (self.low, self.high)]
        return np.minimum(*ends), np.maximum(*ends)

    def activities(self, x: np.ndarray) -> np.ndarray:
        row, first, second, coefficient = self.products
        return self.matrix @ x + np.bincount(row, coefficient * x[first] * x[second], len(self.row_low))

    def violations(self, x: np.ndarray) -> np.ndarray:
        """Return by how much each row misses its bounds, or 0 if that is within its tolerance."""
        activities = self.activities(x)
        misses = np.maximum(activities - self.row_high, self.row_low - activities)
        if np.abs(x).max(initial=0) * self.units.max(initial=0) > 2**40:
            sizes = abs(self.matrix) @ np.abs(x)  # from 2**53 on, sums of whole numbers are rounded
            misses += sizes * 2.0**-52 * ((sizes > 2**53) & (self.tolerance == 0))
        return np.where(misses > self.tolerance, misses, 0.0)

    def judge(self, x: np.ndarray) -> tuple[float, float]:
        """Return the hard rows' summed violation, each in its typical coefficient, and the cost."""
        violations = self.violations(x)
        cost = self.offset + self.linear @ x + x @ (self.quadratic @ x)
        soft = self.soft @ np.where(self.squared, violations**2, violations)
        return float((violations / self.units)[self.soft == 0].sum()), float(cost + soft)

    @cached_property
    def units(self) -> np.ndarray:
        """Each row's mean coefficient, but not far above those of its numbers, as a loose big M would be."""
        rows = np.append(self.entry_rows, self.products.row)
        sizes = np.abs(np.append(self.matrix.data, self.products.coefficient))
        counts, sums = (np.bincount(rows, weights, len(self.soft)) for weights in (None, sizes))
        numbers, largest = ~self.binary[self.matrix.indices], np.zeros(len(self.soft))
        np.maximum.at(largest, self.entry_rows[numbers], np.abs(self.matrix.data[numbers]))
        return np.where(sums > 0, sums / counts.clip(1), 1.0).clip(
            None, np.where(largest, _LOOSEST * largest, np.inf)
        )

    @cached_property
    def cost_range(self) -> tuple[float, float]:
        """The least and the largest size of a coefficient that adds to the cost."""
        sizes = np.abs(np.concatenate([self.linear, self.quadratic.data, self.soft]))
        return (float(sizes[sizes > 0].min()), float(sizes.max())) if sizes.any() else (1.0, 1.0)

    def typical_slope(self) -> float:
        """Return by how much a unit step changes the cost, on average."""
        squares = self.quadratic.power(2)
        slopes = np.maximum(np.abs(self.linear), np.sqrt(squares.sum(axis=0) + squares.sum(axis=1)))
        slopes = np.append(slopes, self.soft * self.units)
        return float(slopes[slopes > 0].mean()) if slopes.any() else 1.0

    def with_rows(self, rows: np.ndarray) -> "Program":
        """Keep these rows, in this order."""
        place = np.full(len(self.soft), -1)
        place[rows] = np.arange(len(rows))
        products = self.products.where(place[self.products.row] >= 0)
        own = {
            name: getattr(self, name)[rows]
            for name in ("row_low", "row_high", "tolerance", "soft", "squared")
        }
        return replace(
            self, matrix=self.matrix[rows], products=products._replace(row=place[products.row]), **own
        )

    def with_sorted_rows(self) -> "Program":
        """Order the rows by what they hold, so that neither their labels nor their places matter."""
        marks, starts = np.random.default_rng(0).random(self.size), self.matrix.indptr
        variables = np.append(self.matrix.indices, [0, 0])
        leading = [variables[starts[:-1] + at] * (np.diff(starts) > at) for at in (1, 0)]
        return self.with_rows(
            np.lexsort([self.soft, self.row_low, self.row_high, self.activities(marks), *leading])
        )

    def restricted(self, free: np.ndarray, x: np.ndarray) -> "Program":
        """Return the program over the variables of the mask ``free``, with the others as in ``x``."""
        if free.all():
            return self
        fixed, kept, place = np.where(free, 0.0, x), np.flatnonzero(free), free.cumsum() - 1
        row, first, second, coefficient = self.products
        matrix = self.matrix
        if len(row):  # a product with one fixed factor is a linear term
            factors = np.tile(coefficient, 2) * fixed[np.append(second, first)]
            matrix = matrix + sparse.csr_array(
                (factors, (np.tile(row, 2), np.append(first, second))), matrix.shape
            )
            matrix.eliminate_zeros()
        row, first, second, coefficient = self.products.where(free[first] & free[second])
        shifts, pulls = self.activities(fixed), self.quadratic @ fixed
        return replace(
            self,
            low=self.low[kept],
            high=self.high[kept],
            integral=self.integral[kept],
            offset=float(self.offset + (self.linear + pulls) @ fixed),
            linear=(self.linear + pulls + fixed @ self.quadratic)[kept],
            quadratic=self.quadratic[kept][:, kept],
            matrix=matrix[:, kept],
            products=Products(row, place[first], place[second], coefficient),
            row_low=self.row_low - shifts,
            row_high=self.row_high - shifts,
        )
