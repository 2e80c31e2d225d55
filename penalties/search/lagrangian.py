"""The state of the price search, and the penalty and the temperatures that follow from it.

A row ``g`` costs ``weight * g**2 + price * g``, in the row's own unit. The price is a Lagrange multiplier,
which cancels the objective's pull against the row.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.terms import Terms
from penalties.search.focus import Scales
from penalties.search.scaling import ScaledRows

# How fast an inequality's weight falls as the reads move away from its bound, as a power of the distance.
_FADING = 3
_PAIRED_MARGIN, _ONE_HOT_OF_FRICTION = 1.2, 0.5
# Hot enough to break any row, and cold enough to settle both the rows and the objective.
_HOT_OF_WEIGHT, _HOT_OF_RUGGEDNESS, _HOT_OF_SCALE, _OF_GAIN = 1.5, 0.5, 0.1, 0.25
_COLD_OF_WEIGHT, _COLD_OF_SCALE, _WIDEST = 0.07, 0.035, 1e-6


@dataclass
class State:
    """What a search learns, and goes back to when it stalls."""

    weights: np.ndarray  # a family
    row_factors: np.ndarray  # a row: its weight over its family's
    prices: np.ndarray  # a row
    centres: np.ndarray  # a row: its value in the reads that the next round follows
    margin: float  # the standard deviations that inequalities keep from their bound
    breadth: float  # the bits that are kept for each basic one


class Penalty(NamedTuple):
    """Each row's weight and price in the model's own units, and how much of a weight only meets a gain."""

    weights: np.ndarray
    prices: np.ndarray
    gains: np.ndarray


def penalty(rows: ScaledRows, terms: Terms, state: State, mean_bits: np.ndarray, linear: bool) -> Penalty:
    """``linear`` says that the paired rows' prices are those of a true relaxation."""
    full = state.weights[rows.family] * state.row_factors
    # An inequality's square is lowest at its target, or where the reads are if they lie further inside.
    # There it would only hold them back, so it fades.
    targets = rows.edges - state.prices / (2 * full)
    inside = (targets - state.centres).clip(0) * rows.open
    faded = full * (1 + inside / (1 - rows.edges)) ** -_FADING
    weights, prices = faded / rows.units**2, state.prices / rows.units
    centred = -2 * faded * (targets - inside) / rows.units - weights * rows.squares.tilt
    # A price distorts a paired row's feasible states, so it gets only what its weight cannot meet.
    beyond = np.sign(prices) * (np.abs(prices) - full).clip(0) * linear
    prices = np.where(rows.paired, beyond, prices)
    gains = rows.gains_from_breaking(terms, prices, mean_bits) * rows.paired
    weights = np.where(rows.paired, _PAIRED_MARGIN * full + gains, weights)
    if rows.open.any() and terms.one_hot.any():
        friction = rows.over_one_hot(terms, (weights * rows.open) @ terms.squared, mean_bits)
        weights += _ONE_HOT_OF_FRICTION * friction / rows.units**2
    return Penalty(weights, np.where(rows.open, centred, prices), gains)


def temperatures(
    rows: ScaledRows, scales: Scales, own: Penalty, typical: np.ndarray, blame: np.ndarray
) -> tuple[float, float]:
    """Return the first and the last. ``typical`` is each family's weight on the rows that tend to break."""
    barriers = typical + _OF_GAIN * rows.by_family(own.gains, blame)
    hot = max(
        _HOT_OF_WEIGHT * barriers.max(), _HOT_OF_RUGGEDNESS * scales.ruggedness, _HOT_OF_SCALE * scales.fine
    )
    least_violation = (own.weights * rows.squares.gap)[rows.equal].min(initial=np.inf)
    cold = _COLD_OF_WEIGHT * np.clip(least_violation, _WIDEST * barriers.min(), barriers.min())
    return hot, min(cold, _COLD_OF_SCALE * scales.fine if scales.coarse else np.inf)


def multipliers_of(
    rows: ScaledRows, own: Penalty, shaping: dict[str, np.ndarray], hot: float, cold: float
) -> Multipliers:
    floors = {name: float(own.weights[place].min()) for name, place in rows.places.items()}
    return Multipliers(
        dict.fromkeys(rows.names, 0.0) | floors,
        prices={name: own.prices[place] for name, place in rows.places.items()},
        extra_weights={name: own.weights[place] - floors[name] for name, place in rows.places.items()},
        shaping=shaping,
        beta_range=(float(1 / hot), float(1 / cold)),
    )
