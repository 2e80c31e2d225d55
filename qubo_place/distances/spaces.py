"""Distances from clients to sites, held in a matrix or worked out from coordinates when asked for."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from qubo_place.core.checks import refuse_cells
from qubo_place.core.errors import InputError
from qubo_place.core.limits import check_points, check_size
from qubo_place.distances.metrics import METRICS, WHOLE, Metric

_CELLS_AT_ONCE = 2**20

Tile = tuple[slice, np.ndarray, np.ndarray]


class Space(ABC):
    """A forbidden pair, and one farther apart than ``longest``, is at an infinite distance."""

    longest: float

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The numbers of clients and of sites."""

    @property
    @abstractmethod
    def whole(self) -> bool:
        """Whether every distance is known to be a whole number."""

    @abstractmethod
    def between(self, clients: slice | np.ndarray, sites: slice | np.ndarray) -> np.ndarray:
        """Return ``[client, site]`` for slices or arrays of indices."""

    @abstractmethod
    def paired(self, sites: np.ndarray) -> np.ndarray:
        """Return each client's distance to its own site."""

    @abstractmethod
    def farthest(self) -> np.ndarray:
        """Return for each client an upper bound on its finite distances."""

    @abstractmethod
    def grouped(self) -> tuple["Space", np.ndarray]:
        """Return the space with close clients next to each other, and their places in this one."""

    @abstractmethod
    def of_clients(self, clients: np.ndarray) -> "Space":
        """Return the space of these clients alone."""

    def around(self, medians: np.ndarray, sites: np.ndarray, count: int) -> np.ndarray:
        """Return the ``count`` of ``sites`` that lie closest to each median's nearest client."""
        clients = self.between(slice(None), medians).argmin(axis=0)
        return sites[self.of_clients(clients).nearest(sites, count)[0].ravel()]

    def nearest(self, sites: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Return ``[client, rank]``: the nearest as places in ``sites``, and their distances."""
        count = min(count, len(sites))
        places, distances = np.empty((self.shape[0], count), np.int64), np.empty((self.shape[0], count))
        for rows, _, tile in Space.tiles(self, sites, np.empty(0)):
            if count == 1:
                near = tile.argmin(axis=1)[:, None]
            else:
                near = np.argpartition(tile, count - 1, axis=1)[:, :count]
                near = np.take_along_axis(near, np.take_along_axis(tile, near, 1).argsort(axis=1), 1)
            places[rows], distances[rows] = near, np.take_along_axis(tile, near, 1)
        return places, distances

    def tiles(self, sites: np.ndarray, radii: np.ndarray) -> Iterator[Tile]:
        """Yield runs of clients, places in ``sites`` and distances. No pair within its radius is left out."""
        stride, everyone = max(1, _CELLS_AT_ONCE // len(sites)), np.arange(len(sites))
        for first in range(0, self.shape[0], stride):
            rows = slice(first, first + stride)
            yield rows, everyone, self.between(rows, sites)

    def defining_data(self) -> Iterator[object]:
        return (getattr(self, field.name) for field in fields(self))  # type: ignore[arg-type]

    def matrix(self) -> np.ndarray:
        check_size(*self.shape)
        return self.between(slice(None), slice(None))


@dataclass(frozen=True, eq=False)
class MatrixSpace(Space):
    distances: np.ndarray
    longest: float = math.inf

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.distances), self.distances.shape[1]

    @cached_property
    def whole(self) -> bool:
        return all((row == np.rint(row)).all() for row in np.array_split(self.distances, 16))

    def _limited(self, distances: np.ndarray) -> np.ndarray:
        return (
            distances if self.longest == math.inf else np.where(distances > self.longest, np.inf, distances)
        )

    def between(self, clients: slice | np.ndarray, sites: slice | np.ndarray) -> np.ndarray:
        rows = self.distances[clients]
        return self._limited(rows[:, sites] if isinstance(sites, slice) else rows.take(sites, axis=1))

    def paired(self, sites: np.ndarray) -> np.ndarray:
        return self._limited(self.distances[np.arange(len(sites)), sites])

    def farthest(self) -> np.ndarray:
        return np.max(self.distances, axis=1, where=self.distances < np.inf, initial=0).clip(0, self.longest)

    def grouped(self) -> tuple[Space, np.ndarray]:
        return self, np.arange(len(self.distances))

    def of_clients(self, clients: np.ndarray) -> Space:
        return replace(self, distances=self.distances[clients])


def tree_of(points: np.ndarray, leaf: int = 16) -> Any:
    from scipy.spatial import cKDTree

    return cKDTree(points, leafsize=leaf)


@dataclass(frozen=True, eq=False)
class PointSpace(Space):
    """``clients`` and ``sites`` are in the metric's own coordinates.

    Runs of close clients end at ``ends``.
    """

    clients: np.ndarray
    sites: np.ndarray
    metric: Metric
    longest: float = math.inf
    ends: tuple[int, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.clients), len(self.sites)

    @property
    def whole(self) -> bool:
        return self.metric.finish in WHOLE

    def _norms(self, clients: np.ndarray, sites: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return cdist(clients, sites, self.metric.scipy_name)

    def _lengths(self, offsets: np.ndarray) -> np.ndarray:
        return np.linalg.norm(offsets, self.metric.norm, axis=1)

    def between(self, clients: slice | np.ndarray, sites: slice | np.ndarray) -> np.ndarray:
        return self.metric.distances(self._norms(self.clients[clients], self.sites[sites]), self.longest)

    def paired(self, sites: np.ndarray) -> np.ndarray:
        return self.metric.distances(self._lengths(self.clients - self.sites[sites]), self.longest)

    def farthest(self) -> np.ndarray:
        corner = np.maximum(self.clients - self.sites.min(axis=0), self.sites.max(axis=0) - self.clients)
        return self.metric.distances(self._lengths(corner) * (1 + 1e-12)).clip(0, self.longest)

    def grouped(self) -> tuple[Space, np.ndarray]:
        tree = tree_of(self.clients, int(np.clip(math.isqrt(len(self.clients)), 128, 512)))
        ends, nodes = [], [tree.tree]
        while nodes:
            node = nodes.pop()
            if node.lesser is None:
                ends.append(node.end_idx)
            else:
                nodes += [node.greater, node.lesser]
        return replace(self, clients=self.clients[tree.indices], ends=tuple(ends)), tree.indices

    def of_clients(self, clients: np.ndarray) -> Space:
        return replace(self, clients=self.clients[clients], ends=())

    def around(self, medians: np.ndarray, sites: np.ndarray, count: int) -> np.ndarray:
        return sites[replace(self, clients=self.sites[medians]).nearest(sites, count)[0].ravel()]

    def nearest(self, sites: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        # A tree pays only where there are many sites to search, and many clients to search for.
        if (count == 1 and min(len(sites), len(self.clients)) <= 64) or len(self.clients) * len(
            sites
        ) <= 10_000:
            return super().nearest(sites, count)
        ranks = range(1, min(count, len(sites)) + 1)
        norms, places = tree_of(self.sites[sites]).query(self.clients, ranks, p=self.metric.norm)
        return places, self.metric.distances(norms, self.longest)

    def tiles(self, sites: np.ndarray, radii: np.ndarray) -> Iterator[Tile]:
        spots, ends = self.sites[sites], self.ends or (len(self.clients),)
        for first, end in zip((0, *ends), ends, strict=False):
            run = self.clients[first:end]
            centre = (run.min(axis=0) + run.max(axis=0)) / 2
            spread = self._lengths(run - centre).max()
            # By the triangle inequality no client of the run is closer to a site than this.
            least = (self._norms(centre[None], spots)[0] * (1 - 1e-12) - spread).clip(0)
            near = np.flatnonzero(self.metric.distances(least) <= min(radii[first:end].max(), self.longest))
            stride = max(1, _CELLS_AT_ONCE // max(1, len(near)))
            for start in range(first, end, stride):
                rows = slice(start, min(start + stride, end))
                yield rows, near, self.between(rows, sites[near])


def space_of(clients: np.ndarray, sites: np.ndarray, metric: Any) -> tuple[Space, str]:
    """Return the distances between checked points, and their name. SciPy's other metrics need a matrix."""
    check_points(max(len(clients), len(sites)))
    if clients.shape[1] != sites.shape[1]:
        raise InputError(
            f"The points have {clients.shape[1]} coordinates, but the sites have {sites.shape[1]}."
        )
    if isinstance(metric, str) and metric in METRICS:
        known = METRICS[metric]
        return PointSpace(known.coordinates(clients), known.coordinates(sites), known), known.label
    from scipy.spatial.distance import cdist

    check_size(len(clients), len(sites))
    try:
        distances = cdist(clients, sites, metric)
    except ValueError as error:
        raise InputError(
            f"The metric {metric!r} cannot measure these points: {error}. Besides SciPy's, there are "
            f"{', '.join(METRICS)}."
        ) from None
    refuse_cells("distances", distances, distances >= 0, f"the metric {metric!r} must give 0 or more")
    return MatrixSpace(distances), f"{getattr(metric, '__name__', metric)} distance"
