"""What an anneal has done so far: all that cooling and stopping rules may look at."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from samplers.schedules.temperatures import Span


@dataclass
class Progress:
    """The state of an anneal after its latest sweep.

    Attributes
    ----------
    span
        The inverse temperatures that the cooling works between.
    num_temperatures
        How many temperatures are planned. An estimate when the clock sets the pace.
    sweeps, moves
        Sweeps, and trial moves per read, so far.
    seconds
        Time since the call began, without compilation.
    beta
        The latest inverse temperature.
    acceptance
        The share of the latest trials that were taken, over all reads.
    best_energy
        The lowest energy that any read has had after a sweep.
    """

    span: Span
    num_temperatures: float
    sweeps: int = 0
    moves: int = 0
    seconds: float = 0.0
    beta: float = math.nan
    acceptance: float = 1.0
    best_energy: float = math.inf
    sweeps_since_improvement: int = 0
    sweeps_since_acceptance: int = 0
    recent_energies: deque[np.ndarray] = field(default_factory=deque)

    @property
    def temperature(self) -> float:
        return 1 / self.beta if self.beta else math.inf

    @property
    def energy_spread(self) -> float:
        """The standard deviation of a read's energy over the recent sweeps."""
        return math.sqrt(np.var(self.recent_energies, axis=0).mean())
