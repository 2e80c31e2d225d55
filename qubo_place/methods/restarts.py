"""The loop that restarts an annealer with moves of its own, until the budget ends."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from qubo_place.core.checks import whole_number
from qubo_place.core.errors import as_input_errors
from qubo_place.core.run import Run
from qubo_place.methods import AnnealOptions
from samplers.schedules.arguments import read_cooling
from samplers.schedules.loop import Plan, run_plan
from samplers.schedules.temperatures import Span
from samplers.states.tracks import Tracks
from samplers.support.clock import clock

_FIRST_SWEEPS, _GROWTH = 30, 4

T = TypeVar("T", bound=Tracks)


@dataclass
class Restarts:
    """Yields the sweeps of each anneal, which grow by a factor up to the ``longest``.

    A time limit is filled. Without one, the caller counts its ``work`` and its ``idle`` anneals, those in
    a row without a gain, and the loop ends at ``most_work`` or at ``patience``.
    """

    run: Run
    sweeps: float
    growth: float
    longest: float
    patience: int = 1
    most_work: float = math.inf
    idle: int = 0
    work: float = 0.0

    def __iter__(self) -> Iterator[float]:
        budget = self.run.budget.with_work(self.most_work)
        while True:
            yield self.sweeps
            self.sweeps = min(self.growth * self.sweeps, self.longest)
            self.run.report(budget.spent(self.work))
            if (
                self.run.over
                or self.work >= budget.work
                or (self.idle >= self.patience and not budget.uses_all_time)
            ):
                return


class Lengths(NamedTuple):
    """Without a time limit, so many tracks make so many sweeps. Past ``longest``, a restart does better."""

    tracks: int
    sweeps: int
    longest: int


def annealed_tracks(
    run: Run, options: AnnealOptions, new_tracks: Callable[[int, int], T], span: Span, lengths: Lengths
) -> Iterator[T]:
    """Yield tracks after each anneal, also one that Ctrl-C ends. ``new_tracks`` takes a count and a seed.

    A time limit is filled by anneals of growing length, the last of which is stretched to end on time.
    """
    with as_input_errors():
        curve = read_cooling("auto", None, options.cooling)
    rng, span = np.random.default_rng(run.seed), curve.own_span() or span
    fills = run.budget.uses_all_time and options.num_sweeps is None
    asked = lengths.sweeps if options.num_sweeps is None else whole_number("num_sweeps", options.num_sweeps)
    seconds_a_sweep, wrapping_up = None, 0.0
    for sweeps in Restarts(run, _FIRST_SWEEPS if fills else asked, _GROWTH, lengths.longest):
        began = clock()
        tracks = new_tracks(run.threads if fills else lengths.tracks, int(rng.integers(2**62)))
        expected = sweeps * (seconds_a_sweep or 1e-9 * tracks.work_per_sweep / run.threads)
        room_for_another = (
            began + (1.5 if sweeps == lengths.longest else 2 * _GROWTH) * expected < run.deadline
        )
        deadline = run.deadline - max(wrapping_up, 3e-9 * tracks.work_per_sweep if fills else 0)
        length = None if fills and not room_for_another else sweeps
        try:
            run_plan(tracks, Plan(curve, span, length, deadline=deadline, target=run.target_energy))
        except KeyboardInterrupt:
            run.budget.interrupt()
            yield tracks
            raise
        annealed = clock()
        yield tracks
        if not (fills and room_for_another):
            return
        seconds_a_sweep, wrapping_up = (annealed - began) / sweeps, clock() - annealed
