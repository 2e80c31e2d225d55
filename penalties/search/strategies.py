"""The strategies that are offered by name."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.feedback import LearnsOwnPrices, Proposals, Strategy
from penalties.search.prices import learn_prices

_GROWTH, _EASING = 2.0, 0.8
# A family counts as held when this share of the reads satisfies it.
_HELD = 0.5
_DECADES, _WANTED_FEASIBLE, _SURELY_HELD = 4, 0.25, 0.97
# Steps in the logarithm of a plain weight. They shrink whenever the direction changes.
_FIRST_STEP, _LEAST_STEP, _SHORTER, _LONGER = 0.7, 0.1, 0.6, 1.15


def fixed(model: PenaltyModel, start: Multipliers) -> Proposals:
    """Do not search: keep the given multipliers, and the defaults for the rest."""
    multipliers = model.complete(start)
    while True:
        yield multipliers


def _natural_weights(model: PenaltyModel) -> dict[str, float]:
    """Return weights at which a typical violation costs as much as the objective's largest term."""
    largest = np.abs(model.plain_objective().coefficient).max(initial=0) or 1.0
    weights = model.rule_weights("max")
    for name, squares in model.compiled.squares.items():
        if len(squares.rows.row):
            weights[name] = max(weights[name], largest) / float(np.mean(squares.rows.coefficient**2))
    return weights


def _tuned_families(model: PenaltyModel) -> list[str]:
    return [name for name in model.families if name in model.compiled.checks]


def grow(model: PenaltyModel, start: Multipliers) -> Proposals:
    """Start low and double the weights of failing families. Once reads are feasible, ease all off."""
    weights = {
        name: weight / 16 if name in model.compiled.checks else weight
        for name, weight in _natural_weights(model).items()
    } | start.weights
    ceilings = {
        name: max(weights[name], _GROWTH**4 * weight) for name, weight in model.default_weights().items()
    }
    while True:
        feedback = yield replace(start, weights=dict(weights), beta_range=None)
        worst = min(map(feedback.holds, model.families), default=1.0)
        for name in _tuned_families(model):
            if feedback.judged.feasible.any():
                weights[name] *= _EASING
            elif feedback.holds(name) <= max(worst, _HELD):
                weights[name] = min(_GROWTH * weights[name], ceilings[name]) or ceilings[name] * 1e-6


def bisect(model: PenaltyModel, start: Multipliers) -> Proposals:
    """Look for each family's lowest weight that holds, by halving an interval of its logarithm.

    Families affect each other, so an interval that has closed is opened again.
    """
    weights = _natural_weights(model) | {name: weight for name, weight in start.weights.items() if weight}
    reach = dict.fromkeys(weights, _DECADES / 2)
    while True:
        feedback = yield replace(start, weights=dict(weights), beta_range=None)
        for name in _tuned_families(model):
            weights[name] *= 10 ** (-reach[name] / 2 if feedback.holds(name) >= _HELD else reach[name] / 2)
            weights[name] = float(np.clip(weights[name], 1e-200, 1e200))
            reach[name] = reach[name] / 2 if reach[name] > 0.05 else 0.5


def plain_weights(model: PenaltyModel, start: Multipliers) -> Proposals:
    """Steer one weight for each family to where few reads are feasible, in ever smaller steps.

    There is nothing else to the penalty, so the weights serve other instances of a like size and scale.
    """
    weights = {name: weight / 4 for name, weight in _natural_weights(model).items()} | start.weights
    step, was_easing = _FIRST_STEP, None
    while True:
        feedback = yield Multipliers(dict(weights))
        easing = feedback.judged.feasible.mean() >= _WANTED_FEASIBLE
        step = np.clip(step * (_LONGER if easing == was_easing else _SHORTER), _LEAST_STEP, _FIRST_STEP)
        worst, was_easing = min(map(feedback.holds, model.families), default=1.0), easing
        for name in _tuned_families(model):
            if easing or feedback.holds(name) > _SURELY_HELD:
                weights[name] *= math.exp(-step * feedback.holds(name) / (1 if easing else 2))
            elif feedback.holds(name) <= max(worst, _HELD):
                weights[name] *= math.exp(step)
            weights[name] = float(np.clip(weights[name], 1e-200, 1e200))


def prices(model: PenaltyModel, start: Multipliers) -> Proposals:
    """Learn a price for each row, so that the weights can stay small."""
    return model.learn_prices(start) if isinstance(model, LearnsOwnPrices) else learn_prices(model, start)


def is_general(model: PenaltyModel, strategy: Strategy) -> bool:
    """Say whether this is the price search for any model, and no formulation's own."""
    return strategy is prices and not isinstance(model, LearnsOwnPrices)


def other_encodings(model: PenaltyModel) -> Iterator[PenaltyModel]:
    """Yield what a price search turns to, in order, where a model's first encoding draws nothing feasible."""
    choices, respelt = model.choices, "binary" if model.choices.integers == "steps" else "steps"
    changes = [choices._replace(inequalities="mixed")] * bool(model.inequalities)
    changes += [choices._replace(integers=respelt)] * bool(model.compiled.integers)
    for changed in changes if choices.presolve else ():
        if (other := PenaltyModel(model.source, *changed)).size != model.size:
            yield other


STRATEGIES: dict[str, Strategy] = {
    "prices": prices,
    "weights": plain_weights,
    "grow": grow,
    "bisect": bisect,
    "off": fixed,
}
