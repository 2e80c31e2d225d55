"""The strategies that are offered by name."""

from dataclasses import replace

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.feedback import LearnsOwnPrices, Proposals, Strategy
from penalties.search.prices import learn_prices

_GROWTH, _EASING = 2.0, 0.8
# A family counts as held when this share of the reads satisfies it.
_HELD = 0.5
_DECADES = 4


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


def prices(model: PenaltyModel, start: Multipliers) -> Proposals:
    """Learn a price for each row, so that the weights can stay small."""
    return model.learn_prices(start) if isinstance(model, LearnsOwnPrices) else learn_prices(model, start)


STRATEGIES: dict[str, Strategy] = {"prices": prices, "grow": grow, "bisect": bisect, "off": fixed}
