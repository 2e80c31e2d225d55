"""A proven lower bound on the k-median optimum, by Lagrangian relaxation.

For any prices ``p`` up to the clients' fallbacks, no solution costs less than ``sum(p)`` minus the
``k`` largest of the sites' worths, which are their summed savings ``max(0, p_i - c_ij)``.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qubo_place.problems.location.reduced import Pairs, ReducedInstance
from samplers.states.tracks import SparseRows
from samplers.support.clock import clock
from samplers.support.compiler import hot_kernel, inline

# Every so many steps all sites are priced, which gives a bound. In between, only likely ones are.
_CYCLE = 8
# Cycles without a better bound after which the step_size is cut.
_PATIENCE = 4
_LEAST_STEP_SIZE = 1e-4
_VISITS_AT_ONCE = 20_000_000
_BOUND, _STEP_SIZE, _IDLE, _MARGIN, _LAST = range(5)


def summing_error(terms: int) -> float:
    """Return the share by which a float64 sum of so many positive terms may be off."""
    return (terms + 8) * 2.0**-52


class _Ascent(NamedTuple):
    figures: np.ndarray
    prices: np.ndarray  # [client]
    best_prices: np.ndarray
    direction: np.ndarray
    worths: np.ndarray  # [site]
    load_prices: np.ndarray  # [site]: the price of a unit of its capacity
    shares: np.ndarray  # [site]: how often it was among the k worthiest of late
    likely: np.ndarray  # scratch: sites, the k worthiest first


class Bound:
    """The best bound so far, and the prices that are moved to raise it."""

    def __init__(
        self, instance: ReducedInstance, prices: np.ndarray, loads: Any = None, value: float = 0.0
    ) -> None:
        """``loads`` are the clients' demands and the sites' capacities, if there are any."""
        self.instance, self.prices, self.loads = instance, prices, loads
        self.value, self._aim = value, math.inf
        self._whole = instance.space.whole and bool((instance.weights == np.rint(instance.weights)).all())
        # Taken off the prices, so that no error in adding them up can lift the bound.
        self._error = summing_error(len(prices))
        self._pairs: Pairs | None = None
        self._ascent: Any = None
        self._shares = np.zeros(instance.space.shape[1])

    @property
    def settled(self) -> bool:
        return self._ascent is not None and self._ascent.figures[_STEP_SIZE] < _LEAST_STEP_SIZE

    def promise(self, sites: np.ndarray) -> np.ndarray:
        """Rate the latest pairs' sites by how likely a good solution is to open them."""
        worths = self._ascent.worths
        return self._shares[sites] + 1e-3 * worths / (worths.max() or 1)

    def _enough(self, cost: float) -> float:
        """Return the least bound that proves a cost optimal.

        With whole-numbered costs, anything above ``cost - 1`` rounds up to it. With others, the bound
        must meet it but for the rounding of the two sums.
        """
        return math.nextafter(cost - 1, math.inf) if self._whole else cost * (1 - 8 * self._error)

    def against(self, cost: float) -> float:
        """Return the bound, or ``cost`` if that is proven optimal."""
        if self.value >= self._enough(cost):
            return cost
        return float((math.ceil if self._whole else float)(self.value))

    def tighten(self, pairs: Pairs, cost: float, visits: float, deadline: float) -> float:
        """Step towards a good solution's cost, and return the visits to a pair that it took.

        Unless the pairs have every site, the bound rises only with `verify`.
        """
        if pairs is not self._pairs:
            self._begin(pairs)
        ascent, k = self._ascent, self.instance.k
        demands, capacities = np.empty((2, 0)) if self.loads is None else self.loads
        room = capacities[pairs.sites] if len(capacities) else capacities
        if cost < self._aim:
            self._aim, ascent.figures[_STEP_SIZE] = cost, max(ascent.figures[_STEP_SIZE], 0.05)
        spent = 0.0
        while spent < visits and not self.settled and ascent.figures[_BOUND] < self._enough(cost):
            work = float(min(visits - spent, _VISITS_AT_ONCE))
            spent += _ascend(
                ascent,
                pairs.site_rows,
                pairs.caps,
                demands,
                room,
                k,
                cost,
                self._enough(cost),
                work,
                self._error,
            )
            if clock() >= deadline:
                break
        self.prices, self._shares[pairs.sites] = ascent.best_prices, ascent.shares
        if len(pairs.sites) == len(self.instance.candidates):
            self.value = max(self.value, ascent.figures[_BOUND])
        return spent

    def _begin(self, pairs: Pairs) -> None:
        step_size = 1.0 if self._ascent is None else max(self._ascent.figures[_STEP_SIZE], 0.1)
        prices, sites = np.minimum(self.prices, pairs.caps), len(pairs.sites)
        self._pairs = pairs
        self._ascent = _Ascent(
            np.array([-np.inf, step_size, 0, 0.4, 0]), prices, prices.copy(), np.zeros(len(prices)),
            np.zeros(sites), np.zeros(sites), self._shares[pairs.sites], np.arange(sites),
        )  # fmt: skip

    def verify(self, most_sites: float, deadline: float) -> np.ndarray:
        """Price every site without keeping its pairs, and return the worthiest. Capacities are left out.

        Of more than ``most_sites``, close ones are priced together: as one of them, with every client
        brought nearer by as much as they differ.
        """
        instance = self.instance
        sites, counts, slack = instance.thinned(most_sites)
        prices, worths, first = self.prices + instance.weights * slack, np.zeros(len(sites)), 0
        # A site within the longest distance may be stood for by one just beyond it.
        reaching = replace(instance, space=replace(instance.space, longest=instance.space.longest + slack))  # type: ignore[type-var]
        for run, places, costs in reaching.listed(sites, prices):
            _add_savings(worths, prices[first:], run, places, costs)
            first += len(run)
            if clock() >= deadline:
                return sites[:0]
        ranked = np.argsort(-worths)
        opened = np.diff(counts[ranked].cumsum().clip(0, instance.k), prepend=0)
        self.value = max(self.value, float(self.prices.sum() * (1 - self._error) - opened @ worths[ranked]))
        return sites[ranked]


@hot_kernel
def _add_savings(
    worths: np.ndarray, prices: np.ndarray, counts: np.ndarray, places: np.ndarray, costs: np.ndarray
) -> None:
    entry = 0
    for client in range(len(counts)):
        for _ in range(counts[client]):
            worths[np.uint32(places[np.uint64(entry)])] += prices[client] - costs[np.uint64(entry)]
            entry += 1


@inline
def _price_site(
    ascent: _Ascent, rows: SparseRows, demands: np.ndarray, room: np.ndarray, site: int
) -> np.int64:
    starts, clients, costs = rows
    worth = 0.0
    if not len(room):
        for entry in range(starts[site], starts[site + 1]):
            worth += max(ascent.prices[clients[entry]] - costs[entry], 0.0)
        ascent.worths[site] = worth
        return np.int64(starts[site + 1] - starts[site])
    # Any price on the load gives an upper bound on a knapsack. Bisection looks for the least.
    low, high, least = 0.0, 0.0, np.inf
    for attempt in range(12):
        load_price, load, worth = (low + high) / 2, 0.0, 0.0
        for entry in range(starts[site], starts[site + 1]):
            demand = demands[clients[entry]]
            saving = ascent.prices[clients[entry]] - costs[entry] - load_price * demand
            if saving > 0:
                worth, load = worth + saving, load + demand
                high = max(high, saving / demand) if not attempt and demand > 0 else high
        worth += load_price * room[site] if load_price else 0.0
        if worth < least:
            least, ascent.load_prices[site] = worth, load_price
        if not attempt and load <= room[site]:
            break
        low, high = (load_price, high) if load > room[site] else (low, load_price)
    ascent.worths[site] = least
    return 8 * np.int64(starts[site + 1] - starts[site])


@inline
def _select(sites: np.ndarray, count: int, worths: np.ndarray, k: int) -> None:
    """Move the ``k`` worthiest of the first ``count`` sites to the front, the least of them last."""
    low, high = 0, count - 1
    while low < high:
        pivot, left, right = worths[sites[k - 1]], low, high
        while left <= right:
            while worths[sites[left]] > pivot:
                left += 1
            while worths[sites[right]] < pivot:
                right -= 1
            if left <= right:
                sites[left], sites[right] = sites[right], sites[left]
                left, right = left + 1, right - 1
        low, high = left if right < k - 1 else low, right if left > k - 1 else high


@hot_kernel
def _ascend(
    ascent: _Ascent,
    rows: SparseRows,
    caps: np.ndarray,
    demands: np.ndarray,
    room: np.ndarray,
    k: int,
    cost: float,
    enough: float,
    visits: float,
    error: float,
) -> float:
    """Take Polyak steps along a smoothed subgradient, in whole cycles. Returns the visits made."""
    figures, prices, best_prices, direction, worths, load_prices, shares, likely = ascent
    (starts, clients, costs), count, step, spent = rows, len(likely), 0, 0.0
    while spent < visits or step % _CYCLE:
        whole, step = step % _CYCLE == 0, step + 1
        count = len(likely) if whole else count
        for at in range(count):
            spent += _price_site(ascent, rows, demands, room, likely[at]) + 8
        _select(likely, count, worths, k)
        bound, edge = 0.0, worths[likely[k - 1]]
        for client in range(len(prices)):
            bound += prices[client] * (1 - error)
            direction[client] = 1 + 0.7 * direction[client]
        for at in range(count):
            shares[likely[at]] += 0.02 * ((at < k) - shares[likely[at]])
        for at in range(k):
            site = likely[at]
            bound -= worths[site]
            for entry in range(starts[site], starts[site + 1]):
                load_price = load_prices[site] * demands[clients[entry]] if len(room) else 0.0
                direction[clients[entry]] -= prices[clients[entry]] - load_price > costs[entry]
        if whole:
            figures[_IDLE] += 1
            if bound > figures[_BOUND]:
                figures[_BOUND], figures[_IDLE] = bound, 0
                for client in range(len(prices)):
                    best_prices[client] = prices[client]
            if figures[_IDLE] >= _PATIENCE:
                figures[_STEP_SIZE], figures[_IDLE] = 0.6 * figures[_STEP_SIZE], 0
            if figures[_BOUND] >= enough or figures[_STEP_SIZE] < _LEAST_STEP_SIZE:
                break
            # A site is likely if it is within a margin of the k-th. The margin grows when sites
            # outside it turn out to have been worthier, and otherwise shrinks.
            missed = figures[_LAST] - bound > 0.5 * (cost - figures[_BOUND])
            figures[_MARGIN] = min(1.0, max(figures[_MARGIN] * (1.5 if missed else 0.8), 0.01))
            count = k
            for at in range(k, len(likely)):
                if worths[likely[at]] >= edge * (1 - figures[_MARGIN]) or shares[likely[at]] > 0.02:
                    likely[count], likely[at] = likely[at], likely[count]
                    count += 1
        figures[_LAST], length = bound, 0.0
        for client in range(len(prices)):
            if prices[client] >= caps[client]:
                direction[client] = min(direction[client], 0.0)
            length += direction[client] ** 2
        step_size = figures[_STEP_SIZE] * (cost - figures[_BOUND]) / max(length, 1.0)
        for client in range(len(prices)):
            prices[client] = min(max(prices[client] + step_size * direction[client], 0.0), caps[client])
        spent += 8 * len(prices)
    return spent
