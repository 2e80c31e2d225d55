"""A tour as a QUBO: a bit for each city and position."""

import numpy as np

from penalties.encoding.penalty_model import MARGIN
from penalties.modelling.polynomials import Polynomials
from qubo_place.core.errors import InputError
from qubo_place.problems.permutations import PermutationModel
from qubo_place.problems.tsp.instance import Tour, TSPInstance

# The couplings number twice the cube of the cities.
MOST_CITIES = 200
# A city's offset is this share of its mean distance to so many nearest ones.
_OFFSET, _RANKS = 0.7, 5


class TourModel(PermutationModel[TSPInstance]):
    """``x[city, position]``. The families are ``city`` and ``position``.

    A search takes an offset of each end off every distance. Every tour changes by the same constant,
    but a remote city is then no longer worth leaving out.
    """

    def __init__(self, problem: TSPInstance) -> None:
        if problem.size > MOST_CITIES:
            raise InputError(
                f"The QUBO of a tour takes {MOST_CITIES} cities at most, got {problem.size:,}. Use "
                "the method 'anneal'."
            )
        super().__init__(problem, problem.size, ("city", "position"))

    @staticmethod
    def least_seconds(problem: TSPInstance) -> float:
        return 0.5e-6 * problem.size**3 if problem.size <= MOST_CITIES else 0.0

    def objective(self, shaping: dict[str, np.ndarray]) -> Polynomials:
        n = self.n
        offsets = self.shaping(shaping, "offsets", n) if shaping else np.zeros(n)
        distances = self.problem.distances - offsets[:, None] - offsets
        one, other = (np.repeat(ends, n) for ends in np.nonzero(~np.eye(n, dtype=bool)))
        position = np.tile(np.arange(n), n * (n - 1))
        bits = one * n + position, other * n + (position + 1) % n
        constant = np.array([2 * offsets.sum() * (n > 1)])
        return Polynomials(
            constant,
            np.zeros(len(one), np.int64),
            np.maximum(*bits),
            np.minimum(*bits),
            distances[one, other],
        )

    def centring(self) -> tuple[dict[str, np.ndarray], float]:
        distances = np.minimum(self.problem.distances, self.problem.distances.T) + np.diag(
            np.full(self.n, np.inf)
        )
        ranks = min(_RANKS, self.n - 1)
        nearest = np.sort(distances, axis=1)[:, :ranks].sum(axis=1) / max(ranks, 1)
        return {"offsets": _OFFSET * nearest}, float(nearest.mean() or self.problem.distances.mean() or 1.0)

    def default_weights(self) -> dict[str, float]:
        """Return weights under which a missing city costs more than its two edges could."""
        return dict.fromkeys(self.families, MARGIN * float(self.problem.distances.max()) or 1.0)

    def permutation_costs(self, places: np.ndarray) -> np.ndarray:
        return self.problem.lengths(places.argsort(axis=1))

    def solution(self, bits: np.ndarray) -> Tour:
        return self.problem.visit(self.closest(bits).argsort())
