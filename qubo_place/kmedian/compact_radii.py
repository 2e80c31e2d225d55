"""The terms of the compact form, and the search that moves its radii."""

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from penalties.multipliers import Multipliers
from penalties.strategies import Proposals
from qubo_place.kmedian.counting import CountSteering
from samplers.compiler import kernel

if TYPE_CHECKING:
    from qubo_place.kmedian.compact import CompactModel
    from qubo_place.kmedian.problem import KMedian

# On average one site in sites / k is open, so a radius this many times as wide holds one or two.
_FIRST_RANK = 1.3
# In units of a good site's gain. At the optimum a site's clients keep about half of it elsewhere.
_PRICE, _WEIGHT, _HOT, _COLD = 0.5, 0.08, 0.1, 0.005
# How many of a round's best samples the radii follow, in turn. Many keep the energy fair to
# different solutions; few make it exact around the best.
_FOLLOWED = (12, 12, 6, 3, 1)


def first_radii(problem: "KMedian") -> np.ndarray:
    """Return radii that need no sample."""
    costs = problem.costs
    rank = min(problem.num_sites - 1, round(_FIRST_RANK * problem.num_sites / problem.k))
    # Where points coincide, a radius must still reach past them for its nearest site to gain.
    beyond = np.where(costs > costs.min(axis=1)[:, None], costs, np.inf).min(axis=1)
    radii = np.maximum(np.partition(costs, rank, axis=1)[:, rank], np.where(beyond < np.inf, beyond, 0))
    return np.minimum(radii, _first_caps(problem))


def _first_caps(problem: "KMedian") -> np.ndarray:
    """Keep radii near the real distances. Out at a forbidden pair's cost, they would drown those."""
    return problem.dearest + (problem.dearest.mean() or 1.0)


@kernel
def overlaps(costs: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return each site's gain, and the pairs of sites with the gain that they both claim."""
    clients, sites = costs.shape
    gains, shared = np.zeros(sites, np.float64), np.zeros((sites, sites), np.float64)
    near, saved = np.empty(sites, np.uint32), np.empty(sites, np.float64)
    pairs = 0
    for client in range(clients):
        count = 0
        for site in range(sites):
            if costs[client, site] < radii[client]:
                near[count], saved[count] = site, radii[client] - costs[client, site]
                gains[site] += saved[count]
                row, own = shared[site], saved[count]
                for earlier in range(count):
                    row[near[earlier]] += min(own, saved[earlier])
                count += 1
    for site in range(sites):
        for other in range(site):
            pairs += shared[site, other] > 0
    first, second, values = np.empty(pairs, np.int64), np.empty(pairs, np.int64), np.empty(pairs, np.float64)
    pairs = 0
    for site in range(sites):
        for other in range(site):
            if shared[site, other] > 0:
                first[pairs], second[pairs], values[pairs] = site, other, shared[site, other]
                pairs += 1
    return gains, first, second, values


def learn_radii(model: "CompactModel", start: Multipliers) -> Proposals:
    """Move each radius towards the client's second-nearest median in the best samples.

    There, the energy is exact for those samples and for closing any one of their sites.
    """
    problem = model.problem
    # On a chip the weight couples all chains and breaks them, so there the price does nearly all the work.
    counting = CountSteering(0.1, 0.02, 0.06) if model.on_hardware else CountSteering()
    radii = model.radii(start)
    caps = np.maximum(radii, _first_caps(problem))
    given, price = start.weights, start.prices.get("k_count")
    for followed in cycle(_FOLLOWED):
        gains = np.sort(-model.objective(radii).coefficient[: model.size])[::-1]
        scale = float(gains[: max(problem.k, model.size // 2)].mean()) or 1.0
        counting.firmness = given.get("k_count", 0) / (_WEIGHT * scale) or counting.firmness
        counting.shift = counting.shift if price is None else price[0] / scale - _PRICE
        weight = _WEIGHT * counting.firmness
        feedback = yield Multipliers(
            {"k_count": weight * scale} | given,
            {"k_count": np.array([(_PRICE + counting.shift) * scale])},
            shaping={"radii": radii},
            beta_range=(1 / (max(_HOT, weight / 2) * scale), 1 / (_COLD * scale)),
        )
        given, price = {}, None
        surplus = feedback.bits.sum(axis=1, dtype=int) - problem.k
        # Without a weight, the overlaps alone make the count follow the price, by about k a scale.
        counting.update(surplus, min(2 * weight + model.on_hardware * 1.2 / problem.k, 1))
        best = feedback.bits[np.lexsort((feedback.judged.costs, np.abs(surplus)))[:followed]]
        seconds = [
            np.partition(problem.costs[:, bits > 0], 1, axis=1)[:, 1] for bits in best if bits.sum() > 1
        ]
        if seconds and problem.k > 1:
            radii = (radii + np.minimum(seconds, caps).mean(axis=0)) / 2
        if not problem.allowed.all():
            # Leaving a client out costs its radius, which has to grow until that stops paying.
            left_out = model.stranded(feedback.bits).mean(axis=1)
            caps = np.minimum(caps * (1 + 2 * left_out), problem.costs.max())
            radii = np.where(left_out > 0.5, caps, radii)
