"""Chain strength, for samplers that embed, as one more multiplier of any strategy."""

from dataclasses import replace

import numpy as np

from penalties.search.feedback import Proposals, as_proposal

# Strong chains freeze before the objective matters, as high weights do. The best samples come where
# about this share of the reads still has a broken chain.
_WANTED_BROKEN = 0.5
# A step in the logarithm of the strength. It shrinks when the error changes sign, and else grows.
_FIRST_STEP, _STEP_LIMITS, _SHRINK, _GROW = 0.3, (0.08, 0.4), 0.6, 1.1


def tuning_chain_strength(proposals: Proposals, strength: float | None) -> Proposals:
    """Start from this strength or the sampler's own, and steer it by how many reads break."""
    proposal, step, previous = next(proposals), _FIRST_STEP, 0.0
    while True:
        feedback = yield replace(as_proposal(proposal).multipliers, chain_strength=strength)
        if feedback.broken is not None and feedback.chain_strength:
            error = 2 * (float((feedback.broken > 0).mean()) - _WANTED_BROKEN)
            step = float(np.clip(step * (_SHRINK if error * previous < 0 else _GROW), *_STEP_LIMITS))
            strength, previous = feedback.chain_strength * float(np.exp(step * error)), error
        proposal = proposals.send(feedback)
