"""A model in whole numbers, in the narrowest type that holds it. Whole-numbered fields never drift."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from samplers.models.cliques import share_cliques
from samplers.models.graph import Graph
from samplers.primitives.vectors import CACHE_LINE, aligned_zeros
from samplers.support.compiler import kernel

# Differences below this share of the largest bias are taken to be float64 rounding residue.
RESIDUE = 2.0**-48
# Rounding a field to int32 may move it by this share of the lowest temperature, and no more.
_TOLERATED_ERROR = 0.05


@dataclass(frozen=True)
class Packed:
    """A model over bits, in whole numbers. Every field that it can have fits ``dtype``.

    A state's energy is ``offset + unit * (linear . x + the couplings between set bits)``.
    """

    graph: Graph
    whole_linear: np.ndarray
    whole_couplings: np.ndarray
    dtype: np.dtype
    unit: float
    offset: float
    exact: bool

    @cached_property
    def linear(self) -> np.ndarray:
        return self.whole_linear.astype(self.dtype)

    @cached_property
    def couplings(self) -> np.ndarray:
        """The couplings in ``dtype``. One alone may wrap around; sums still come out right."""
        return self.whole_couplings.astype(self.dtype)

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.dense_rows(self.dtype)

    def dense_rows(self, dtype: Any) -> np.ndarray:
        """Return the couplings as dense rows, padded with zeros."""
        # An odd number of cache lines a row spreads the rows over the cache's sets.
        per_line = CACHE_LINE // np.dtype(dtype).itemsize
        matrix = aligned_zeros((self.graph.size, (-(-self.graph.size // per_line) | 1) * per_line), dtype)
        _scatter(self.graph.starts, self.graph.neighbours, self.whole_couplings, matrix)
        return matrix

    @cached_property
    def shared_rows(self) -> Any:
        """The couplings as `share_cliques` gives them."""
        return share_cliques(self.graph.starts, self.graph.neighbours, self.couplings)

    def denser_than(self, share: float) -> bool:
        """Say whether the model is large, and couples more than this share of its pairs."""
        return self.graph.size >= 48 and len(self.whole_couplings) > share * self.graph.size**2


def pack(graph: Graph, coldest_beta: float) -> Packed:
    """Choose a unit and a field type that serve down to the given inverse temperature."""
    reach, overall, largest, smallest, degree = _survey(*graph.arrays[:2], graph.couplings)
    # Fields stay exact in a float64, and whole energies within an int64.
    finest = 2.0 ** (math.frexp(max(reach, overall / 2**10))[1] - 51)
    if not math.isfinite(4 * overall):
        raise ValueError("The biases are too large: their sum overflows float64. Scale them down.")
    if reach == 0:
        return _round(graph, 1.0, exact=True)
    # Whole numbers and binary fractions are multiples of a power of two; 0.1 and 0.3 are
    # multiples of the smallest bias.
    for base in (2.0 ** (math.frexp(largest)[1] - 32), smallest):
        multiple = _common_multiple(graph.linear, graph.couplings, base, RESIDUE * largest)
        if multiple and base * multiple >= finest:
            return _round(graph, base * multiple, exact=True)
    # Half of the range is left free for the rounding errors to add up in.
    unit = reach / 2**30
    # Rounding errors are uniform within half a unit, and a spin's flip doubles them.
    if 2 * unit * math.sqrt((degree + 1) / 12) * coldest_beta > _TOLERATED_ERROR:
        unit = finest
    return _round(graph, unit, exact=False)


def _round(graph: Graph, unit: float, exact: bool) -> Packed:
    linear, couplings, divisor, reach, constant = _to_bits(
        *graph.arrays[:2], graph.couplings, graph.spin, unit
    )
    dtype: Any = next(
        (kind for kind in (np.int8, np.int16, np.int32) if reach <= np.iinfo(kind).max), np.float64
    )
    if dtype is np.int8 and graph.size >= 2**24:  # int8 models keep their energies in int32
        dtype = np.int16
    return Packed(
        graph, linear, couplings, np.dtype(dtype), unit * divisor, graph.offset + unit * constant, exact
    )


@kernel
def _survey(linear: np.ndarray, starts: np.ndarray, couplings: np.ndarray) -> Any:
    """Return the largest and the total of the rows' summed sizes, the extreme biases and top degree."""
    reach, overall, largest, degree = 0.0, 0.0, 0.0, 0
    for row in range(len(linear)):
        total = abs(linear[row])
        largest = max(largest, total)
        for entry in range(starts[row], starts[row + 1]):
            total += abs(couplings[entry])
            largest = max(largest, abs(couplings[entry]))
        overall += total
        reach, degree = max(reach, total), max(degree, starts[row + 1] - starts[row])
    smallest = largest
    for biases in (linear, couplings):
        for bias in biases:
            if RESIDUE * largest < abs(bias) < smallest:
                smallest = abs(bias)
    return reach, overall, largest, smallest, degree


@kernel
def _common_multiple(linear: np.ndarray, couplings: np.ndarray, base: float, tolerance: float) -> int:
    """Return the greatest multiple of ``base`` that divides every bias, or 0 if ``base`` does not."""
    divisor, previous = 0, 0.0
    for biases in (linear, couplings):
        for bias in biases:
            if abs(bias) != previous:
                previous = abs(bias)
                whole = np.rint(previous / base)
                if not abs(previous - whole * base) <= tolerance:
                    return 0
                if divisor != 1:
                    divisor = math.gcd(divisor, np.int64(whole))
    return divisor


@kernel
def _to_bits(linear: np.ndarray, starts: np.ndarray, couplings: np.ndarray, spin: bool, unit: float) -> Any:
    """Round in the model's own vartype, which keeps its symmetries, and then substitute s = 2x - 1."""
    whole_linear, whole_couplings = np.empty(len(linear), np.int64), np.empty(len(couplings), np.int64)
    reach, constant, parity = 0, 0.0, 0
    for row in range(len(linear)):
        bias, positive, negative = round(linear[row] / unit), 0, 0
        for entry in range(starts[row], starts[row + 1]):
            coupling = round(couplings[entry] / unit)
            whole_couplings[entry] = coupling
            positive, negative = positive + max(coupling, 0), negative + min(coupling, 0)
        if spin:
            # In units of 2, the linear bias becomes h - sum(J) and each coupling 2 J.
            constant += (positive + negative) / 2 - bias
            bias, positive, negative = bias - positive - negative, 2 * positive, 2 * negative
        whole_linear[row] = bias
        parity |= bias & 1
        reach = max(reach, abs(bias + positive), abs(bias + negative))
    if not spin:
        return whole_linear, whole_couplings, 1, reach, constant
    if parity:
        for entry in range(len(couplings)):
            whole_couplings[entry] *= 2
        return whole_linear, whole_couplings, 2, reach, constant
    for row in range(len(linear)):
        whole_linear[row] //= 2
    return whole_linear, whole_couplings, 4, reach // 2, constant


@kernel
def _scatter(starts: np.ndarray, neighbours: np.ndarray, couplings: np.ndarray, matrix: np.ndarray) -> None:
    for row in range(len(matrix)):
        for entry in range(starts[row], starts[row + 1]):
            matrix[row, neighbours[entry]] = couplings[entry]
