"""Checks on what planners add to k-median: weights, open sites, capacities, and a grid of candidates."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from qubo_place.core.checks import refuse_cells
from qubo_place.core.errors import InputError
from qubo_place.core.labels import PerItem
from qubo_place.core.limits import MOST_POINTS
from qubo_place.core.text import abbreviated

# A load may pass its capacity by this share: the rounding of a sum, and nothing more.
LOAD_ROUNDING = 1e-12


def overloaded(loads: np.ndarray, capacities: np.ndarray) -> np.ndarray:
    """Say which loads are too large. Whole numbers are judged exactly."""
    return loads > capacities * np.where((loads % 1 == 0) & (loads < 2**53), 1, 1 + LOAD_ROUNDING)


def per_item(name: str, values: PerItem, count: int, items: str, highest: float = 1e140) -> np.ndarray:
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


def named_sites(given: Iterable[object], names: Sequence[Hashable]) -> list[int]:
    """Find sites by name. A text that is no name may list several, between commas."""
    wanted = [given] if isinstance(given, str) else list(map(str, given))
    places = defaultdict(list)
    for at, name in enumerate(names if wanted else ()):
        places[str(name)].append(at)
    sites = []
    for name in (part.strip() for text in wanted for part in ([text] if text in places else text.split(","))):
        if len(places.get(name, ())) != 1:
            raise InputError(
                f"An open site must name one site, but {len(places.get(name, ()))} are named {name!r}. The "
                f"sites are: {abbreviated(names, 8)}."
            )
        sites += places[name]
    return sites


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
