"""A QUBO of k-median with one bit for each site."""

from typing import TYPE_CHECKING

import dimod
import numpy as np

from penalties.memory import check_memory
from penalties.model import Model
from penalties.multipliers import Multipliers
from penalties.penalty_model import MARGIN, Effort, Evaluation, PenaltyModel
from penalties.polynomials import NONE, Polynomials
from penalties.strategies import Strategy
from qubo_place.errors import InputError
from qubo_place.kmedian.compact_radii import first_radii, learn_radii, overlaps

if TYPE_CHECKING:
    from qubo_place.kmedian.problem import KMedian, Placement

MOST_SITES = 6000
_BYTES_A_PAIR = 90


class CompactModel(PenaltyModel):
    """Bit j opens site j, and clients go to the nearest open one. The one family is ``k_count``.

    The energy is inclusion and exclusion within a radius of each client, cut after pairs. It equals
    the cost where every client has one or two open sites within its radius. Samples are ranked by
    their true cost, never by this energy.
    """

    def __init__(self, problem: "KMedian") -> None:
        problem.require("compact", "max_distance")
        if problem.num_sites > MOST_SITES:
            raise InputError(
                f"The compact form couples all sites, and takes {MOST_SITES:,} at most, got "
                f"{problem.num_sites:,}. Give fewer candidate sites, or use the method 'anneal'."
            )
        check_memory(
            _BYTES_A_PAIR * problem.num_sites**2,
            f"The compact form of {problem.num_sites:,} sites",
            "Use the method 'anneal'.",
        )
        self.problem = problem
        model = Model()
        model.constrain(k_count=model.binary("y", problem.num_sites).sum() == problem.k)
        super().__init__(model)
        self._cached: tuple[np.ndarray, Polynomials] | None = None

    def radii(self, multipliers: Multipliers) -> np.ndarray:
        """Return the radii that the multipliers carry, or else the first ones."""
        if "radii" in multipliers.shaping:
            return self.shaping(multipliers.shaping, "radii", self.problem.num_clients)
        return first_radii(self.problem)

    def objective(self, radii: np.ndarray) -> Polynomials:
        """Return the energy without ``k_count``. Its first terms are the sites' own, in order."""
        if self._cached is None or not np.array_equal(self._cached[0], radii):
            gains, first, second, shared = overlaps(self.problem.costs, radii)
            sites = np.arange(self.size)
            terms = (
                np.append(sites, first),
                np.append(np.full(self.size, NONE), second),
                np.append(-gains, shared),
            )
            self._cached = (
                radii,
                Polynomials(radii.sum(keepdims=True), np.zeros(len(terms[0]), np.int64), *terms),
            )
        return self._cached[1]

    def plain_objective(self) -> Polynomials:
        return self.objective(first_radii(self.problem))

    def default_weights(self) -> dict[str, float]:
        """Return a weight that makes the ground state feasible.

        Closing a site costs at most its gain, and opening one among fewer than k at most its
        overlaps with them.
        """
        objective = self.plain_objective()
        gain, overlap = -objective.coefficient.min(initial=0), objective.coefficient.max(initial=0)
        return {"k_count": float(MARGIN * max(gain, (self.problem.k - 1) * overlap)) or 1.0}

    def build(
        self, multipliers: Multipliers, kept: np.ndarray | None = None, objective: Polynomials | None = None
    ) -> dimod.BinaryQuadraticModel:
        return super().build(multipliers, kept, self.objective(self.radii(multipliers)))

    def evaluate(self, bits: np.ndarray) -> Evaluation:
        problem, counts = self.problem, bits.sum(axis=1, dtype=int)
        exact = counts == problem.k
        costs = np.full(len(bits), np.inf)
        costs[exact] = problem.total_costs(np.nonzero(bits[exact])[1].reshape(-1, problem.k))
        violations = {"k_count": (~exact).astype(int)}
        if not problem.allowed.all():
            violations["reach"] = self.stranded(bits).sum(axis=0)
        return Evaluation(costs, violations)

    def stranded(self, bits: np.ndarray) -> np.ndarray:
        """Say for each ``[client, sample]`` whether every open site is forbidden."""
        return self.problem.allowed.astype(np.float32) @ bits.T.astype(np.float32) == 0

    def opened(self, bits: np.ndarray) -> np.ndarray:
        return bits

    def solution(self, bits: np.ndarray) -> "Placement":
        return self.problem.place(np.flatnonzero(bits))

    def effort(self) -> Effort:
        return Effort(
            rounds=int(np.clip(12_000 // self.size, 15, 30)),
            reads=32,
            sweeps=int(np.clip(1_500_000 // self.size, 500, 3000)),
        )

    def price_strategy(self) -> Strategy:
        return lambda _, start: learn_radii(self, start)

    def _repr_latex_(self) -> str:
        return (
            r"$$\begin{array}{ll} \text{minimize} & \sum_i p_i - \sum_{i,j} W_{ij} y_j + \sum_{j<l} "
            r"\sum_i \min(W_{ij}, W_{il}) y_j y_l,"
            rf" \quad W_{{ij}} = \max(0, p_i - d_{{ij}}) \\ \text{{subject to}} & \sum_j y_j = "
            rf"{self.problem.k} \end{{array}}$$"
        )
