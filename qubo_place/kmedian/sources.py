"""K-median from a networkx graph, and from what a file holds."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.errors import InputError
from qubo_place.inputs import Network, Places, no_columns
from qubo_place.kmedian import rules

if TYPE_CHECKING:
    from qubo_place.kmedian.problem import KMedian


def along_graph(
    graph: Any, sites: Any, weights: Any, length: str | None
) -> tuple[np.ndarray, dict[str, Any]]:
    """Return the shortest paths from each node to each site, and the weights and names that go with them."""
    nodes = list(graph.nodes)
    place = {node: at for at, node in enumerate(nodes)}
    sites = nodes if sites is None else list(sites)
    if isinstance(weights, str):
        weights = {node: data[weights] for node, data in graph.nodes(data=True) if weights in data}
    for stray in (site for site in sites if site not in place):
        raise InputError(f"Site {stray!r} is not a node of the graph.")
    if isinstance(weights, Mapping):
        for bare in (node for node in nodes if node not in weights):
            raise InputError(f"Node {bare!r} has no weight.")
        weights = [weights[node] for node in nodes]
    if not sites:
        raise InputError("The graph needs at least one node, and one candidate site.")
    paths = Network.of(graph, length, lowest=0).paths([place[site] for site in sites])
    return paths, {"weights": weights, "client_names": nodes, "site_names": sites}


def from_input(
    cls: type["KMedian"],
    found: Places | Network,
    k: int | None = None,
    weight: str | None = None,
    open_sites: Iterable[Any] = (),
    max_distance: float | None = None,
    capacity: float | str | None = None,
    demand: str | None = None,
) -> "KMedian":
    """Here ``open_sites`` are names, and ``capacity`` is a number or a column of the sites."""
    places = found.places() if isinstance(found, Network) else found
    k = places.k if k is None else k
    if k is None:
        raise InputError("This file does not say how many sites to open. Give that with -k.")
    weights, weighting = (None, "") if weight is None else places.client_column(weight)
    capacities: Any = places.capacity if capacity is None else capacity
    with suppress(ValueError):
        capacities = capacities and float(capacities)
    sites, site_names = places.sites, places.site_names
    if isinstance(sites, str) and places.points is not None:
        sites, site_names = rules.grid_around(places.points)
    elif sites is None and places.distances is None:
        site_names = places.names
    listed: Any = places.points if sites is None else sites
    count = len(listed) if places.distances is None else places.distances.shape[1]
    options: dict[str, Any] = {
        "weights": weights,
        "client_names": places.names,
        "site_names": site_names,
        "open_sites": rules.named_sites(open_sites, site_names or range(count)),
        "max_distance": max_distance,
        "capacities": places.site_column(capacities)[0] if isinstance(capacities, str) else capacities,
        "demands": places.demands if demand is None else places.client_column(demand)[0],
    }
    if places.distances is None:
        problem = cls.from_points(places.points, k, sites=sites, metric=places.metric, **options)
    else:
        problem = cls(places.distances, k, **options)
        problem.points, problem.metric = places.points, places.metric
        problem.sites = places.points if sites is None else sites
    problem.origin = f"{problem.origin} {places.origin}".strip()
    if places.client_column is not no_columns:
        problem.origin += f"; weighted by {weighting}" if weight else "; unweighted"
    return problem
