"""Small random inputs."""

import networkx as nx
import numpy as np


def matrix(size, seed, symmetric, low=0):
    table = np.random.default_rng(seed).integers(low, 30, (size, size)).astype(float)
    return table + table.T if symmetric else table


def graph(size, seed, low=1):
    made, rng = nx.gnp_random_graph(size, 0.5, seed=seed), np.random.default_rng(seed)
    nx.set_edge_attributes(made, {edge: int(rng.integers(low, 9)) for edge in made.edges}, "weight")
    return nx.relabel_nodes(made, {0: "a", 1: (1, 2)})
