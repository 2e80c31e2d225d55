"""Whether ``time_limit=1`` holds for every method, at its size limit and at fractions of it."""

import dimod
import networkx as nx
import numpy as np

import qubo_place as qp
from benchmarks.measure import in_own_process, table
from qubo_place.core.inputs import Network
from samplers.support.clock import clock


def _points(count):
    return np.random.default_rng(0).uniform(0, 1000, (int(count), 2))


def _medians(count, k, **options):
    return qp.KMedian.from_points(_points(count), min(k, int(count) // 2), **options)


def _matrix(size):
    return np.random.default_rng(0).integers(1, 100, (int(size),) * 2).astype(float)


def _graph(nodes):
    ends = np.random.default_rng(0).integers(0, int(nodes), (2, 3 * int(nodes)))
    ends = ends[:, ends[0] != ends[1]]
    return Network(range(int(nodes)), *ends, np.ones(ends.shape[1]))


def _sparse_bqm(size):
    graph = _graph(size)
    couplings = graph.tails, graph.heads, graph.weights
    return dimod.BQM.from_numpy_vectors(np.zeros(int(size)), couplings, 0, "SPIN")


def _knapsack(size):
    rng, model = np.random.default_rng(0), qp.Model()
    x = model.binary("x", int(size))
    model.maximize(rng.integers(1, 100, int(size)) @ x)
    model.constrain(room=rng.integers(1, 100, int(size)) @ x <= 10 * size)
    return model


def _choices(bits):
    model, shape = qp.Model(), (int(bits) // 4, 4)
    x = model.binary("x", shape)
    model.minimize((np.random.default_rng(0).random(shape) * x).sum())
    model.constrain(one=x.sum(axis=1) == 1)
    return model


def _worded_rows(count):
    cqm = dimod.CQM()
    cqm.add_variables("BINARY", int(count) + 1)
    cqm.set_objective([(at, 1) for at in range(int(count) + 1)])
    for at in range(int(count)):
        word = "".join(chr(97 + int(digit)) for digit in str(at))
        cqm.add_constraint_from_iterable([(at, 1), (at + 1, 1)], ">=", 1, label=f"cover_{word}")
    return cqm


def _families(count):
    model = qp.Model()
    x = model.binary("x", int(count) + 1)
    model.minimize(x.sum())
    for at in range(int(count)):
        model.add_family(f"cover {at}", x[at] + x[at + 1] >= 1)
    return model


#: What builds each input from a share of its limit, and its methods.
CASES = {
    "k-median, 1 million points, k = 100": (lambda s: _medians(1e6 * s, 100), "anneal kmeans random"),
    "k-median, 1 million points, k = 10,000": (lambda s: _medians(1e6 * s, 10_000), "anneal kmeans random"),
    "k-median, a matrix of 100 million": (lambda s: qp.KMedian(_matrix(1e4 * s**0.5), 50), "anneal random"),
    "k-median, capacities, clients times k 33 million": (
        lambda s: _medians(330_000 * s, 100, capacities=4000 * s + 2),
        "anneal",
    ),
    "k-median, clients times k 1 million": (lambda s: _medians(1e5 * s, 10), "continuous"),
    "k-median, 2 million pairs": (lambda s: _medians(1414 * s**0.5, 10), "milp"),
    "k-median, 1 million pairs": (lambda s: _medians(1000 * s**0.5, 10), "assignment"),
    "k-median, 6,000 sites": (lambda s: _medians(6000 * s**0.5, 10), "compact"),
    "k-median, 50 billion choices times clients": (lambda s: _medians(4600 * s**0.5, 2), "exhaustive"),
    "Tour, 1 million cities": (lambda s: qp.TSP.from_points(_points(1e6 * s)), "anneal ring"),
    "Tour, a matrix of 100 million": (lambda s: qp.TSP(_matrix(1e4 * s**0.5)), "anneal"),
    "Tour, 200 cities": (lambda s: qp.TSP.from_points(_points(200 * s ** (1 / 3))), "qubo"),
    "Layout, 2,000 facilities": (lambda s: qp.QAP(*[_matrix(2000 * s**0.5)] * 2), "anneal"),
    "Layout, 64 facilities": (lambda s: qp.QAP(*[_matrix(64 * s**0.25)] * 2), "qubo"),
    "Max-cut, 1 million nodes": (lambda s: qp.MaxCut(_graph(1e6 * s)), "qubo"),
    "Colouring, 1 million nodes, k = 5": (lambda s: qp.Coloring(_graph(1e6 * s), 5), "anneal qubo"),
    "Partition, 1 million nodes": (lambda s: qp.Partition(_graph(1e6 * s)), "anneal"),
    "Partition, 10,000 nodes": (lambda s: qp.Partition(nx.cycle_graph(int(1e4 * s**0.5))), "qubo"),
    "Model, a row of 10,900 bits": (lambda s: _knapsack(10_900 * s**0.5), "qubo"),
    "Model, 20 million bits": (lambda s: _choices(2e7 * s**1.5), "qubo"),
    "CQM, 500,000 rows labelled with words": (lambda s: _worded_rows(5e5 * s), "qubo"),
    "Model, 20 million bits, on its rows": (lambda s: _choices(2e7 * s**1.5), "hybrid"),
    "Model, 20 million bits, in HiGHS": (lambda s: _choices(2e7 * s**1.5), "milp"),
    "CQM, 500,000 rows, on its rows": (lambda s: _worded_rows(5e5 * s), "hybrid"),
    "BQM, 1 million variables": (lambda s: _sparse_bqm(1e6 * s), "qubo"),
    "Model, 20,000 families": (lambda s: _families(2e4 * s), "qubo"),
}


def _seconds(case, method, share):
    """Return the seconds of a call, compilation aside, and whether it was refused."""
    problem, began = CASES[case][0](share), clock()
    try:
        qp.solve(problem, method, seed=0, time_limit=1, stop_early=False)
    except ValueError:
        return clock() - began, True
    return clock() - began, False


def outcomes(case, method):
    """Shrink the input until it is accepted, since the largest that are accepted are likeliest to be late."""
    _seconds(case, method, 0.001)
    refusals, answers, share = [], {}, 1.0
    while len(answers) < 4:
        seconds, refused = _seconds(case, method, share)
        if refused:
            refusals.append(seconds)
        else:
            answers[share] = seconds
        share *= 0.5 if answers else 0.75
    return refusals, answers


def row(case, method):
    refusals, answers = in_own_process(outcomes, case, method)[2]
    slowest = f"{max(refusals):.2f}" if refusals else ""
    return case, f"`{method}`", slowest, f"{max(answers):.1%}", f"{max(answers.values()):.2f}"


def run(_data):
    table(
        "Seconds under a time limit of 1 s",
        ["Input at the limit", "Method", "Slowest refusal", "Largest share accepted", "Slowest answer"],
        (row(case, method) for case, (_, methods) in CASES.items() for method in methods.split()),
    )
