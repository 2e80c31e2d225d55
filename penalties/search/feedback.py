"""What a search strategy is.

It is a generator function of the model and the user's starting multipliers. It yields `Multipliers`
without end, and each ``yield`` returns the `Feedback` on them.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import Evaluation, PenaltyModel


@dataclass(frozen=True)
class Feedback:
    """One round's samples, ``bits[sample, bit]``, and how they were judged.

    A sampler that embeds adds each sample's share of ``broken`` chains, and their strength.
    """

    bits: np.ndarray
    judged: Evaluation
    broken: np.ndarray | None = None
    chain_strength: float | None = None

    def holds(self, family: str) -> float:
        """Return the share of the reads that satisfy a family. A soft one always holds."""
        return (
            float((self.judged.violations[family] == 0).mean()) if family in self.judged.violations else 1.0
        )


Proposals = Generator[Multipliers, Feedback, None]
Strategy = Callable[[PenaltyModel, Multipliers], Proposals]


@runtime_checkable
class LearnsOwnPrices(Protocol):
    """A penalty model whose structure allows a better price search than the general one."""

    def learn_prices(self, start: Multipliers) -> Proposals: ...


@runtime_checkable
class NeedsNoFeedback(Protocol):
    """A strategy that can list its proposals ahead, so that workers can take them side by side."""

    def points(self, model: PenaltyModel, start: Multipliers) -> list[Multipliers]: ...
