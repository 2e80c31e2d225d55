"""CP-SAT, HiGHS and SCIP on a CQM. OR-Tools and highspy each bring a HiGHS, so they need their own processes.

Each gets its time limit after its model is built, and returns values by label, or None.
"""

import math
import signal
from collections import defaultdict
from typing import NamedTuple

import dimod
import numpy as np


class Row(NamedTuple):
    terms: list  # of a coefficient and one or two variables' places
    low: float
    high: float


def _flat(cqm):
    """Return the variables, the objective and the rows. A soft row gets variables for its violation."""
    place = {label: at for at, label in enumerate(cqm.variables)}
    variables = [(cqm.lower_bound(v), cqm.upper_bound(v), cqm.vartype(v) is not dimod.REAL) for v in place]

    def terms(side):
        linear = [(bias, place[v]) for v, bias in side.iter_linear() if bias]
        return linear + [(bias, place[u], place[v]) for u, v, bias in side.iter_quadratic() if bias]

    objective, rows = terms(cqm.objective), []
    for row in cqm.constraints.values():
        bound, sense, own = row.rhs - row.lhs.offset, row.sense.value, terms(row.lhs)
        for sign in (1, -1) if row.lhs.is_soft() else ():
            miss, squared = len(variables), row.lhs.penalty() == "quadratic"
            variables.append((0, sum(abs(term[0]) for term in own) + abs(bound), True))
            own.append((sign, miss))
            objective.append((row.lhs.weight(), *[miss] * (1 + squared)))
        rows.append(Row(own, -math.inf if sense == "<=" else bound, math.inf if sense == ">=" else bound))
    return variables, objective, rows


def highs(cqm, seconds, seed):
    import highspy

    (variables, objective, rows), solver = _flat(cqm), highspy.Highs()
    solver.silent()
    low, high, whole = map(np.array, zip(*variables, strict=True))
    solver.addVars(len(low), low, high)
    solver.changeColsIntegrality(len(low), np.arange(len(low), dtype=np.int32), whole.astype(np.uint8))
    for cost, at in objective:
        solver.changeColCost(at, cost)
    for own, least, most in rows:
        solver.addRow(least, most, len(own), [at for _, at in own], [bias for bias, _ in own])
    for name, value in {"time_limit": float(seconds), "random_seed": seed, "mip_rel_gap": 0.0}.items():
        solver.setOptionValue(name, value)
    solver.run()
    return solver.getSolution().col_value if solver.getInfo().primal_solution_status == 2 else None


def scip(cqm, seconds, seed):
    import pyscipopt

    (variables, objective, rows), solver = _flat(cqm), pyscipopt.Model()
    solver.hideOutput()
    x = [
        solver.addVar(vtype="B" if own == (0, 1, True) else "I" if own[2] else "C", lb=own[0], ub=own[1])
        for own in variables
    ]

    def total(terms):
        return pyscipopt.quicksum(bias * math.prod(x[at] for at in factors) for bias, *factors in terms)

    for own, low, high in (row for row in rows if row.terms):
        sides = (None if math.isinf(side) else side for side in (low, high))
        solver.addCons(pyscipopt.ExprCons(total(own), *sides))
    cost = solver.addVar(lb=None, obj=1)
    solver.addCons(total(objective) <= cost)
    solver.setParams({"limits/time": seconds, "randomization/randomseedshift": seed})
    solver.optimize()
    return [solver.getVal(own) for own in x] if solver.getNSols() else None


def cp_sat(cqm, seconds, seed):
    """Each product gets a variable. A continuous variable moves in steps of 0.01."""
    from ortools.sat.python import cp_model

    (variables, objective, rows), model, solver = _flat(cqm), cp_model.CpModel(), cp_model.CpSolver()
    steps = [1 if whole else 0.01 for *_, whole in variables]
    ranges = [
        (int(max(low / step, -1e9)), int(min(high / step, 1e9)))
        for (low, high, _), step in zip(variables, steps, strict=True)
    ]
    x = {(at,): model.new_int_var(*own, "") for at, own in enumerate(ranges)}

    def variable(factors):
        if factors not in x:
            ends = [one * other for one in ranges[factors[0]] for other in ranges[factors[1]]]
            x[factors] = model.new_int_var(min(ends), max(ends), "")
            model.add_multiplication_equality(x[factors], [x[at,] for at in factors])
        return x[factors]

    def gathered(terms):
        sums = defaultdict(float)
        for bias, *factors in terms:
            sums[tuple(sorted(factors))] += bias * math.prod(steps[at] for at in factors)
        return list(map(variable, sums)), np.array(list(sums.values()))

    for own, *bounds in rows:
        parts, biases = gathered(own)
        scale = next(
            (10**n for n in range(6) if np.allclose(biases * 10**n, np.rint(biases * 10**n), 1e-12)), 10**6
        )
        low, high = np.clip(np.array(bounds) * scale, -(2**60), 2**60)
        total = cp_model.LinearExpr.weighted_sum(parts, np.rint(biases * scale).astype(int).tolist())
        model.add_linear_constraint(total, math.ceil(low - 1e-6), math.floor(high + 1e-6))
    parts, biases = gathered(objective)
    whole = (biases % 1 == 0).all()
    model.minimize(
        cp_model.LinearExpr.weighted_sum(parts, (biases.astype(int) if whole else biases).tolist())
    )
    solver.parameters.max_time_in_seconds, solver.parameters.random_seed = seconds, seed
    solver.parameters.num_workers = 8  # with fewer it leaves out most of its searches
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    return [solver.value(x[at,]) * step for at, step in enumerate(steps)]


def checked_cost(cqm, sample):
    """Return dimod's energy of a sample, or infinity if there is none or it breaks a row or a bound."""
    if sample is None:
        return math.inf
    for label, value in sample.items():
        within = cqm.lower_bound(label) - 1e-7 <= value <= cqm.upper_bound(label) + 1e-7
        if not within or (cqm.vartype(label) is not dimod.REAL and value != round(value)):
            return math.inf
    values = np.array([list(sample.values())], float), list(sample)
    judged = dimod.SampleSet.from_samples_cqm(values, cqm).first
    return float(judged.energy) if judged.is_feasible else math.inf


def peer_costs(peer, path, seconds, seeds):
    """Solve the CQM in a file once for each seed."""
    signal.alarm(round(len(seeds) * (seconds + 25)))
    with open(path, "rb") as file:
        cqm = dimod.CQM.from_file(file)

    def sample(values):
        pairs = zip(cqm.variables, values or (), strict=False)
        return values and {v: own if cqm.vartype(v) is dimod.REAL else round(own) for v, own in pairs}

    return [checked_cost(cqm, sample(globals()[peer](cqm, seconds, seed))) for seed in seeds]
