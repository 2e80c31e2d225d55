"""A layout as a QUBO: a bit for each facility and location."""

import numpy as np

from penalties.encoding.penalty_model import MARGIN
from penalties.modelling.polynomials import NONE, Polynomials
from qubo_place.core.errors import InputError
from qubo_place.problems.permutations import PermutationModel
from qubo_place.problems.qap.instance import Layout, QAPInstance

# The QUBO has a coupling for nearly every pair of its n * n bits.
MOST_IN_QUBO = 64


def _centred(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Split the entries off the diagonal into a rest with sums of zero, plus a term of the row and
    of the column.
    """
    n, off = len(table), ~np.eye(len(table), dtype=bool)
    rows, columns = (table * off).sum(axis=1), (table * off).sum(axis=0)
    if n < 3:
        return table * off, 0 * rows, 0 * rows
    mean = rows.sum() / (n - 1) / 2
    by_row, by_column = (
        ((n - 1) * one + other - n * mean) / (n * (n - 2))
        for one, other in ((rows, columns), (columns, rows))
    )
    return (table - by_row[:, None] - by_column) * off, by_row, by_column


class LayoutModel(PermutationModel[QAPInstance]):
    """``x[facility, location]``. The families are ``facility`` and ``location``.

    A search centres both matrices. What that takes out of the couplings is linear on permutations.
    """

    def __init__(self, problem: QAPInstance) -> None:
        if problem.size > MOST_IN_QUBO:
            raise InputError(
                f"The QUBO takes {MOST_IN_QUBO} facilities at most, got {problem.size}. Use the "
                "method 'anneal'."
            )
        super().__init__(problem, problem.size, ("facility", "location"))

    @staticmethod
    def least_seconds(problem: QAPInstance) -> float:
        return 0.2e-6 * problem.size**4 if problem.size <= MOST_IN_QUBO else 0.0

    def _terms(self, centred: bool) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the linear terms, the couplings as a symmetric matrix over bits, and the constant."""
        flows, distances, off = self.problem.flows, self.problem.distances, 1 - np.eye(self.n)
        linear, constant = np.outer(flows.diagonal(), distances.diagonal()), 0.0
        flows, distances = flows * off, distances * off
        if centred:
            (rest, by_row, by_column), whole = _centred(flows), distances
            linear = linear + np.outer(by_row, whole.sum(axis=1)) + np.outer(by_column, whole.sum(axis=0))
            flows, (distances, by_row, by_column) = rest, _centred(whole)
            linear = linear + np.outer(rest.sum(axis=1), by_row) + np.outer(rest.sum(axis=0), by_column)
            constant = self.n * linear.mean()
            linear = linear - linear.mean(axis=0) - linear.mean(axis=1)[:, None] + linear.mean()
        couplings = np.kron(flows, distances)
        return linear.ravel(), couplings + couplings.T, constant

    def objective(self, shaping: dict[str, np.ndarray]) -> Polynomials:
        linear, couplings, constant = self._terms(
            bool(shaping) and bool(self.shaping(shaping, "centred", 1)[0])
        )
        first, second = np.nonzero(np.tril(couplings, -1))
        terms = np.append(np.arange(self.size), first), np.append(np.full(self.size, NONE), second)
        return Polynomials(
            np.array([constant]),
            np.zeros(len(terms[0]), np.int64),
            *terms,
            np.append(linear, couplings[first, second]),
        )

    def centring(self) -> tuple[dict[str, np.ndarray], float]:
        linear, couplings, _ = self._terms(True)
        return {"centred": np.ones(1)}, float(
            np.sqrt((linear**2).mean() + self.n * (couplings**2).mean())
        ) or 1.0

    def default_weights(self) -> dict[str, float]:
        """Return weights under which any violation outweighs the objective's whole range."""
        reach = np.abs(self.problem.flows).sum() * np.abs(self.problem.distances).max()
        negative = min(self.problem.flows.min(), self.problem.distances.min()) < 0
        return (
            super().default_weights()
            if negative
            else dict.fromkeys(self.families, MARGIN * float(reach) or 1.0)
        )

    def permutation_costs(self, places: np.ndarray) -> np.ndarray:
        return np.array([self.problem.price(row) for row in places])

    def solution(self, bits: np.ndarray) -> Layout:
        return self.problem.assign(self.closest(bits))
