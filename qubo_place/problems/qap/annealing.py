"""``anneal`` for quadratic assignment: two facilities exchange their locations."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qubo_place.core.method import Method
from qubo_place.core.run import Run
from qubo_place.methods import AnnealOptions
from qubo_place.methods.restarts import Lengths, annealed_tracks
from qubo_place.problems.qap.instance import Layout, QAPInstance
from samplers.primitives.acceptance import METROPOLIS
from samplers.schedules.temperatures import Span
from samplers.states.tracks import Tracks, accepted_cost, next_bits
from samplers.support.clock import clock
from samplers.support.compiler import hot_kernel, inline, kernel

# Temperatures in units of the cost of a swap at a local minimum: its median, and its lowest twentieth.
_HOT, _COLD = 0.25, 0.12
_TRACKS, _WORK, _MOST_SWEEPS = 4, 1e9, 10_000


class _Swaps(NamedTuple):
    """``gains[i, l]`` is what facility i's flows would cost at location l, with all others where they are."""

    flows: np.ndarray  # [side, i, j]: the matrix and its transpose, or their sum where that serves
    distances: np.ndarray
    mutual: np.ndarray  # [0] of the flows and [1] of the distances: what a pair's own terms miscount
    places: np.ndarray
    gains: np.ndarray


def _swaps(problem: QAPInstance, places: np.ndarray) -> _Swaps:
    a, b = problem.flows, problem.distances
    sides = [a, a.T], [b, b.T]
    if np.array_equal(b, b.T):
        sides = [a + a.T], [b]
    elif np.array_equal(a, a.T):
        sides = [a], [b + b.T]
    flows, distances = (np.ascontiguousarray(side) for side in sides)
    mutual = np.array([table.diagonal()[:, None] + table.diagonal() - table - table.T for table in (a, b)])
    gains = sum(one.T @ other[places] for one, other in zip(flows, distances, strict=True))
    return _Swaps(flows, distances, mutual, places.astype(np.uint64), np.ascontiguousarray(gains))


@inline
def _change(swaps: _Swaps, one: int, other: int) -> float:
    here, there, gains = swaps.places[one], swaps.places[other], swaps.gains
    moved = gains[one, there] - gains[one, here] + gains[other, here] - gains[other, there]
    return moved + swaps.mutual[0, one, other] * swaps.mutual[1, here, there]


@hot_kernel
def _sweeps(
    swaps: _Swaps,
    begin: int,
    end: int,
    betas: np.ndarray,
    stream: np.ndarray,
    levels: np.ndarray,
    best: np.ndarray,
) -> int:
    """Try the pairs ``one < other`` with ``one * n + other`` in a range.

    A refusal costs O(1), and a swap O(n * n).
    """
    (flows, distances, _, places, gains), size, taken = swaps, np.uint64(len(best)), 0
    for beta in betas:
        for row in range(begin // len(best), (end - 1) // len(best) + 1):
            one, before = np.uint64(row), row * len(best)
            for other in range(
                np.uint64(max(row + 1, begin - before)), np.uint64(min(len(best), end - before))
            ):
                change = _change(swaps, one, other)
                # Drawing a limit costs more than all else, and one in 2**32 would reach this far.
                if change * beta > 23 or change > (
                    accepted_cost(METROPOLIS, next_bits(stream), beta) if beta < np.inf else levels[2]
                ):
                    continue
                here, there = places[one], places[other]
                for side in range(len(flows)):
                    for facility in range(size):
                        factor = flows[side, one, facility] - flows[side, other, facility]
                        for location in range(size if factor else np.uint64(0)):
                            gains[facility, location] += factor * (
                                distances[side, there, location] - distances[side, here, location]
                            )
                places[one], places[other], levels[0], taken = there, here, levels[0] + change, taken + 1
                if levels[0] < levels[1]:
                    levels[1] = levels[0]
                    for facility in range(size):
                        best[facility] = places[facility]
    return taken


def _parts(size: int, work: int) -> list[tuple[int, int]]:
    """Cut all pairs into ranges, each of which takes about this work if every swap is taken."""
    return list(pairwise(np.linspace(0, size**2, 2 + size**4 // work).astype(int).tolist()))


def descend(problem: QAPInstance, places: np.ndarray, deadline: float) -> np.ndarray:
    """Swap until no swap helps."""
    if clock() >= deadline:
        return places
    swaps, best = _swaps(problem, places), places.astype(np.int64)
    levels, stream = np.array([0, 0, -1e-12 * np.abs(swaps.gains).max() - 1e-300]), np.zeros(2, np.uint64)
    parts, taken = _parts(problem.size, 10**8), 1
    while taken:
        taken = sum(
            _sweeps(swaps, *part, np.array([np.inf]), stream, levels, best)
            for part in parts
            if clock() < deadline
        )
    return best


@kernel
def _all_changes(swaps: _Swaps) -> np.ndarray:
    changes = np.zeros(swaps.gains.shape, np.float64)
    for one in range(len(changes)):
        for other in range(one):
            changes[one, other] = _change(swaps, one, other)
    return changes


class LayoutTracks(Tracks):
    """A sweep here is a part of all pairs, so that one of a large problem still ends soon."""

    def __init__(self, problem: QAPInstance, count: int, seed: int, threads: int) -> None:
        size, rng = problem.size, np.random.default_rng(seed)
        self.parts = _parts(size, 10**9)
        super().__init__(count, size**2 // 2, (4 * size**2 + size**4 / 200) / len(self.parts), seed, threads)
        self.bests = [rng.permutation(size) for _ in range(count)]
        self.swaps, self.turns = [_swaps(problem, places) for places in self.bests], [0] * count
        self.levels[:, :2] = [[problem.price(places)] for places in self.bests]

    def walk(self, track: int, betas: np.ndarray) -> int:
        taken = 0
        for some in [betas] if len(self.parts) == 1 else betas[:, None]:
            self.turns[track] = turn = (self.turns[track] + 1) % len(self.parts)
            taken += _sweeps(
                self.swaps[track],
                *self.parts[turn],
                some,
                self.streams[track],
                self.levels[track],
                self.bests[track],
            )
        return taken


class AnnealLayout(AnnealOptions, Method[QAPInstance]):
    """A sweep tries every pair of facilities."""

    name, leaves_time = "anneal", False

    def least_seconds(self, problem: QAPInstance) -> float:
        return 0.2e-6 * problem.size**2

    def run(self, problem: QAPInstance, run: Run[Layout]) -> None:
        size, rng = problem.size, np.random.default_rng(run.seed)
        run.offer(problem.assign(descend(problem, rng.permutation(size), run.deadline)))
        if run.over:
            return
        changes = _all_changes(_swaps(problem, run.solution.assignment))
        changes = changes[changes > 1e-9 * np.abs(changes).max()]
        if not len(changes):
            return
        low, middle = np.quantile(changes, [0.05, 0.5])
        span = Span.between(1 / (_HOT * middle), 1 / (_COLD * low))
        lengths = Lengths(
            _TRACKS,
            int(np.clip(_WORK / (4 * size**2 + size**4 / 200), 100, min(_MOST_SWEEPS, 200 * size))),
            20 * size**2,
        )
        for tracks in annealed_tracks(
            run, self, partial(LayoutTracks, problem, threads=run.threads), span, lengths
        ):
            for best in tracks.bests:
                run.offer(problem.assign(descend(problem, best, run.deadline)))
