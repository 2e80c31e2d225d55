"""The terms of the compact form, and how a search moves its radii."""

import numpy as np

from qubo_place.problems.location.instance import KMedianInstance
from samplers.support.compiler import kernel

# On average one site in sites / k is open, so a radius this many times as wide holds one or two.
_FIRST_RANK = 1.3


def first_radii(problem: KMedianInstance) -> np.ndarray:
    """Return radii that need no sample."""
    costs = problem.costs
    rank = min(problem.num_sites - 1, round(_FIRST_RANK * problem.num_sites / problem.k))
    # Where points coincide, a radius must still reach past them for its nearest site to gain.
    beyond = np.where(costs > costs.min(axis=1)[:, None], costs, np.inf).min(axis=1)
    radii = np.maximum(np.partition(costs, rank, axis=1)[:, rank], np.where(beyond < np.inf, beyond, 0))
    return np.minimum(radii, first_caps(problem))


def first_caps(problem: KMedianInstance) -> np.ndarray:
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


def towards_second_nearest(
    problem: KMedianInstance, radii: np.ndarray, caps: np.ndarray, samples: np.ndarray
) -> np.ndarray:
    """Move each radius halfway to the client's second-nearest median in these samples.

    There, the energy is exact for those samples and for closing any one of their sites.
    """
    seconds = [
        np.partition(problem.costs[:, bits > 0], 1, axis=1)[:, 1] for bits in samples if bits.sum() > 1
    ]
    return (radii + np.minimum(seconds, caps).mean(axis=0)) / 2 if seconds and problem.k > 1 else radii


def past_stranding(
    problem: KMedianInstance, radii: np.ndarray, caps: np.ndarray, stranded: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Leaving a client out costs its radius. Return radii and caps that grow until that stops paying."""
    left_out = stranded.mean(axis=1)
    caps = np.minimum(caps * (1 + 2 * left_out), problem.costs.max())
    return np.where(left_out > 0.5, caps, radii), caps
