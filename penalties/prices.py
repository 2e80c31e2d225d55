"""The default search for any model: an augmented Lagrangian, learnt from the samples alone.

Weights high enough to be safe freeze a sampler before the objective matters. So each row also gets a
linear price, which cancels the objective's pull against it, and the weights are steered down to where
only a few reads are feasible. That is where the best ones turn up.

Rows are measured in their typical coefficient, and energies in the objective's typical flip cost.
"""

from copy import deepcopy
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy import sparse

from penalties.multipliers import Multipliers
from penalties.penalty_model import PenaltyModel
from penalties.rows import EQUAL, OPEN, PAIRED
from penalties.strategies import Proposals

_FIRST_WEIGHT, _FIRST_STRIDE = 0.3, 0.3
_WANTED_FEASIBLE = 0.03
# Once a search stalls, anneals end warmer until this share of the reads differ. The lowest state of the
# penalty model need not be the best feasible one, and reads that all end there explore nothing.
_WANTED_DISTINCT, _WARMING = 0.8, 0.6
_SETTLING_ROUNDS = 5
_STALLED_ROUNDS = 20


@dataclass
class _State:
    """What has been learnt. ``caution`` is how many standard deviations open rows keep from their bound."""

    weights: np.ndarray  # a family
    emphasis: np.ndarray  # a row: its weight over its family's
    prices: np.ndarray  # a row
    centres: np.ndarray  # a row: where an open row's square is lowest
    caution: float = 0.6


class _Lagrangian:
    """A model's rows and objective, in the units of the search."""

    def __init__(self, model: PenaltyModel) -> None:
        self.model, squares, objective = model, model.squares, model.compiled.objective
        self.equal, self.paired, self.open = (squares.kind == kind for kind in (EQUAL, PAIRED, OPEN))
        self.places = {name: place for name, place in model.places.items() if place.stop > place.start}
        self.family = np.repeat(
            np.arange(len(self.places)), [place.stop - place.start for place in self.places.values()]
        )
        rows = squares.rows
        self.lengths = rows.sum_by_row(rows.coefficient != 0)
        self.units = np.sqrt(rows.sum_by_row(rows.coefficient**2) / self.lengths.clip(1))
        self.units[self.units == 0] = 1
        self.edges = -squares.tilt / 2 / self.units
        self.literals = rows.terms(self.paired[rows.row])

        self.linear, products = (
            objective.matrix(model.size).toarray()[0],
            objective.terms(objective.quadratic),
        )
        couplings = sparse.csr_array(
            (products.coefficient, (products.first, products.second)), shape=(model.size,) * 2
        )
        self.couplings = couplings + couplings.T
        spreads = np.sqrt(self.couplings.power(2).sum(axis=1)) / 2
        flips = np.hypot(self.linear + self.couplings.sum(axis=1) / 2, spreads)
        self.scale = float(flips[flips > 0].mean()) if flips.any() else 1.0
        self.ruggedness = float(spreads[spreads > 0].mean()) if spreads.any() else 0.0

    def first_state(self, start: Multipliers) -> _State:
        weights, prices = np.full(len(self.places), _FIRST_WEIGHT * self.scale), np.zeros(len(self.units))
        for family, (name, place) in enumerate(self.places.items()):
            given = start.weights.get(name, 0) + start.extra_weights.get(name, 0)
            if np.any(given):
                weights[family] = np.median(
                    (given * self.units[place] ** 2)[given > 0]
                    if np.ndim(given)
                    else given * self.units[place] ** 2
                )
            prices[place] = start.prices.get(name, 0) * self.units[place]
        prices[self.open] = prices[self.open].clip(0)
        return _State(weights, np.ones(len(prices)), prices, self.edges.copy())

    def _temptations(self, prices: np.ndarray, mean_bits: np.ndarray) -> np.ndarray:
        """Return what breaking each paired row gains at these prices: its second best literal's gain."""
        slopes = self.linear + self.couplings @ mean_bits + self.model.matrix.T @ prices
        gains = -slopes[self.literals.first] * np.sign(self.literals.coefficient)
        order = np.lexsort((-gains, self.literals.row))
        rows = np.flatnonzero(self.paired & (self.lengths > 1))
        temptations = np.zeros(len(prices))
        temptations[rows] = gains[order[np.searchsorted(self.literals.row[order], rows) + 1]].clip(0)
        return temptations

    def multipliers(self, state: _State, mean_bits: np.ndarray, warmth: float) -> Multipliers:
        """``warmth`` moves an anneal's last temperature towards its first, from 0 to 1."""
        squares, stiffness = self.model.squares, state.weights[self.family] * state.emphasis
        weights, prices = stiffness / self.units**2, state.prices / self.units
        # A price would distort a paired row's feasible states, so its weight takes the pull instead.
        weights[self.paired] = (1.2 * stiffness + self._temptations(prices, mean_bits))[self.paired]
        prices[self.open] -= (2 * stiffness * state.centres / self.units + weights * squares.tilt)[self.open]
        # Hot enough to break any row, and cold enough to settle both the rows and the objective.
        hot = max(2 * state.weights.max(), 0.3 * self.ruggedness, 0.1 * self.scale)
        finest = max((weights * squares.gap)[self.equal].min(initial=np.inf), 1e-6 * state.weights.min())
        cold = 0.07 * min(state.weights.min(), finest, _FIRST_WEIGHT * self.scale)
        cold *= (hot / cold) ** warmth
        floors = dict.fromkeys(self.model.places, 0.0) | {
            name: float(weights[place].min()) for name, place in self.places.items()
        }
        return Multipliers(
            floors,
            {name: prices[place] for name, place in self.places.items()},
            {name: weights[place] - floors[name] for name, place in self.places.items()},
            beta_range=(1 / hot, 1 / cold),
        )

    def measure(self, bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each ``[row, sample]``'s value, and whether it breaks the row."""
        values = (
            self.model.squares.rows(np.ascontiguousarray(bits.T).astype(np.float64)) / self.units[:, None]
        )
        lowest = np.where(self.open, -np.inf, np.where(self.paired, -1 / self.units, 0))
        return values, (values > 1e-9) | (values < lowest[:, None] - 1e-9)

    def steer_weights(self, state: _State, broken: np.ndarray, drought: int) -> None:
        """``drought`` counts the rounds since a read was last feasible."""
        # Within a family, weight moves to the rows that keep breaking.
        state.emphasis = np.clip(0.97 * state.emphasis * (1 + broken.mean(axis=1)), 0.1, 30)
        for place in self.places.values():
            state.emphasis[place] /= state.emphasis[place].mean()
        holds = np.array([1 - broken[place].any(axis=0).mean() for place in self.places.values()])
        if 1 - broken.any(axis=0).mean() >= _WANTED_FEASIBLE:
            state.weights *= 0.9 if state.weights.min() < self.scale else 0.6
        else:
            # Among many families, easing each that holds would break one for every one that is mended.
            easing = 0.9 ** min(1, 4 / len(holds))
            state.weights *= np.where(
                holds <= max(holds.min(), 0.5),
                min(1.15 + 0.02 * drought, 1.5),
                np.where(holds > 0.9, easing, 1),
            )
        state.weights = state.weights.clip(1e-9 * self.scale, 1e12 * self.scale)


def learn_prices(model: PenaltyModel, start: Multipliers) -> Proposals:
    """Propose prices and weights. If ``start`` has every weight, it is the first proposal."""
    terms = _Lagrangian(model)
    state, mean_bits = terms.first_state(start), np.full(model.size, 0.5)
    strides, previous = np.full(len(state.prices), _FIRST_STRIDE * terms.scale), np.zeros(len(state.prices))
    best_cost, best_state, stalled, drought = np.inf, None, 0, 0
    warmth = 0.0
    rng = np.random.default_rng(0)  # only spreads the restarts; a run's seed acts through its samples
    for number in count():
        as_given = number == 0 and len(start) == len(model.places)
        feedback = yield start if as_given else terms.multipliers(state, mean_bits, warmth)
        cost, stalled = feedback.judged.costs[feedback.judged.feasible].min(initial=np.inf), stalled + 1
        drought = drought + 1 if cost == np.inf else 0
        if cost < best_cost:
            best_cost, best_state, stalled = cost, deepcopy(state), 0

        if stalled > 2:
            distinct = len({row.tobytes() for row in feedback.bits}) / len(feedback.bits)
            warmth = float(np.clip(warmth + _WARMING * (_WANTED_DISTINCT - distinct), 0, 1))

        values, broken = terms.measure(feedback.bits)
        means, mean_bits = values.mean(axis=1), feedback.bits.mean(axis=0)
        errors = means + terms.open * state.caution * values.std(axis=1)
        # A row that most reads miss by a hair is as far from its price as one that they miss by a term.
        mostly_broken = broken.mean(axis=1) - 0.5
        errors = np.where(terms.open & (mostly_broken > 0), np.maximum(errors, mostly_broken), errors)
        errors[terms.paired | (terms.open & (state.prices <= 0) & (errors < 0))] = 0
        # A price may lie at any scale, so its stride grows while it is far off, and shrinks on overshoot.
        strides *= np.where(
            errors * previous < 0, 0.6, np.where((errors * previous > 0) & (np.abs(errors) > 0.3), 1.3, 1)
        )
        strides, previous = (
            strides.clip(0.1 * state.weights[terms.family] * state.emphasis, 1e12 * terms.scale),
            errors,
        )
        state.prices = np.maximum(
            state.prices + strides * errors.clip(-1, 1), np.where(terms.open, 0, -np.inf)
        )
        # A row without a price has room to spare. Its square follows the samples, as slack would.
        idle = terms.open & (state.prices <= 0)
        state.centres = np.minimum((state.centres + np.where(idle, means, terms.edges)) / 2, terms.edges)
        if number >= _SETTLING_ROUNDS:
            terms.steer_weights(state, broken, drought)

        if best_state is not None and stalled >= _STALLED_ROUNDS:
            state, stalled = deepcopy(best_state), 0
            state.weights *= 4 ** rng.uniform(-0.5, 1)
            state.caution = rng.uniform(0.2, 1.2)
