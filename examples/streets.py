"""Two depots in a grid of streets, found by our sampler and by neal."""

import networkx as nx

import qubo_place as qp

problem = qp.KMedian.from_graph(nx.grid_2d_graph(4, 6), k=2)
for sampler in ("metropolis", "neal"):
    print(qp.solve(problem, sampler=sampler, seed=0, rounds=15), end="\n\n")
