"""``anneal`` for tours: tracks cool from a greedy tour, and later ones from the best so far."""

import math
from typing import TYPE_CHECKING

import numpy as np

from qubo_place.anneals import Lengths, anneals
from qubo_place.runs import Run
from qubo_place.tsp.moves import Roads, Route, sweeps
from samplers.compiler import clock, kernel
from samplers.cooling import Cooling
from samplers.temperatures import Span
from samplers.tracks import Tracks

if TYPE_CHECKING:
    from qubo_place.tsp.problem import TSP

# Temperatures in units of a tour's typical edge. A first share of the sweeps is for its longest edges.
_HOT, _COLD, _BRIDGING = 0.4, 0.06, 0.25
_NANOSECONDS_A_MOVE = 150
# Without a time limit: the moves of one track, and how many tracks there are.
_SWEEPS, _MOST_MOVES, _TRACKS = 3000, 3e7, 2


def _route(tour: np.ndarray) -> Route:
    return Route(tour.astype(np.uint32), tour.argsort().astype(np.uint32))


def descend(problem: "TSP", tour: np.ndarray, deadline: float) -> np.ndarray:
    """Take moves until a sweep gains nothing, by a recount."""
    route, coldest, stream = _route(tour), np.array([np.inf]), np.zeros(2, np.uint64)
    parts, length = np.array_split(route.tour.copy(), 1 + len(tour) // 5000), problem.legs(tour).sum()
    while len(tour) > 2:
        levels = np.array([length, -np.inf])
        for part in parts:
            if clock() < deadline:
                sweeps(problem.roads, route, part, coldest, stream, levels, route.tour[:0])
        if (shorter := problem.legs(route.tour).sum()) >= length:
            break
        tour, length = route.tour.copy(), shorter
    return tour


@kernel
def _nearest_neighbour_tour(near: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Go to the nearest listed city that is left, or else to the next in an order that keeps close
    ones together.
    """
    size = len(order)
    tour, ranks, links = np.empty(size, np.int64), np.empty(size, np.int64), np.empty((size, 2), np.int64)
    for rank in range(size):
        ranks[order[rank]], links[rank, 0], links[rank, 1] = rank, (rank - 1) % size, (rank + 1) % size
    city = order[0]
    for stop in range(size):
        tour[stop], rank, ranks[city] = city, ranks[city], -1
        before, after = links[rank, 0], links[rank, 1]
        links[before, 1], links[after, 0] = after, before
        following = order[before if abs(rank - before) < abs(after - rank) else after]
        for other in near[city]:
            if ranks[other] >= 0:
                following = np.int64(other)
                break
        city = following
    return tour


class TourTracks(Tracks):
    def __init__(
        self,
        roads: Roads,
        order: np.ndarray,
        tour: np.ndarray,
        length: float,
        count: int,
        seed: int,
        threads: int,
    ) -> None:
        super().__init__(count, len(tour), _NANOSECONDS_A_MOVE * len(tour), seed, threads)
        self.roads, self.order, self.levels[:, 0] = roads, order.astype(np.uint32), length
        self.routes, self.bests = (
            [_route(tour) for _ in range(count)],
            [tour.astype(np.uint32) for _ in range(count)],
        )

    def walk(self, track: int, betas: np.ndarray) -> int:
        return sweeps(
            self.roads,
            self.routes[track],
            self.order,
            betas,
            self.streams[track],
            self.levels[track],
            self.bests[track],
        )


def anneal_tour(
    problem: "TSP", run: Run, num_sweeps: int | None = None, cooling: Cooling | None = None
) -> None:
    """A sweep tries a move at every city. With a time limit, anneals of growing length fill it."""
    size = problem.size
    if size < 3:
        run.offer(problem.visit(range(size)))
        return run.offer_bound(run.best.cost)
    roads, order = problem.roads, problem.space.grouped()[1]
    run.offer(problem.visit(_nearest_neighbour_tour(roads.near, order)))
    run.offer(problem.visit(descend(problem, run.best.tour, run.deadline)))
    # The long edges between clusters say nothing of the moves within them.
    legs = problem.legs(run.best.tour)
    scale = float(np.minimum(legs, np.quantile(legs, 0.95)).mean() or legs.mean()) or 1.0
    hottest = max(_HOT * scale, _HOT * float(np.quantile(legs, 0.997)))
    span = Span(np.array([0, _BRIDGING, 1]), 1 / np.array([hottest, _HOT * scale, _COLD * scale]))
    lengths = Lengths(_TRACKS, min(_SWEEPS, 20 * size, math.ceil(_MOST_MOVES / size)), 20 * size + 1000)

    def new_tracks(count: int, seed: int) -> TourTracks:
        return TourTracks(roads, order, run.best.tour, run.best.cost, count, seed, run.threads)

    for tracks in () if run.over else anneals(run, new_tracks, span, lengths, num_sweeps, cooling):
        for best in tracks.bests:
            run.offer(problem.visit(descend(problem, best, run.deadline)))
    return None
