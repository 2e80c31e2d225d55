"""K-median's methods that need no QUBO, and the bound that goes with any result."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.kmedian import baselines
from qubo_place.kmedian.annealing import MedianSearch, default_work, search_medians
from qubo_place.kmedian.assignment import MOST_PAIRS as MOST_IN_QUBO
from qubo_place.kmedian.bound import Bound
from qubo_place.kmedian.capacitated import anneal_loaded
from qubo_place.kmedian.compact import MOST_SITES
from qubo_place.kmedian.continuous import MOST_PAIRS as MOST_CONTINUOUS
from qubo_place.kmedian.continuous import continuous
from qubo_place.kmedian.milp import MOST_PAIRS as MOST_IN_MILP
from qubo_place.kmedian.milp import milp
from qubo_place.runs import Method, Run
from samplers.compiler import clock

if TYPE_CHECKING:
    from qubo_place.kmedian.problem import KMedian, Placement

# Visits to a pair, in one call between the rounds of a search and in the last call.
_VISITS_BETWEEN, _LAST_VISITS = 1e6, 1e8
# Under capacities, clients are sent farther than their nearest medians suggest.
_WIDER_CAPS = 1.5
# A problem whose search starts within these seconds gets a simple bound even after the deadline.
_MOST_LATE = 0.2


def _unloaded(problem: "KMedian", seed: int, threads: int, deadline: float) -> MedianSearch:
    """Run one round of the search without capacities. The deadline only cuts it short."""
    run = Run(seed, threads, clock(), deadline, timed=False)
    return search_medians(problem.instance, run, lambda medians: medians, default_work(problem.instance) / 50)


def anneal(problem: "KMedian", run: Run) -> None:
    """Anneal the medians, and under capacities the assignment too."""
    instance = problem.instance
    if problem.capacities is None and instance.is_trivial:
        return problem.close(run, instance.candidates[: instance.k])
    if problem.capacities is None:
        search_medians(instance, run, lambda medians: problem.placed(medians.sites), default_work(instance))
        if run.bound:  # the search has made its own
            run.prover = lambda *_: None
        if run.best is None and problem.covering is not None:
            run.offer(problem.improve(problem.covering, run.deadline))
    else:
        free = instance.candidates[: instance.k]
        if not instance.is_trivial:
            free = _unloaded(problem, run.seed, run.threads, (3 * clock() + run.deadline) / 4).medians
        anneal_loaded(problem, run, np.append(problem.open_sites, free))
    if run.best is None:
        run.diagnosis = (
            "No solution was found that serves every client within the limits, and there may be none. "
            "Raise k or loosen them, allow more time, or let the method 'milp' decide."
        )
    return None


class Prover:
    """Bounds the optimum from below. It aims at a solution of its own, so a poor answer costs it nothing."""

    def __init__(self, problem: "KMedian") -> None:
        self._problem = problem
        self._search: MedianSearch | None = None
        self._bound: Any = None

    def __call__(self, solution: "Placement", deadline: float, last: bool) -> float | None:
        problem, instance, loaded = (
            self._problem,
            self._problem.instance,
            self._problem.capacities is not None,
        )
        starting = least_seconds(problem, "anneal") if self._search is None else -math.inf
        too_late = clock() + starting >= deadline
        if too_late and starting > _MOST_LATE:
            return None
        if instance.is_trivial or too_late:
            nearest = instance.served(instance.candidates if instance.k else instance.candidates[:0])
            return Bound(instance, nearest[:, 0], value=float(nearest.sum())).against(solution.cost)
        if self._search is None:
            self._search = search = _unloaded(problem, 0, 1, (clock() + deadline) / 2)
            self._bound, search.deadline = search.bound, deadline
            if loaded:
                search.floor = np.minimum(_WIDER_CAPS * search.pairs().caps, instance.fallback)
                search.relist()
                loads = problem.demands[instance.order], np.array(problem.capacities)
                self._bound = Bound(instance, search.bound.prices, loads, search.bound.value)
        search, bound = self._search, self._bound
        search.deadline = deadline
        aim = solution.cost if loaded else min(solution.cost, search.cost)
        if bound.against(aim) < aim and clock() < deadline and (search.complete or (last and loaded)):
            search.tighten(bound, aim, _LAST_VISITS if last else _VISITS_BETWEEN, deadline)
        return bound.against(solution.cost)


def least_seconds(problem: "KMedian", method: str) -> float:
    clients, sites, k = problem.num_clients, problem.num_sites, problem.k
    pairs, searching = clients * sites, 2 + 0.06 * math.log2(k) ** 2
    microseconds = {
        "milp": 3 * pairs * (pairs <= MOST_IN_MILP),
        "assignment": 3 * pairs * (pairs <= MOST_IN_QUBO),
        "compact": (0.25 * sites**2 + 0.05 * pairs) * (sites <= MOST_SITES),
        "continuous": 8 * clients * (clients * k <= MOST_CONTINUOUS),
        "kmeans": 1.25 * searching * clients,
        "random": 3 * clients,
        "anneal": searching * clients + (0 if problem.capacities is None else 0.1 * clients * k),
    }
    return 1e-6 * microseconds.get(method, 0)


METHODS = {
    "anneal": Method(anneal),
    "continuous": Method(continuous, polished=True),
    "exhaustive": Method(baselines.exhaustive),
    "milp": Method(milp),
    "kmeans": Method(baselines.kmeans),
    "random": Method(baselines.guess),
}
