"""Multiplies factored squares out into the sorted pairs that dimod reads fastest."""

import numpy as np
from scipy import sparse

from penalties.encoding.memory import check_memory
from samplers.support.compiler import kernel

# Our arrays, dimod's model and a sampler's copy of it take this much together.
BYTES_A_COUPLING = 90
MOST_COUPLINGS = 60_000_000

#: The linear biases, the pairs and the offset, as `from_numpy_vectors` takes them.
Vectors = tuple[np.ndarray, tuple[np.ndarray, ...], float]


@kernel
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


def _parts(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data


class Expansion:
    """An objective's ``pairs`` and rows ``g``, which together make at most ``bound`` couplings."""

    def __init__(
        self, pairs: sparse.csr_array, matrix: sparse.csr_array, constant: np.ndarray, bound: int
    ) -> None:
        if bound > MOST_COUPLINGS:
            raise ValueError(
                f"This QUBO would have up to {bound:,} couplings; the limit is {MOST_COUPLINGS:,}. "
                "A row of n terms makes n(n-1)/2 of them, so split the longest rows."
            )
        check_memory(
            BYTES_A_COUPLING * bound,
            f"A QUBO of {bound:,} couplings",
            "Use a smaller formulation, or a method that needs no QUBO.",
        )
        matrix.sort_indices()
        self._size, self._bound = matrix.shape[1], bound
        self._constant, self._transposed = constant, matrix.T.tocsr()
        self._squared = self._transposed.power(2)
        self._arrays = _parts(pairs), _parts(matrix), _parts(self._transposed)

    def without_pairs(self, on_square: np.ndarray, on_value: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the linear biases and the offset of ``on_square . g**2 + on_value . g``."""
        linear = self._squared @ on_square + self._transposed @ (2 * on_square * self._constant + on_value)
        return linear, float(((on_square * self._constant + on_value) * self._constant).sum())

    def vectors(self, on_square: np.ndarray, on_value: np.ndarray) -> Vectors:
        """Return ``pairs + on_square . g**2 + on_value . g``."""
        linear, offset = self.without_pairs(on_square, on_value)
        return linear, _merge_rows(self._size, self._bound, *self._arrays, on_square), offset
