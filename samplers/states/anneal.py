"""`anneal`: simulated annealing over any states, given an energy and a move."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from samplers.models.samplesets import INTERRUPTED
from samplers.primitives.acceptance import Acceptance, acceptance_rule
from samplers.schedules import arguments
from samplers.schedules.cooling import Cooling
from samplers.schedules.loop import Outcome, Plan, run_plan
from samplers.schedules.stopping import StoppingRule
from samplers.schedules.temperatures import Span
from samplers.states.walkers import Landscape, State, Walkers
from samplers.support.checks import between, whole_number
from samplers.support.clock import clock
from samplers.support.threads import thread_count

DEFAULT_STEPS = 10_000
_LONGEST_SWEEP = 50
# The pilot that finds temperatures takes this share of all steps, within these limits.
_PILOT_SHARE, _LEAST_PILOT, _MOST_PILOT = 0.03, 40, 3000
_PILOTS = 4


@dataclass(frozen=True, eq=False)
class Annealed:
    """What `anneal` found.

    Attributes
    ----------
    states, energies
        Each track's best state, and its energy. `state` and `energy` are the best of those.
    num_steps, pilot_steps
        The moves that each track tried, and those that were tried in all to find temperatures.
    trace, paths
        With ``trace=True``: temperature, energies and acceptance, and each track's state, by sweep.
    """

    state: State
    energy: float
    states: list[State]
    energies: np.ndarray
    seed: int
    num_steps: int
    pilot_steps: int
    beta_range: tuple[float, float]
    stopped_by: str | None
    compiled: bool
    trace: dict[str, np.ndarray] | None = None
    paths: list[list[State]] | None = None

    def __repr__(self) -> str:
        return f"Annealed(energy={self.energy:.7g}, state={self.state!r}, {len(self.states)} tracks)"


class AnnealingInterrupted(KeyboardInterrupt):
    """Ctrl-C during `anneal`. ``result`` holds the best that was found until then."""

    def __init__(self, result: Annealed) -> None:
        super().__init__()
        self.result = result


def anneal(
    energy: Callable[..., float],
    move: Any,
    start: State,
    *,
    args: Sequence[object] = (),
    maximize: bool = False,
    num_tracks: int = 8,
    num_steps: int | None = None,
    contraction: float = 1.0,
    beta_range: Sequence[float] | None = None,
    cooling: Cooling | None = None,
    acceptance: str | Acceptance = "Metropolis",
    stop: StoppingRule | Sequence[StoppingRule] = (),
    time_limit: float | None = None,
    target_energy: float | None = None,
    restart: bool = False,
    trace: bool = False,
    seed: int | None = None,
    num_threads: int | None = None,
) -> Annealed:
    """Minimise ``energy(state, *args)`` over states of any kind.

    Parameters
    ----------
    energy
        Returns a number. Infinity of either sign rules a state out.
    move
        A ready-made move, or a function of ``(state)``, ``(state, rng)`` or ``(state, rng, step)``.
        It gets a copy, and changes that or returns a new state. ``rng`` is the track's own NumPy
        generator. If ``energy`` and ``move`` are numba functions or ready-made, the loop is compiled.
    start
        A state, or a function that draws one from a generator.
    num_tracks, num_steps
        Independent walks, and the moves that each tries: 10,000, or as many as fill ``time_limit``.
        Cooling and stopping rules count sweeps, of a hundredth of the steps and 50 at most.
    contraction
        ``step`` is 1 at the first temperature, and shrinks with it to this at the last.
    beta_range
        First and last inverse temperature. By default a short pilot run finds them.
    cooling, acceptance, stop, time_limit, target_energy, trace
        As for `MetropolisSampler`. When maximising, rules in ``stop`` see minus the energy.
    restart
        Put every track in the state of the best one after each sweep.
    seed, num_threads
        Only the compiled loop uses threads. The answer does not depend on their number.
    """
    started, seed = clock(), arguments.read_seed(seed)
    deadline, sign = arguments.read_deadline(started, time_limit), -1.0 if maximize else 1.0
    target = arguments.read_target(target_energy)
    if contraction != 1:
        between("contraction", contraction, 0, 1)
    if num_steps is not None:
        whole_number("num_steps", num_steps)
    *rngs, pilot_rng = np.random.default_rng(seed).spawn(whole_number("num_tracks", num_tracks) + 1)
    starts = [start(rng) if callable(start) else start for rng in rngs]
    landscape = Landscape(energy, move, starts[0], tuple(args), sign)
    starts = [landscape.adopt(state) for state in starts]

    curve, planned = arguments.read_cooling("auto", None, cooling), num_steps or DEFAULT_STEPS
    pilot = _Pilot(landscape, pilot_rng, (3 * started + deadline) / 4)
    budget = int(np.clip(_PILOT_SHARE * planned * num_tracks, _LEAST_PILOT, _MOST_PILOT))
    span = arguments.read_span(lambda: pilot.span(starts, budget, contraction), curve, beta_range)
    own_length = curve.own_length(span)
    size = int(np.clip(planned // 100, 1, _LONGEST_SWEEP))
    nanoseconds = pilot.nanoseconds(starts[0])
    if time_limit is not None:  # the clock is read between sweeps
        size = int(np.clip(2e7 / (nanoseconds * num_tracks), 1, size))
    if own_length is not None and own_length < math.inf:
        size, length = math.ceil(planned / own_length), own_length
        planned = size * int(own_length)
    else:
        length = own_length if own_length and num_steps is None else math.ceil(planned / size)
    stretched = num_steps is None and own_length is None and time_limit is not None
    plan = Plan(
        curve,
        span,
        None if stretched else length,
        started=started,
        deadline=deadline,
        target=None if target is None else sign * target,
        stop=arguments.read_stopping_rules(stop),
        restart=restart,
        trace=trace,
        until_cold=own_length == math.inf,
    )
    walkers = Walkers(
        landscape,
        starts,
        rngs,
        acceptance_rule(acceptance).code,
        lambda betas: contraction ** _coldness(span, betas),
        math.inf if stretched or length == math.inf else planned,
        trace,
        size=size,
        # Where a run stops on its target follows from this figure, so no clock may go into it then.
        nanoseconds=size * (nanoseconds if target is None or time_limit else 1000),
        seed=seed,
        threads=thread_count(num_threads) if landscape.compiled else 1,
    )
    try:
        outcome = run_plan(walkers, plan)
    except KeyboardInterrupt:
        outcome = Outcome(0, INTERRUPTED, None)
    for column in ("mean_energy", "best_energy") if outcome.trace else ():
        (outcome.trace or {})[column] *= sign
    levels, states = walkers.energies(best=True), [states[1] for states in walkers.states]
    result = Annealed(
        states[int(levels.argmin())], sign * float(levels.min()), states, sign * levels, seed,
        walkers.steps, pilot.steps, (span.first, span.last), outcome.stopped_by, landscape.compiled,
        outcome.trace, walkers.paths,
    )  # fmt: skip
    if outcome.stopped_by == INTERRUPTED:
        raise AnnealingInterrupted(result)
    return result


def _coldness(span: Span, betas: np.ndarray) -> np.ndarray:
    """Place inverse temperatures between the span's first, 0, and its last, 1."""
    if not 0 < span.first < span.last < math.inf:
        return np.zeros(len(betas))
    return np.log(betas.clip(span.first, span.last) / span.first) / math.log(span.last / span.first)


class _Pilot:
    """Short trial walks, which measure what moves cost. No track starts from where they end."""

    def __init__(self, landscape: Landscape, rng: np.random.Generator, deadline: float) -> None:
        self.landscape, self.rng, self.deadline, self.steps = landscape, rng, deadline, 0

    def _try(
        self, state: State, level: float, limit: float, step: float, count: int = 1
    ) -> tuple[State, float]:
        self.steps += count
        states = tuple(self.landscape.keep(None, state) for _ in range(3))
        states, levels, _ = self.landscape.run(
            states, (level, level), np.full(count, limit), np.full(count, step), self.rng
        )
        return states[0], levels[0]

    def nanoseconds(self, state: State) -> float:
        """Time a move."""
        level, count = self.landscape.begin(state)[1][0], 1
        self._try(state, level, 0.0, 1.0, 0)
        began = clock()
        self._try(state, level, 0.0, 1.0, count)
        return max(1e9 * (clock() - began) / count - 20_000 * self.landscape.compiled, 50.0)

    def span(self, starts: Sequence[State], budget: int, contraction: float) -> Span:
        """Cool linearly from where walks are free, and then quickly to where they are frozen."""
        loose, uphill, last_uphill = list[float](), list[float](), list[float]()
        probes = int(np.clip(budget // (8 * _PILOTS), 3, 25))
        for state in list(starts[:_PILOTS]) * (_PILOTS // len(starts[:_PILOTS])):
            level = self.landscape.begin(state)[1][0]
            for _ in range(probes):
                loose.append(abs(self._try(state, level, math.inf, 1.0)[1] - level))
                if clock() >= self.deadline:
                    break
            if clock() >= self.deadline:
                break
            state, level = self._try(state, level, 0.0, 1.0, max(1, budget // _PILOTS - 3 * probes))
            for costs, step in ((uphill, 1.0), (last_uphill, contraction)):
                costs += [self._try(state, level, math.inf, step)[1] - level for _ in range(probes)]
        seen = [
            np.array([cost for cost in costs if 0 < cost < math.inf])
            for costs in (loose, uphill, last_uphill)
        ]
        if not sum(map(len, seen)):
            return Span.between(1.0, 1000.0)  # no move was seen to cost anything
        free, settled, last = (costs if len(costs) else np.concatenate(seen) for costs in seen)
        # With many parts, a state has many cheap moves beside the typical one, and melts sooner.
        parts = max(
            1, getattr(starts[0], "size", 0) or (len(starts[0]) if hasattr(starts[0], "__len__") else 1)
        )
        hot = max(3 * float(free.mean()) / math.sqrt(parts), float(np.quantile(settled, 0.1)))
        cold = min(hot / 100, float(last.min()) / 5)
        temperatures = np.append(hot * np.linspace(1, 0.15, 6), cold)
        return Span(np.append(np.linspace(0, 0.8, 6), 1), 1 / temperatures)
