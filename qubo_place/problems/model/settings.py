"""The settings of an anneal, and their tuning by successive halving.

Many short anneals try settings, the best of those run longer, and the winner, or a variant of it, runs from
then on. Lengths are in units, which the search turns into seconds or sweeps.
"""

import math
from typing import NamedTuple

import numpy as np

from samplers.constrained.tracks import MIXES

#: A core has so many times the variables that the relaxation leaves undecided.
CORE_SIZES = (1.5, 2.5, 4, 7, 12, 25, math.inf)
WHOLE = len(CORE_SIZES) - 1
#: First temperatures, in units of a core's highest reduced cost, or of a tenth of a typical slope.
HEATS = (0.02, 0.05, 0.12, 0.3, 0.75, 1.8, 4.5)
#: How fast the weights of violated rows rise.
RATES = (0.0015, 0.005, 0.015)
# The anneals of each rung, and their units. The last rung goes on without end.
_RUNGS = ((10, 1), (5, 3), (3, 9), (math.inf, 20))
_SHARE_VARIED = 0.6


class Settings(NamedTuple):
    """Places in `CORE_SIZES`, `HEATS`, `RATES` and `MIXES`, and whether the lane kernel runs.

    With ``unsplit``, continuous shares are annealed as bits.
    """

    core: int
    heat: int
    rate: int = 1
    mix: int = 1
    lanes: bool = False
    unsplit: bool = False

    def varied(self, rng: np.random.Generator, has_cores: bool) -> "Settings":
        """Move one of them a place."""
        at = int(rng.choice([1, 2] if self.lanes else [0, 0, 1, 1, 2, 3] if has_cores else [1, 1, 2, 3]))
        last, place = len((CORE_SIZES, HEATS, RATES, MIXES)[at]) - 1, self[at]
        step = 1 if place == 0 or (place < last and rng.random() < 0.5) else -1
        return self._replace(**{self._fields[at]: place + step})  # type: ignore[arg-type]


# What the first rung tries: where a relaxation gives cores, where none does, and on the lane kernel.
_ON_CORES = [
    Settings(WHOLE, 2), Settings(2, 3), Settings(0, 3), Settings(4, 2), Settings(WHOLE, 0),
    Settings(1, 4, 1, 2), Settings(3, 3, 0, 2), Settings(WHOLE, 3, 0, 0), Settings(5, 1), Settings(2, 2, 2),
]  # fmt: skip
_ON_WHOLE = [
    Settings(WHOLE, heat, rate, mix)
    for heat, rate, mix in [
        (3, 1, 1), (2, 1, 0), (4, 1, 1), (1, 1, 1), (3, 0, 2),
        (4, 1, 0), (2, 2, 2), (5, 1, 1), (3, 2, 0), (0, 0, 1),
    ]
]  # fmt: skip
_ON_LANES = [Settings(WHOLE, heat, rate, lanes=True) for heat, rate in ((5, 1), (6, 2), (5, 0))]


class Trial(NamedTuple):
    violation: float
    cost: float
    settings: Settings


class Order(NamedTuple):
    """An anneal to run. One from the best solution says nothing about its settings, and has no ``rung``."""

    settings: Settings
    units: float
    rung: int | None


class Halving:
    def __init__(
        self, rng: np.random.Generator, *, has_cores: bool, has_lanes: bool, has_rows: bool, has_shares: bool
    ) -> None:
        self.rng, self.has_cores = rng, has_cores
        on_rows = _ON_CORES if has_cores else _ON_WHOLE
        on_rows = [own._replace(unsplit=has_shares and at % 3 != 2) for at, own in enumerate(on_rows)]
        self.first = _ON_LANES * has_lanes + on_rows * (has_rows or not has_lanes)
        self.trials: list[list[Trial]] = [[] for _ in _RUNGS]
        self.ordered = 0

    def has_ordered(self, rung: int) -> bool:
        return self.ordered >= sum(count for count, _ in _RUNGS[: rung + 1])

    def has_finished(self, rung: int) -> bool:
        return len(self.trials[rung]) >= _RUNGS[rung][0]

    def next_order(self) -> Order:
        number, rung, self.ordered = self.ordered, 0, self.ordered + 1
        while number >= _RUNGS[rung][0]:
            number, rung = int(number - _RUNGS[rung][0]), rung + 1
        units, last = _RUNGS[rung][1], rung == len(_RUNGS) - 1
        ranked = next((sorted(own) for own in self.trials[: rung + last][::-1] if own), None)
        if ranked is None:
            return Order(self.first[number % len(self.first)], units, rung)
        settings = ranked[0 if last else number // 2 % len(ranked)].settings
        if self.rng.random() < _SHARE_VARIED if last else number % 2:
            settings = settings.varied(self.rng, self.has_cores)
        return Order(settings, units / 4, None) if last and number % 3 else Order(settings, units, rung)

    def spread(self) -> float:
        """Return by how much the latest anneals typically miss the best of them: what more could gain."""
        costs = [own.cost for rung in self.trials for own in rung if not own.violation][-6:]
        return float(np.median(costs) - min(costs)) if costs else 0.0
