"""How the price search moves prices and weights after each round. docs/mathematics.md states each rule."""

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.focus import Scales
from penalties.search.lagrangian import State
from penalties.search.scaling import Measured, ScaledRows


class _Weights:
    """Factors on a family's weight. The first weight and the limits are in the objective's fine scale."""

    FIRST, LEAST, LEAST_FOR_CHIP, MOST, SETTLING_ROUNDS, WANTED_FEASIBLE = 0.3, 1e-4, 0.06, 1e12, 3, 0.05
    CEILING_IF_INFEASIBLE = 4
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


class Steering:
    """A `State`, and the memory that its updates need. ``blame`` is how often each row broke lately."""

    def __init__(
        self,
        rows: ScaledRows,
        scales: Scales,
        prices: np.ndarray,
        start: Multipliers,
        breadth: float,
        model: PenaltyModel,
    ) -> None:
        self.rows, self.scales, self._first_prices = rows, scales, prices * rows.units
        self.state, self.blame = self._first_state(start, breadth), np.full(len(prices), 1e-9)
        self._steps, self._errors = np.full(len(prices), _Steps.FIRST * scales.fine), np.zeros(len(prices))
        self._wanted_feasible = _Weights.WANTED_IF_PORTABLE if model.portable else _Weights.WANTED_FEASIBLE
        # Without weight, only a warm end tells solutions apart, and a chip ends cold.
        self._least_weight = scales.fine * (_Weights.LEAST_FOR_CHIP if model.on_hardware else _Weights.LEAST)
        self._ceiling, self._rounds, self._infeasible_rounds = 1.0, 0, 0
        self.typical = self.typical_weights()

    def _first_state(self, start: Multipliers, breadth: float) -> State:
        rows = self.rows
        weights, prices = (
            np.full(len(rows.places), _Weights.FIRST * self.scales.fine),
            self._first_prices.copy(),
        )
        for family, (name, place) in enumerate(rows.places.items()):
            given = (start.weights.get(name, 0) + start.extra_weights.get(name, 0)) * rows.units[place] ** 2
            if given.any():
                weights[family] = np.median(given[given > 0])
            if name in start.prices:
                prices[place] = start.prices[name] * rows.units[place]
        prices[rows.open] = prices[rows.open].clip(0)
        return State(weights, np.ones(len(prices)), prices, rows.edges.copy(), _Margin.FIRST, breadth)

    @property
    def _row_weights(self) -> np.ndarray:
        return self.state.weights[self.rows.family] * self.state.row_factors

    def typical_weights(self) -> np.ndarray:
        """Return each family's weight on the rows that tend to break, and keep it as ``typical``."""
        self.typical = np.exp(self.rows.by_family(np.log(self._row_weights), self.blame))
        return self.typical

    def learn(self, seen: Measured, any_feasible: bool, weights_too: bool) -> None:
        self._rounds, self._infeasible_rounds = (
            self._rounds + 1,
            0 if any_feasible else self._infeasible_rounds + 1,
        )
        self.blame = _Weights.BLAME_DECAY * self.blame + seen.broken + 1e-9
        self._step_prices(seen)
        self.state.centres = (self.state.centres + seen.mean) / 2
        if weights_too and self._rounds > _Weights.SETTLING_ROUNDS:
            self._shift_row_weights(seen)
            self._steer_weights(seen)

    def resume_on_chip(self) -> None:
        self._steps, self._errors = _Steps.ON_CHIP_OF_WEIGHT * self._row_weights, 0 * self._errors
        self._infeasible_rounds = 0

    def try_harder(self, afresh: bool) -> None:
        """Allow higher weights. ``afresh`` drops the margin, which rows that are tight cannot all keep."""
        self._ceiling = min(self._ceiling * _Weights.CEILING_IF_INFEASIBLE, 1e12)
        if afresh:
            self.state.margin = 0.0
            self.state.prices = np.where(self.rows.paired, self.state.prices, self._first_prices)
            self._steps = np.minimum(self._steps, self._row_weights)

    def _subgradient(self, seen: Measured) -> np.ndarray:
        """Return ``mean(g)`` for an equality, and ``mean(g) + margin * std(g)`` for an inequality."""
        rows, state = self.rows, self.state
        spreads = np.maximum(seen.spread, _Margin.LEAST_SPREAD * (self.blame > _Margin.LATELY))
        errors = seen.mean + rows.open * state.margin * spreads
        # A row that most reads miss by a hair is as far from its price as one that they miss by a term.
        errors = np.where(rows.open & (seen.broken > 0.5), np.maximum(errors, seen.broken - 0.5), errors)
        errors = np.where(rows.open & (seen.broken == 0), np.minimum(errors, 0), errors)
        errors[rows.paired | (rows.open & (state.prices <= 0) & (errors < 0)) | (seen.terms.lengths == 0)] = 0
        return errors

    def _step_prices(self, seen: Measured) -> None:
        """As in Rprop, a step grows while its price stays far off, and shrinks on overshoot."""
        rows, state, weights = self.rows, self.state, self._row_weights
        previous, self._errors = self._errors, self._subgradient(seen)
        far_off = (self._errors * previous > 0) & (np.abs(self._errors) > _Steps.GROW_ABOVE_ERROR)
        factors = np.where(self._errors * previous < 0, _Steps.SHRINK, np.where(far_off, _Steps.GROW, 1))
        self._steps = (self._steps * factors).clip(_Steps.LEAST_OF_WEIGHT * weights, 1e12 * self.scales.fine)
        far_inside = 2 * weights * (self._errors + 1).clip(None, 0) * rows.open
        prices = state.prices + self._steps * self._errors.clip(-1, 1) + far_inside
        prices[rows.open] = prices[rows.open].clip(0)
        if rows.open.any() and seen.terms.one_hot.any():
            # What inequalities now charge a one-hot row's bits, its own price pays back.
            charges = ((prices - state.prices) * rows.open / rows.units) @ seen.terms.matrix
            crossings = (seen.terms.one_hot / rows.units**2) @ seen.terms.squared
            prices -= rows.over_one_hot(seen.terms, charges / crossings.clip(1), seen.mean_bits)
        state.prices = prices

    def _shift_row_weights(self, seen: Measured) -> None:
        """Within each family, move weight to the rows that keep breaking."""
        rows = self.rows
        factors = _Weights.ROW_DECAY * self.state.row_factors * (1 + _Weights.ROW_RAISE * seen.broken)
        least = np.where(rows.open, _Weights.OPEN_ROW_LEAST, _Weights.ROW_LEAST)
        factors = factors.clip(least, _Weights.ROW_MOST * self._ceiling)
        self.state.row_factors = (
            factors / rows.by_family(factors, (seen.terms.lengths > 0) + 1e-9)[rows.family]
        )

    def _steer_weights(self, seen: Measured) -> None:
        feasible = (seen.misses == 0).all(axis=0).mean()
        weights = self.state.weights
        if feasible >= self._wanted_feasible:
            weights = weights * self._easing(feasible)
        else:  # a family that holds only because others fail must not lose all its weight
            floors = np.minimum(weights, _Weights.LEAST_WHILE_INFEASIBLE * self.scales.fine)
            weights = np.maximum(weights * self._raising(seen), floors)
        self.state.weights = weights.clip(self._least_weight, _Weights.MOST * self.scales.fine)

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
        rise = _Weights.RAISE + _Weights.RAISE_PER_INFEASIBLE_ROUND * self._infeasible_rounds
        failing = holds <= max(holds.min(), _Weights.FAILING_BELOW)
        factors = np.where(
            failing, min(rise, _Weights.RAISE_AT_MOST), np.where(holds > _Weights.HOLDING_ABOVE, ease, 1)
        )
        if (failing & rows.open_families).any() and self.state.margin < _Margin.LIMITS[1]:
            factors[failing & rows.open_families] = _Weights.RAISE_IF_MARGIN
            blame, spreads = self.blame * rows.open, seen.spread.clip(_Margin.LEAST_SPREAD)
            # While prices still lag behind the margin, more of it would only overshoot.
            self.state.margin += _Margin.STEP * (
                blame @ self._errors < _Margin.SETTLED_BELOW_ERROR * blame @ spreads
            )
        # A violation that outweighs the objective already is the sampler's failure, not the weight's.
        misses = seen.misses.mean(axis=1) / np.bincount(rows.family, seen.broken).clip(1e-9)
        charged = self.typical * np.where(rows.open_families, 1, misses.clip(None, 1) ** 2)
        factors[failing & (charged > self._ceiling * (self.scales.coarse or np.inf))] = 1
        return factors
