"""A round's rows in the units of the price search, and what its reads say of them.

Rows are measured in their typical coefficient, and energies in the objective's typical flip cost.
"""

from typing import NamedTuple

import numpy as np

from penalties.encoding.penalty_model import PenaltyModel
from penalties.encoding.rows import EQUAL, OPEN, PAIRED
from penalties.encoding.terms import Terms
from samplers.support.compiler import kernel

_SELDOM = 0.005


class Measured(NamedTuple):
    """Each row's mean value, its spread, and the share of the reads that break it.

    ``misses[family, read]`` adds up by how much a read misses the family's rows. The reads are of
    the bits of ``terms``.
    """

    mean: np.ndarray
    spread: np.ndarray
    broken: np.ndarray
    misses: np.ndarray
    terms: Terms
    mean_bits: np.ndarray


@kernel
def _measure(
    rows: tuple[np.ndarray, ...],
    constant: np.ndarray,
    lowest: np.ndarray,
    units: np.ndarray,
    family: np.ndarray,
    bits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    (starts, columns, data), reads = rows, bits.shape[1]
    figures, misses = np.empty((3, len(constant))), np.zeros((family[-1] + 1, reads))
    values = np.empty(reads)
    for row in range(len(constant)):
        values[:] = constant[row]
        for entry in range(starts[row], starts[row + 1]):
            own, coefficient = bits[columns[entry]], data[entry]
            for read in range(reads):
                values[read] += coefficient * own[read]
        total, squares, broken, own_misses = 0.0, 0.0, 0, misses[family[row]]
        for read in range(reads):
            value = values[read] / units[row]
            miss = max(value, lowest[row] - value)
            total, squares, broken = total + value, squares + value * value, broken + (miss > 1e-9)
            own_misses[read] += miss if miss > 1e-9 else 0.0
        figures[0, row], figures[2, row] = total / reads, broken / reads
        figures[1, row] = np.sqrt(max(squares / reads - figures[0, row] ** 2, 0.0))
    return figures, misses


@kernel
def _second_gains(rows: tuple[np.ndarray, ...], slopes: np.ndarray) -> np.ndarray:
    starts, columns, data = rows
    seconds = np.zeros(len(starts) - 1)
    for row in range(len(seconds)):
        first = 0.0
        for entry in range(starts[row], starts[row + 1]):
            gain = -slopes[columns[entry]] * np.sign(data[entry])
            first, seconds[row] = max(first, gain), max(seconds[row], min(first, gain))
    return seconds


class ScaledRows:
    """All rows of a model.

    Attributes
    ----------
    equal, paired, open
        Which rows are of each kind; see `penalties.encoding.rows`.
    family, units, edges
        Each row's family, its typical coefficient, and where its plain square is lowest.
    """

    def __init__(self, model: PenaltyModel) -> None:
        self.squares = squares = model.squares
        self.equal, self.paired, self.open = (squares.kind == kind for kind in (EQUAL, PAIRED, OPEN))
        self.places = {name: place for name, place in model.places.items() if place.stop > place.start}
        self.family = np.repeat(
            np.arange(len(self.places)), [place.stop - place.start for place in self.places.values()]
        )
        self.names, rows = list(model.places), squares.rows
        self.open_families = self.by_family(self.open, np.ones(len(self.open))) > 0.5
        self.units = np.sqrt(
            rows.sum_by_row(rows.coefficient**2) / rows.sum_by_row(rows.coefficient != 0).clip(1)
        )
        self.units[self.units == 0] = 1
        self.edges = -squares.tilt / 2 / self.units
        self._lowest = np.where(self.open, -np.inf, np.where(self.paired, -1 / self.units, 0))

    def by_family(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return each family's weighted mean of one number a row."""
        return np.bincount(self.family, values * weights) / np.bincount(self.family, weights)

    @staticmethod
    def over_one_hot(terms: Terms, values: np.ndarray, mean_bits: np.ndarray) -> np.ndarray:
        """Return each one-hot row's mean of one number a bit, by how often that is set. Others get 0."""
        presence = mean_bits + _SELDOM
        return terms.one_hot * (terms.squared @ (presence * values)) / (terms.squared @ presence).clip(1e-300)

    def gains_from_breaking(self, terms: Terms, prices: np.ndarray, mean_bits: np.ndarray) -> np.ndarray:
        """Return what breaking each row gains at these prices: its second best literal's gain."""
        slopes = terms.linear + terms.pairs @ mean_bits + mean_bits @ terms.pairs + prices @ terms.matrix
        return _second_gains(terms.rows, slopes)

    def measure(self, terms: Terms, bits: np.ndarray) -> Measured:
        """Take ``bits[read, bit]``, of those bits that ``terms`` has."""
        columns = np.ascontiguousarray(bits.T)
        figures, misses = _measure(terms.rows, terms.constant, self._lowest, self.units, self.family, columns)
        return Measured(*figures, misses, terms, bits.mean(axis=0))  # type: ignore[call-arg]
