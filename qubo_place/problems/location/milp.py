"""``milp``: the textbook integer program, solved by HiGHS, whose answers are checked on the problem's data.

HiGHS works to tolerances, so it gets rows of small whole numbers that allow every true solution. What
it proves of those holds for the problem. Where its answer overloads a site, rows are added against that.
"""

import math

import numpy as np
from scipy import sparse

from qubo_place.core.errors import InputError
from qubo_place.core.method import Method
from qubo_place.core.run import Run
from qubo_place.problems.location.instance import KMedianInstance, Placement
from qubo_place.problems.location.rules import overloaded
from samplers.support.clock import clock
from samplers.support.threads import in_background

MOST_PAIRS = 2_000_000
# HiGHS's tolerances are absolute. The dearest pair is scaled to this, and a cost may then be off by that.
_DEAREST, _UNCERTAINTY = 1e7, 1e-5
# A capacity is cut into so many steps, and what large clients leave of it into so many.
_STEPS, _FINER_STEPS = 20_000, 500
_INFEASIBLE = 2


class Milp(Method[KMedianInstance]):
    """Solve it, and again without the pairs that cost more than that whole solution.

    A huge number that stands for no route would otherwise drown the real distances in the tolerances.
    """

    leaves_time = False

    def least_seconds(self, problem: KMedianInstance) -> float:
        pairs = problem.num_clients * problem.num_sites
        return 3e-6 * pairs if pairs <= MOST_PAIRS else 0.0

    def run(self, problem: KMedianInstance, run: Run[Placement]) -> None:
        if (pairs := problem.num_clients * problem.num_sites) > MOST_PAIRS:
            raise InputError(
                f"The integer program would have {pairs:,} variables; the limit is {MOST_PAIRS:,}. Use "
                "the method 'anneal'."
            )
        # What every solution pays says nothing about which is best.
        nearest = problem.costs.min(axis=1)
        extra, kept = problem.costs - nearest[:, None], problem.allowed
        if problem.capacities is not None:
            kept = kept & ~overloaded(problem.demands[:, None], problem.capacities)
        while True:
            bound = _Program(problem, extra, kept).solve(run)
            if run.best is None:
                return
            paid = float(extra[np.arange(len(extra)), run.best.assignment].sum())
            if not paid or extra[kept].max() <= 10 * paid or clock() >= run.deadline:
                break
            kept = kept & (extra <= paid)
        doubt = _UNCERTAINTY * extra[kept].max() / _DEAREST if paid else 0.0
        whole = bool((problem.costs[kept] % 1 == 0).all())
        if not paid or (bound - doubt > paid - 1 if whole else bound + doubt >= paid):
            run.offer_bound(run.best.cost)
        elif bound > doubt:
            run.offer_bound((nearest.sum() + min(bound, paid) - doubt) * (1 - 1e-15 * len(nearest)))


def _in_steps(demands: np.ndarray, room: float, steps: int) -> tuple[np.ndarray, float]:
    """Round a knapsack down to whole numbers, so that whatever fitted still does."""
    if room > steps or (demands % 1).any():
        demands, room = demands * (steps / room) * (1 - 1e-11), steps
    return np.floor(demands.clip(0, room + 1)), math.floor(room * (1 + 1e-12))


class _Program:
    """A variable for each pair that is kept, and after those one for each site."""

    def __init__(self, problem: KMedianInstance, costs: np.ndarray, kept: np.ndarray) -> None:
        self.problem, (self.client, self.site) = problem, np.nonzero(kept)
        self.costs, (clients, sites), count = costs[kept], kept.shape, len(self.client)
        self.rows: list[object] = []
        pairs, opened = np.arange(count), count + np.arange(sites)
        self.add(self.client, pairs, np.ones(count), np.ones(clients), equal=True)
        self.add(0 * opened, opened, np.ones(sites), np.array([problem.k]), equal=True)
        self.add(
            np.tile(pairs, 2), np.append(pairs, opened[self.site]), np.repeat([1, -1], count), np.zeros(count)
        )
        if problem.capacities is not None:
            rooms = problem.capacities.clip(0, problem.demands.sum())
            rounded = [_in_steps(problem.demands, room or 0.5, _STEPS) for room in rooms]
            loads, rooms = (np.array(part) for part in zip(*rounded, strict=True))
            values = np.append(loads[self.site, self.client], -rooms)
            self.add(np.append(self.site, range(sites)), np.append(pairs, opened), values, np.zeros(sites))

    def add(
        self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, high: np.ndarray, equal: bool = False
    ) -> None:
        from scipy.optimize import LinearConstraint

        shape = len(high), len(self.client) + self.problem.num_sites
        matrix = sparse.csr_array((values, (rows, columns)), shape, np.float64)
        self.rows.append(LinearConstraint(matrix, high if equal else -np.inf, high))

    def solve(self, run: Run[Placement]) -> float:
        """Offer the run the best solution, and return HiGHS's bound on these costs."""
        from scipy.optimize import Bounds
        from scipy.optimize import milp as solve_milp

        problem, count, loaded = self.problem, len(self.client), self.problem.capacities is not None
        scale, sites = _DEAREST / (self.costs.max(initial=0) or 1.0), np.arange(problem.num_sites)
        run.incumbent.diagnosis = "HiGHS found no solution in time. Allow more, or use the method 'anneal'."
        while True:
            left = run.budget.seconds_left
            try:
                found = in_background(
                    solve_milp,
                    np.append(scale * self.costs, 0 * sites),
                    integrality=np.append(np.full(count, loaded), np.ones(len(sites))),
                    bounds=Bounds(np.append(np.zeros(count), np.isin(sites, problem.open_sites)), 1),
                    constraints=self.rows,
                    options={"mip_rel_gap": 0}
                    | ({"time_limit": max(left, 1e-3)} if run.budget.uses_all_time else {}),
                    patience=max(left, 0) + 0.15,  # its presolve does not watch the clock
                )
            except TimeoutError:
                return 0.0
            if found.x is None:
                if found.status == _INFEASIBLE:
                    run.incumbent.diagnosis = (
                        "HiGHS proved that no solution meets the constraints. Raise k or the capacities."
                    )
                return 0.0
            chosen = found.x[:count] > 0.5
            medians = np.flatnonzero(found.x[count:] > 0.5)
            run.offer(problem.place(medians, self.site[chosen] if loaded else None))
            if not (loaded and self._forbid_overloads(chosen)) or clock() >= run.deadline:
                run.incumbent.diagnosis = run.incumbent.diagnosis if run.best is None else ""
                return max(found.mip_dual_bound or 0, 0) / scale

    def _forbid_overloads(self, chosen: np.ndarray) -> bool:
        """Add rows against each site's overload, and say whether there was any."""
        demands, capacities = self.problem.demands[self.client], self.problem.capacities
        assert capacities is not None
        loads = np.bincount(self.site[chosen], demands[chosen], len(capacities))
        full = np.flatnonzero(overloaded(loads, capacities))
        for site in full:
            served = np.flatnonzero(chosen & (self.site == site))
            served = served[np.argsort(-demands[served], kind="stable")]
            cover = served[: 1 + int(overloaded(demands[served].cumsum(), capacities[site]).argmax())]
            self.add(0 * cover, cover, np.ones(len(cover)), np.array([len(cover) - 1]))
            # Beside the largest clients, the small ones that rounding hid must fit into what is left.
            for large in (cover[:count] for count in range(1, len(cover))):
                others = np.setdiff1d(np.flatnonzero(self.site == site), large)
                left = capacities[site] * (1 + 1e-12) - demands[large].sum()
                steps, room = _in_steps(demands[others], max(left, 1e-100), _FINER_STEPS)
                if steps[chosen[others]].sum() > room:
                    relief, columns = steps.sum() - room, np.append(others, large)
                    values = np.append(steps, np.full(len(large), relief))
                    self.add(0 * columns, columns, values, np.array([room + relief * len(large)]))
                    break
        return bool(len(full))
