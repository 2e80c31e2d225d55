import itertools

import networkx as nx
import numpy as np
import pytest

import qubo_place as qp
from qubo_place.problems.graphs.annealing import LabelTracks
from tests.instances import graph
from tests.oracles import cut_weight


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize(
    ("kind", "method", "low"),
    [
        ("maxcut", "qubo", -4),
        ("partition", "qubo", 1),
        ("partition", "anneal", 1),
        ("partition", "anneal", -4),
        ("coloring", "qubo", 1),
        ("coloring", "anneal", 1),
        ("maxcut", "anneal", -4),
    ],
)
def test_labellings_are_the_best(kind, method, low, k):
    made, k = graph(7, 3, low), k + (method == "anneal" and kind != "partition")
    every = list(itertools.product(range(k), repeat=7))
    if kind == "maxcut":
        problem, price, pick = qp.MaxCut(made, k), lambda labels: cut_weight(made, labels), max
    elif kind == "partition":
        problem, price, pick = qp.Partition(made, k), lambda labels: cut_weight(made, labels), min
        every = [labels for labels in every if np.ptp(np.bincount(labels, minlength=k)) <= 1]
    else:
        bare = nx.Graph(made.edges)
        bare = nx.compose(nx.create_empty_copy(made), bare)
        problem, price, pick = (
            qp.Coloring(made, k),
            lambda labels: len(bare.edges) - cut_weight(bare, labels),
            min,
        )
    result = qp.solve(problem, method, seed=0)
    assert tuple(result.solution.labels) in every
    assert result.raw_cost == price(result.solution.labels) == pick(map(price, every))


def test_graphs_without_edges_and_with_loops():
    assert (
        qp.solve(qp.MaxCut(nx.empty_graph(3))).cost
        == qp.solve(qp.Partition(nx.empty_graph(3)), "anneal").cost
        == 0
    )
    assert qp.solve(qp.MaxCut(nx.MultiGraph([(0, 0), (0, 1), (1, 0)]))).cost == 2
    with pytest.raises(qp.InputError, match="to itself"):
        qp.Coloring(nx.Graph([(0, 0)]), 2)


@pytest.mark.parametrize(("kind", "k"), [(qp.MaxCut, 3), (qp.Partition, 2), (qp.Partition, 3)])
@pytest.mark.parametrize("seed", range(5))
def test_a_tracks_running_cost_equals_a_recount(kind, k, seed):
    network = graph(24, seed)
    tracks = LabelTracks(kind(network, k), [np.arange(24) % k], seed, 1)
    assert tracks.advance(np.full(40, 0.2))
    labels = tracks.states[0][0]
    assert tracks.energies()[0] == pytest.approx(
        (1 if kind is qp.Partition else -1) * cut_weight(network, labels)
    )
    assert kind is qp.MaxCut or np.ptp(np.bincount(labels)) == 0
