"""Distinct solutions near the best one, for those who want more than one."""

import math
from collections.abc import Iterator

import numpy as np

from samplers.constrained.layout import lay_out
from samplers.constrained.program import Program
from samplers.constrained.tracks import RowTrack
from samplers.support.clock import clock

# The walk starts this cold, in typical slopes, and warms by a factor whenever it meets nothing new.
_FIRST_HEAT, _WARMING, _MOST_HEAT = 1e-3, 1.15, 30
_SWEEPS_A_SOLUTION, _WORK_A_TERM = 12, 0.2


def alternatives(
    program: Program, best: np.ndarray, count: int, seed: int, deadline: float
) -> Iterator[np.ndarray]:
    """Walk from ``best``, and yield feasible states until there are ``count`` with it."""
    laid_out, structure = lay_out(program)
    slope, heat, seen = program.typical_slope(), _FIRST_HEAT, {best.tobytes()}
    track = RowTrack(laid_out, structure, best, 10 * slope / laid_out.units, seed, mix="deep", rate=0.05)
    track.sweep_work = math.ceil(min(track.sweep_work, 2000 + _WORK_A_TERM * program.terms))
    for _ in range(_SWEEPS_A_SOLUTION * count):
        if len(seen) >= count or clock() >= deadline:
            return
        track.advance(np.array([1 / (heat * slope)]))
        x = track.state.x + 0.0
        if track.energies()[0] < math.inf and x.tobytes() not in seen:
            seen.add(x.tobytes())
            heat /= _WARMING
            yield x
        elif track.energies()[0] < math.inf:
            heat = min(heat * _WARMING, _MOST_HEAT)
