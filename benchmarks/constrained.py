"""Generated constrained models as plain CQMs, and their optima from HiGHS."""

import dimod
import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp


def as_cqm(costs, rows, low, high, pairs=()):
    """Write ``low <= rows @ x <= high`` with no labels that would give the structure away."""
    cqm = dimod.CQM()
    cqm.add_variables("BINARY", len(costs))
    cqm.set_objective([*enumerate(costs), *pairs])
    for row, lower, upper in zip(rows, *np.broadcast_arrays(low, high, np.zeros(len(rows)))[:2], strict=True):
        sense, bound = (
            ("==", lower) if lower == upper else ("<=", upper) if lower == -np.inf else (">=", lower)
        )
        cqm.add_constraint_from_iterable([(int(at), row[at]) for at in np.flatnonzero(row)], sense, bound)
    return cqm


def optimum(costs, rows, low, high, pairs=()):
    """Solve exactly. A product, whose cost is never positive here, is a variable below both factors."""
    size, count = len(costs), len(pairs)
    constraints = [
        LinearConstraint(
            sparse.hstack([sparse.csr_array(rows), sparse.csr_array((len(rows), count))]), low, high
        )
    ]
    for side in (0, 1) if count else ():
        factors = sparse.csr_array(
            (np.ones(count), (np.arange(count), [pair[side] for pair in pairs])), shape=(count, size)
        )
        constraints.append(LinearConstraint(sparse.hstack([-factors, sparse.eye_array(count)]), ub=0))
    integrality = np.append(np.ones(size), np.zeros(count))
    costs = np.append(costs, [pair[2] for pair in pairs])
    return milp(
        costs,
        integrality=integrality,
        bounds=Bounds(0, 1),
        constraints=constraints,
        options={"mip_rel_gap": 1e-6},
    ).fun


def knapsack(size, rng):
    weights = rng.integers(1, 101, size)
    values = (weights + rng.integers(-20, 21, size)).clip(1)
    return -1.0 * values, weights[None], -np.inf, weights.sum() // 3


def quadratic_knapsack(size, rng):
    weights = rng.integers(1, 51, size)
    pairs = [
        (u, v, -float(rng.integers(1, 101)))
        for u in range(size)
        for v in range(u)
        if rng.random() < 10 / size
    ]
    return -1.0 * rng.integers(1, 101, size), weights[None], -np.inf, weights.sum() // 3, pairs


def set_cover(size, rng):
    covers = rng.random((size // 2, size)) < 0.05
    for row in covers:
        row[rng.choice(size, 2, replace=False)] = True
    return 1.0 * rng.integers(1, 101, size), 1.0 * covers, 1, np.inf


def generalised_assignment(size, rng, agents=5):
    """Martello and Toth's type C."""
    jobs = size // agents
    loads = rng.integers(5, 26, (jobs, agents))
    once = np.kron(np.eye(jobs), np.ones(agents))
    capacity = np.tile(np.eye(agents), jobs) * loads.ravel()
    room = np.ceil(0.8 * loads.sum(axis=0) / agents)
    return (
        1.0 * rng.integers(10, 51, size),
        np.vstack([once, capacity]),
        np.append(np.ones(jobs), np.full(agents, -np.inf)),
        np.append(np.ones(jobs), room),
    )


def k_median(distances, k):
    size = len(distances)
    onehot = np.hstack([np.kron(np.eye(size), np.ones(size)), np.zeros((size, size))])
    count = np.append(np.zeros(size * size), np.ones(size))
    cover = np.hstack([np.eye(size * size), -np.tile(np.eye(size), (size, 1))])
    low = np.concatenate([np.ones(size), [k], np.full(size * size, -np.inf)])
    return (
        np.append(distances.ravel(), np.zeros(size)),
        np.vstack([onehot, count, cover]),
        low,
        np.where(low > 0, low, 0),
    )


FAMILIES = {
    "knapsack": knapsack,
    "quadratic knapsack": quadratic_knapsack,
    "set cover": set_cover,
    "generalised assignment": generalised_assignment,
}
