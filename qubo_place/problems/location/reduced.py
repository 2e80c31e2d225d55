"""K-median as the searches see it: costs, free sites, and a fallback for each client."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from qubo_place.distances.metrics import SQUARED
from qubo_place.distances.spaces import PointSpace, Space, tree_of
from samplers.states.tracks import SparseRows
from samplers.support.compiler import kernel

# A client is seldom sent past its third nearest median, or this far past its second.
_PAST_SECOND = 1.3


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs that cost less than their client's cap. Beyond those, a client counts as costing its cap.

    That never exceeds the true cost, and equals it for solutions like the one that the caps came from.
    """

    sites: np.ndarray
    by_site: sparse.csr_array  # sparse [place in sites, client]
    caps: np.ndarray

    def only(self, places: np.ndarray) -> "Pairs":
        return Pairs(self.sites[places], self.by_site[places], self.caps)

    @cached_property
    def site_rows(self) -> SparseRows:
        return _parts(self.by_site)

    @cached_property
    def client_rows(self) -> SparseRows:
        return _parts(self.by_site.tocsc())


def _parts(matrix: sparse.csr_array) -> SparseRows:
    # Unsigned indices spare a kernel the check for negative ones.
    return (
        matrix.indptr.astype(np.uint64),
        matrix.indices.astype(np.int32, copy=False).view(np.uint32),
        matrix.data,
    )


@dataclass(frozen=True, eq=False)
class ReducedInstance:
    """Choose ``k`` of the ``candidates``. No client costs more than its ``fallback``.

    Sites that are already open lower the fallbacks, and a client that none can reach falls back to
    more than any feasible solution costs. So neither needs a case of its own in a search.
    """

    space: Space
    order: np.ndarray  # each client's index in the problem
    weights: np.ndarray
    k: int
    candidates: np.ndarray
    fallback: np.ndarray
    penalty: float = np.inf  # the fallback of a client that is not served

    @property
    def is_trivial(self) -> bool:
        return self.k in (0, len(self.candidates))

    @classmethod
    def of(
        cls, space: Space, weights: np.ndarray, k: int, opened: np.ndarray, forbids: bool
    ) -> "ReducedInstance":
        space, order = space.grouped()
        weights = weights[order]
        fallback = weights * space.farthest()
        penalty = (2 * fallback.sum() or 1.0) if forbids else np.inf
        fallback = np.full(len(order), penalty) if forbids else fallback
        candidates = np.setdiff1d(np.arange(space.shape[1]), opened)
        bare = cls(space, order, weights, k - len(opened), candidates, fallback, penalty)
        return replace(bare, fallback=bare.served(opened)[:, 0])

    def weighted(self, distances: np.ndarray) -> np.ndarray:
        """Turn ``[client, any]`` distances into costs."""
        with np.errstate(invalid="ignore"):  # fmin passes over the NaN of a forbidden pair without weight
            return np.fmin(self.weights[:, None] * distances, self.fallback[:, None])

    def served(self, medians: np.ndarray, ranks: int = 1) -> np.ndarray:
        """Return ``[client, rank]``, the costs at the nearest of these sites."""
        distances = np.full((len(self.order), ranks), np.inf)
        if len(medians):
            distances[:, : len(medians)] = self.space.nearest(medians, ranks)[1]
        return self.weighted(distances)

    def caps(self, served: np.ndarray) -> np.ndarray:
        """Return the caps that suit a solution, from the costs at its two or three nearest medians."""
        caps = np.maximum(served[:, -1], _PAST_SECOND * served[:, -2]) * (1 + 1e-9)
        # Where medians coincide with a client, its cap must still leave something to lose.
        return np.where(caps > 0, np.minimum(caps, self.fallback), self.fallback)

    def pairs(self, sites: np.ndarray, caps: np.ndarray) -> Pairs:
        """List the pairs under the caps."""
        counts, columns, costs = map(np.concatenate, zip(*self.listed(sites, caps), strict=True))
        starts = np.append(0, counts.cumsum()).astype(np.int32)
        by_client = sparse.csc_array((costs, columns, starts), shape=(len(sites), len(caps)))
        pairs = Pairs(sites, by_client.tocsr(), caps)
        vars(pairs)["client_rows"] = _parts(by_client)
        return pairs

    def listed(self, sites: np.ndarray, caps: np.ndarray) -> Iterator[SparseRows]:
        """Yield for runs of clients their numbers of pairs, and the pairs' places in ``sites`` and costs."""
        radii = np.divide(caps, self.weights, out=np.where(caps > 0, np.inf, 0), where=self.weights > 0)
        for rows, near, tile in self.space.tiles(sites, radii):
            yield _under_caps(np.ascontiguousarray(tile), near, self.weights[rows].copy(), caps[rows].copy())

    def seeded(self, rng: np.random.Generator, given: np.ndarray | None = None) -> np.ndarray:
        """Fill up to ``k`` medians with sites near clients that are drawn by what they cost so far."""
        medians = np.empty(0, np.int64) if given is None else given
        costs = self.served(medians)[:, 0]
        while len(medians) < self.k:
            count = min(self.k - len(medians), 1 + len(medians) // 4)
            free = np.setdiff1d(self.candidates, medians, assume_unique=True)
            if costs.any():
                fresh = np.unique(self.closest(rng.choice(len(costs), count, p=costs / costs.sum()), free))
            else:
                fresh = rng.choice(free, self.k - len(medians), replace=False)
            medians, costs = np.append(medians, fresh), np.minimum(costs, self.served(fresh)[:, 0])
        return medians

    def closest(self, clients: np.ndarray, sites: np.ndarray, count: int = 1) -> np.ndarray:
        """Return the ``count`` nearest of ``sites`` to each of these clients."""
        return sites[self.space.of_clients(clients).nearest(sites, count)[0]]

    def thinned(self, most: float) -> tuple[np.ndarray, np.ndarray, float]:
        """Return about ``most`` candidates that stand for all, how many each does, and for how far
        off ones.
        """
        space, sites = self.space, self.candidates
        # This rests on the triangle inequality, which squares break, and rounding by under one unit a side.
        if len(sites) <= most or not isinstance(space, PointSpace) or space.metric.finish == SQUARED:
            return sites, np.ones(len(sites), int), 0.0
        among = replace(space, clients=space.sites[sites], longest=np.inf, ends=())
        chosen = among.grouped()[1][:: math.ceil(2 * len(sites) / most)]
        for _ in range(4):  # the farthest decides the slack, so some of those that are far are added
            distances = among.nearest(sites[chosen])[1][:, 0]
            far = np.argsort(-distances)[: int(most)]
            chosen = np.union1d(chosen, far[::8])
        places, distances = among.nearest(sites[chosen])
        slack = float(distances.max()) * (1 + 1e-9) + 2 * space.whole
        return sites[chosen], np.bincount(places[:, 0], minlength=len(chosen)), slack

    def coarse(self, size: int, rng: np.random.Generator) -> tuple["ReducedInstance", np.ndarray]:
        """Merge the clients into at most ``size`` centroids. Also returns each client's centroid."""
        space = self.space
        assert isinstance(space, PointSpace)
        # Clients lie in the order of a tree, so an even stride through them is even in space too.
        seeds = space.clients[((np.arange(size) + rng.random(size)) * len(self.order) / size).astype(int)]
        groups = np.unique(tree_of(seeds).query(space.clients)[1], return_inverse=True)[1]
        shares = self.weights + 1e-9 * (self.weights.mean() or 1)
        sums = np.column_stack([np.bincount(groups, shares * axis) for axis in space.clients.T])
        merged, order = replace(space, clients=sums / np.bincount(groups, shares)[:, None], ends=()).grouped()
        weights, fallback = (np.bincount(groups, values)[order] for values in (self.weights, self.fallback))
        coarse = ReducedInstance(merged, order, weights, self.k, self.candidates, fallback)
        if len(self.candidates) > size:
            near = coarse.closest(np.arange(len(order)), self.candidates)
            coarse = replace(
                coarse, candidates=np.union1d(near, rng.choice(self.candidates, self.k, replace=False))
            )
        return coarse, np.argsort(order)[groups]


@kernel
def _under_caps(tile: np.ndarray, near: np.ndarray, weights: np.ndarray, caps: np.ndarray) -> SparseRows:
    counts, total = np.zeros(len(tile), np.int64), 0
    for client in range(len(tile)):
        count = 0
        for column in range(len(near)):
            count += weights[client] * tile[client, column] < caps[client]
        counts[client], total = count, total + count
    # Writing every pair, and advancing past those that stay, needs no branch but one spare entry.
    columns, costs, at = np.empty(total + 1, np.int32), np.empty(total + 1, np.float64), np.uint64(0)
    for client in range(len(tile)):
        weight, cap = weights[client], caps[client]
        for column in range(len(near)):
            columns[at], costs[at] = near[column], weight * tile[client, column]
            at += np.uint64(weight * tile[client, column] < cap)
    return counts, columns[:total], costs[:total]


def seeding_seconds(clients: int, k: int) -> float:
    """Estimate the time to order the clients, seed the medians and price them."""
    return 1e-6 * clients * (2 + 0.06 * math.log2(k) ** 2)
