"""The price search of the assignment form without capacities: an augmented Lagrangian.

Each client has a price for being served. Once prices pay for the distances, the weights need only
settle close calls, and can stay so small that medians still move when distance begins to matter.
All constants are in units of ``scale``, the mean excess of a price over the client's nearest site.
"""

from itertools import count

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.search.feedback import Feedback, Proposals
from qubo_place.problems.location.counting import CountSteering
from qubo_place.problems.location.instance import KMedianInstance

# A median serves sites / k clients, so a typical one lies about this share of that many ranks away.
_FIRST_RANK = 0.6
_FIRST_ONEHOT = 0.2
# Using a closed site must be a little worse than going unserved. More only stiffens the model.
_COVER_OVER_ONEHOT = 1.2
# What a pair saves is taken back at a closed site, partly through the cover row's linear price and
# partly through its weight. The price shows a site its worth before any client has moved there; the
# weight keeps clients preferring the nearer of two open sites.
LINEAR_SHARE = 0.55
_HOT, _HOT_OVER_WORTH, _COLD_OVER_ONEHOT = 0.5, 0.05, 0.07
# The best samples come where only a few reads are feasible.
_WANTED_FEASIBLE = 0.06
_SETTLING_ROUNDS = 6
_RAISE, _EASE, _EASE_IF_STIFF, _STIFF_ABOVE_FEASIBLE, _ONEHOT_LIMITS = 1.1, 0.93, 0.6, 0.9, (1e-6, 1e3)
_COUNT_OVER_ONEHOT, _COUNT_OVER_WORTH, _ALREADY_OPEN_MARGIN = 2, 0.15, 4
# The prices' step size. It decays with the rounds, but never vanishes: a long search keeps exploring.
_STEP_LIMITS, _STEP_SHRINK, _STEP_GROW, _DECAY_A_ROUND, _LEAST_DECAY = (0.02, 0.3), 0.7, 1.1, 0.15, 0.15
_UNSERVED, _ACCELERATION, _MOST_ACCELERATION = 0.7, 1.5, 30


def savings(costs: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """Return what each client's price leaves over at each site."""
    return np.maximum(prices[:, None] - costs, 0)


def _first_prices(problem: KMedianInstance, pair_costs: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Return each client's least cost and first price, and a positive scale for them."""
    ranked = np.sort(pair_costs, axis=1)
    rank = np.minimum(
        max(1, round(_FIRST_RANK * problem.num_sites / problem.k)), problem.allowed.sum(axis=1) - 1
    )
    least, prices = ranked[:, 0], ranked[np.arange(len(ranked)), rank]
    # Where points coincide, the first gap that there is stands in.
    gaps = np.where(ranked > least[:, None], ranked - least[:, None], np.inf).min(axis=1)
    fallback = gaps[gaps < np.inf].mean() if (gaps < np.inf).any() else least.mean() or 1.0
    return least, prices, float((prices - least).mean() or fallback)


def split_bits(bits: np.ndarray, clients: int, sites: int) -> tuple[np.ndarray, np.ndarray]:
    """View ``bits[..., bit]`` as ``x[..., client, site]`` and ``y[..., site]``."""
    pairs = clients * sites
    return bits[..., :pairs].reshape(*bits.shape[:-1], clients, sites), bits[..., pairs : pairs + sites]


class AssignmentPrices:
    """The state of the search."""

    def __init__(self, problem: KMedianInstance, pair_costs: np.ndarray, prune: bool) -> None:
        self.problem, self.pair_costs, self.prune = problem, pair_costs, prune
        self.least, self.prices, self.first_scale = _first_prices(problem, pair_costs)
        self.onehot, self.cover_over_onehot, self.counting = (
            _FIRST_ONEHOT,
            _COVER_OVER_ONEHOT,
            CountSteering(),
        )
        self.step = min(_STEP_LIMITS[1], 3 * problem.k / problem.num_clients)
        self.accelerations, self.shortfall = np.ones(problem.num_clients), np.zeros(problem.num_clients)

    def proposals(self, start: Multipliers) -> Proposals:
        """The first proposal keeps all that ``start`` gives."""
        self.prices = -start.prices["onehot"] if "onehot" in start.prices else self.prices
        for number in count():
            margins = (self.prices - self.least).clip(0)
            scale = max(margins.mean(), self.first_scale / 10)
            (saved, worth), shaping = self._savings(), {}
            given = start if number == 0 else Multipliers()
            weights, site_scale = self._weights(scale, worth, given), max(worth, scale)
            if self.prune:  # beyond this reach a pair is worse than going unserved, even at an open site
                shaping["reach"] = np.maximum(
                    self.prices + _COVER_OVER_ONEHOT * weights["onehot"], self.least
                )
            hot = max(_HOT * scale, _HOT_OVER_WORTH * worth, weights["onehot"] / 2)
            feedback = yield Multipliers(
                weights | given.weights,
                prices={
                    "onehot": -self.prices,
                    "k_count": np.array([worth + self.counting.price_shift * site_scale]),
                },
                shaping=shaping,
                beta_range=(1 / hot, 1 / (_COLD_OVER_ONEHOT * weights["onehot"])),
            )
            opened = split_bits(feedback.bits, *self.pair_costs.shape)[1]
            self.counting.update(opened.sum(axis=1) - self.problem.k, min(weights["k_count"] / site_scale, 1))
            self._step_prices(self._subgradient(saved, opened), scale, margins, number)
            self._steer_weights(feedback, number)

    def _savings(self) -> tuple[np.ndarray, float]:
        """Return what each pair saves, and what a site is worth."""
        saved = savings(self.pair_costs, self.prices)
        # A site is priced between the k-th and the next largest sum of savings.
        worths = np.sort(np.delete(saved.sum(axis=0), self.problem.open_sites))[::-1]
        free = self.problem.k - len(self.problem.open_sites)
        return saved, worths[max(0, free - 1) : free + 1].mean() if len(worths) else 0.0

    def _weights(self, scale: float, worth: float, given: Multipliers) -> dict[str, float]:
        """Return each family's weight, and go on from those that are given."""
        counting, site_scale = self.counting, max(worth, scale)
        self.onehot = onehot = given.get("onehot", 0) / scale or self.onehot
        self.cover_over_onehot = given.get("cover", 0) / (onehot * scale) or self.cover_over_onehot
        count_weight = max(_COUNT_OVER_ONEHOT * onehot * scale, _COUNT_OVER_WORTH * worth)
        counting.weight_factor = given.get("k_count", 0) / count_weight or counting.weight_factor
        if "k_count" in given.prices:
            counting.price_shift = (given.prices["k_count"][0] - worth) / site_scale
        weights = {
            "onehot": onehot * scale,
            "k_count": counting.weight_factor * count_weight,
            "cover": self.cover_over_onehot * onehot * scale,
        }
        if len(self.problem.open_sites):
            # Its penalty is linear in each bit, so a high weight stiffens nothing.
            weights["already_open"] = _ALREADY_OPEN_MARGIN * (
                (1 + abs(counting.price_shift)) * site_scale + weights["k_count"]
            )
        return {name: float(weight) for name, weight in weights.items()}

    def _subgradient(self, saved: np.ndarray, opened: np.ndarray) -> np.ndarray:
        """A price is right when exactly one open site lies within it. Return how many are lacking."""
        return (1 - (saved > 0) @ opened.mean(axis=0)).clip(-1, 1)

    def _step_prices(self, shortfall: np.ndarray, scale: float, margins: np.ndarray, number: int) -> None:
        # A client that stays unserved may lie in a far cluster, and its price has a long way to go.
        faster = np.minimum(_ACCELERATION * self.accelerations, _MOST_ACCELERATION)
        self.accelerations = np.where(shortfall > _UNSERVED, faster, 1)
        # A whole cluster's prices move one site's worth together. If they swing, the step is too long.
        factor = _STEP_SHRINK if shortfall @ self.shortfall < 0 else _STEP_GROW
        self.step, self.shortfall = float(np.clip(self.step * factor, *_STEP_LIMITS)), shortfall
        decay = max(_LEAST_DECAY, 1 / (1 + _DECAY_A_ROUND * number))
        change = self.step * decay * self.accelerations * shortfall * (scale + margins) / 2
        self.prices = np.minimum(self.prices + change, self.problem.dearest + scale)

    def _steer_weights(self, feedback: Feedback, number: int) -> None:
        self.cover_over_onehot = np.sqrt(self.cover_over_onehot * _COVER_OVER_ONEHOT)
        feasible = feedback.judged.feasible.mean()
        too_few = feasible < _WANTED_FEASIBLE
        if feasible > _STIFF_ABOVE_FEASIBLE and self.onehot > _FIRST_ONEHOT:
            self.onehot *= _EASE_IF_STIFF
        elif number >= _SETTLING_ROUNDS:
            self.onehot = float(np.clip(self.onehot * (_RAISE if too_few else _EASE), *_ONEHOT_LIMITS))
