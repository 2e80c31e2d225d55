"""A QUBO of k-median with one bit for each site."""

from itertools import cycle

import numpy as np

from penalties.encoding.encoded import Evaluation
from penalties.encoding.memory import check_memory
from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import MARGIN, DefaultWork
from penalties.encoding.weighted import Weighted
from penalties.modelling.model import Model
from penalties.modelling.polynomials import NONE, Polynomials
from penalties.search.feedback import Proposals
from qubo_place.core.errors import InputError
from qubo_place.core.formulation import Formulation
from qubo_place.problems.location.compact_radii import (
    first_caps,
    first_radii,
    overlaps,
    past_stranding,
    towards_second_nearest,
)
from qubo_place.problems.location.counting import CountSteering
from qubo_place.problems.location.instance import KMedianInstance, Placement

MOST_SITES = 6000
_BYTES_A_PAIR = 90
# In units of a good site's gain. At the optimum a site's clients keep about half of it elsewhere.
_PRICE, _WEIGHT, _HOT, _COLD = 0.5, 0.08, 0.1, 0.005
# How many of a round's best samples the radii follow, in turn. Many keep the energy fair to
# different solutions; few make it exact around the best.
_FOLLOWED = (12, 12, 6, 3, 1)


class CompactModel(Formulation[KMedianInstance]):
    """Bit j opens site j, and clients go to the nearest open one. The one family is ``k_count``.

    The energy is inclusion and exclusion within a radius of each client, cut after pairs. It equals
    the cost where every client has one or two open sites within its radius. Samples are ranked by
    their true cost, never by this energy.
    """

    def __init__(self, problem: KMedianInstance) -> None:
        problem.require_rules_honoured("compact", "max_distance")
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

    @staticmethod
    def least_seconds(problem: KMedianInstance) -> float:
        sites = problem.num_sites
        return 1e-6 * sites * (0.25 * sites + 0.05 * problem.num_clients) if sites <= MOST_SITES else 0.0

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

    def weighted(
        self, multipliers: Multipliers, kept: np.ndarray | None = None, objective: Polynomials | None = None
    ) -> Weighted:
        return super().weighted(multipliers, kept, self.objective(self.radii(multipliers)))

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

    def repair(self, bits: np.ndarray) -> np.ndarray:
        return np.flatnonzero(bits)

    def solution(self, bits: np.ndarray) -> Placement:
        return self.problem.place(np.flatnonzero(bits))

    def default_work(self) -> DefaultWork:
        return DefaultWork(
            rounds=int(np.clip(12_000 // self.size, 15, 30)),
            reads=32,
            sweeps=int(np.clip(1_500_000 // self.size, 500, 3000)),
        )

    def learn_prices(self, start: Multipliers) -> Proposals:
        """Learn the radii, and the price and weight of ``k_count``."""
        problem, radii = self.problem, self.radii(start)
        # On a chip the weight couples all chains and breaks them, so the price does nearly all the work.
        counting = (
            CountSteering(price_shift=0.1, weight_factor=0.02, wanted=0.06)
            if self.on_hardware
            else CountSteering()
        )
        caps, given = np.maximum(radii, first_caps(problem)), start
        for followed in cycle(_FOLLOWED):
            gains = np.sort(-self.objective(radii).coefficient[: self.size])[::-1]
            scale = float(gains[: max(problem.k, self.size // 2)].mean()) or 1.0
            counting.weight_factor = given.get("k_count", 0) / (_WEIGHT * scale) or counting.weight_factor
            if "k_count" in given.prices:
                counting.price_shift = given.prices["k_count"][0] / scale - _PRICE
            weight = _WEIGHT * counting.weight_factor
            feedback = yield Multipliers(
                {"k_count": weight * scale} | given.weights,
                prices={"k_count": np.array([(_PRICE + counting.price_shift) * scale])},
                shaping={"radii": radii},
                beta_range=(1 / (max(_HOT, weight / 2) * scale), 1 / (_COLD * scale)),
            )
            given, surplus = Multipliers(), feedback.bits.sum(axis=1, dtype=int) - problem.k
            # Without a weight, the overlaps alone make the count follow the price, by about k a scale.
            counting.update(surplus, min(2 * weight + (1.2 / problem.k if self.on_hardware else 0), 1))
            best = feedback.bits[np.lexsort((feedback.judged.costs, np.abs(surplus)))[:followed]]
            radii = towards_second_nearest(problem, radii, caps, best)
            if not problem.allowed.all():
                radii, caps = past_stranding(problem, radii, caps, self.stranded(feedback.bits))

    def _repr_latex_(self) -> str:
        return (
            r"$$\begin{array}{ll} \text{minimize} & \sum_i p_i - \sum_{i,j} W_{ij} y_j + \sum_{j<l} "
            r"\sum_i \min(W_{ij}, W_{il}) y_j y_l,"
            rf" \quad W_{{ij}} = \max(0, p_i - d_{{ij}}) \\ \text{{subject to}} & \sum_j y_j = "
            rf"{self.problem.k} \end{{array}}$$"
        )
