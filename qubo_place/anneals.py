"""Fits anneals of a problem's own moves into a run's budget."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from qubo_place.runs import Run
from samplers.annealing import Plan, anneal
from samplers.arguments import read_cooling
from samplers.checks import whole_number
from samplers.compiler import clock
from samplers.cooling import Cooling
from samplers.temperatures import Span
from samplers.tracks import Tracks

_FIRST_SWEEPS, _GROWTH = 30, 4

T = TypeVar("T", bound=Tracks)


class Lengths(NamedTuple):
    """Without a time limit, so many tracks make so many sweeps. Past ``longest``, a restart does better."""

    tracks: int
    sweeps: int
    longest: int


def anneals(
    run: Run, new_tracks: Callable[[int, int], T], span: Span, lengths: Lengths, num_sweeps: int | None,
    cooling: Cooling | None,
) -> Iterator[T]:  # fmt: skip
    """Yield tracks after each anneal, also one that Ctrl-C ends. ``new_tracks`` takes a count and a seed.

    A time limit is filled by anneals of growing length, the last of which is stretched to end on time.
    """
    rng, curve = np.random.default_rng(run.seed), read_cooling("auto", None, cooling)
    span, fills = curve.own_span() or span, run.timed and num_sweeps is None
    sweeps = (
        _FIRST_SWEEPS
        if fills
        else lengths.sweeps
        if num_sweeps is None
        else whole_number("num_sweeps", num_sweeps)
    )
    seconds_a_sweep, wrapping_up = None, 0.0
    while True:
        began = clock()
        tracks = new_tracks(run.threads if fills else lengths.tracks, int(rng.integers(2**62)))
        expected = sweeps * (seconds_a_sweep or 1e-9 * tracks.work_per_sweep / run.threads)
        last = (
            fills and began + (1.5 if sweeps == lengths.longest else 2 * _GROWTH) * expected >= run.deadline
        )
        deadline = run.deadline - max(wrapping_up, 3 * tracks.work_per_sweep * 1e-9 * fills)
        try:
            anneal(tracks, Plan(curve, span, None if last else sweeps, deadline=deadline, target=run.enough))
        except KeyboardInterrupt:
            run.deadline = -np.inf
            yield tracks
            raise
        annealed = clock()
        yield tracks
        if last or not fills or run.over:
            return
        seconds_a_sweep, wrapping_up = (annealed - began) / sweeps, clock() - annealed
        sweeps = min(_GROWTH * sweeps, lengths.longest)
