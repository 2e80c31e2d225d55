"""What a linear relaxation says of a model: the rows' first prices, and which bits are hopeless."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from penalties.encoding.multipliers import KEPT, ONES
from penalties.encoding.penalty_model import PenaltyModel
from penalties.encoding.terms import Terms
from penalties.presolve.relaxation import relax

# A relaxed bit counts as basic if it is so far from both bounds, or its reduced cost so small a share.
_FRACTIONAL, _BASIC_COST, _LEAST_UNPRICED = 0.02, 0.01, 0.02
_LEAST_KEPT, _NEARLY_ALL, _NOISE = 48, 0.8, 0.25
# A model of so few bits is sampled whole, and so has the variables that `embed` numbers.
_SMALL = 64
#: The share of a time limit that the relaxation may take.
RELAXING = 0.15


class Scales(NamedTuple):
    """Sizes of the objective.

    ``coarse`` is a typical flip cost, or 0 without an objective. ``fine`` is what prices leave of that, and
    ``ruggedness`` how much it varies with the other bits.
    """

    coarse: float
    fine: float
    ruggedness: float


def densities(terms: Terms) -> np.ndarray:
    """Guess how often each bit is set: one half, or as seldom as a row of positive terms asks."""
    entries, count = terms.matrix.tocoo(), len(terms.constant)
    positive = np.bincount(entries.row, entries.data < 0, count) == 0
    shares = -terms.constant / np.bincount(entries.row, entries.data, count).clip(1e-300)
    guesses, own = np.full(terms.size, 0.5), positive[entries.row]
    np.minimum.at(guesses, entries.col[own], shares[entries.row[own]].clip(0))
    return guesses


class Focus:
    """Presolve's bounds, and the relaxation over the ``free`` bits.

    Attributes
    ----------
    prices
        For each row. With them, a bit's cost is its ``reduced_costs``.
    basic
        How many bits the relaxation leaves in doubt.
    """

    def __init__(self, model: PenaltyModel, terms: Terms) -> None:
        bounded, self.most_bits = model.bounded, model.most_bits
        self.whole = model.size <= min(_SMALL, model.most_bits) and not model.on_hardware
        self.free, self.fixed = bounded.low < bounded.high, bounded.low
        own = terms.restricted(np.flatnonzero(self.free), self.fixed)
        self.linear, self.prices = not own.pairs.nnz, np.zeros(len(own.constant))
        self.x = densities(own)
        self.reduced_costs = self.slopes = own.linear + own.pairs @ self.x + self.x @ own.pairs
        if self.slopes.any():
            empty = sparse.csr_array(bounded.quadratic.shape)
            program = replace(bounded, quadratic=empty).restricted(self.free, self.fixed)
            found = relax(replace(program, linear=self.slopes), model.relax_until)
            self.x, self.prices, self.reduced_costs = found.x, -found.prices, found.reduced_costs
        self.fractional = np.minimum(self.x, 1 - self.x) > _FRACTIONAL
        self.doubts = np.where(self.fractional, 0, np.abs(self.reduced_costs))
        self.basic = int((self.doubts <= _BASIC_COST * self.doubts.sum() / max(own.size, 1)).sum())

    def scales(self, terms: Terms) -> Scales:
        """Measure the objective on as many of the likeliest bits as ``terms`` has."""
        likeliest, squares, means = (
            np.argsort(self.doubts)[: terms.size],
            terms.pairs.power(2),
            densities(terms),
        )
        variances = means * (1 - means)
        ruggedness, slope = (
            float(own[own > 0].mean()) if own.any() else 0.0
            for own in (np.sqrt(squares @ variances + variances @ squares), np.abs(self.slopes[likeliest]))
        )
        # A relaxation that leaves many bits fractional has priced little of the real trade-offs.
        unpriced = max(_LEAST_UNPRICED, self.linear * self.fractional.sum() / max(len(self.x), 1))
        priced = self.doubts[likeliest].sum() / max(len(likeliest), 1)
        return Scales(
            max(slope, ruggedness),
            float(np.hypot(max(priced, unpriced * slope), ruggedness)) or 1.0,
            ruggedness,
        )

    def count(self, breadth: float) -> int:
        """Return how many bits to keep: ``breadth`` for each basic one. Only a linear cost is trusted."""
        size, wanted = len(self.x), breadth * max(self.basic, _LEAST_KEPT / 3)
        return int(min(wanted if self.linear and wanted < _NEARLY_ALL * size else size, self.most_bits))

    def shaping(
        self, breadth: float, best: np.ndarray | None, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """Keep the bits of least reduced cost, blurred, and those that the best sample needs."""
        values, free = self.fixed.copy(), np.flatnonzero(self.free)
        values[free] = self.x > 0.5
        doubts = self.doubts * np.exp(_NOISE * rng.standard_normal(len(free)))
        if best is not None:
            doubts[best[free] != values[free]] = -1
        kept = np.sort(free[np.argsort(doubts, kind="stable")[: self.count(breadth)]])
        if len(kept) == len(values) or self.whole:
            return {}
        kept = kept if len(kept) else np.zeros(1, np.int64)  # not every sampler takes an empty model
        values[kept] = 0
        return {KEPT: kept, ONES: np.flatnonzero(values)}
