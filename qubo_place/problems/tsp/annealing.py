"""``anneal`` for tours: tracks cool from a greedy tour, and later ones from the best so far."""

import math

import numpy as np

from qubo_place.core.method import Method
from qubo_place.core.run import Run
from qubo_place.distances.spaces import MatrixSpace
from qubo_place.methods import AnnealOptions
from qubo_place.methods.restarts import Lengths, annealed_tracks
from qubo_place.problems.tsp.instance import Tour, TSPInstance
from qubo_place.problems.tsp.moves import NeighbourLists, Route, sweeps
from samplers.schedules.temperatures import Span
from samplers.states.tracks import Tracks
from samplers.support.clock import clock
from samplers.support.compiler import kernel

# Temperatures in units of a tour's typical edge. A first share of the sweeps is for its longest edges.
_HOT, _COLD, _BRIDGING = 0.4, 0.06, 0.25
_NANOSECONDS_A_MOVE = 150
# Without a time limit: the moves of one track, and how many tracks there are.
_SWEEPS, _MOST_MOVES, _TRACKS = 3000, 3e7, 2


def _route(tour: np.ndarray) -> Route:
    return Route(tour.astype(np.uint32), tour.argsort().astype(np.uint32))


def descend(problem: TSPInstance, tour: np.ndarray, deadline: float) -> np.ndarray:
    """Take moves until a sweep gains nothing, by a recount."""
    route, coldest, stream = _route(tour), np.array([np.inf]), np.zeros(2, np.uint64)
    parts, length = np.array_split(route.tour.copy(), 1 + len(tour) // 5000), problem.legs(tour).sum()
    while len(tour) > 2:
        levels = np.array([length, -np.inf])
        for part in parts:
            if clock() < deadline:
                sweeps(problem.neighbours, route, part, coldest, stream, levels, route.tour[:0])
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
        neighbours: NeighbourLists,
        order: np.ndarray,
        tour: np.ndarray,
        length: float,
        count: int,
        seed: int,
        threads: int,
    ) -> None:
        super().__init__(count, len(tour), _NANOSECONDS_A_MOVE * len(tour), seed, threads)
        self.neighbours, self.order, self.levels[:, 0] = neighbours, order.astype(np.uint32), length
        self.routes, self.bests = (
            [_route(tour) for _ in range(count)],
            [tour.astype(np.uint32) for _ in range(count)],
        )

    def walk(self, track: int, betas: np.ndarray) -> int:
        return sweeps(
            self.neighbours,
            self.routes[track],
            self.order,
            betas,
            self.streams[track],
            self.levels[track],
            self.bests[track],
        )


class AnnealTour(AnnealOptions, Method[TSPInstance]):
    """A sweep tries a move at every city. With a time limit, anneals of growing length fill it."""

    name, leaves_time = "anneal", False

    def least_seconds(self, problem: TSPInstance) -> float:
        return 1e-8 * problem.size**2 if isinstance(problem.space, MatrixSpace) else 11e-6 * problem.size

    def run(self, problem: TSPInstance, run: Run[Tour]) -> None:
        size = problem.size
        if size < 3:
            run.offer_optimum(problem.visit(range(size)))
            return
        neighbours, order = problem.neighbours, problem.space.grouped()[1]
        run.offer(problem.visit(_nearest_neighbour_tour(neighbours.near, order)))
        run.offer(problem.visit(descend(problem, run.solution.tour, run.deadline)))
        # The long edges between clusters say nothing of the moves within them.
        legs = problem.legs(run.solution.tour)
        scale = float(np.minimum(legs, np.quantile(legs, 0.95)).mean() or legs.mean()) or 1.0
        hottest = max(_HOT * scale, _HOT * float(np.quantile(legs, 0.997)))
        span = Span(np.array([0, _BRIDGING, 1]), 1 / np.array([hottest, _HOT * scale, _COLD * scale]))
        lengths = Lengths(_TRACKS, min(_SWEEPS, 20 * size, math.ceil(_MOST_MOVES / size)), 20 * size + 1000)

        def new_tracks(count: int, seed: int) -> TourTracks:
            return TourTracks(
                neighbours, order, run.solution.tour, run.solution.cost, count, seed, run.threads
            )

        for tracks in () if run.over else annealed_tracks(run, self, new_tracks, span, lengths):
            for best in tracks.bests:
                run.offer(problem.visit(descend(problem, best, run.deadline)))
