"""Max-cut, balanced partitioning and colouring on the Petersen graph."""

import networkx as nx
from matplotlib import pyplot

import qubo_place as qp

graph = nx.petersen_graph()
figure, axes = pyplot.subplots(1, 3, figsize=(14, 5), layout="constrained")
for problem, ax in zip([qp.MaxCut(graph), qp.Partition(graph), qp.Coloring(graph, k=3)], axes, strict=True):
    result = qp.solve(problem, seed=0)
    print(result, end="\n\n")
    result.plot(ax)
figure.savefig("graphs.png")
