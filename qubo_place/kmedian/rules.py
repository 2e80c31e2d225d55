"""Checks on what planners add to k-median: weights, open sites, capacities, and a grid of candidates."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.errors import InputError
from qubo_place.metrics import refuse_cells
from qubo_place.problem import abbreviated
from qubo_place.spaces import MOST_POINTS

if TYPE_CHECKING:
    from qubo_place.kmedian.problem import KMedian


def per_item(name: str, values: Any, count: int, items: str, highest: float = 1e140) -> np.ndarray:
    """Return one number for each client or site, 1 by default."""
    try:
        numbers = np.array(1 if values is None else values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers: {error}") from None
    if numbers.shape not in ((), (count,)):
        raise InputError(
            f"{name} must hold one number for each of the {count} {items}, got shape {numbers.shape}."
        )
    numbers = np.broadcast_to(numbers, count).copy()
    rule = "it must be finite and not negative" if highest < np.inf else "it must not be negative"
    refuse_cells(name, numbers, (numbers >= 0) & (numbers <= highest), rule)
    numbers.flags.writeable = False
    return numbers


def open_sites(sites: np.ndarray, k: int, num_sites: int) -> np.ndarray:
    if sites.size and (sites.dtype.kind not in "iu" or sites.min() < 0 or sites.max() >= num_sites):
        raise InputError(f"open_sites must be site indices from 0 to {num_sites - 1}, got {sites.tolist()}.")
    sites = np.unique(sites).astype(np.int64)
    if len(sites) > k:
        raise InputError(
            f"{len(sites)} sites are open already, but k is {k}. They count towards k, so raise it."
        )
    return sites


def named_sites(given: Iterable[Any], names: Sequence[Hashable]) -> list[int]:
    """Find sites by name. A text that is no name may list several, between commas."""
    wanted = [given] if isinstance(given, str) else list(map(str, given))
    places = defaultdict(list)
    for at, name in enumerate(names if wanted else ()):
        places[str(name)].append(at)
    sites = []
    for name in (part.strip() for text in wanted for part in ([text] if text in places else text.split(","))):
        if len(places.get(name, ())) != 1:
            raise InputError(
                f"An open site must name one site, but {len(places.get(name, ()))} are named "
                f"{name!r}. The sites "
                f"are: {abbreviated(names, 8)}."
            )
        sites += places[name]
    return sites


def loads(problem: "KMedian", demands: Any, capacities: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """Check demands and capacities, and refuse those that plainly cannot be met."""
    if capacities is None and demands is not None:
        raise InputError(
            "Demands only fill capacities, and none are given. To weigh distances, give weights."
        )
    demands = problem.weights if demands is None and capacities is not None else demands
    demands = per_item("demands", demands, problem.num_clients, "clients")
    if capacities is None:
        return demands, None
    capacities = per_item("capacities", capacities, problem.num_sites, "sites", np.inf)
    largest = -np.sort(-np.delete(capacities, problem.open_sites))[: problem.k - len(problem.open_sites)]
    usable = np.append(capacities[problem.open_sites], largest) * (1 + 1e-12)
    if demands.max() > usable.max():
        raise InputError(
            f"Client {problem.client_names[int(demands.argmax())]!r} has a demand of "
            f"{demands.max():g}, but no "
            f"site can take more than {usable.max():g}. A client goes to one site, so split it."
        )
    if demands.sum() > usable.sum():
        raise InputError(
            f"The demands add up to {demands.sum():.10g}, but {problem.k} sites can take "
            f"{usable.sum():.10g} at "
            "most. Raise k or the capacities."
        )
    return demands, capacities


def stated(problem: "KMedian") -> dict[str, str]:
    """Return the rules that a problem has, each with its words for the summary."""
    rules = {}
    if len(problem.open_sites):
        rules["open_sites"] = f"{len(problem.open_sites)} of the {problem.k} already open"
    if problem.space.longest < np.inf:
        rules["max_distance"] = f"no distance above {problem.space.longest:g}"
    if problem.capacities is not None:
        low, high = problem.capacities.min(), problem.capacities.max()
        sizes = f"{low:.12g}" if low == high else f"{low:.12g} to {high:.12g}"
        rules["capacities"] = f"capacities of {sizes} for a demand of {problem.demands.sum():.12g}"
    return rules


def grid_around(points: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return every whole-numbered point in the bounding box, and their names."""
    low, high = np.ceil(points.min(axis=0)), np.floor(points.max(axis=0))
    count = math.prod((high - low + 1).tolist())
    if not 1 <= count <= MOST_POINTS or np.abs(points).max() > 2**53:
        raise InputError(
            f"The clients' bounding box holds {count:,.0f} whole-numbered points, and a grid needs 1 to "
            f"{MOST_POINTS:,}. Change the unit of the coordinates, or list the sites."
        )
    axes = map(np.arange, low.astype(np.int64), high.astype(np.int64) + 1)
    sites = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(low))
    return sites, [f"({', '.join(map(str, site))})" for site in sites.tolist()]
