"""Stopping rules. A rule is any callable that takes a `Progress` and returns true to stop."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass

from samplers.schedules.progress import Progress
from samplers.support.checks import between, whole_number

StoppingRule = Callable[[Progress], bool]


@dataclass(frozen=True)
class MaxMoves:
    """Stop after the sweep in which each read has tried this many moves."""

    moves: int

    def __post_init__(self) -> None:
        whole_number("moves", self.moves)

    def __call__(self, progress: Progress) -> bool:
        return progress.moves >= self.moves


@dataclass(frozen=True)
class _Patience:
    sweeps: int

    def __post_init__(self) -> None:
        whole_number("sweeps", self.sweeps)


class NoImprovement(_Patience):
    """Stop when no read has lowered the best energy for this many sweeps."""

    def __call__(self, progress: Progress) -> bool:
        return progress.sweeps_since_improvement >= self.sweeps


class NoAcceptance(_Patience):
    """Stop when no read has taken a move for this many sweeps."""

    def __call__(self, progress: Progress) -> bool:
        return progress.sweeps_since_acceptance >= self.sweeps


@dataclass(frozen=True)
class LowestTemperature:
    """Stop after the first sweep at or below this temperature."""

    temperature: float

    def __post_init__(self) -> None:
        between("temperature", self.temperature)

    def __call__(self, progress: Progress) -> bool:
        return progress.temperature <= self.temperature


@dataclass(frozen=True)
class TimeLimit:
    """Stop after this many seconds. Unlike ``time_limit=``, it never stretches the schedule."""

    seconds: float

    def __post_init__(self) -> None:
        between("seconds", self.seconds)

    def __call__(self, progress: Progress) -> bool:
        return progress.seconds >= self.seconds


@dataclass(frozen=True)
class Target:
    """Stop once some read has had this energy or a lower one."""

    energy: float

    def __post_init__(self) -> None:
        between("The target energy", self.energy, -math.inf)

    def __call__(self, progress: Progress) -> bool:
        return progress.best_energy <= self.energy


@dataclass(frozen=True)
class Cancelled:
    """Stop soon after another thread sets the event. It needs no look at each sweep."""

    event: threading.Event

    def __call__(self, _progress: Progress) -> bool:
        return self.event.is_set()
