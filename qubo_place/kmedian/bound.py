"""A proven lower bound on the k-median optimum, by Lagrangian relaxation.

For any prices ``p``, no solution costs less than ``sum(p)`` minus the ``k`` largest of the sites'
summed savings ``max(0, p_i - d_ij)``. The bound judges a result, and never feeds into a search.
"""

import heapq
import math

import numpy as np

from samplers.compiler import clock, kernel

# Visits to a pair of a client and a site, in all and between two looks at the clock.
_VISITS, _VISITS_AT_ONCE = 150_000_000, 5_000_000
_MOST_STEPS = 3000
# Steps without a better bound after which the stride is halved.
_PATIENCE = 30
# A bound this close to a cost is that cost, but for the rounding of the sums.
_ROUNDING = 1e-10
# Taken off the prices, so that no error in adding them up can lift the bound.
_SUMMING_ERROR = 1e-12


def lagrangian_bound(costs: np.ndarray, medians: np.ndarray, cost: float, deadline: float) -> float:
    """Bound the optimum from below, aiming at a good solution's cost. Returns ``cost`` if that is proven."""
    if clock() >= deadline:
        return min(cost, float(costs.min(axis=1).sum()))
    k, sites = len(medians), costs.shape[1]
    # Prices seldom pass a few clusters' worth of sites, so each client keeps just its nearest.
    kept = min(sites, 20 + 4 * sites // k)
    near = np.argpartition(costs, kept - 1, axis=1)[:, :kept]
    near = np.take_along_axis(near, np.take_along_axis(costs, near, 1).argsort(axis=1), 1)
    near, ranked = np.ascontiguousarray(near), np.ascontiguousarray(np.take_along_axis(costs, near, 1))
    # A price never passes the last kept site. That keeps the bound valid, and its sums well rounded.
    caps = ranked[:, -1].copy()
    prices = np.minimum(costs[:, medians].min(axis=1), caps)
    whole = bool((costs == np.rint(costs)).all())
    # With whole-numbered costs, anything above cost - 1 rounds up to a proof.
    enough = min(cost * (1 - _ROUNDING), cost * (1 + _ROUNDING) - 1 + 1e-6 if whole else math.inf)

    state, direction = (
        np.array([ranked[:, 0].sum(), 1.0, 0.0]),
        np.zeros(len(costs)),
    )  # bound, stride, idle steps
    visits = max(1, near.size // 3)
    at_once = max(1, _VISITS_AT_ONCE // visits)
    for _ in range(0, min(_MOST_STEPS, max(100, _VISITS // visits)), at_once):
        _ascend(
            near, ranked, caps, sites, k, cost, enough, prices, direction, state, min(at_once, _MOST_STEPS)
        )
        if state[0] >= enough or state[1] < 1e-5 or clock() >= deadline:
            break
    if state[0] >= enough:
        return cost
    bound = state[0] * (1 - _ROUNDING)
    return float(math.ceil(bound) if whole else bound)


@kernel
def _ascend(
    near: np.ndarray, ranked: np.ndarray, caps: np.ndarray, sites: int, k: int, cost: float, enough: float,
    prices: np.ndarray, direction: np.ndarray, state: np.ndarray, steps: int,
) -> None:  # fmt: skip
    """Take Polyak steps along a smoothed subgradient, and keep the best bound in ``state``."""
    clients, kept = near.shape
    worth, is_open = np.empty(sites, np.float64), np.empty(sites, np.bool_)
    for _ in range(steps):
        bound = 0.0
        for site in range(sites):
            worth[site], is_open[site] = 0.0, False
        for client in range(clients):
            bound += prices[client] * (1 - _SUMMING_ERROR)
            for rank in range(kept):
                if ranked[client, rank] >= prices[client]:
                    break
                worth[np.uint64(near[client, rank])] += prices[client] - ranked[client, rank]
        for site in _largest(worth, k):
            bound, is_open[site] = bound - worth[site], True
        state[2] += 1
        if bound > state[0]:
            state[0], state[2] = bound, 0
        if state[2] >= _PATIENCE:
            state[1], state[2] = state[1] / 2, 0
        length = 0.0
        for client in range(clients):
            unserved = 1
            for rank in range(kept):
                if ranked[client, rank] >= prices[client]:
                    break
                unserved -= is_open[np.uint64(near[client, rank])]
            if prices[client] >= caps[client]:
                unserved = min(unserved, 0)
            direction[client] = unserved + 0.6 * direction[client]
            length += direction[client] ** 2
        if state[0] >= enough or state[1] < 1e-5 or length == 0:
            return
        for client in range(clients):
            moved = prices[client] + state[1] * (cost - bound) / max(length, 1.0) * direction[client]
            prices[client] = min(max(moved, ranked[client, 0]), caps[client])


@kernel
def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of the ``count`` largest values."""
    heap = [(values[at], at) for at in range(count)]
    heapq.heapify(heap)
    for at in range(count, len(values)):
        if values[at] > heap[0][0]:
            heapq.heapreplace(heap, (values[at], at))
    return np.array([at for _, at in heap])
