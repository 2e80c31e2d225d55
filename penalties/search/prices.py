"""The default search for any model: an augmented Lagrangian that starts from a relaxation.

Weights high enough to be safe freeze a sampler before the objective matters. So prices meet the objective's
pull, and weights are steered down to where only a few reads are feasible: that is where the best turn up.
docs/mathematics.md states each rule.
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


class _Weights:
    """Factors on a family's weight. The first weight and the limits are in the objective's fine scale."""

    FIRST, LIMITS, SETTLING_ROUNDS, WANTED_FEASIBLE = 0.3, (1e-4, 1e12), 3, 0.05
    LEAST_WHILE_INFEASIBLE, WANTED_IF_PORTABLE = 0.02, 0.1
    EASE, EASE_IF_MARGIN, EASE_IF_STIFF, STIFF_ABOVE_FEASIBLE = 0.9, 0.95, 0.8, 0.7
    RAISE, RAISE_PER_INFEASIBLE_ROUND, RAISE_AT_MOST, RAISE_IF_MARGIN = 1.15, 0.02, 1.5, 1.05
    FAILING_BELOW, HOLDING_ABOVE, FAMILIES_EASED_FULLY = 0.5, 0.9, 4
    ROW_DECAY, ROW_RAISE, ROW_LEAST, OPEN_ROW_LEAST, ROW_MOST, BLAME_DECAY = 0.97, 1.5, 0.1, 0.03, 10, 0.8


class _Steps:
    """A price's step size, in the fine scale at first. It is never less than a share of the row's weight."""

    FIRST, SHRINK, GROW, GROW_ABOVE_ERROR, LEAST_OF_WEIGHT = 0.3, 0.6, 1.3, 0.3, 0.1
    ON_CHIP_OF_WEIGHT = 0.5


class _Margin:
    """In standard deviations. A row that broke lately counts as having at least the least spread."""

    FIRST, LIMITS, STEP, LEAST_SPREAD, LATELY, SETTLED_BELOW_ERROR = 0.6, (0.3, 2), 0.1, 0.3, 0.05, 0.3


class _Anneals:
    """Sweeps grow each round, and fast where there is nothing to learn. They end warmer while reads agree."""

    FIRST_SWEEPS, GROWTH, TIME_SHARE, GROWTH_IF_PLAIN, TIME_SHARE_IF_PLAIN = 30, 1.02, 0.05, 1.4, 0.3
    WANTED_DISTINCT, WARMING, WARM_AFTER_ROUNDS, WARMEST_IF_TINY = 0.8, 0.6, 2, 1.6


class _Restart:
    """A new cycle takes the best round's state, with weights times 4 and breadth times 2 to drawn powers."""

    WEIGHT_POWERS, BREADTH_POWERS, FIRST_BREADTH, LEAST_BREADTH = (-1, 0.7), (-0.7, 1.0), 3, 1.5
    BREADTH_POWERS_FOR_CHIP, LEAST_BREADTH_FOR_CHIP = (-1.5, 0.5), 1
    BREADTH_IF_INFEASIBLE, CEILING_IF_INFEASIBLE = 1.6, 4


# Below this effort, a round's time goes into learning and not into sampling.
_TINY = 100


def price_work(model: PenaltyModel) -> DefaultWork:
    """Return the work without a time limit. Rounds are short, unless there is nothing to learn."""
    if not len(model.compiled.objective.row) and not (model.squares.kind == OPEN).any():
        return DefaultWork(25, reads=32, sweeps=100, longest=min(200 * model.size, 3e7 / model.effort) + 400)
    rounds, reads = int(np.clip(240_000 // model.effort, 120, 300)), 64 if model.effort < _TINY else 32
    return DefaultWork(rounds, reads, sweeps=100, longest=400)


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
    def __init__(self, model: PenaltyModel, start: Multipliers) -> None:
        self.model, self.rows, self.offsets = model, ScaledRows(model), find_offsets(model.terms)
        self.rng = np.random.default_rng(
            0
        )  # only spreads the restarts; a run's seed acts through its samples
        self.focus, self.cycle = Focus(model, model.shaped_terms(self.offsets)), Cycle()
        self.best_cost, self.least_miss, self.warmth, self.ceiling = np.inf, np.inf, 0.0, 1.0
        self.best: _Best | None = None
        self.best_share, self.on_chip = 0.0, False
        self.rounds = self.stalled_rounds = self.infeasible_rounds = 0
        self._choose_bits(_Restart.FIRST_BREADTH)
        self.mean_bits, self.scales = densities(self.terms), self.focus.scales(self.terms)
        self.state = self._first_state(start)
        self.steps = np.full(len(self.rows.units), _Steps.FIRST * self.scales.fine)
        self.errors, self.blame = np.zeros(len(self.steps)), np.full(len(self.steps), 1e-9)
        #: With no objective and exact rows alone, every ground state is an answer.
        self.plain = not self.scales.coarse and not self.rows.open.any()

    def _first_state(self, start: Multipliers) -> State:
        rows = self.rows
        weights, prices = (
            np.full(len(rows.places), _Weights.FIRST * self.scales.fine),
            self.focus.prices * rows.units,
        )
        for family, (name, place) in enumerate(rows.places.items()):
            given = (start.weights.get(name, 0) + start.extra_weights.get(name, 0)) * rows.units[place] ** 2
            if given.any():
                weights[family] = np.median(given[given > 0])
            if name in start.prices:
                prices[place] = start.prices[name] * rows.units[place]
        prices[rows.open] = prices[rows.open].clip(0)
        return State(
            weights, np.ones(len(prices)), prices, rows.edges.copy(), _Margin.FIRST, _Restart.FIRST_BREADTH
        )

    def _choose_bits(self, breadth: float) -> None:
        self._shape(self.offsets | self.focus.shaping(breadth, self.best and self.best.bits, self.rng))

    def _shape(self, shaping: dict[str, np.ndarray]) -> None:
        self.shaping = shaping
        own = self.model.weighted(Multipliers(dict.fromkeys(self.rows.names, 0.0), shaping=self.shaping))
        self.terms, self.kept = own.terms, own.kept

    @property
    def _row_weights(self) -> np.ndarray:
        return self.state.weights[self.rows.family] * self.state.row_factors

    def proposal(self) -> Proposal:
        own = penalty(self.rows, self.terms, self.state, self.mean_bits, self.focus.linear)
        self.typical = np.exp(self.rows.by_family(np.log(self._row_weights), self.blame))
        hot, cold = temperatures(self.rows, self.scales, own, self.typical, self.blame)
        warm, last = hot * (cold / hot) ** self.cycle.depth, cold * (hot / cold) ** self.warmth
        if self.warmth > 1:
            hot = warm = last
        multipliers = multipliers_of(self.rows, own, self.shaping, hot, min(warm, last))
        growth = _Anneals.GROWTH_IF_PLAIN if self.plain else _Anneals.GROWTH
        sweeps = grown_sweeps(
            _Anneals.FIRST_SWEEPS * (4 if self.model.effort < _TINY else 1), growth, self.rounds
        )
        share = _Anneals.TIME_SHARE_IF_PLAIN if self.plain else _Anneals.TIME_SHARE
        return Proposal(multipliers, sweeps, share, self.cycle.carried, 1 / warm)

    def note_best(self, feedback: Feedback) -> None:
        costs = np.where(feedback.judged.feasible, feedback.judged.costs, np.inf)
        self.stalled_rounds += 1
        self.infeasible_rounds = self.infeasible_rounds + 1 if costs.min() == np.inf else 0
        if improved := costs.min() < self.best_cost:
            self.best_cost, self.stalled_rounds = costs.min(), 0
        share = float((costs == costs.min()).mean())
        if improved or (costs.min() == self.best_cost < np.inf and share > self.best_share):
            self.best_share, self.best = (
                share,
                _Best(deepcopy(self.state), feedback.bits[costs.argmin()], self.shaping),
            )

    def learn(self, feedback: Feedback) -> None:
        if feedback.broken is not None and not self.on_chip:
            self._move_to_chip()
        self.note_best(feedback)
        bits, self.rounds = feedback.bits[:, self.kept], self.rounds + 1
        seen, self.mean_bits = self.rows.measure(self.terms, bits), bits.mean(axis=0)
        self.blame = _Weights.BLAME_DECAY * self.blame + seen.broken + 1e-9
        if self.model.on_hardware and self.best is not None and self.cycle.number % 2:
            self.warmth = 0.0  # a chip ends as cold as it can, so some cycles look for what survives that
        elif self.stalled_rounds > _Anneals.WARM_AFTER_ROUNDS:
            self._warm_up(bits)
        self._step_prices(seen)
        self.state.centres = (self.state.centres + seen.mean) / 2
        if self.rounds > _Weights.SETTLING_ROUNDS and not self.plain:
            self._shift_row_weights(seen)
            self._steer_weights(seen)
        if feedback.carries and not self.plain:
            self._carry(feedback, bits, seen)
        if self.cycle.is_over(self.stalled_rounds, self.best is not None) and not (
            self.plain or self.on_chip
        ):
            self._restart()
            self.mean_bits = feedback.bits[:, self.kept].mean(axis=0)

    def _move_to_chip(self) -> None:
        """A chip's first call has the best round's multipliers. Its embedding then fixes the bits."""
        self.on_chip, self.errors, self.infeasible_rounds = True, 0 * self.errors, 0
        if self.best is not None:
            self.state = deepcopy(self.best.state)
            self._shape(self.best.shaping)
        self.steps = _Steps.ON_CHIP_OF_WEIGHT * self._row_weights

    def _warm_up(self, bits: np.ndarray) -> None:
        """End anneals warmer while reads agree: the penalty model's lowest state need not be the optimum."""
        distinct = len({row.tobytes() for row in bits}) / len(bits)
        most = _Anneals.WARMEST_IF_TINY if self.model.effort < _TINY else 1
        self.warmth = float(
            np.clip(self.warmth + _Anneals.WARMING * (_Anneals.WANTED_DISTINCT - distinct), 0, most)
        )

    def _subgradient(self, seen: Measured) -> np.ndarray:
        """Return ``mean(g)`` for an equality, and ``mean(g) + margin * std(g)`` for an inequality."""
        rows, state = self.rows, self.state
        spreads = np.maximum(seen.spread, _Margin.LEAST_SPREAD * (self.blame > _Margin.LATELY))
        errors = seen.mean + rows.open * state.margin * spreads
        # A row that most reads miss by a hair is as far from its price as one that they miss by a term.
        errors = np.where(rows.open & (seen.broken > 0.5), np.maximum(errors, seen.broken - 0.5), errors)
        errors = np.where(rows.open & (seen.broken == 0), np.minimum(errors, 0), errors)
        errors[rows.paired | (rows.open & (state.prices <= 0) & (errors < 0)) | (self.terms.lengths == 0)] = 0
        return errors

    def _step_prices(self, seen: Measured) -> None:
        """As in Rprop, a step grows while its price stays far off, and shrinks on overshoot."""
        rows, state, weights = self.rows, self.state, self._row_weights
        previous, self.errors = self.errors, self._subgradient(seen)
        far_off = (self.errors * previous > 0) & (np.abs(self.errors) > _Steps.GROW_ABOVE_ERROR)
        factors = np.where(self.errors * previous < 0, _Steps.SHRINK, np.where(far_off, _Steps.GROW, 1))
        self.steps = (self.steps * factors).clip(_Steps.LEAST_OF_WEIGHT * weights, 1e12 * self.scales.fine)
        far_inside = 2 * weights * (self.errors + 1).clip(None, 0) * rows.open
        prices = state.prices + self.steps * self.errors.clip(-1, 1) + far_inside
        prices[rows.open] = prices[rows.open].clip(0)
        if rows.open.any() and self.terms.one_hot.any():
            # What inequalities now charge a one-hot row's bits, its own price pays back.
            charges = ((prices - state.prices) * rows.open / rows.units) @ self.terms.matrix
            crossings = (self.terms.one_hot / rows.units**2) @ self.terms.squared
            prices -= rows.over_one_hot(self.terms, charges / crossings.clip(1), self.mean_bits)
        state.prices = prices

    def _shift_row_weights(self, seen: Measured) -> None:
        """Within each family, move weight to the rows that keep breaking."""
        rows = self.rows
        factors = _Weights.ROW_DECAY * self.state.row_factors * (1 + _Weights.ROW_RAISE * seen.broken)
        least = np.where(rows.open, _Weights.OPEN_ROW_LEAST, _Weights.ROW_LEAST)
        factors = factors.clip(least, _Weights.ROW_MOST * self.ceiling)
        self.state.row_factors = (
            factors / rows.by_family(factors, (self.terms.lengths > 0) + 1e-9)[rows.family]
        )

    def _steer_weights(self, seen: Measured) -> None:
        feasible = (seen.misses == 0).all(axis=0).mean()
        weights, (least, most) = self.state.weights, np.multiply(_Weights.LIMITS, self.scales.fine)
        if feasible >= (_Weights.WANTED_IF_PORTABLE if self.model.portable else _Weights.WANTED_FEASIBLE):
            weights = weights * self._easing(feasible)
        else:  # a family that holds only because others fail must not lose all its weight
            floors = np.minimum(weights, _Weights.LEAST_WHILE_INFEASIBLE * self.scales.fine)
            weights = np.maximum(weights * self._raising(seen), floors)
        self.state.weights = weights.clip(least, most)

    def _easing(self, feasible: float) -> np.ndarray:
        """While enough reads are feasible, give up margin and weight."""
        has_margin = self.rows.open_families & (self.state.margin > _Margin.LIMITS[0])
        self.state.margin = max(min(_Margin.LIMITS[0], self.state.margin), self.state.margin - _Margin.STEP)
        factors = np.where(has_margin, _Weights.EASE_IF_MARGIN, _Weights.EASE)
        return factors.clip(None, _Weights.EASE_IF_STIFF if feasible > _Weights.STIFF_ABOVE_FEASIBLE else 1)

    def _raising(self, seen: Measured) -> np.ndarray:
        """Raise the failing families' weights, but an inequality's margin first. Ease those that hold."""
        rows, holds = self.rows, (seen.misses == 0).mean(axis=1)
        # Among many families, easing each that holds would break one for every one that is mended.
        ease = _Weights.EASE ** min(1, _Weights.FAMILIES_EASED_FULLY / len(holds))
        rise = _Weights.RAISE + _Weights.RAISE_PER_INFEASIBLE_ROUND * self.infeasible_rounds
        failing = holds <= max(holds.min(), _Weights.FAILING_BELOW)
        factors = np.where(
            failing, min(rise, _Weights.RAISE_AT_MOST), np.where(holds > _Weights.HOLDING_ABOVE, ease, 1)
        )
        if (failing & rows.open_families).any() and self.state.margin < _Margin.LIMITS[1]:
            factors[failing & rows.open_families] = _Weights.RAISE_IF_MARGIN
            blame, spreads = self.blame * rows.open, seen.spread.clip(_Margin.LEAST_SPREAD)
            # While prices still lag behind the margin, more of it would only overshoot.
            self.state.margin += _Margin.STEP * (
                blame @ self.errors < _Margin.SETTLED_BELOW_ERROR * blame @ spreads
            )
        # A violation that outweighs the objective already is the sampler's failure, not the weight's.
        misses = seen.misses.mean(axis=1) / np.bincount(rows.family, seen.broken).clip(1e-9)
        charged = self.typical * np.where(rows.open_families, 1, misses.clip(None, 1) ** 2)
        factors[failing & (charged > self.ceiling * (self.scales.coarse or np.inf))] = 1
        return factors

    def _carry(self, feedback: Feedback, bits: np.ndarray, seen: Measured) -> None:
        """Rank reads by their cost, as if each violation were mended at its row's price and weight."""
        rows, prices = self.rows, self.state.prices
        charges = self.typical + rows.by_family(np.abs(prices) * ~rows.equal, self.blame)
        priced = bits @ ((prices * rows.equal / rows.units) @ self.terms.matrix)
        costs = np.nan_to_num(feedback.judged.costs, posinf=0) + charges @ seen.misses + priced
        if (parents := self.cycle.carry(feedback.bits, costs)) is not None:
            self.state.centres = (
                self.terms.matrix @ parents[:, self.kept].mean(axis=0) + self.terms.constant
            ) / rows.units
            if self.best is None and (miss := seen.misses.sum(axis=0).min()) < self.least_miss:
                self.least_miss, self.stalled_rounds = miss, 0

    def _restart(self) -> None:
        state, self.cycle = self.state, Cycle(self.cycle.number + 1)
        self.stalled_rounds, self.least_miss = 0, np.inf
        if self.best is None:
            state.breadth *= _Restart.BREADTH_IF_INFEASIBLE
            self.ceiling = min(self.ceiling * _Restart.CEILING_IF_INFEASIBLE, 1e12)
            if self.cycle.number % 2:  # rows may be so tight that no margin can be kept on all of them
                state.margin, state.prices = (
                    0.0,
                    np.where(self.rows.paired, state.prices, self.focus.prices * self.rows.units),
                )
                self.steps = np.minimum(self.steps, self._row_weights)
        else:
            state = self.state = deepcopy(self.best.state)
            state.weights *= 4 ** self.rng.uniform(*_Restart.WEIGHT_POWERS)
            powers, least = _Restart.BREADTH_POWERS, _Restart.LEAST_BREADTH
            if self.model.on_hardware or self.model.portable:  # these gain most from fewer bits
                powers, least = _Restart.BREADTH_POWERS_FOR_CHIP, _Restart.LEAST_BREADTH_FOR_CHIP
            state.breadth = max(least, state.breadth * 2 ** self.rng.uniform(*powers))
        self._choose_bits(state.breadth)
