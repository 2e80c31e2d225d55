"""Annealing over the medians themselves, in rounds that the Lagrangian prices guide.

A round anneals a few tracks over the most promising sites, crosses them with the best solution, and
descends over all sites. Only pairs near that solution are ever listed, and never the whole matrix.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qubo_place.core.incumbent import S
from qubo_place.core.run import Run
from qubo_place.distances.spaces import PointSpace
from qubo_place.methods.restarts import Restarts
from qubo_place.problems.location.bound import Bound
from qubo_place.problems.location.crossover import crossed
from qubo_place.problems.location.reduced import Pairs, ReducedInstance
from qubo_place.problems.location.swaps import State, SwapTracks, cost_of, descend, settled
from samplers.schedules.cooling import Cooling
from samplers.schedules.loop import Plan, run_plan
from samplers.schedules.temperatures import Span
from samplers.support.clock import clock

# These take about 1 GB at the peak. Past that, or fewer for less work, a round lists a selection of sites.
_MOST_LISTED, _LEAST_LISTED = 20_000_000, 2_000_000
# The check of a bound against all sites visits about this many pairs at most, in a few seconds.
_MOST_VERIFIED = 8e8
# Listing cannot be cut short, so under a time limit it gets so many pairs for each second that is left.
_LISTED_A_SECOND, _LISTED_AT_LAST = 6e6, 5e5
_TRACKS = 4
# Sites a median that tracks move among, and temperatures in units of a typical median's loss.
# Graphs do best cool, and points on a lattice hot, so each round draws from the whole range.
_CORES = (3, 3, 6)
_HOTTEST, _COOLEST, _COLD = 0.22, 0.008, 0.002
_FIRST_SWEEPS, _MOST_SWEEPS, _GROWTH = 20, 600, 1.3
# Without a time limit, so many rounds without a gain end the search, and so does its work. That is
# counted in visits to a pair, of about 2 ns each, so that the answer does not depend on the clock.
_PATIENCE, _VISITS_A_CLIENT, _LEAST_VISITS, _MOST_VISITS = 10, 300_000, 1e8, 6e9
_VISITS_A_SECOND = 5e8
# Clients a median in the coarse problem that a large one starts from.
_COARSE, _LEAST_COARSE = 50, 1000


class Medians(NamedTuple):
    sites: np.ndarray
    cost: float


class MedianSearch:
    """The best medians so far, the pairs listed around them, and the bound."""

    def __init__(
        self,
        instance: ReducedInstance,
        medians: np.ndarray,
        rng: np.random.Generator,
        deadline: float,
        refining: bool = False,
    ) -> None:
        """When ``refining``, medians move only a little, so fewer pairs are listed."""
        self.instance, self.rng, self.medians, self.deadline = instance, rng, medians, deadline
        self.served = instance.served(medians, 2 if refining else 3)
        self.bound = Bound(instance, self.served[:, 0].copy())
        self.floor = np.zeros(len(self.served))  # caps that have proved to be needed
        self.wanted = medians[:0]  # sites that the next selection must hold
        self.visits, self.most_listed = 0.0, float(_MOST_LISTED)
        self._pairs: Pairs | None = None
        self._listed_at = math.inf
        self.pairs_a_site = 4 * len(self.served) / instance.k

    @property
    def cost(self) -> float:
        return float(self.served[:, 0].sum())

    @property
    def complete(self) -> bool:
        """Whether every site is listed."""
        return len(self.pairs().sites) == len(self.instance.candidates)

    def pairs(self, most_sites: float = math.inf) -> Pairs:
        """Return the listed pairs, and list them anew if the solution has moved too far from them."""
        if self._pairs is None:
            instance, k = self.instance, self.instance.k
            sites = instance.candidates
            in_time = max(_LISTED_A_SECOND * (self.deadline - clock()), _LISTED_AT_LAST)
            fitting = min(most_sites, max(min(self.most_listed, in_time) / self.pairs_a_site, 6 * k))
            if fitting < len(sites):
                around = instance.space.around(self.medians, sites, max(1, int(fitting / k / 2)))
                drawn = self.rng.choice(sites, int(fitting // 3), replace=False)
                sites = np.unique(
                    np.concatenate([self.medians, around, drawn, self.wanted[: int(fitting // 6)]])
                )
            # No better solution has a pair that costs more than this whole one. Leaving those out keeps
            # a huge number that stands for no route from drowning the sums.
            caps = np.maximum(instance.caps(self.served), self.floor).clip(0, 2 * self.cost or np.inf)
            self._pairs = instance.pairs(sites, caps)
            self.pairs_a_site = max(1, self._pairs.by_site.nnz) / len(sites)
            self._listed_at = self.cost
            self.visits += 12 * self._pairs.by_site.nnz
        return self._pairs

    def relist(self) -> None:
        self._pairs = None

    def adopt(self, pairs: Pairs, state: State) -> bool:
        """Take these medians if they are truly better. Says whether they were, or the caps have risen.

        Equally good ones are taken too, which lets the search drift across ties.
        """
        medians, before = pairs.sites[state.medians], self.cost
        if cost_of(state) > before or set(medians.tolist()) == set(self.medians.tolist()):
            return False
        served = self.instance.served(medians, self.served.shape[1])
        capped = served[:, 0] > pairs.caps
        if served[:, 0].sum() <= before:
            self.medians, self.served = medians, served
        if capped.any():
            self.floor = np.where(capped, np.maximum(self.floor, self.instance.caps(served)), self.floor)
        if capped.any() or self.cost < 0.98 * self._listed_at:
            self.relist()
        return bool(self.cost < before or capped.any())

    def descend(
        self, deadline: float, medians: np.ndarray | None = None, most_sites: float = math.inf
    ) -> bool:
        """Swap until nothing helps, from the best medians or from others that are listed."""
        pairs = self.pairs(most_sites)
        start = np.searchsorted(pairs.sites, self.medians if medians is None else medians)
        self.visits += 4 * pairs.by_site.nnz
        return self.adopt(pairs, descend(pairs, start, deadline))

    def settle(self, deadline: float) -> None:
        """Descend over small selections of sites, for as long as that gains much."""
        gain = math.inf
        while gain > 3e-4 * self.cost and clock() < deadline:
            before = self.cost
            self.relist()
            self.descend(deadline, most_sites=12 * self.instance.k + 100)
            gain = before - self.cost
        self.relist()

    def tighten(self, bound: Bound, cost: float, visits: float, deadline: float) -> None:
        """Raise a bound on the listed pairs, and check it against all sites."""
        self.visits += bound.tighten(self.pairs(), cost, visits, (clock() + deadline) / 2)
        if not self.complete and clock() < deadline:
            affordable = min(_MOST_VERIFIED, _VISITS_A_SECOND * (deadline - clock()) / 3)
            sites = min(
                max(affordable / self.pairs_a_site, 50 * self.instance.k), len(self.instance.candidates)
            )
            self.wanted = bound.verify(sites, deadline)
            self.visits += 3 * self.pairs_a_site * sites

    def anneal(self, tracks: int, sweeps: int, threads: int, deadline: float) -> np.ndarray:
        """Anneal over the promising sites, and return the best medians that the tracks make together."""
        listed, k, rng = self.pairs(), self.instance.k, self.rng
        own, promise = np.searchsorted(listed.sites, self.medians), self.bound.promise(listed.sites)
        ranked = np.argsort(-promise, kind="stable")
        drawn = rng.integers(0, len(ranked), k // 2 + 10)
        core = np.unique(np.concatenate([own, ranked[: rng.choice(_CORES) * k + 20], drawn]))
        pairs = listed.only(core)
        best = settled(pairs, np.searchsorted(core, own))
        starts = [np.searchsorted(core, ranked[:k]), *[best.medians] * (tracks - 1)]
        # An unserved client's penalty is in its median's loss, so the cost caps the scale.
        scale = min(float(np.median(best.losses[:k])) or math.inf, cost_of(best) / k) or 1.0
        heats = (_HOTTEST / _COOLEST) ** ((np.arange(tracks) + rng.random(tracks)) / tracks)
        ends = scale * np.column_stack([_COOLEST * heats, _COLD * heats**0.5])
        reads = SwapTracks(pairs, starts, ends, int(rng.integers(2**62)), threads)
        run_plan(reads, Plan(Cooling(), Span.between(1, math.e), sweeps, deadline=deadline))
        self.visits += tracks * (sweeps + 10) * (3 * pairs.by_site.nnz + 10 * len(core))
        for state in reads.states:
            best = settled(pairs, crossed(best, descend(pairs, state.medians, deadline)))
        return pairs.sites[best.medians]


def improve(instance: ReducedInstance, medians: np.ndarray, deadline: float) -> np.ndarray:
    """Make exactly ``k`` medians of any number of candidates, then swap until no single swap helps."""
    rng = np.random.default_rng(0)
    while len(medians) > instance.k > 0:
        places, distances = instance.space.nearest(medians, 2)
        losses = np.bincount(places[:, 0], np.diff(instance.weighted(distances))[:, 0], len(medians))
        medians = np.delete(medians, losses.argsort()[: 1 + (len(medians) - instance.k) // 8])
    if not instance.k:
        return medians[:0]
    search = MedianSearch(instance, instance.seeded(rng, medians), rng, deadline)
    while search.descend(deadline) and clock() < deadline:
        pass
    return search.medians


def _begin(
    instance: ReducedInstance, run: Run[S], solution: Callable[[Medians], S], work: float
) -> MedianSearch:
    """Start from seeded medians, or on a large problem from the solution and prices of a coarse one."""
    size, rng = max(_LEAST_COARSE, _COARSE * instance.k), np.random.default_rng(run.seed)
    if not isinstance(instance.space, PointSpace) or len(instance.order) < 2.5 * size:
        return MedianSearch(instance, instance.seeded(rng), rng, run.deadline)

    def pass_on(medians: Medians) -> Medians:
        run.offer(solution(medians))
        return medians

    # A coarse problem can only be solved as well as it resembles the real one.
    share = min(0.4, len(instance.order) / size / 40)
    coarse, groups = instance.coarse(size, rng)
    budget = replace(run.budget.share(share), target=None, stop_early=True)
    inner = Run[Medians](run.seed, run.threads, budget)
    found = search_medians(coarse, inner, pass_on, share * work)
    search = MedianSearch(
        instance, found.medians, rng, run.deadline, refining=len(instance.order) > 200 * instance.k
    )
    radii = found.bound.prices / np.where(coarse.weights, coarse.weights, 1)
    search.bound.prices, search.visits = instance.weights * radii[groups], found.visits
    return search


def default_work(instance: ReducedInstance) -> float:
    return float(np.clip(_VISITS_A_CLIENT * len(instance.order), _LEAST_VISITS, _MOST_VISITS))


def search_medians(
    instance: ReducedInstance, run: Run[S], solution: Callable[[Medians], S], work: float
) -> MedianSearch:
    """Offer the run the ``solution`` of each better set of medians, and keep its bound up to date.

    A run with a time limit goes on until then, and any other for about ``work`` visits.
    """
    search, offered = _begin(instance, run, solution, work), math.inf
    search.most_listed = min(max(work / 50, _LEAST_LISTED), _MOST_LISTED)
    if run.budget.uses_all_time:
        work = _VISITS_A_SECOND * run.budget.seconds_left

    def offer() -> None:
        nonlocal offered
        if search.cost < offered:
            offered = search.cost
            run.offer(solution(Medians(search.medians, search.cost)))
        run.offer_bound(search.bound.against(search.cost if run.best is None else run.best.cost))

    offer()
    search.settle(run.deadline)
    offer()
    tracks = max(2, run.threads) if run.budget.uses_all_time else _TRACKS
    restarts = Restarts(run, _FIRST_SWEEPS, _GROWTH, _MOST_SWEEPS, patience=_PATIENCE, most_work=work)
    for sweeps in () if run.over else restarts:
        with run.timing("bounding"):
            before, pairs, complete = search.cost, search.pairs(), search.complete
            step = pairs.by_site.nnz / 3 + 10 * len(pairs.caps)
            search.tighten(
                search.bound, search.cost, min(5 * sweeps * step, max(work / 12, 3e7)), run.deadline
            )
        offer()
        if run.over:
            break
        sweep = 3 * tracks * max(_CORES) * instance.k * search.pairs_a_site
        affordable = int(min(sweeps, max(5, work / 5 / sweep)))
        search.descend(run.deadline, search.anneal(tracks, affordable, run.threads, run.deadline))
        if run.budget.seconds_left > 0 and not complete:
            search.settle(run.deadline)
        offer()
        gained = search.cost < before * (1 - 1e-5)
        restarts.idle, restarts.work = 0 if gained else restarts.idle + (1 if complete else 5), search.visits
    return search
