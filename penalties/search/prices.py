"""The default search for any model: an augmented Lagrangian that starts from a relaxation.

Weights high enough to be safe freeze a sampler before the objective matters. So prices meet the objective's
pull, and weights are steered down to where only a few reads are feasible: that is where the best turn up.
"""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.offsets import find_offsets
from penalties.encoding.penalty_model import DefaultWork, PenaltyModel
from penalties.encoding.rows import OPEN
from penalties.search.cycles import Cycle
from penalties.search.feedback import Feedback, Proposal, Proposals, grown_sweeps
from penalties.search.focus import Focus, densities
from penalties.search.lagrangian import State, multipliers_of, penalty, temperatures
from penalties.search.scaling import Measured, ScaledRows
from penalties.search.steering import Steering


class _Anneals:
    """Sweeps grow each round, and fast where there is nothing to learn. They end warmer while reads agree."""

    FIRST_SWEEPS, GROWTH, TIME_SHARE, GROWTH_IF_PLAIN, TIME_SHARE_IF_PLAIN = 30, 1.02, 0.05, 1.4, 0.3
    FIRST_SWEEPS_IF_TINY = 120
    WANTED_DISTINCT, WARMING, WARM_AFTER_ROUNDS, WARMEST_IF_TINY = 0.8, 0.6, 2, 1.6


class _Restart:
    """A new cycle takes the best round's state, with weights times 4 and breadth times 2 to drawn powers."""

    WEIGHT_POWERS, BREADTH_POWERS, FIRST_BREADTH, LEAST_BREADTH = (-1, 0.7), (-0.7, 1.0), 3, 1.5
    BREADTH_POWERS_FOR_CHIP, LEAST_BREADTH_FOR_CHIP = (-1.5, 0.5), 1
    BREADTH_IF_INFEASIBLE = 1.6


# Below this effort, a round's time goes into learning and not into sampling.
_TINY = 100


def price_work(model: PenaltyModel) -> DefaultWork:
    """Return the work without a time limit. Rounds are short, unless there is nothing to learn."""
    if not len(model.compiled.objective.row) and not (model.squares.kind == OPEN).any():
        return DefaultWork(25, reads=32, sweeps=100, longest=min(200 * model.size, 3e7 / model.effort) + 400)
    if model.effort < _TINY:
        return DefaultWork(300, reads=64, sweeps=100, longest=400)
    return DefaultWork(int(np.clip(240_000 // model.effort, 120, 600)), reads=32, sweeps=100, longest=400)


def learn_prices(model: PenaltyModel, start: Multipliers) -> Proposals:
    """Propose prices and weights. If ``start`` has every weight, it is the first proposal."""
    search = _PriceSearch(model, start)
    if len(start) == len(model.places):
        search.note_best((yield start))
    while True:
        search.learn((yield search.proposal()))


class _Best(NamedTuple):
    """The state that drew the best sample most often, that sample, and the bits that were kept."""

    state: State
    bits: np.ndarray
    shaping: dict[str, np.ndarray]


class _PriceSearch:
    """Which bits are sampled, from where and for how long. `Steering` moves the prices and the weights."""

    def __init__(self, model: PenaltyModel, start: Multipliers) -> None:
        self.model, self.rows, self.offsets = model, ScaledRows(model), find_offsets(model.terms)
        # This only spreads the restarts. A run's seed acts through its samples.
        self.rng = np.random.default_rng(0)
        self.focus, self.cycle = Focus(model, model.shaped_terms(self.offsets)), Cycle()
        self.best: _Best | None = None
        self.best_cost, self.best_share, self.least_miss = np.inf, 0.0, np.inf
        self.rounds, self.stalled_rounds, self.warmth, self.on_chip = 0, 0, 0.0, False
        self._choose_bits(breadth := _Restart.FIRST_BREADTH)
        self.mean_bits, self.scales = densities(self.terms), self.focus.scales(self.terms)
        self.steering = Steering(self.rows, self.scales, self.focus.prices, start, breadth, model)
        #: With no objective and exact rows alone, every ground state is an answer.
        self.plain = not self.scales.coarse and not self.rows.open.any()

    def _choose_bits(self, breadth: float) -> None:
        self._shape(self.offsets | self.focus.shaping(breadth, self.best and self.best.bits, self.rng))

    def _shape(self, shaping: dict[str, np.ndarray]) -> None:
        self.shaping = shaping
        own = self.model.weighted(Multipliers(dict.fromkeys(self.rows.names, 0.0), shaping=self.shaping))
        self.terms, self.kept = own.terms, own.kept

    def proposal(self) -> Proposal:
        steering = self.steering
        own = penalty(self.rows, self.terms, steering.state, self.mean_bits, self.focus.linear)
        hot, cold = temperatures(self.rows, self.scales, own, steering.typical_weights(), steering.blame)
        warm, last = hot * (cold / hot) ** self.cycle.depth, cold * (hot / cold) ** self.warmth
        if self.warmth > 1:
            hot = warm = last
        multipliers = multipliers_of(self.rows, own, self.shaping, hot, min(warm, last))
        first = _Anneals.FIRST_SWEEPS_IF_TINY if self.model.effort < _TINY else _Anneals.FIRST_SWEEPS
        sweeps = grown_sweeps(first, _Anneals.GROWTH_IF_PLAIN if self.plain else _Anneals.GROWTH, self.rounds)
        share = _Anneals.TIME_SHARE_IF_PLAIN if self.plain else _Anneals.TIME_SHARE
        return Proposal(multipliers, sweeps, share, self.cycle.carried, 1 / warm)

    def note_best(self, feedback: Feedback) -> None:
        costs = np.where(feedback.judged.feasible, feedback.judged.costs, np.inf)
        lowest, share = costs.min(), float((costs == costs.min()).mean())
        self.stalled_rounds = 0 if lowest < self.best_cost else self.stalled_rounds + 1
        if lowest < np.inf and (lowest, -share) < (self.best_cost, -self.best_share):
            self.best_cost, self.best_share = lowest, share
            self.best = _Best(deepcopy(self.steering.state), feedback.bits[costs.argmin()], self.shaping)

    def learn(self, feedback: Feedback) -> None:
        if feedback.broken is not None and not self.on_chip:
            self._move_to_chip()
        self.note_best(feedback)
        bits, self.rounds = feedback.bits[:, self.kept], self.rounds + 1
        seen = self.rows.measure(self.terms, bits)
        self.mean_bits = seen.mean_bits
        self._warm_up(bits)
        self.steering.learn(seen, bool(feedback.judged.feasible.any()), weights_too=not self.plain)
        if self.plain or self.on_chip:
            return
        if feedback.carries:
            self._carry(feedback, bits, seen)
        if self.cycle.is_over(self.stalled_rounds, self.best is not None):
            self._restart()
            self.mean_bits = feedback.bits[:, self.kept].mean(axis=0)

    def _move_to_chip(self) -> None:
        """A chip's first call has the best round's multipliers. Its embedding then fixes the bits."""
        self.on_chip = True
        if self.best is not None:
            self.steering.state = deepcopy(self.best.state)
            self._shape(self.best.shaping)
        self.steering.resume_on_chip()

    def _warm_up(self, bits: np.ndarray) -> None:
        """End anneals warmer while reads agree: the penalty model's lowest state need not be the optimum."""
        if self.model.on_hardware and self.best is not None and self.cycle.number % 2:
            self.warmth = 0.0  # a chip ends as cold as it can, so some cycles look for what survives that
        elif self.stalled_rounds > _Anneals.WARM_AFTER_ROUNDS:
            alike = _Anneals.WANTED_DISTINCT - len({row.tobytes() for row in bits}) / len(bits)
            most = _Anneals.WARMEST_IF_TINY if self.model.effort < _TINY and not self.model.on_hardware else 1
            self.warmth = float(np.clip(self.warmth + _Anneals.WARMING * alike, 0, most))

    def _carry(self, feedback: Feedback, bits: np.ndarray, seen: Measured) -> None:
        """Rank reads by their cost, as if each violation were mended at its row's price and weight."""
        rows, terms, steering, prices = self.rows, self.terms, self.steering, self.steering.state.prices
        charges = steering.typical + rows.by_family(np.abs(prices) * ~rows.equal, steering.blame)
        priced = bits @ ((prices * rows.equal / rows.units) @ terms.matrix)
        costs = np.nan_to_num(feedback.judged.costs, posinf=0) + charges @ seen.misses + priced
        if (parents := self.cycle.carry(feedback.bits, costs)) is not None:
            values = terms.matrix @ parents[:, self.kept].mean(axis=0) + terms.constant
            steering.state.centres = values / rows.units
            if self.best is None and (miss := seen.misses.sum(axis=0).min()) < self.least_miss:
                self.least_miss, self.stalled_rounds = miss, 0

    def _restart(self) -> None:
        self.cycle, self.stalled_rounds, self.least_miss = Cycle(self.cycle.number + 1), 0, np.inf
        if self.best is None:
            self.steering.state.breadth *= _Restart.BREADTH_IF_INFEASIBLE
            self.steering.try_harder(afresh=self.cycle.number % 2 == 1)
        else:
            state = self.steering.state = deepcopy(self.best.state)
            state.weights *= 4 ** self.rng.uniform(*_Restart.WEIGHT_POWERS)
            powers, least = _Restart.BREADTH_POWERS, _Restart.LEAST_BREADTH
            if self.model.on_hardware or self.model.portable:  # these gain most from fewer bits
                powers, least = _Restart.BREADTH_POWERS_FOR_CHIP, _Restart.LEAST_BREADTH_FOR_CHIP
            state.breadth = max(least, state.breadth * 2 ** self.rng.uniform(*powers))
        self._choose_bits(self.steering.state.breadth)
