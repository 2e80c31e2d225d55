"""Single anneals of a program, each on a core of its variables and with settings of its own."""

import math
import threading
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from penalties.presolve.reductions import Infeasible, presolve
from penalties.presolve.relaxation import relax
from qubo_place.core.errors import as_input_errors
from qubo_place.problems.model import RowSearchOptions
from qubo_place.problems.model.packing import is_packing, packing_bqm
from qubo_place.problems.model.settings import CORE_SIZES, HEATS, RATES, WHOLE, Settings
from samplers.annealers.metropolis import MetropolisSampler
from samplers.constrained.layout import Structure, lay_out
from samplers.constrained.program import Program
from samplers.constrained.state import WEIGHT, WEIGHT_SCALE
from samplers.constrained.tracks import MIXES, SWEEP_WORK, RowTrack
from samplers.schedules.arguments import read_cooling, read_stopping_rules
from samplers.schedules.loop import Plan, run_plan
from samplers.schedules.stopping import Cancelled
from samplers.schedules.temperatures import Span
from samplers.support.clock import clock

# An anneal cools by this factor, and one from the best solution starts this much cooler.
_COOLING, _REWARMING = 0.12, 0.5
# On the lane kernel, a setting's rate picks the factor. Its sweep takes so many nanoseconds a bit and a pair.
_LANES, _LANE_COOLINGS, _A_BIT, _A_PAIR = 16, (0.45, 0.28, 0.15), 10, 0.2


class Length(NamedTuple):
    """Without ``sweeps``, an anneal is stretched over the seconds."""

    sweeps: int | None
    seconds: float
    target: float


class Core(NamedTuple):
    """A part of a program, laid out, with its unit of temperature and its rows' first weights."""

    free: np.ndarray
    values: np.ndarray
    program: Program
    structure: Structure
    scale: float
    weights: np.ndarray


def _with_whole_shares(program: Program) -> Program:
    """Make bits of continuous shares that add up to one, as a client's from each depot do. Few are split."""
    matrix, rows = program.matrix, program.entry_rows
    is_share = (program.low == 0) & (program.high >= 1)
    fits = is_share[matrix.indices] & (matrix.data == program.row_high[rows])
    whole = program.plain_rows & (program.row_low == program.row_high) & (program.sum_by_row(~fits) == 0)
    shares = (np.bincount(matrix.indices[whole[rows]], minlength=program.size) > 0) & ~program.integral
    if not shares.any():
        return program
    return replace(program, integral=program.integral | shares, high=np.where(shares, 1.0, program.high))


class Annealer:
    """Holds a program's relaxation and cores. Its anneals may run on several threads."""

    def __init__(
        self, program: Program, options: RowSearchOptions, deadline: float, stop: threading.Event
    ) -> None:
        self.program, self.options, self._cores = (
            program,
            options,
            dict[tuple[int, bool, bytes], Core | None](),
        )
        with as_input_errors():
            self.cooling = read_cooling("auto", None, options.cooling)
            self.rules = (*read_stopping_rules(options.stop), Cancelled(stop))
        self.relaxation = None
        if program.is_linear and program.matrix.nnz and (program.linear.any() or program.soft.any()):
            self.relaxation = relax(program, deadline)
        self.slope, self.unsplit = program.typical_slope(), _with_whole_shares(program)
        self.bqm = packing_bqm(program, self.slope / 4) if is_packing(program) else None

    def compile(self) -> None:
        """Call the kernels once, since the clock discounts compilation on this thread only."""
        one = self.program.with_rows(np.zeros(0, int)).restricted(
            np.arange(self.program.size) == 0, np.zeros(self.program.size)
        )
        RowTrack(*lay_out(one), np.zeros(1), np.zeros(0), 0).advance(np.zeros(0))
        if self.bqm is not None:
            self._on_lanes(self.slope, _COOLING, None, 0, Length(1, math.inf, -math.inf))

    def first_values(self) -> np.ndarray:
        x = np.zeros(self.program.size) if self.relaxation is None else self.relaxation.x
        return np.where(self.program.integral, np.rint(x), x).clip(self.program.low, self.program.high)

    def core(self, size: int, known: np.ndarray | None, unsplit: bool = False) -> Core:
        """Return the least core from this size on that holds the ``known`` values, and may be feasible."""
        program, relaxed = self.unsplit if unsplit else self.program, self.relaxation
        free, values, scale = np.ones(program.size, bool), self.first_values(), self.slope / 10
        if relaxed is not None and size < WHOLE:
            costs, values = (
                np.abs(relaxed.reduced_costs),
                np.where(relaxed.reduced_costs > 0, program.low, program.high),
            )
            undecided = np.abs(relaxed.x - values) > 0.02
            count = CORE_SIZES[size] * max(undecided.sum(), (costs <= 1e-3 * np.median(costs)).sum(), 10)
            if count >= program.size:
                return self.core(WHOLE, None, unsplit)
            highest = float(np.partition(costs, int(count))[int(count)])
            free, scale = (costs <= highest) | undecided | ~program.binary, max(highest, self.slope / 1000)
            free |= known is not None and known != values
        key = size if relaxed else WHOLE, unsplit, np.packbits(free).tobytes()
        if key not in self._cores:
            if len(self._cores) > 3 * len(CORE_SIZES):
                self._cores = {own: core for own, core in self._cores.items() if own[0] == WHOLE}
            self._cores[key] = self._laid_out(program, free, values, scale)
        return self._cores[key] or self.core(size + 1, known, unsplit)

    def part(self, free: np.ndarray, values: np.ndarray) -> Core | None:
        """Return these variables as a core, unless the others' values leave nothing to anneal."""
        return self._laid_out(self.program, free, values, self.slope / 10)

    def _laid_out(self, program: Program, free: np.ndarray, values: np.ndarray, scale: float) -> Core | None:
        values, free = np.where(free, 0, values), free.copy()
        if not free.all():
            if self.relaxation is not None:
                # The equalities' prices change no feasible state's cost, and let the weights be small.
                prices = self.relaxation.prices * ((program.row_low == program.row_high) & program.plain_rows)
                offset = program.offset + prices @ np.where(prices, program.row_low, 0)
                program = replace(program, linear=program.linear - prices @ program.matrix, offset=offset)
            try:
                reduction = presolve(program.restricted(free, values), thorough=False)
            except Infeasible:
                return None
            if not reduction.program.size:
                return None
            program, values[free], free[free] = reduction.program, reduction.values, reduction.free
        program, structure = lay_out(program)
        slope = self.slope if free.all() else np.abs(program.linear).mean()
        return Core(free, values, program, structure, scale, (slope + scale) / program.units)

    def anneal(
        self, core: Core, settings: Settings, start: np.ndarray | None, seed: int, length: Length
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the best values of one anneal, and the rows' last weights."""
        hot = core.scale * HEATS[settings.heat] * (1 if start is None else _REWARMING)
        if settings.lanes:
            return self._on_lanes(hot, _LANE_COOLINGS[settings.rate], start, seed, length), core.weights
        deadline = clock() + length.seconds
        first = (self.first_values() if start is None else start)[core.free]
        track = RowTrack(
            core.program,
            core.structure,
            np.where(core.program.integral, np.rint(first), first),
            core.weights,
            seed,
            mix=list(MIXES)[settings.mix],
            rate=RATES[settings.rate],
        )
        span = self.cooling.own_span() or Span.between(1 / hot, 1 / (_COOLING * hot))
        run_plan(
            track,
            Plan(self.cooling, span, length.sweeps, deadline=deadline, target=length.target, stop=self.rules),
        )
        values = core.values.copy()
        values[core.free] = track.state.best
        return values, track.state.rows[:, WEIGHT] * track.state.figures[WEIGHT_SCALE]

    def _on_lanes(
        self, hot: float, cooling: float, start: np.ndarray | None, seed: int, length: Length
    ) -> np.ndarray:
        assert self.bqm is not None
        nanoseconds = _A_BIT * self.bqm.num_variables + _A_PAIR * self.bqm.num_interactions + 200
        given = self.options.cooling
        # Without rows, the sampler's own temperatures suit.
        fitted = len(self.program.soft) and not (given and given.own_span())
        drawn = MetropolisSampler().sample(
            self.bqm,
            beta_range=(1 / hot, 1 / (cooling * hot)) if fitted else None,
            num_reads=_LANES,
            num_sweeps=length.sweeps
            and (self.options.num_sweeps or math.ceil(length.sweeps * 2 * SWEEP_WORK / nanoseconds)),
            seed=seed,
            initial_states=None if start is None else start.astype(np.int8)[None],
            initial_states_generator="random" if start is None else "tile",
            time_limit=None if length.seconds == math.inf else max(length.seconds, 1e-3),
            target_energy=None if length.target == -math.inf else length.target,
            num_threads=1,
            cooling=given,
            stop=self.rules,
            descend=True,
        )
        return min(drawn.record.sample.astype(np.float64), key=self.program.judge)
