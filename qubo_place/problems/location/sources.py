"""K-median from points and from a networkx graph."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.core.inputs import MetricLike, Places, no_columns
from qubo_place.core.labels import Labels, PerItem, is_frame
from qubo_place.distances.metrics import as_points
from qubo_place.distances.paths import shortest_paths
from qubo_place.formats.networkx_graphs import network_of
from qubo_place.formats.tables import words
from qubo_place.formats.tables.frames import frame_points
from qubo_place.formats.tables.places import with_sites
from qubo_place.problems.location import rules

if TYPE_CHECKING:
    import networkx as nx

_AMOUNTS = ("weights", "demands", "capacities")


def columns_read(places: Places, weights: PerItem, demands: PerItem, capacities: PerItem) -> list[PerItem]:
    """Read those of the amounts that are names of columns, and say in the summary what they are."""
    amounts = []
    for heading, amount, column in (
        ("Weighted by", weights, places.client_column),
        ("Demands", demands, places.client_column),
        ("Capacities", capacities, places.site_column),
    ):
        if isinstance(amount, str):
            amount, places.reading[heading] = column(amount)
        amounts.append(amount)
    if places.client_column is not no_columns and weights is None:
        places.reading["Weighted by"] = "nothing: the clients are unweighted"
    if capacities is not None and demands is None:
        places.reading["Demands"] = "1 for each client" if weights is None else "the weights"
    places.reading["Unused"] = places.reading.pop("Unused", "")  # it goes last
    return amounts


def located(
    points: Any, sites: Any, metric: MetricLike, options: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray, MetricLike, dict[str, str]]:
    """Return the clients' and the sites' coordinates, the metric, and what was read from frames.

    Their labels, and the columns that ``options`` name, go into ``options``.
    """
    amounts, same = [options.get(name) for name in _AMOUNTS], sites is None
    places, clients, candidates = Places(), None, None
    if is_frame(points):
        places = frame_points(points, metric, amounts)
        clients = Labels.of_data("clients", places.names, points.index)
        points, metric = places.points, metric if is_frame(sites) else places.metric
    if is_frame(sites):
        others = frame_points(sites, metric, amounts)
        places.metric = places.metric or others.metric
        places, candidates = (
            with_sites(places, others, "a frame"),
            Labels.of_data("sites", others.names, sites.index),
        )
        sites, metric = others.points, others.metric
    elif not same:
        places.site_column, places.reading["Sites"] = no_columns, ""
    metric = metric or "euclidean"
    points = as_points("points", points, metric)
    clients = (clients or Labels("clients", len(points))).named("client_names", options.get("client_names"))
    if isinstance(sites, str) and sites == "grid":
        sites, names = rules.grid_around(points)
        candidates = Labels("sites", len(names), names, [names])  # type: ignore[list-item]
    sites = points if same else as_points("sites", sites, metric)
    candidates = clients if same else candidates or Labels("sites", len(sites))
    options["client_names"], options["site_names"] = (
        clients,
        candidates.named("site_names", options.get("site_names")),
    )
    if places.reading.get("Coordinates") or places.site_column is not no_columns:
        options |= zip(_AMOUNTS, columns_read(places, *amounts), strict=True)
    return points, sites, metric, places.reading


def _length_attribute(graph: "nx.Graph") -> str | None:
    """Without ``weight``, return the edges' attribute that is named like a length."""
    found = {
        name for *_, data in graph.edges(data=True) for name, value in data.items() if isinstance(value, Real)
    }
    named = sorted(name for name in found if words.mentions(str(name), words.DISTANCE))
    if not found or "weight" in found or any("weight" in data for *_, data in graph.edges(data=True)):
        return "weight"
    if "length" in found or len(named) == 1:
        return "length" if "length" in found else named[0]
    raise InputError(
        f"The edges have no weight, but have {', '.join(sorted(map(str, found)))}. Name their length with "
        "length=, or count each edge as 1 with length=None."
    )


def along_graph(
    graph: "nx.Graph", sites: Iterable[Hashable] | None, length: str | None, options: dict[str, Any]
) -> tuple[np.ndarray, dict[str, str]]:
    """Return the shortest paths from each node to each site, and what was read.

    The labels, and the nodes' attributes that ``options`` name, go into ``options``.
    """
    network = network_of(
        graph,
        _length_attribute(graph) if length == "weight" and hasattr(graph, "edges") else length,
        lowest=0,
    )
    place = {node: at for at, node in enumerate(network.names)}
    sites = list(place if sites is None else sites)
    for name in _AMOUNTS:
        if isinstance(attribute := options.get(name), str):
            options[name] = {
                node: data[attribute] for node, data in graph.nodes(data=True) if attribute in data
            }
    for site in sites:
        if site not in place:
            raise InputError(f"Site {site!r} is not a node of the graph.")
    if not sites:
        raise InputError("The graph needs at least one node, and one candidate site.")
    for argument, nodes in (("client_names", network.names), ("site_names", sites)):
        options[argument] = Labels.of_data("nodes", nodes).named(argument, options.get(argument))
    return shortest_paths(network, [place[site] for site in sites]), network.reading


def number_or_column(given: PerItem) -> PerItem:
    with suppress(ValueError):
        return float(given) if isinstance(given, str) else given
    return given
