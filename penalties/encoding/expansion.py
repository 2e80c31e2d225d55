"""Multiplies factored squares out into the sorted pairs that dimod reads fastest."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import dimod
import numba
import numpy as np
from scipy import sparse

from penalties.encoding.memory import check_memory
from penalties.modelling.polynomials import Polynomials

# Our arrays, dimod's model and a sampler's copy of it take this much together.
BYTES_A_COUPLING = 90
MOST_COUPLINGS = 60_000_000


def _merge_rows(
    size: int,
    bound: int,
    pairs: tuple[np.ndarray, ...],
    rows: tuple[np.ndarray, ...],
    columns: tuple[np.ndarray, ...],
    factors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the upper triangle of ``pairs + 2 rows' diag(factors) rows``, row by row."""
    firsts, seconds, biases = (
        np.empty(bound, np.int32),
        np.empty(bound, np.int32),
        np.empty(bound, np.float64),
    )
    sums, runs = np.zeros(size, np.float64), np.empty((size // 32 + 1), np.int64)
    marks = np.zeros(size // 32 + 1, np.bool_)
    cursors, count = rows[0].copy(), np.uint64(0)
    for variable in range(size):
        touched, latest = 0, np.int64(-1)
        for source in range(columns[0][variable] - 1, columns[0][variable + 1]):
            if source < columns[0][variable]:  # first the objective's own pairs
                begin, end, scale = pairs[0][variable], pairs[0][variable + 1], 1.0
                others, values = pairs[1], pairs[2]
            else:
                # Variables come in rising order, so each row's cursor rests on this one.
                row = columns[1][source]
                cursors[row] += 1
                begin, end, scale = cursors[row], rows[0][row + 1], 2 * factors[row] * columns[2][source]
                others, values = rows[1], rows[2]
            for entry in range(np.uint64(begin), np.uint64(end)):
                other = np.uint64(others[entry])
                sums[other] += scale * values[entry]
                run = np.int64(other >> np.uint64(5))
                if run != latest and not marks[run]:
                    marks[run], runs[touched] = True, run
                    touched += 1
                latest = run
        # Sorting runs of 32 variables costs next to nothing beside sorting the variables.
        for placed in range(1, touched):
            run, at = runs[placed], placed
            while at and runs[at - 1] > run:
                runs[at] = runs[at - 1]
                at -= 1
            runs[at] = run
        for placed in range(touched):
            run = runs[placed]
            marks[run] = False
            for second in range(np.uint64(32 * run), np.uint64(min(32 * run + 32, size))):
                if sums[second] != 0:
                    firsts[count], seconds[count], biases[count] = variable, second, sums[second]
                    sums[second] = 0
                    count += np.uint64(1)
    return firsts[:count], seconds[:count], biases[:count]


@cache
def _compiled_merge(on_disk: bool) -> Any:
    return numba.njit(cache=on_disk, nogil=True)(_merge_rows)


def _merged(*arguments: object) -> tuple[np.ndarray, ...]:
    """The kernel has nothing else compiled in, so numba's own cache serves, unless the disk fails it."""
    if not _compiled_merge(False).signatures:
        try:
            return _compiled_merge(True)(*arguments)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(Exception):
                _compiled_merge(True).recompile()  # this empties its cache, for the next process
    return _compiled_merge(False)(*arguments)


def _parts(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data


class Expansion:
    """An objective and rows ``g`` over some of the bits, ready to be weighted again and again.

    Bits outside ``kept`` are taken to be zero.
    """

    def __init__(
        self,
        size: int,
        objective: Polynomials,
        matrix: sparse.csr_array,
        constant: np.ndarray,
        kept: np.ndarray | None = None,
    ) -> None:
        products = objective.terms(objective.quadratic)
        pairs = sparse.csr_array(
            (products.coefficient, (products.second, products.first)), shape=(size, size)
        )
        self._linear, self._offset = objective.matrix(size).toarray()[0], objective.constant[0]
        if kept is not None:
            self._linear, pairs, matrix = self._linear[kept], pairs[kept][:, kept], matrix[:, kept]
        matrix.sort_indices()
        lengths, self.size = np.diff(matrix.indptr).astype(np.int64), matrix.shape[1]
        self._bound = int(
            min(pairs.nnz + (lengths * (lengths - 1) // 2).sum(), self.size * (self.size - 1) // 2)
        )
        if self._bound > MOST_COUPLINGS:
            raise ValueError(
                f"This QUBO would have up to {self._bound:,} couplings; the limit is {MOST_COUPLINGS:,}. "
                "A row of n terms makes n(n-1)/2 of them, so split the longest rows."
            )
        check_memory(
            BYTES_A_COUPLING * self._bound,
            f"A QUBO of {self._bound:,} couplings",
            "Use a smaller formulation, or a method that needs no QUBO.",
        )
        self._constant, self._transposed = constant, matrix.T.tocsr()
        self._squared = self._transposed.power(2)
        self._arrays = _parts(pairs), _parts(matrix), _parts(self._transposed)

    def vectors(
        self, on_square: np.ndarray, on_value: np.ndarray
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...], float]:
        """Return ``objective + on_square . g**2 + on_value . g`` as `from_numpy_vectors` takes it."""
        linear = (
            self._linear
            + self._squared @ on_square
            + self._transposed @ (2 * on_square * self._constant + on_value)
        )
        offset = self._offset + ((on_square * self._constant + on_value) * self._constant).sum()
        return linear, _merged(self.size, self._bound, *self._arrays, on_square), float(offset)


def to_dimod(
    vectors: tuple[np.ndarray, tuple[np.ndarray, ...], float], labels: Sequence[Hashable] | None
) -> dimod.BinaryQuadraticModel:
    return dimod.BinaryQuadraticModel.from_numpy_vectors(*vectors, dimod.BINARY, variable_order=labels)
