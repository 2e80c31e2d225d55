"""The QUBO of a permutation, which tours and quadratic assignment share."""

from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import count

import dimod
import numpy as np

from penalties.encoding.encoded import Evaluation
from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import DefaultWork
from penalties.encoding.weighted import Weighted
from penalties.modelling.model import Model
from penalties.modelling.polynomials import Polynomials
from penalties.search.feedback import Proposal, Proposals, grown_sweeps
from qubo_place.core.formulation import Formulation
from qubo_place.core.method import P

# The best samples come where only a few reads are feasible.
_WANTED_FEASIBLE = 0.15
_SHORTER_WITH_EXCHANGES = 6
_HOT, _COLD, _FIRST_SWEEPS, _GROWTH = 0.45, 0.1, 200, 1.12
_EASE_IF_STIFF, _STIFF_ABOVE_FEASIBLE, _EASE, _RAISE, _RAISE_IF_NONE_FEASIBLE = 0.7, 0.9, 0.93, 1.05, 1.1


class PermutationModel(Formulation[P], ABC):
    """``x[i, j]``, bit ``i * n + j``, gives item i the place j. Each of two families is one-hot.

    On permutations, many objectives have the same values. A subclass offers, beside the plain one,
    one that is centred so that small weights suffice, and the search uses that.
    """

    def __init__(self, problem: P, n: int, families: tuple[str, str]) -> None:
        self.problem, self.n = problem, n
        model = Model()
        x = model.binary("x", (n, n))
        model.constrain(**dict(zip(families, (x.sum(axis=1) == 1, x.sum(axis=0) == 1), strict=True)))
        super().__init__(model)
        self._latest: tuple[dict[str, np.ndarray], Polynomials] | None = None

    @abstractmethod
    def objective(self, shaping: dict[str, np.ndarray]) -> Polynomials:
        """Return the cost over bits: the plain one, or as this shaping centres it."""

    @abstractmethod
    def centring(self) -> tuple[dict[str, np.ndarray], float]:
        """Return the shaping for a search, and the size of the terms that then matter."""

    @abstractmethod
    def permutation_costs(self, places: np.ndarray) -> np.ndarray:
        """Price each row of the items' places."""

    def weighted(
        self, multipliers: Multipliers, kept: np.ndarray | None = None, objective: Polynomials | None = None
    ) -> Weighted:
        if self._latest is None or self._latest[0] is not multipliers.shaping:
            self._latest = multipliers.shaping, self.objective(multipliers.shaping)
        return super().weighted(multipliers, kept, self._latest[1])

    def cover(self, shaping: dict[str, np.ndarray] | None = None) -> dimod.BinaryQuadraticModel:
        weights = self.default_weights()
        bqm = self.to_bqm(weights)
        bqm.update(self.to_bqm(Multipliers(weights, shaping=self.centring()[0])))
        return bqm

    def plain_objective(self) -> Polynomials:
        return self.objective({})

    def evaluate(self, bits: np.ndarray) -> Evaluation:
        x = bits.reshape(-1, self.n, self.n)
        violations = {
            name: (x.sum(axis=axis) != 1).sum(axis=1)
            for name, axis in zip(self.families, (2, 1), strict=True)
        }
        feasible, costs = sum(violations.values()) == 0, np.full(len(bits), np.inf)
        costs[feasible] = self.permutation_costs(x[feasible].argmax(axis=2))
        return Evaluation(costs, violations)

    def closest(self, bits: np.ndarray) -> np.ndarray:
        """Return each item's place in the permutation that is closest to a sample."""
        from scipy.optimize import linear_sum_assignment

        x = bits.reshape(self.n, self.n)
        if (x.sum(axis=0) == 1).all() and (x.sum(axis=1) == 1).all():
            return x.argmax(axis=1)
        return linear_sum_assignment(x, maximize=True)[1]

    def default_work(self) -> DefaultWork:
        rounds = int(np.clip(2000 // self.n, 25, 60))
        return DefaultWork(rounds, reads=32, sweeps=_FIRST_SWEEPS, longest=max(300, 8 * self.n**2))

    def repair(self, bits: np.ndarray) -> object:
        return self.solution(bits)

    def learn_prices(self, start: Multipliers) -> Proposals:
        """Price each row until it is as often empty as doubled, and lower the weight until few reads hold."""
        shaping, scale = self.centring()
        names, n, longest = self.families, self.n, self.default_work().longest
        weight = float(np.mean(list(start.weights.values()))) if any(start.weights.values()) else scale
        prices = np.array([start.prices.get(name, np.zeros(n)) for name in names])
        for number in count():
            proposal = Multipliers(
                dict.fromkeys(names, weight),
                dict(zip(names, prices, strict=True)) if n > 1 else {},  # one item's two rows are merged
                shaping=start.shaping or shaping,
                beta_range=(1 / (_HOT * weight), 1 / (_COLD * weight)),
            )
            given = start.weights if number == 0 else {}
            sweeps = grown_sweeps(_FIRST_SWEEPS, _GROWTH, number)
            feedback = yield Proposal(
                replace(proposal, weights=proposal.weights | given), min(sweeps, longest)
            )
            longest = self.default_work().longest / (_SHORTER_WITH_EXCHANGES if feedback.exchanged else 1)
            x = feedback.bits.reshape(-1, n, n)
            surplus = np.array([x.sum(axis=axis).mean(axis=0) - 1 for axis in (2, 1)])
            prices = prices + weight * surplus.clip(-1, 1)
            weight = float(
                np.clip(weight * _weight_factor(feedback.judged.feasible.mean()), 1e-6 * scale, 1e6 * scale)
            )


def _weight_factor(feasible_share: float) -> float:
    if feasible_share > _WANTED_FEASIBLE:
        return _EASE_IF_STIFF if feasible_share > _STIFF_ABOVE_FEASIBLE else _EASE
    return _RAISE if feasible_share else _RAISE_IF_NONE_FEASIBLE
