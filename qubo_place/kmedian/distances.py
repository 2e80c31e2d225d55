"""Distances between clients and sites: measuring them, and checking what the user gave."""

from collections.abc import Hashable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from qubo_place.errors import InputError

EARTH_RADIUS_KM = 6371.0088
# The distance matrix, and one more array of its size, then take 1.6 GB.
MOST_PAIRS = 100_000_000


def check_size(clients: int, sites: int) -> None:
    """Refuse a distance matrix that would not fit, before it is made."""
    if clients * sites > MOST_PAIRS:
        raise InputError(
            f"{clients:,} clients and {sites:,} sites make {clients * sites:,} distances; the limit is "
            f"{MOST_PAIRS:,}. Give fewer candidate sites, or merge close clients into weighted ones."
        )


def as_table(name: str, values: Any) -> np.ndarray:
    """Copy to a float64 array of two dimensions, neither empty."""
    try:
        table = np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular table of numbers: {error}") from None
    if table.ndim != 2 or not table.size:
        raise InputError(
            f"{name} must be a table with at least one row and one column, got shape {table.shape}."
        )
    return table


def refuse_cells(name: str, values: np.ndarray, good: np.ndarray, rule: str) -> None:
    """Name the first cell that breaks a rule."""
    if not good.all():
        at = np.unravel_index(good.argmin(), good.shape)
        raise InputError(f"{name}[{', '.join(map(str, at))}] is {values[at]}, but {rule}.")


def as_points(name: str, values: Any, metric: Any) -> np.ndarray:
    points = as_table(name, values)
    refuse_cells(name, points, np.isfinite(points), "coordinates must be finite")
    if metric == "great-circle":
        if points.shape[1] != 2:
            raise InputError(f"For great-circle distances, {name} needs two columns: latitude and longitude.")
        refuse_cells(
            name,
            points,
            np.abs(points) <= [90, 360],
            "latitude (first) must be within 90 degrees of zero, and longitude within 360",
        )
    return points


def _on_sphere(points: np.ndarray) -> np.ndarray:
    latitude, longitude = np.radians(points).T
    return np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )


def measure(clients: np.ndarray, sites: np.ndarray, metric: Any) -> np.ndarray:
    """Return the distance matrix, for ``"great-circle"`` or any metric of SciPy's ``cdist``."""
    from scipy.spatial.distance import cdist

    check_size(len(clients), len(sites))
    if clients.shape[1] != sites.shape[1]:
        raise InputError(
            f"The points have {clients.shape[1]} coordinates, but the sites have {sites.shape[1]}."
        )
    if metric != "great-circle":
        try:
            distances = cdist(clients, sites, metric)
        except ValueError as error:
            raise InputError(f"The metric {metric!r} cannot measure these points: {error}") from None
        refuse_cells("distances", distances, distances >= 0, f"the metric {metric!r} must give 0 or more")
        return distances
    chords = cdist(_on_sphere(clients), _on_sphere(sites))
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chords / 2, 1))


def shortest_paths(size: int, lengths: dict[tuple[int, int], float], sites: Sequence[int]) -> np.ndarray:
    """Return ``[node, site]``, the length of the way from each node to each site along directed edges."""
    from scipy.sparse.csgraph import dijkstra

    check_size(size, len(sites))
    tails, heads = np.array(list(lengths), np.int32).reshape(-1, 2).T
    backwards = sparse.csr_array(
        (np.array(list(lengths.values()), np.float64), (heads, tails)), shape=(size, size)
    )
    return dijkstra(backwards, indices=sites).T


def edge_lengths(graph: Any, place: dict[Hashable, int], length: str | None) -> dict[tuple[int, int], float]:
    """Read a networkx graph's edges. Of parallel ones the shortest counts."""
    lengths: dict[tuple[int, int], float] = {}
    measured = length is not None and any(length in data for *_, data in graph.edges(data=True))
    if not measured and length not in (None, "weight") and graph.number_of_edges():
        raise InputError(f"No edge has an attribute {length!r}.")
    for tail, head, data in graph.edges(data=True):
        value = data.get(length) if measured else 1
        if not isinstance(value, Real | Decimal) or not float(value) >= 0:
            raise InputError(
                f"The {length!r} of edge ({tail!r}, {head!r}) is {value!r}, but must be a number from 0 up."
            )
        for pair in [(place[tail], place[head]), (place[head], place[tail])][
            : 1 if graph.is_directed() else 2
        ]:
            lengths[pair] = min(float(value), lengths.get(pair, np.inf))
    return lengths


def covering_sites(allowed: np.ndarray, k: int, client_names: Sequence[Hashable]) -> np.ndarray:
    """Return at most ``k`` sites that between them can serve every client, or say that none do."""
    stranded = np.flatnonzero(~allowed.any(axis=1))
    if len(stranded):
        raise InputError(f"Client {client_names[stranded[0]]!r} is at an infinite distance from every site.")
    chosen: list[int] = []
    waiting, reach = np.ones(len(allowed), bool), allowed.sum(axis=0)
    while waiting.any() and len(chosen) < k:
        chosen.append(int(reach.argmax()))
        served = waiting & allowed[:, chosen[-1]]
        reach, waiting = reach - allowed[served].sum(axis=0), waiting & ~served
    if not waiting.any():
        return np.array(chosen)
    from scipy.optimize import Bounds, LinearConstraint, milp

    patterns, first = np.unique(allowed, axis=1, return_index=True)
    ones = np.ones(len(first))
    everyone = LinearConstraint(sparse.csr_array(np.unique(patterns, axis=0).astype(float)), lb=1)
    found = milp(
        0 * ones, integrality=ones, bounds=Bounds(0, 1), constraints=[everyone, LinearConstraint(ones, ub=k)]
    )
    if found.x is None:
        raise InputError(
            f"With k = {k}, no choice of sites reaches every client, since some distances are infinite. "
            "Raise k, or connect the pieces."
        )
    return first[found.x > 0.5]
