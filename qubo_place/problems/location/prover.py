"""The bound that goes with any result."""

import math

import numpy as np

from qubo_place.problems.location.anneal import Anneal, uncapacitated_round
from qubo_place.problems.location.bound import Bound
from qubo_place.problems.location.instance import KMedianInstance, Placement
from qubo_place.problems.location.median_search import MedianSearch
from samplers.support.clock import clock

# Visits to a pair, in one call between the rounds of a search and in the last call.
_VISITS_BETWEEN, _LAST_VISITS = 1e6, 1e8
# Under capacities, clients are sent farther than their nearest medians suggest.
_WIDER_CAPS = 1.5
# A problem whose search starts within these seconds gets a simple bound even after the deadline.
_MOST_LATE = 0.2


class LagrangianProver:
    """Bounds the optimum from below. It aims at a solution of its own, so a poor answer costs it nothing."""

    def __init__(self, problem: KMedianInstance) -> None:
        self._problem = problem
        self._search: MedianSearch | None = None
        self._bound: Bound

    def __call__(self, solution: Placement, deadline: float, last: bool) -> float | None:
        problem = self._problem
        instance, loaded = problem.reduced, problem.capacities is not None
        starting = Anneal().least_seconds(problem) if self._search is None else -math.inf
        too_late = clock() + starting >= deadline
        if too_late and starting > _MOST_LATE:
            return None
        if instance.is_trivial or too_late:
            nearest = instance.served(instance.candidates if instance.k else instance.candidates[:0])
            return Bound(instance, nearest[:, 0], value=float(nearest.sum())).against(solution.cost)
        if self._search is None:
            self._search = search = uncapacitated_round(problem, 0, 1, (clock() + deadline) / 2)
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
