"""The methods that k-median's others are judged against: enumeration, k-means and guessing."""

import math

import numpy as np
from scipy import sparse

from qubo_place.core.checks import optional_count
from qubo_place.core.errors import InputError
from qubo_place.core.method import Method
from qubo_place.core.run import Run
from qubo_place.distances.spaces import PointSpace, tree_of
from qubo_place.problems.location import GuessingOptions, KMeansOptions
from qubo_place.problems.location.instance import KMedianInstance, Placement
from qubo_place.problems.location.reduced import seeding_seconds
from samplers.support.clock import clock
from samplers.support.compiler import hot_kernel, kernel

# Choices of medians times clients, which take about half a minute.
MOST_ENUMERATED = 5e10
_BINS = 60
_LLOYD_STEPS = 100


@kernel
def _enumerate(
    by_site: np.ndarray, choice: np.ndarray, nearest: np.ndarray, costs: np.ndarray, best: np.ndarray
) -> int:
    """Price the choices from this one on into ``costs``, and return how many. ``best`` gets the lowest.

    ``nearest[level]`` holds the clients' costs at the first ``level`` sites of a choice. After the
    last choice, ``choice[0]`` is -1.
    """
    k, sites, level, lowest = len(choice), len(by_site), 0, np.inf
    for done in range(len(costs)):
        for slot in range(level, k):
            for client in range(by_site.shape[1]):
                nearest[slot + 1, client] = min(nearest[slot, client], by_site[choice[slot], client])
        costs[done] = _total(nearest[k])
        if costs[done] < lowest:
            lowest = costs[done]
            for slot in range(k):
                best[slot] = choice[slot]
        level = k - 1
        while level >= 0 and choice[level] == sites - k + level:
            level -= 1
        if level < 0:
            choice[0] = -1
            return done + 1
        choice[level] += 1
        for slot in range(level + 1, k):
            choice[slot] = choice[slot - 1] + 1
    return len(costs)


def _sum(values: np.ndarray) -> float:
    total = 0.0
    for at in range(len(values)):
        total += values[at]
    return total


_total = hot_kernel(_sum, fastmath={"reassoc"}, forceinline=True)


class Exhaustive(Method[KMedianInstance]):
    """Price every choice of medians, and keep a histogram of the feasible ones' costs."""

    def run(self, problem: KMedianInstance, run: Run[Placement]) -> None:
        problem.require_rules_honoured("exhaustive", "open_sites", "max_distance")
        instance = problem.reduced
        k, sites, clients = instance.k, instance.candidates, problem.num_clients
        few = min(k, len(sites) - k)
        choices = math.comb(len(sites), few) if few < 64 else math.inf
        # Near k = sites, a choice shares few of its first sites with the one before.
        if choices * max(clients, 32) * (len(sites) + 1) / (len(sites) + 1 - k) > MOST_ENUMERATED:
            count = f"{choices:.2g}" if choices < 1e300 else "far too many"
            raise InputError(
                f"There are {count} choices of medians, each for {clients:,} clients: too many to try them "
                "all. Use the method 'anneal', whose bound often proves its answer optimal, or 'milp'."
            )
        if not k:
            run.offer_optimum(problem.place_beside_open(sites[:0]))
            return
        forbidden = instance.penalty
        by_site = np.ascontiguousarray(instance.weighted(instance.space.matrix()[:, sites]).T)
        choice, nearest = np.arange(k), np.tile(instance.fallback, (k + 1, 1))
        costs, best = np.empty(int(np.clip(3e7 // clients, 1, 2**20))), choice.copy()
        # The range is not known until the end, so the bins are many and cover all that is possible.
        low, high = by_site.min(axis=0).sum(), np.where(by_site < forbidden, by_site, 0).max(axis=0).sum()
        width, counts, done = (high - low) / 2**16 or 1.0, np.zeros(2**16 + 1, np.int64), 0
        while choice[0] >= 0 and (not done or clock() < run.deadline):
            priced = costs[: _enumerate(by_site, choice, nearest, costs, best)]
            places = ((priced[priced < forbidden] - low) / width).clip(0, 2**16).astype(np.int64)
            counts, done = counts + np.bincount(places, minlength=len(counts)), done + len(priced)
            if run.best is None or priced.min() < run.best.cost:
                run.offer(problem.place_beside_open(sites[best]))
            run.report(done / choices)
        if counts.any():
            first, last = np.flatnonzero(counts)[[0, -1]]
            starts = np.arange(first, last + 1, -(-(last + 1 - first) // _BINS))
            edges = low + width * np.append(starts, last + 1)
            run.incumbent.details["histogram"] = np.add.reduceat(counts, starts), edges
        if choice[0] < 0 and run.best is not None:
            run.offer_bound(run.best.cost)


def snapped(space: PointSpace, centres: np.ndarray) -> np.ndarray:
    """Give each centre a site of its own, so that they move as little as possible in all."""
    from scipy.sparse.csgraph import maximum_bipartite_matching, min_weight_full_bipartite_matching

    tree, count = tree_of(space.sites), 1
    while True:
        count = min(2 * count, len(space.sites))
        lengths, near = tree.query(centres, range(1, count + 1), p=space.metric.norm)
        columns, starts = near.ravel().astype(np.int32), np.arange(0, near.size + 1, count, dtype=np.int32)
        # The matching takes a length of zero for a missing edge.
        graph = sparse.csr_array((lengths.ravel() + (lengths.max() or 1), columns, starts))
        if (maximum_bipartite_matching(graph, "column") >= 0).all():  # enough neighbours for a site each
            return min_weight_full_bipartite_matching(graph)[1].astype(np.int64)


class KMeans(KMeansOptions, Method[KMedianInstance]):
    """Run weighted k-means from several seedings, and snap each result to distinct sites.

    SciPy's k-means takes no weights, so Lloyd's step is spelt out.
    """

    def least_seconds(self, problem: KMedianInstance) -> float:
        return 1.25 * seeding_seconds(problem.num_clients, problem.k)

    def run(self, problem: KMedianInstance, run: Run[Placement]) -> None:
        space, rng = problem.require_coordinates("kmeans"), np.random.default_rng(run.seed)
        weights = problem.weights + 1e-12 * (problem.weights.mean() or 1)
        usual = int(np.clip(300_000 // problem.num_clients, 3, 50))
        for _ in run.repeats(usual, optional_count("restarts", self.restarts)):
            centres, groups = space.sites[problem.reduced.seeded(rng)], np.empty(0, int)
            for _ in range(_LLOYD_STEPS):
                before, groups = (
                    groups,
                    tree_of(centres).query(space.clients, workers=run.threads if len(weights) > 5000 else 1)[
                        1
                    ],
                )
                if np.array_equal(before, groups) or clock() >= run.deadline:
                    break
                totals = np.bincount(groups, weights, problem.k)[:, None]
                sums = np.column_stack(
                    [np.bincount(groups, weights * axis, problem.k) for axis in space.clients.T]
                )
                centres = np.divide(sums, totals, out=centres, where=totals > 0)
            run.offer(problem.place(snapped(space, centres)))


class Guessing(GuessingOptions, Method[KMedianInstance]):
    """Keep the best of uniformly drawn choices of medians."""

    name = "random"

    def least_seconds(self, problem: KMedianInstance) -> float:
        return 3e-6 * problem.num_clients

    def run(self, problem: KMedianInstance, run: Run[Placement]) -> None:
        problem.require_rules_honoured("random", "open_sites", "max_distance")
        rng = np.random.default_rng(run.seed)
        usual = int(np.clip(3_000_000 // problem.num_clients, 10, 1000))
        left = run.budget.with_work(usual, optional_count("guesses", self.guesses)).work
        at_once = max(1, 20_000 // problem.num_clients)
        for done in run.repeats(usual, left / at_once):
            choices, costs = problem.random_choices(int(min(at_once, left - done * at_once)), rng)
            run.offer(problem.place_beside_open(choices[costs.argmin()]))
