"""Constrained models from a ready CQM, beside CP-SAT, HiGHS and SCIP. dimod checks every answer."""

import csv
import gzip
import math
import shutil
import tempfile
from functools import partial

import dimod
import numpy as np

import qubo_place as qp
from benchmarks.measure import in_own_process, table, timed
from benchmarks.model_kinds import KINDS
from benchmarks.peers import checked_cost, peer_costs

SECONDS, SEEDS = 5, (0, 1, 2)
OURS = {"auto": ("auto", SECONDS), "anneal": ("anneal", SECONDS), "auto, 1 s": ("auto", 1)}
PEERS = {"CP-SAT": "cp_sat", "HiGHS": "highs", "SCIP": "scip"}


def our_costs(path, seeds):
    """Return each entry's costs, and the longest overrun of a time limit."""
    with open(path, "rb") as file:
        cqm, solve = dimod.CQM.from_file(file), qp.solve
    costs, overrun = {name: [] for name in OURS}, 0
    for name, (method, limit) in OURS.items():
        for seed in seeds:
            seconds, result = timed(partial(solve, cqm, method, time_limit=limit, seed=seed))
            costs[name].append(checked_cost(cqm, result.solution))
            assert result.cost is None or math.isclose(result.cost, costs[name][-1], abs_tol=1e-6), path
            overrun = max(overrun, seconds - result.timings["compiling"] - limit)
    return costs, overrun


def contest(cqm, seeds):
    """Return each solver's median cost, and our overrun. SCIP takes the models that HiGHS cannot."""
    sides = [row.lhs for row in cqm.constraints.values()]
    linear = cqm.objective.is_linear() and all(
        own.is_linear() and own.penalty() != "quadratic" for own in sides
    )
    with tempfile.NamedTemporaryFile() as file:
        shutil.copyfileobj(cqm.to_file(), file)
        file.flush()
        costs, overrun = in_own_process(our_costs, file.name, seeds)[2]
        for name in ("CP-SAT", "HiGHS" if linear else "SCIP"):
            try:
                costs[name] = in_own_process(peer_costs, PEERS[name], file.name, SECONDS, seeds)[2]
            except AssertionError:  # it ran out of memory, or far past its limit
                costs[name] = [math.inf]
    return {name: float(np.median(own)) for name, own in costs.items()}, overrun


def gap(cost, value):
    """A cost below a value that is only the best known counts as reaching it."""
    if cost == math.inf:
        return 100.0
    return 0.0 if cost <= value + 1e-6 else min(100.0, 100 * (cost - value) / max(abs(cost), abs(value)))


def compared(title, models, seeds):
    """``models`` yields a name, a CQM and a value, or None for the best that any solver finds."""
    names, results, overruns = [*OURS, *PEERS], {}, []

    def row(model, cqm, value):
        costs, overrun = contest(cqm, seeds)
        value = min(costs.values()) if value is None else value
        results[model] = costs, value
        overruns.append(overrun)
        cells = {name: "none" if own == math.inf else f"{gap(own, value):.3f}" for name, own in costs.items()}
        return model, f"{value:.10g}", *(cells.get(name, "") for name in names), f"{costs['auto']:.10g}"

    table(
        f"{title}: gaps in percent", ["Model", "Value", *names, "Cost of auto"], (row(*own) for own in models)
    )

    def totals(name):
        pairs = [(costs[name], value) for costs, value in results.values() if name in costs]
        gaps = np.array([gap(*pair) for pair in pairs])
        return (
            name,
            len(pairs),
            sum(cost < math.inf for cost, _ in pairs),
            (gaps <= 1).sum(),
            (gaps == 0).sum(),
        )

    table(title, ["Solver", "Models", "Feasible", "Within 1%", "At the value"], map(totals, names))
    behind = [
        model
        for model, (costs, _) in results.items()
        if "HiGHS" in costs and gap(costs["auto"], min(costs["CP-SAT"], costs["HiGHS"])) > 0.5
    ]
    print(
        f"\nLinear models on which auto is over 0.5% behind CP-SAT or HiGHS: {', '.join(behind) or 'none'}."
    )
    print(f"Our longest overrun: {max(overruns):.2f} s.")


def public_models(folder):
    with open(folder / "best.csv") as file:
        for row in csv.DictReader(file):
            text = gzip.decompress((folder / f"{row['instance']}.lp.gz").read_bytes())
            yield row["instance"], dimod.lp.loads(text), float(row["value"])


def run(data):
    compared("Public models", public_models(data / "constrained"), SEEDS)
    kinds = ((kind.__name__, kind(np.random.default_rng(2027)), None) for kind in KINDS)
    compared("Other kinds", kinds, SEEDS[:1])
