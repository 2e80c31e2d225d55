"""Moves on a tour, along lists of near cities: 2-opt, and Or-opt for stretches of any length.

A sweep first draws how much a move may cost, and then looks for one within that, an exchanged edge
at a time. The sorted lists end that look early, so a cold sweep is as cheap as a descent.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qubo_place.distances.metrics import finished
from qubo_place.distances.spaces import MatrixSpace, PointSpace, Space
from samplers.primitives.acceptance import METROPOLIS
from samplers.primitives.noise import random_below
from samplers.states.tracks import accepted_cost, next_bits
from samplers.support.compiler import hot_kernel, inline

# Up to here, looking a distance up is faster than working it out.
_MOST_TABULATED = 400
_NEIGHBOURS = 10


class NeighbourLists(NamedTuple):
    """Distances, by matrix or else by coordinates, and each city's near ones, nearest first."""

    matrix: np.ndarray
    points: np.ndarray
    finish: int
    norm: float
    symmetric: bool
    near: np.ndarray  # [city, rank]
    lengths: np.ndarray  # [city, rank]


class Route(NamedTuple):
    tour: np.ndarray
    places: np.ndarray  # its inverse


def _bridges(points: np.ndarray) -> np.ndarray:
    """Return each point's nearest in each quadrant that a triangulation offers. These join clusters."""
    from scipy.spatial import Delaunay, QhullError

    bridges = np.repeat(np.arange(len(points))[:, None], 4, axis=1)
    if points.shape[1] != 2 or len(points) < 2 * _NEIGHBOURS:
        return bridges
    try:
        starts, others = Delaunay(points - points.mean(axis=0)).vertex_neighbor_vertices
    except QhullError:  # they lie on a line
        return bridges
    own = np.repeat(np.arange(len(points)), np.diff(starts))
    offsets = points[others] - points[own]
    order = np.argsort(-np.hypot(*offsets.T))
    bridges[own[order], ((offsets > 0) @ [1, 2])[order]] = others[order]
    return bridges


def neighbour_lists(space: Space, symmetric: bool, matrix: Callable[[], np.ndarray]) -> NeighbourLists:
    size, cities = space.shape[0], np.arange(space.shape[0])
    near = space.nearest(cities, _NEIGHBOURS + 1)[0]
    if isinstance(space, PointSpace) and space.clients.shape[1] == 2:
        near = np.column_stack([_bridges(space.clients), near])
    lengths = np.column_stack([space.paired(column) for column in near.T])
    # Of the repeats and the city itself, none may stay. Bridges are kept before nearer cities are.
    repeated = (near == cities[:, None]) | np.column_stack(
        [(near[:, :at] == near[:, at, None]).any(axis=1) for at in range(near.shape[1])]
    )
    kept = np.argsort(repeated, axis=1, kind="stable")[:, : min(_NEIGHBOURS, size - 1)]
    kept = np.take_along_axis(kept, np.take_along_axis(lengths, kept, 1).argsort(axis=1, kind="stable"), 1)
    lists = (
        np.take_along_axis(near, kept, 1).astype(np.uint32, order="C"),
        np.ascontiguousarray(np.take_along_axis(lengths, kept, 1)),
    )
    if isinstance(space, MatrixSpace) or size <= _MOST_TABULATED:
        return NeighbourLists(np.ascontiguousarray(matrix()), np.empty((0, 0)), 0, 2.0, symmetric, *lists)
    assert isinstance(space, PointSpace)
    return NeighbourLists(
        np.empty((0, 0)), space.clients, space.metric.finish, space.metric.norm, True, *lists
    )


@inline
def _distance(neighbours: NeighbourLists, one: int, other: int) -> float:
    if len(neighbours.matrix):
        return neighbours.matrix[one, other]
    points, total = neighbours.points, 0.0
    if neighbours.norm == 2 and points.shape[1] == 2:
        total = (points[one, 0] - points[other, 0]) ** 2 + (points[one, 1] - points[other, 1]) ** 2
        return finished(neighbours.finish, math.sqrt(total))
    for axis in range(points.shape[1]):
        offset = abs(points[one, axis] - points[other, axis])
        total = (
            total + offset**2
            if neighbours.norm == 2
            else total + offset
            if neighbours.norm == 1
            else max(total, offset)
        )
    return finished(neighbours.finish, math.sqrt(total) if neighbours.norm == 2 else total)


@inline
def _beside(route: Route, city: int, way: int) -> int:
    place, size = np.int64(route.places[city]) + way, len(route.tour)
    return route.tour[np.uint64(place + size if place < 0 else place - size if place >= size else place)]


@inline
def _steps(route: Route, start: int, end: int, way: int) -> np.int64:
    steps = way * (np.int64(route.places[end]) - np.int64(route.places[start]))
    return steps + len(route.tour) if steps < 0 else steps


@hot_kernel
def _reverse(route: Route, left: int, count: int) -> None:
    """Turn around so many cities from a place on, which may wrap around the end."""
    tour, places, size = route.tour, route.places, len(route.tour)
    left, right = left % size, (left + count - 1) % size
    for _ in range(count // 2):
        one, other = tour[np.uint64(left)], tour[np.uint64(right)]
        tour[np.uint64(left)], tour[np.uint64(right)], places[other], places[one] = other, one, left, right
        left, right = left + 1 if left + 1 < size else 0, right - 1 if right else size - 1


@hot_kernel
def _rotate(route: Route, a: int, b: int, c: int, way: int) -> None:
    """Of the three stretches that begin at a, b and c, let the two shorter change places."""
    size = len(route.tour)
    if way < 0:
        a, b, c = _beside(route, c, 1), _beside(route, b, 1), _beside(route, a, 1)
    one, two = _steps(route, a, b, 1), _steps(route, b, c, 1)
    three = size - one - two
    if one >= max(two, three):
        a, one, two = b, two, three
    elif two >= three:
        a, one, two = c, three, one
    start = np.int64(route.places[a])
    _reverse(route, start, one)
    _reverse(route, start + one, two)
    _reverse(route, start, one + two)


@hot_kernel
def _exchange(route: Route, a: int, b: int, c: int, d: int) -> None:
    """Replace the edges a-b and c-d, which point the same way, by a-c and b-d. The shorter side turns."""
    if _beside(route, a, 1) != b:
        a, b, c, d = d, c, b, a
    count, size = _steps(route, b, c, 1) + 1, len(route.tour)
    _reverse(route, np.int64(route.places[b if 2 * count <= size else d]), min(count, size - count))


@inline
def _move_from(
    neighbours: NeighbourLists, route: Route, t1: int, way: int, limit: float, bits: np.uint64
) -> float:
    """Take a move that drops the edge after t1 and costs at most ``limit``. Returns its cost, or NaN.

    Edges t1-t2, t3-t4 and t5-t6 give way to t2-t3, t4-t5 and t6-t1. Where distances depend on the
    direction, ``way`` is -1 and only the move that turns nothing around is tried.
    """
    t2, width = _beside(route, t1, way), neighbours.near.shape[1]
    dropped = _distance(neighbours, t2, t1)
    reach = 0
    while reach < width and neighbours.lengths[t2, reach] < dropped + limit:
        reach += 1
    first = random_below(bits, reach)
    for turn in range(reach):
        rank = first + turn - reach * (first + turn >= reach)
        t3 = neighbours.near[t2, rank]
        if t3 == t1 or (neighbours.symmetric and t3 == _beside(route, t2, way)):
            continue
        for side in range(0 if neighbours.symmetric else 1, 2):
            t4 = _beside(route, t3, way if side else -way)
            gain = dropped - neighbours.lengths[t2, rank] + _distance(neighbours, t4, t3)
            cost = np.inf if side else _distance(neighbours, t4, t1) - gain
            if cost <= limit:
                _exchange(route, t1, t2, t4, t3)
                return cost
            span = _steps(route, t2, t3 if side else t4, way)
            for second in range(width):
                rest = gain - neighbours.lengths[t4, second]
                if rest + limit <= 0:
                    break
                t5 = neighbours.near[t4, second]
                inside = _steps(route, t2, t5, way) <= span
                if t5 == t3 or (side and not inside) or t5 == t1:  # noqa: SIM109
                    continue
                t6 = _beside(route, t5, way if inside else -way)
                cost = _distance(neighbours, t6, t1) - _distance(neighbours, t6, t5) - rest
                if t6 != t4 and cost <= limit:
                    if side:  # two neighbouring stretches change places
                        _rotate(route, t2, t6, t4, way)
                    else:
                        _exchange(route, t1, t2, t4, t3)
                        _exchange(route, t1, t4, t6, t5)
                    return cost
                if side and neighbours.symmetric and t5 != t2:  # or each turns around
                    t6 = _beside(route, t5, -way)
                    cost = _distance(neighbours, t6, t1) - _distance(neighbours, t6, t5) - rest
                    if cost <= limit:
                        _exchange(route, t1, t2, t6, t5)
                        _exchange(route, t2, t5, t3, t4)
                        return cost
    return np.nan


@hot_kernel
def sweeps(
    neighbours: NeighbourLists,
    route: Route,
    cities: np.ndarray,
    betas: np.ndarray,
    stream: np.ndarray,
    levels: np.ndarray,
    best: np.ndarray,
) -> int:
    """Try a move at each of ``cities``. At an infinite beta, try both its edges and take only gains."""
    taken, size = 0, len(route.tour)
    for beta in betas:
        for city in cities:
            for attempt in range(1 + (beta == np.inf and neighbours.symmetric)):
                bits = next_bits(stream)
                limit = (
                    accepted_cost(METROPOLIS, bits, beta) if beta < np.inf else -1e-13 * levels[0] - 1e-300
                )
                way = 2 * (attempt if beta == np.inf else np.int64(bits >> np.uint64(32)) & 1) - 1
                way = way if neighbours.symmetric else -1
                cost = _move_from(neighbours, route, city, way, limit, bits)
                if cost == cost:
                    levels[0], taken = levels[0] + cost, taken + 1
        if levels[0] < levels[1]:
            levels[1] = levels[0]
            for place in range(size):
                best[place] = route.tour[place]
    return taken
