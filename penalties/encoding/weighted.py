"""A penalty model under one set of multipliers: the QUBO that one round samples."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import dimod
import numpy as np

from penalties.encoding.terms import Terms
from samplers.models.factored import Factored

# Beyond so many couplings, they are estimated from the rows and not counted.
_MOST_COUNTED = 2_000_000
#: In the ``info`` of reads of `Weighted.factored`, whose variables are not the model's labels.
NUMBERED = "numbered"


class QuboSize(NamedTuple):
    """How large a QUBO is, and how finely a machine must hold its biases.

    Attributes
    ----------
    bits, free_bits, sampled_bits
        Those of the whole model, those that presolve left, and those in this QUBO.
    couplings, counted
        Their number if they were counted, and else the most that there can be.
    precision_bits
        The binary digits from the largest bias of the model in spins down to the least energy that
        matters: the last temperature, or without one the objective's least term.
    """

    bits: int
    free_bits: int
    sampled_bits: int
    couplings: int
    counted: bool
    precision_bits: int


@dataclass(frozen=True, eq=False)
class Weighted:
    """``terms`` over the ``kept`` bits, with a factor on each row's square and on its value.

    ``others`` has a value for every bit of the model, which is 0 for the kept ones.
    """

    terms: Terms
    on_square: np.ndarray
    on_value: np.ndarray
    kept: np.ndarray
    others: np.ndarray
    all_labels: Sequence[Hashable] | None

    @property
    def labels(self) -> Sequence[Hashable] | None:
        """The kept bits' labels, or None if those are 0, 1, 2 and so on."""
        if len(self.kept) == len(self.others):
            return self.all_labels
        kept = self.kept.tolist()
        return kept if self.all_labels is None else [self.all_labels[bit] for bit in kept]

    def to_bqm(self) -> dimod.BinaryQuadraticModel:
        vectors = self.terms.vectors(self.on_square, self.on_value)
        return dimod.BQM.from_numpy_vectors(*vectors, dimod.BINARY, variable_order=self.labels)

    def to_whole_bqm(self, least_hold: float) -> dimod.BinaryQuadraticModel:
        """Keep the other bits too, uncoupled. Each costs nothing at its value, and else much."""
        own, (first, second, biases), offset = self.terms.vectors(self.on_square, self.on_value)
        hold = max(least_hold, np.abs(own).max(initial=0)) or 1.0
        linear = hold * (1.0 - 2 * self.others)
        linear[self.kept] = own
        pairs, offset = (
            (self.kept[first], self.kept[second], biases),
            offset + hold * float(self.others.sum()),
        )
        return dimod.BQM.from_numpy_vectors(
            linear, pairs, offset, dimod.BINARY, variable_order=self.all_labels
        )

    def factored(self, exchanges: bool) -> Factored:
        """Number the kept bits from 0, and leave the long rows as they are."""
        return self.terms.factored(self.on_square, self.on_value, exchanges)

    def whole(self, samples: np.ndarray) -> np.ndarray:
        """Add the other bits to ``samples[read, kept bit]``."""
        if len(self.kept) == len(self.others):
            return np.ascontiguousarray(samples)
        bits = np.tile(self.others, (len(samples), 1))
        bits[:, self.kept] = samples
        return bits

    def size(self, free_bits: int, coldest: float | None) -> QuboSize:
        terms, model = self.terms, self.factored(exchanges=False)
        couplings, counted = terms.most_couplings, terms.most_couplings <= _MOST_COUNTED
        biases = terms.vectors(self.on_square, self.on_value)[1][2] if counted else 2 * model.own_squares
        largest = max(_fields(model).max(initial=0), np.abs(biases).max(initial=0) / 4)
        sizes = np.abs(np.append(terms.linear, terms.pairs.data))
        least = coldest or sizes[sizes > 0].min(initial=largest)
        precision = math.ceil(math.log2(largest / least)) if largest > least > 0 else 0
        return QuboSize(
            len(self.others),
            free_bits,
            terms.size,
            len(biases) if counted else couplings,
            counted,
            precision + 1,
        )


def _fields(model: Factored) -> np.ndarray:
    """A spin's field is half of the energy's slope where all bits are at one half."""
    return np.abs(model.slopes(np.full((model.graph.size, 1), 0.5))) / 2
