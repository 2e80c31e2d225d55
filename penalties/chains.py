"""Chain strength, for samplers that embed, as one more multiplier of any strategy."""

from dataclasses import replace

import numpy as np

from penalties.multipliers import Multipliers
from penalties.penalty_model import PenaltyModel
from penalties.strategies import Proposals, Strategy

# Firm chains freeze before the objective matters, as firm penalties do. The best samples come where
# about this share of the reads still has a broken chain.
_WANTED_BROKEN = 0.5


def with_chain_strength(strategy: Strategy) -> Strategy:
    """Start from the given strength or the sampler's own, and steer it by how many reads break."""

    def proposals(model: PenaltyModel, start: Multipliers) -> Proposals:
        inner, strength, stride, previous = strategy(model, start), start.chain_strength, 0.3, 0.0
        proposal = next(inner)
        while True:
            feedback = yield replace(proposal, chain_strength=strength)
            if feedback.broken is not None and feedback.chain_strength:
                error = 2 * (float((feedback.broken > 0).mean()) - _WANTED_BROKEN)
                stride = float(np.clip(stride * (0.6 if error * previous < 0 else 1.1), 0.08, 0.4))
                strength, previous = feedback.chain_strength * float(np.exp(stride * error)), error
            proposal = inner.send(feedback)

    return proposals
