"""A penalty model in the units of the price search.

Rows are measured in their typical coefficient, and energies in the objective's typical flip cost.
"""

import numpy as np
from scipy import sparse

from penalties.encoding.penalty_model import PenaltyModel
from penalties.encoding.rows import EQUAL, OPEN, PAIRED


class ScaledModel:
    """The rows and the objective.

    Attributes
    ----------
    equal, paired, open
        Which rows are of each kind; see `penalties.encoding.rows`.
    family, units, edges
        Each row's family, its typical coefficient, and where its plain square is lowest.
    scale, ruggedness
        The objective's typical flip cost, and how much that varies with the other bits.
    """

    def __init__(self, model: PenaltyModel) -> None:
        self.model, squares, objective = model, model.squares, model.compiled.objective
        self.equal, self.paired, self.open = (squares.kind == kind for kind in (EQUAL, PAIRED, OPEN))
        self.places = {name: place for name, place in model.places.items() if place.stop > place.start}
        self.family = np.repeat(
            np.arange(len(self.places)), [place.stop - place.start for place in self.places.values()]
        )
        rows = squares.rows
        self.lengths = rows.sum_by_row(rows.coefficient != 0)
        self.units = np.sqrt(rows.sum_by_row(rows.coefficient**2) / self.lengths.clip(1))
        self.units[self.units == 0] = 1
        self.edges = -squares.tilt / 2 / self.units
        self.literals = rows.terms(self.paired[rows.row])

        self.linear, products = (
            objective.matrix(model.size).toarray()[0],
            objective.terms(objective.quadratic),
        )
        couplings = sparse.csr_array(
            (products.coefficient, (products.first, products.second)), shape=(model.size,) * 2
        )
        self.couplings = couplings + couplings.T
        spreads = np.sqrt(self.couplings.power(2).sum(axis=1)) / 2
        flips = np.hypot(self.linear + self.couplings.sum(axis=1) / 2, spreads)
        self.scale = float(flips[flips > 0].mean()) if flips.any() else 1.0
        self.ruggedness = float(spreads[spreads > 0].mean()) if spreads.any() else 0.0

    def gains_from_breaking(self, prices: np.ndarray, mean_bits: np.ndarray) -> np.ndarray:
        """Return what breaking each paired row gains at these prices: its second best literal's gain."""
        slopes = self.linear + self.couplings @ mean_bits + self.model.matrix.T @ prices
        gains = -slopes[self.literals.first] * np.sign(self.literals.coefficient)
        order = np.lexsort((-gains, self.literals.row))
        rows = np.flatnonzero(self.paired & (self.lengths > 1))
        by_row = np.zeros(len(prices))
        by_row[rows] = gains[order[np.searchsorted(self.literals.row[order], rows) + 1]].clip(0)
        return by_row

    def measure(self, bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each ``[row, sample]``'s value, and whether it breaks the row."""
        values = (
            self.model.squares.rows(np.ascontiguousarray(bits.T).astype(np.float64)) / self.units[:, None]
        )
        lowest = np.where(self.open, -np.inf, np.where(self.paired, -1 / self.units, 0))
        return values, (values > 1e-9) | (values < lowest[:, None] - 1e-9)
