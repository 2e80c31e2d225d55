"""Random CQMs that are small enough to enumerate, with every kind of variable and row."""

import itertools
import math

import dimod
import numpy as np
from scipy.optimize import linprog


def random_cqm(rng, reals=False, products=True):
    """With ``reals`` it has continuous variables, which dimod keeps out of products."""
    cqm, discrete = dimod.CQM(), []
    for at in range(rng.integers(3, 8)):
        kind, low = rng.choice(["BINARY", "SPIN", "INTEGER"], p=[0.7, 0.1, 0.2]), int(rng.integers(-2, 2))
        bounds = {"lower_bound": low, "upper_bound": low + rng.integers(0, 4)} if kind == "INTEGER" else {}
        discrete.append(cqm.add_variable(str(kind), f"v{at}", **bounds))
    continuous = [
        cqm.add_variable("REAL", f"r{at}", lower_bound=-1.5, upper_bound=4) for at in range(2 * reals)
    ]
    bits = [v for v in discrete if cqm.vartype(v) is dimod.BINARY]

    def terms(share, quadratic):
        own = [(v, int(rng.integers(-6, 7))) for v in discrete + continuous if rng.random() < share]
        pairs = itertools.combinations_with_replacement(discrete, 2) if quadratic else ()
        pairs = (pair for pair in pairs if pair[0] != pair[1] or cqm.vartype(pair[0]) is dimod.INTEGER)
        return own + [(*pair, int(rng.integers(-4, 5))) for pair in pairs if rng.random() < 0.2]

    cqm.set_objective([*terms(0.9, products and rng.random() < 0.5), (int(rng.integers(-3, 4)),)])
    for _ in range(rng.integers(1, 5)):
        kind = rng.choice(["one-hot", "conflicts", "big M", "soft", "any", "any", "fractions"])
        own, sense = terms(0.6, products and rng.random() < 0.3), str(rng.choice(["<=", "<=", ">=", "=="]))
        bound = int(rng.integers(-3, 6))
        if kind == "one-hot" and len(bits) > 1:
            cqm.add_constraint_from_iterable([(v, 1) for v in rng.permutation(bits)[:3].tolist()], "==", 1)
        elif kind == "conflicts":
            for pair in itertools.combinations(bits, 2):
                if rng.random() < 0.6:
                    cqm.add_constraint_from_iterable([(v, 1) for v in pair], "<=", 1)
        elif kind == "big M" and bits:
            cqm.add_constraint_from_iterable([*own, (bits[0], -1000)], "<=", bound)
        elif kind == "soft" and reals:
            cqm.add_constraint_from_iterable(own, sense, bound, weight=2.5)
        elif kind == "soft":
            squared = products and all(v in bits for term in own for v in term[:-1]) and rng.random() < 0.7
            cqm.add_constraint_from_iterable(
                own, sense, bound, weight=2.5, penalty="quadratic" if squared else "linear"
            )
        else:
            divisor = 10 if kind == "fractions" else 1
            cqm.add_constraint_from_iterable(
                [(*term[:-1], term[-1] / divisor) for term in own], sense, bound / divisor
            )
    for at, row in enumerate(cqm.constraints.values() if rng.random() < 0.4 else ()):
        for side in range(rng.integers(3) if at < 2 and not row.lhs.is_soft() and not reals else 0):
            slack = cqm.add_variable(
                "INTEGER", f"slack{at}{side}", upper_bound=rng.choice([2, 12 if at == 0 else 3])
            )
            row.lhs.add_linear(slack, rng.choice([1, 1, 2]) * (-1) ** (side + at))
            cqm.objective.add_linear(slack, rng.integers(-1, 4))
    return cqm


def judged(cqm, solution):
    """Return dimod's energy, or infinity if it finds a row broken."""
    values = np.array([[solution[v] for v in cqm.variables]], float), list(cqm.variables)
    row = dimod.SampleSet.from_samples_cqm(values, cqm).first
    return row.energy if row.is_feasible else math.inf


def optimum(cqm):
    """Enumerate the whole numbers, and solve for any continuous variables with SciPy."""
    reals = [v for v in cqm.variables if cqm.vartype(v) is dimod.REAL]
    others = [v for v in cqm.variables if v not in reals]
    domains = (
        range(int(cqm.lower_bound(v)), int(cqm.upper_bound(v)) + 1, 1 + (cqm.vartype(v) is dimod.SPIN))
        for v in others
    )
    points = np.array(list(itertools.product(*domains)), float)
    if not reals:
        record = dimod.SampleSet.from_samples_cqm((points, others), cqm).record
        return min(record.energy[record.is_feasible], default=math.inf)
    return min(_linear_optimum(cqm, dict(zip(others, point, strict=True)), reals) for point in points)


def _linear_optimum(cqm, fixed, reals):
    at_zero, rows = fixed | dict.fromkeys(reals, 0.0), list(cqm.constraints.values())
    matrix, bounds = [], []
    for at, row in enumerate(rows):
        for sign in {"<=": [1], ">=": [-1], "==": [1, -1]}[row.sense.value]:
            slopes = [sign * row.lhs.linear.get(v, 0) for v in reals]
            matrix.append([*slopes, *(-np.eye(len(rows))[at] * row.lhs.is_soft())])
            bounds.append(sign * (row.rhs - row.lhs.energy(at_zero)))
    costs = [cqm.objective.linear.get(v, 0) for v in reals] + [
        row.lhs.weight() if row.lhs.is_soft() else 0 for row in rows
    ]
    limits = [(cqm.lower_bound(v), cqm.upper_bound(v)) for v in reals] + [(0, None)] * len(rows)
    found = linprog(costs, matrix or None, bounds or None, bounds=limits)
    return found.fun + cqm.objective.energy(at_zero) if found.success else math.inf
