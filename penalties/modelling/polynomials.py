"""A column of polynomials of degree at most two, stored as flat arrays of terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

NONE = -1


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Concatenate ``range(start, start + length)`` for each pair."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


@dataclass(frozen=True)
class Polynomials:
    """Term ``t`` adds ``coefficient[t] * v[first[t]] * v[second[t]]`` to polynomial ``row[t]``.

    A linear term has ``second == NONE``. Terms are in no order, and may repeat.
    """

    constant: np.ndarray
    row: np.ndarray
    first: np.ndarray
    second: np.ndarray
    coefficient: np.ndarray

    @classmethod
    def linear(
        cls, constant: ArrayLike, row: ArrayLike = (), variable: ArrayLike = (), coefficient: ArrayLike = 1.0
    ) -> "Polynomials":
        row = np.asarray(row, np.int64)
        coefficient = np.broadcast_to(np.asarray(coefficient, np.float64), row.shape)
        return cls(
            np.asarray(constant, np.float64),
            row,
            np.asarray(variable, np.int64),
            np.full(len(row), NONE),
            coefficient,
        )

    @classmethod
    def variables(cls, indices: np.ndarray) -> "Polynomials":
        """One row for each of these variables."""
        return cls.linear(np.zeros(len(indices)), np.arange(len(indices)), indices)

    @classmethod
    def stack(cls, parts: Sequence["Polynomials"]) -> "Polynomials":
        """Put the parts' rows below one another."""
        parts = [cls.linear(()), *parts]
        starts = np.cumsum([0, *map(len, parts)])
        row = np.concatenate([part.row + start for part, start in zip(parts, starts, strict=False)])
        joined = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("constant", "first", "second", "coefficient")
        }
        return cls(row=row, **joined)

    def __len__(self) -> int:
        return len(self.constant)

    @property
    def quadratic(self) -> np.ndarray:
        """Which terms are products."""
        return self.second != NONE

    def sum_by_row(self, values: np.ndarray) -> np.ndarray:
        """Add up one number a term."""
        return np.bincount(self.row, values, len(self)).astype(np.float64, copy=False)

    def terms(self, chosen: np.ndarray) -> "Polynomials":
        """Keep the chosen terms, and the constants."""
        return Polynomials(
            self.constant, self.row[chosen], self.first[chosen], self.second[chosen], self.coefficient[chosen]
        )

    def take(self, rows: np.ndarray) -> "Polynomials":
        """Pick rows by index. They may repeat."""
        order, starts, lengths = self._by_row
        picked = order[spans(starts[rows], lengths[rows])]
        row = np.repeat(np.arange(len(rows)), lengths[rows])
        return Polynomials(
            self.constant[rows], row, self.first[picked], self.second[picked], self.coefficient[picked]
        )

    @cached_property
    def _by_row(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        lengths = np.bincount(self.row, minlength=len(self))
        return np.argsort(self.row, kind="stable"), np.cumsum(lengths) - lengths, lengths

    def gather(self, targets: np.ndarray, count: int) -> "Polynomials":
        """Add each row into row ``targets[row]`` of ``count`` new ones."""
        constant = np.bincount(targets, self.constant, count).astype(np.float64, copy=False)
        return Polynomials(constant, targets[self.row], self.first, self.second, self.coefficient)

    def scaled(self, factors: ArrayLike) -> "Polynomials":
        factors = np.broadcast_to(factors, len(self))
        return Polynomials(
            self.constant * factors, self.row, self.first, self.second, self.coefficient * factors[self.row]
        )

    def shifted(self, amounts: ArrayLike) -> "Polynomials":
        return Polynomials(self.constant + amounts, self.row, self.first, self.second, self.coefficient)

    def __add__(self, other: "Polynomials") -> "Polynomials":
        return Polynomials.stack([self, other]).gather(np.tile(np.arange(len(self)), 2), len(self))

    def __mul__(self, other: "Polynomials") -> "Polynomials":
        if not len(other.row):
            product = self.scaled(other.constant)
            return product.terms(product.coefficient != 0)
        if not len(self.row):
            return other * self
        if self.quadratic.any() or other.quadratic.any():
            raise ValueError(
                "A product may have degree two at most. Name a factor with a new variable and a constraint."
            )
        pairs = other.take(self.row)  # its rows are this polynomial's terms
        coefficient = self.coefficient[pairs.row] * pairs.coefficient
        cross = Polynomials(
            -self.constant * other.constant,
            self.row[pairs.row],
            self.first[pairs.row],
            pairs.first,
            coefficient,
        )
        product = self.scaled(other.constant) + other.scaled(self.constant) + cross
        return product.terms(product.coefficient != 0)

    def substitute(self, values: "Polynomials") -> "Polynomials":
        """Replace each variable by its row of ``values``, which are linear."""
        linear, products = self.terms(~self.quadratic), self.terms(self.quadratic)
        result = values.take(linear.first).scaled(linear.coefficient).gather(linear.row, len(self))
        if len(products.row):
            expanded = values.take(products.first) * values.take(products.second)
            result += expanded.scaled(products.coefficient).gather(products.row, len(self))
        return result.shifted(self.constant)

    def over_bits(self) -> "Polynomials":
        """Simplify, given that ``v * v == v``: terms are merged, sorted, and have ``second < first``."""
        first = np.maximum(self.first, self.second)
        second = np.where(self.first == self.second, NONE, np.minimum(self.first, self.second))
        width = first.max(initial=0) + 2
        monomials = first * width + second + 1 if (second != NONE).any() else first
        shape = len(self), monomials.max(initial=0) + 1
        merged = sparse.csr_array((self.coefficient, (self.row, monomials)), shape=shape)
        merged.eliminate_zeros()
        row, columns = (
            np.repeat(np.arange(len(self)), np.diff(merged.indptr)),
            merged.indices.astype(np.int64),
        )
        if monomials is first:
            return Polynomials.linear(self.constant, row, columns, merged.data)
        return Polynomials(self.constant, row, columns // width, columns % width - 1, merged.data)

    def bit_range(self) -> tuple[np.ndarray, np.ndarray]:
        """Bound each polynomial over bits from below and above. This is exact for linear ones."""
        lowest = self.constant + self.sum_by_row(np.minimum(self.coefficient, 0))
        return lowest, lowest + self.sum_by_row(np.abs(self.coefficient))

    def matrix(self, columns: int) -> sparse.csr_array:
        """Return the linear terms as a matrix."""
        linear = self.terms(~self.quadratic)
        return sparse.csr_array((linear.coefficient, (linear.row, linear.first)), shape=(len(self), columns))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Evaluate at ``values[variable, sample]``, giving ``[row, sample]``."""
        linear, used, halves, others, rows = self._factored
        result = linear @ values[:used] + self.constant[:, None]
        if len(others):
            result += rows @ (halves @ values[:used] * values[others])
        return result

    @cached_property
    def _factored(self) -> tuple[Any, ...]:
        """Group products by their row and second variable, so that a dense form costs one pass."""
        used = int(max(self.first.max(initial=NONE), self.second.max(initial=NONE))) + 1
        products = self.terms(self.quadratic)
        keys, group = np.unique(products.row * used + products.second, return_inverse=True)
        row, others = np.divmod(keys, max(used, 1))
        halves = sparse.csr_array((products.coefficient, (group, products.first)), shape=(len(keys), used))
        rows = sparse.csr_array(
            (np.ones(len(keys)), (row, np.arange(len(keys)))), shape=(len(self), len(keys))
        )
        return self.matrix(used), used, halves, others, rows
