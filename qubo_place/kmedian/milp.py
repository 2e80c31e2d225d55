"""``milp``: the textbook integer program, solved by HiGHS."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from qubo_place.errors import InputError
from qubo_place.runs import Run
from samplers.compiler import clock
from samplers.tracks import in_background

if TYPE_CHECKING:
    from qubo_place.kmedian.problem import KMedian

MOST_PAIRS = 2_000_000
# HiGHS's tolerances are absolute, so the dearest pair is scaled to this.
_DEAREST = 1e5


def milp(problem: "KMedian", run: Run) -> None:
    """Solve it, and again without the pairs that cost more than that whole solution.

    A huge number that stands for no route would otherwise drown the real distances in the tolerances.
    """
    if (pairs := problem.num_clients * problem.num_sites) > MOST_PAIRS:
        raise InputError(
            f"The integer program would have {pairs:,} variables; the limit is {MOST_PAIRS:,}. Use "
            "the method 'anneal'."
        )
    kept = problem.allowed
    while True:
        bound = _solve(problem, run, kept)
        if run.best is None:
            return None
        if not run.best.cost or problem.costs[kept].max() <= 10 * run.best.cost:
            return run.offer_bound(bound)
        kept = kept & (problem.costs <= run.best.cost)


def _solve(problem: "KMedian", run: Run, kept: np.ndarray) -> float | None:
    """Offer the run the best solution on these pairs, and return a bound."""
    from scipy.optimize import Bounds, LinearConstraint
    from scipy.optimize import milp as solve_milp

    (clients, sites), (client, site) = kept.shape, np.nonzero(kept)
    pairs, costs, loaded = np.arange(len(client)), problem.costs[client, site], problem.capacities is not None

    def of_pairs(values: np.ndarray, rows: np.ndarray, count: int) -> sparse.csr_array:
        return sparse.csr_array((values, (rows, pairs)), shape=(count, len(pairs)))

    ones = np.ones(len(pairs))
    blocks = [
        [of_pairs(ones, client, clients), None],
        [None, sparse.csr_array(np.ones((1, sites)))],
        [sparse.eye_array(len(pairs)), -of_pairs(ones, site, sites).T],
    ]
    if problem.capacities is not None:
        unit = problem.demands.mean() or 1.0
        room = problem.capacities.clip(0, problem.demands.sum()) / unit
        blocks.append([of_pairs(problem.demands[client] / unit, site, sites), -sparse.diags_array(room)])
    matrix, equal = sparse.block_array(blocks, format="csr"), np.append(np.ones(clients), problem.k)
    rest = matrix.shape[0] - len(equal)
    scale = _DEAREST / (costs.max() or 1.0)
    found = in_background(
        solve_milp,
        np.append(scale * costs, np.zeros(sites)),
        integrality=np.append(loaded * ones, np.ones(sites)),
        bounds=Bounds(np.append(0 * ones, np.isin(np.arange(sites), problem.open_sites)), 1),
        constraints=LinearConstraint(
            matrix, np.append(equal, [-np.inf] * rest), np.append(equal, [0] * rest)
        ),
        options={"mip_rel_gap": 0} | ({"time_limit": max(run.deadline - clock(), 1e-3)} if run.timed else {}),
    )
    if found.x is None:
        run.diagnosis = (
            "HiGHS proved that no solution meets the constraints. Raise k or the capacities."
            if found.status == 2
            else "HiGHS found no solution in time. Allow more, or use the method 'anneal'."
        )
        return None
    assignment = site[found.x[pairs] > 0.5] if loaded else None
    placement = problem.place(np.flatnonzero(found.x[len(pairs) :] > 0.5), assignment)
    run.offer(placement)
    if found.status == 0 and placement.cost < np.inf:
        return placement.cost
    return (found.mip_dual_bound or 0) / scale * (1 - 1e-9) if (found.mip_dual_bound or 0) > 0 else None
