"""Shortest paths along a graph."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import Network, Places
from qubo_place.core.limits import check_size
from qubo_place.distances.metrics import as_points
from qubo_place.distances.spaces import space_of


def shortest_paths(network: Network, sites: Sequence[int]) -> np.ndarray:
    """Return ``[node, site]``, the length of the shortest way. Of parallel edges the shortest counts."""
    from scipy.sparse.csgraph import dijkstra

    size = len(network.names)
    check_size(size, len(sites))
    if (network.weights < 0).any():
        raise InputError("Shortest paths need edges of length 0 or more, and this graph has a negative one.")
    order = np.argsort(network.weights, kind="stable")
    once = order[np.unique((network.heads * size + network.tails)[order], return_index=True)[1]]
    ends = network.heads[once].astype(np.int32), network.tails[once].astype(np.int32)
    backwards = sparse.csr_array((network.weights[once], ends), shape=(size, size))
    return dijkstra(backwards, network.directed, indices=sites).T


def as_places(found: Places | Network) -> Places:
    """Return places as they are, and a graph's nodes with the shortest paths between them."""
    if isinstance(found, Places):
        return found
    distances, reading = (
        shortest_paths(found, range(len(found.names))),
        found.reading | {"Distances": "shortest paths"},
    )
    return Places(found.names, found.names, distances=distances, reading=reading)


def distance_matrix(found: Places | Network) -> np.ndarray:
    """Return ``[client, site]`` for what a file holds: its distances, its points' or its shortest paths."""
    places = as_places(found)
    if places.distances is not None:
        return places.distances
    sites, metric = places.points if places.sites is None else places.sites, places.metric
    return space_of(as_points("points", places.points, metric), as_points("sites", sites, metric), metric)[
        0
    ].matrix()
