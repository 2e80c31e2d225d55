"""The default search for any model: an augmented Lagrangian, learnt from the samples alone.

Weights high enough to be safe freeze a sampler before the objective matters. So a row ``g`` costs
``weight * (g - centre)**2 + price * g``. The price is a Lagrange multiplier, which cancels the objective's
pull against the row. The weights are steered down to where only a few reads are feasible, since that is
where the best ones turn up.
"""

from copy import deepcopy
from dataclasses import dataclass
from itertools import count

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.feedback import Proposals
from penalties.search.scaling import ScaledModel


class _Weights:
    """Factors on a family's weight. The first weight is in flip costs."""

    FIRST, SETTLING_ROUNDS, WANTED_FEASIBLE = 0.3, 5, 0.03
    EASE, EASE_IF_STIFF = 0.9, 0.6
    RAISE, RAISE_PER_INFEASIBLE_ROUND, RAISE_AT_MOST = 1.15, 0.02, 1.5
    FAILING_BELOW, HOLDING_ABOVE, FAMILIES_EASED_FULLY = 0.5, 0.9, 4
    ROW_DECAY, ROW_LIMITS, PAIRED_MARGIN = 0.97, (0.1, 30), 1.2


class _Steps:
    """A price's step size, in flip costs at first. It is never less than a share of the row's weight."""

    FIRST, SHRINK, GROW, GROW_ABOVE_ERROR, LEAST_OF_WEIGHT = 0.3, 0.6, 1.3, 0.3, 0.1


class _Temperatures:
    """Hot enough to break any row, and cold enough to settle both the rows and the objective."""

    HOT_OF_WEIGHT, HOT_OF_RUGGEDNESS, HOT_OF_SCALE, COLD = 2, 0.3, 0.1, 0.07
    WANTED_DISTINCT, WARMING, WARM_AFTER_ROUNDS = 0.8, 0.6, 2


class _Restart:
    """A stalled search goes back to its best round, with weights times 4 to a drawn power."""

    AFTER_ROUNDS, WEIGHT_POWERS, MARGINS = 20, (-0.5, 1), (0.2, 1.2)


@dataclass
class _State:
    weights: np.ndarray  # a family
    row_factors: np.ndarray  # a row: its weight over its family's
    prices: np.ndarray  # a row
    centres: np.ndarray  # a row
    margin: float = 0.6  # the standard deviations that inequalities keep from their bound


def learn_prices(model: PenaltyModel, start: Multipliers) -> Proposals:
    """Propose prices and weights. If ``start`` has every weight, it is the first proposal."""
    scaled = ScaledModel(model)
    state, mean_bits, warmth = _first_state(scaled, start), np.full(model.size, 0.5), 0.0
    steps, errors = np.full(len(state.prices), _Steps.FIRST * scaled.scale), np.zeros(len(state.prices))
    best_cost, best_state, stalled_rounds, infeasible_rounds = np.inf, None, 0, 0
    rng = np.random.default_rng(0)  # only spreads the restarts; a run's seed acts through its samples
    for number in count():
        as_given = number == 0 and len(start) == len(model.places)
        feedback = yield start if as_given else _multipliers(scaled, state, mean_bits, warmth)
        cost = feedback.judged.costs[feedback.judged.feasible].min(initial=np.inf)
        stalled_rounds += 1
        infeasible_rounds = infeasible_rounds + 1 if cost == np.inf else 0
        if cost < best_cost:
            best_cost, best_state, stalled_rounds = cost, deepcopy(state), 0
        if stalled_rounds > _Temperatures.WARM_AFTER_ROUNDS:
            warmth = _next_warmth(warmth, feedback.bits)

        (values, broken), mean_bits = scaled.measure(feedback.bits), feedback.bits.mean(axis=0)
        previous, errors = errors, _subgradient(scaled, state, values, broken)
        steps = _next_steps(scaled, state, steps, errors, previous)
        state.prices = np.maximum(
            state.prices + steps * errors.clip(-1, 1), np.where(scaled.open, 0, -np.inf)
        )
        state.centres = _next_centres(scaled, state, values)
        if number >= _Weights.SETTLING_ROUNDS:
            state.row_factors = _next_row_factors(scaled, state, broken)
            state.weights = _next_weights(scaled, state, broken, infeasible_rounds)

        if best_state is not None and stalled_rounds >= _Restart.AFTER_ROUNDS:
            state, stalled_rounds = deepcopy(best_state), 0
            state.weights *= 4 ** rng.uniform(*_Restart.WEIGHT_POWERS)
            state.margin = rng.uniform(*_Restart.MARGINS)


def _first_state(scaled: ScaledModel, start: Multipliers) -> _State:
    weights, prices = np.full(len(scaled.places), _Weights.FIRST * scaled.scale), np.zeros(len(scaled.units))
    for family, (name, place) in enumerate(scaled.places.items()):
        given = (start.weights.get(name, 0) + start.extra_weights.get(name, 0)) * scaled.units[place] ** 2
        if given.any():
            weights[family] = np.median(given[given > 0])
        prices[place] = start.prices.get(name, 0) * scaled.units[place]
    prices[scaled.open] = prices[scaled.open].clip(0)
    return _State(weights, np.ones(len(prices)), prices, scaled.edges.copy())


def _multipliers(scaled: ScaledModel, state: _State, mean_bits: np.ndarray, warmth: float) -> Multipliers:
    """Restate the state in the model's own units."""
    row_weights = state.weights[scaled.family] * state.row_factors
    weights, prices = row_weights / scaled.units**2, state.prices / scaled.units
    # A price would distort a paired row's feasible states, so its weight takes the pull instead.
    pulls = scaled.gains_from_breaking(prices, mean_bits)
    weights[scaled.paired] = (_Weights.PAIRED_MARGIN * row_weights + pulls)[scaled.paired]
    shifts = 2 * row_weights * state.centres / scaled.units + weights * scaled.model.squares.tilt
    prices[scaled.open] -= shifts[scaled.open]
    floors = {name: float(weights[place].min()) for name, place in scaled.places.items()}
    return Multipliers(
        dict.fromkeys(scaled.model.places, 0.0) | floors,
        prices={name: prices[place] for name, place in scaled.places.items()},
        extra_weights={name: weights[place] - floors[name] for name, place in scaled.places.items()},
        beta_range=_beta_range(scaled, state, weights, warmth),
    )


def _beta_range(
    scaled: ScaledModel, state: _State, weights: np.ndarray, warmth: float
) -> tuple[float, float]:
    """``warmth`` moves an anneal's last temperature towards its first, from 0 to 1."""
    hot = max(
        _Temperatures.HOT_OF_WEIGHT * state.weights.max(),
        _Temperatures.HOT_OF_RUGGEDNESS * scaled.ruggedness,
        _Temperatures.HOT_OF_SCALE * scaled.scale,
    )
    least_violation = (weights * scaled.model.squares.gap)[scaled.equal].min(initial=np.inf)
    finest = max(least_violation, 1e-6 * state.weights.min())
    cold = _Temperatures.COLD * min(state.weights.min(), finest, _Weights.FIRST * scaled.scale)
    return 1 / hot, 1 / (cold * (hot / cold) ** warmth)


def _next_warmth(warmth: float, bits: np.ndarray) -> float:
    """End anneals warmer while reads agree: the penalty model's lowest state need not be the optimum."""
    distinct = len({row.tobytes() for row in bits}) / len(bits)
    return float(np.clip(warmth + _Temperatures.WARMING * (_Temperatures.WANTED_DISTINCT - distinct), 0, 1))


def _subgradient(scaled: ScaledModel, state: _State, values: np.ndarray, broken: np.ndarray) -> np.ndarray:
    """Return ``mean(g)`` for an equality, and ``mean(g) + margin * std(g)`` for an inequality."""
    errors = values.mean(axis=1) + scaled.open * state.margin * values.std(axis=1)
    # A row that most reads miss by a hair is as far from its price as one that they miss by a term.
    mostly_broken = broken.mean(axis=1) - 0.5
    errors = np.where(scaled.open & (mostly_broken > 0), np.maximum(errors, mostly_broken), errors)
    errors[scaled.paired | (scaled.open & (state.prices <= 0) & (errors < 0))] = 0
    return errors


def _next_steps(
    scaled: ScaledModel, state: _State, steps: np.ndarray, errors: np.ndarray, previous: np.ndarray
) -> np.ndarray:
    """As in Rprop, a step grows while its price stays far off, and shrinks on overshoot."""
    far_off = (errors * previous > 0) & (np.abs(errors) > _Steps.GROW_ABOVE_ERROR)
    steps = steps * np.where(errors * previous < 0, _Steps.SHRINK, np.where(far_off, _Steps.GROW, 1))
    least = _Steps.LEAST_OF_WEIGHT * state.weights[scaled.family] * state.row_factors
    return steps.clip(least, 1e12 * scaled.scale)


def _next_centres(scaled: ScaledModel, state: _State, values: np.ndarray) -> np.ndarray:
    """Move an inactive inequality's centre halfway to ``mean(g)``, and any other's halfway to its bound.

    At a price of 0, ``-centre`` thus plays the part of the row's slack variable.
    """
    inactive = scaled.open & (state.prices <= 0)
    return np.minimum(
        (state.centres + np.where(inactive, values.mean(axis=1), scaled.edges)) / 2, scaled.edges
    )


def _next_row_factors(scaled: ScaledModel, state: _State, broken: np.ndarray) -> np.ndarray:
    """Within each family, move weight to the rows that keep breaking."""
    factors = np.clip(
        _Weights.ROW_DECAY * state.row_factors * (1 + broken.mean(axis=1)), *_Weights.ROW_LIMITS
    )
    for place in scaled.places.values():
        factors[place] /= factors[place].mean()
    return factors


def _next_weights(
    scaled: ScaledModel, state: _State, broken: np.ndarray, infeasible_rounds: int
) -> np.ndarray:
    """Ease all weights while enough reads are feasible. Otherwise raise those of the failing families."""
    if 1 - broken.any(axis=0).mean() >= _Weights.WANTED_FEASIBLE:
        factors: float | np.ndarray = (
            _Weights.EASE if state.weights.min() < scaled.scale else _Weights.EASE_IF_STIFF
        )
    else:
        holds = np.array([1 - broken[place].any(axis=0).mean() for place in scaled.places.values()])
        # Among many families, easing each that holds would break one for every one that is mended.
        ease = _Weights.EASE ** min(1, _Weights.FAMILIES_EASED_FULLY / len(holds))
        rise = min(
            _Weights.RAISE + _Weights.RAISE_PER_INFEASIBLE_ROUND * infeasible_rounds, _Weights.RAISE_AT_MOST
        )
        failing = holds <= max(holds.min(), _Weights.FAILING_BELOW)
        factors = np.where(failing, rise, np.where(holds > _Weights.HOLDING_ABOVE, ease, 1))
    return (state.weights * factors).clip(1e-9 * scaled.scale, 1e12 * scaled.scale)
