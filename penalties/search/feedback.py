"""What a search strategy is.

It is a generator function of the model and the user's starting multipliers. It yields `Multipliers`,
or a `Proposal` of them, without end, and each ``yield`` returns the `Feedback` on them.
"""

from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from penalties.encoding.encoded import Evaluation
from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel


class Proposal(NamedTuple):
    """Multipliers, and how to sample them. A sampler that cannot do so, or the user's options, prevail.

    Attributes
    ----------
    sweeps, time_share
        The anneals' length, as far as the round stays within this share of a time limit.
    carried, warm_beta
        ``bits[read, bit]`` to start from, and the first inverse temperature for those.
    """

    multipliers: Multipliers
    sweeps: float | None = None
    time_share: float = 0.05
    carried: np.ndarray | None = None
    warm_beta: float | None = None


def as_proposal(proposed: Multipliers | Proposal) -> Proposal:
    return proposed if isinstance(proposed, Proposal) else Proposal(proposed)


def grown_sweeps(first: int, growth: float, number: int) -> float:
    """Short anneals teach as much as long ones while prices move, so each round is longer by a factor."""
    return first * growth ** min(number, 1000)


@dataclass(frozen=True)
class Feedback:
    """One round's samples, ``bits[sample, bit]``, and how they were judged.

    A sampler that embeds adds each sample's share of ``broken`` chains, and their strength. ``carries`` says
    whether the sampler can start from given reads, and ``exchanged`` whether it made exchange moves.
    """

    bits: np.ndarray
    judged: Evaluation
    broken: np.ndarray | None = None
    chain_strength: float | None = None
    carries: bool = False
    exchanged: bool = False

    def holds(self, family: str) -> float:
        """Return the share of the reads that satisfy a family. A soft one always holds."""
        return (
            float((self.judged.violations[family] == 0).mean()) if family in self.judged.violations else 1.0
        )


Proposals = Generator[Multipliers | Proposal, Feedback, None]
Strategy = Callable[[PenaltyModel, Multipliers], Proposals]


@runtime_checkable
class LearnsOwnPrices(Protocol):
    """A penalty model whose structure allows a better price search than the general one."""

    def learn_prices(self, start: Multipliers) -> Proposals: ...


@runtime_checkable
class NeedsNoFeedback(Protocol):
    """A strategy that can list its proposals ahead, so that workers can take them side by side."""

    @property
    def families(self) -> Collection[str]:
        """Those whose weights it varies."""

    def points(self, model: PenaltyModel, start: Multipliers) -> list[Multipliers]: ...
