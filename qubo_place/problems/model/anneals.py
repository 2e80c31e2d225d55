"""Single anneals of a program, each on a core of its variables and with settings of its own."""

import math
import threading
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from penalties.presolve.reductions import Infeasible, presolve
from qubo_place.core.errors import as_input_errors
from qubo_place.problems.model import RowSearchOptions
from qubo_place.problems.model.relaxation import relax
from samplers.constrained.layout import Structure, lay_out
from samplers.constrained.program import Program
from samplers.constrained.tracks import MIXES, RowTrack
from samplers.schedules.arguments import read_cooling, read_stopping_rules
from samplers.schedules.loop import Plan, run_plan
from samplers.schedules.temperatures import Span
from samplers.support.clock import clock

# A core has so many times the variables that the relaxation leaves undecided.
_CORE_SIZES = (1.5, 2.5, 4, 7, 12, 25, math.inf)
# First temperatures, in units of a core's highest reduced cost, or of a tenth of a typical slope.
_HEATS = (0.02, 0.05, 0.12, 0.3, 0.75, 1.8)
_RATES = (0.0015, 0.005, 0.015)
# An anneal cools by this factor, and one from the best solution starts this much cooler.
_COOLING, _REWARMING = 0.12, 0.5
_VISITS_TO_RELAX = 1e8


class Settings(NamedTuple):
    """Places in the lists of core sizes, heats, rates and mixes of moves."""

    core: int
    heat: int
    rate: int = 1
    mix: int = 1

    def varied(self, rng: np.random.Generator, has_cores: bool) -> "Settings":
        """Move one of them a place."""
        at = int(rng.choice([0, 0, 1, 1, 2, 3] if has_cores else [1, 1, 2, 3]))
        last, values = len((_CORE_SIZES, _HEATS, _RATES, MIXES)[at]) - 1, list(self)
        values[at] += 1 if values[at] == 0 or (values[at] < last and rng.random() < 0.5) else -1
        return Settings(*values)


WHOLE = len(_CORE_SIZES) - 1
#: What a search tries first, with cores and without.
FIRST_ON_CORES = [
    Settings(*own)
    for own in (
        (WHOLE, 2),
        (2, 3),
        (0, 3),
        (4, 2),
        (WHOLE, 0),
        (1, 4, 1, 2),
        (3, 3, 0, 2),
        (WHOLE, 3, 0, 0),
        (5, 1),
        (2, 2, 2),
    )
]
FIRST_ON_WHOLE = [
    Settings(WHOLE, *own)
    for own in ((3,), (2, 1, 0), (4,), (1,), (3, 0, 2), (4, 1, 0), (2, 2, 2), (5,), (3, 2, 0), (0, 0))
]


class Core(NamedTuple):
    """A part of a program, laid out, with its unit of temperature and its rows' first weights."""

    free: np.ndarray
    values: np.ndarray
    program: Program
    structure: Structure
    scale: float
    weights: np.ndarray


class Annealer:
    """Holds a program's relaxation and cores. Its anneals may run on several threads."""

    def __init__(self, program: Program, options: RowSearchOptions, deadline: float) -> None:
        self.program, self._cores = program, dict[tuple[int, bytes], Core | None]()
        with as_input_errors():
            self.cooling, self.rules = (
                read_cooling("auto", None, options.cooling),
                read_stopping_rules(options.stop),
            )
        self.relaxation = None
        if program.is_linear and program.matrix.nnz and (program.linear.any() or program.soft.any()):
            self.relaxation = relax(program, _VISITS_TO_RELAX, deadline)
        self.slope = program.typical_slope()

    def first_values(self) -> np.ndarray:
        x = np.zeros(self.program.size) if self.relaxation is None else self.relaxation.x
        return np.where(self.program.integral, np.rint(x), x).clip(self.program.low, self.program.high)

    def core(self, size: int, known: np.ndarray | None) -> Core:
        """Return the least core from this size on that holds the ``known`` values, and may be feasible."""
        program, relaxed = self.program, self.relaxation
        free, values, scale = np.ones(program.size, bool), self.first_values(), self.slope / 10
        if relaxed is not None and size < WHOLE:
            costs, values = (
                np.abs(relaxed.reduced_costs),
                np.where(relaxed.reduced_costs > 0, program.low, program.high),
            )
            undecided = np.abs(relaxed.x - values) > 0.02
            count = _CORE_SIZES[size] * max(undecided.sum(), (costs <= 1e-3 * np.median(costs)).sum(), 10)
            if count >= program.size:
                return self.core(WHOLE, None)
            highest = float(np.partition(costs, int(count))[int(count)])
            free, scale = (costs <= highest) | undecided | ~program.binary, max(highest, self.slope / 1000)
            free |= known is not None and known != values
        key = size if relaxed else WHOLE, np.packbits(free).tobytes()
        if key not in self._cores:
            if len(self._cores) > 3 * len(_CORE_SIZES):
                self._cores = {own: core for own, core in self._cores.items() if own[0] == WHOLE}
            self._cores[key] = self._laid_out(free, values, scale)
        return self._cores[key] or self.core(size + 1, known)

    def _laid_out(self, free: np.ndarray, values: np.ndarray, scale: float) -> Core | None:
        program, values, free = self.program, np.where(free, 0, values), free.copy()
        if not free.all() and self.relaxation is not None:
            # The equalities' prices change no feasible state's cost, and let the weights be small.
            prices = np.where(
                (program.row_low == program.row_high) & program.plain_rows, self.relaxation.prices, 0
            )
            offset = program.offset + prices @ np.where(prices, program.row_low, 0)
            program = replace(program, linear=program.linear - prices @ program.matrix, offset=offset)
            try:
                reduction = presolve(program.restricted(free, values), cliques=False)
            except Infeasible:
                return None
            if not reduction.program.size:
                return None
            program, values[free], free[free] = reduction.program, reduction.values, reduction.free
        program, structure = lay_out(program)
        slope = self.slope if free.all() else np.abs(program.linear).mean()
        return Core(free, values, program, structure, scale, (slope + scale) / program.units)

    def anneal(
        self,
        core: Core,
        settings: Settings,
        start: np.ndarray | None,
        seed: int,
        *,
        sweeps: int | None,
        seconds: float,
        target: float,
        stop: threading.Event,
    ) -> np.ndarray:
        """Return the best values of one anneal, which without ``sweeps`` is stretched over the seconds."""
        deadline, hot = (
            clock() + seconds,
            core.scale * _HEATS[settings.heat] * (1 if start is None else _REWARMING),
        )
        track = RowTrack(
            core.program,
            core.structure,
            (self.first_values() if start is None else start)[core.free],
            core.weights,
            seed,
            mix=list(MIXES)[settings.mix],
            rate=_RATES[settings.rate],
            stop=stop,
        )
        span = self.cooling.own_span() or Span.between(1 / hot, 1 / (_COOLING * hot))
        run_plan(track, Plan(self.cooling, span, sweeps, deadline=deadline, target=target, stop=self.rules))
        values = core.values.copy()
        values[core.free] = track.state.best
        return values
