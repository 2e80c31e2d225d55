"""Tuning on a classical sampler first, so that a chip's few calls go into chains and samples."""

from typing import NamedTuple

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.calls import SamplerCaller
from penalties.search.feedback import Proposals
from penalties.search.rounds import Findings, search_rounds


class Pretuned(NamedTuple):
    """The best round's multipliers, the number of rounds, and the strategy, which awaits more feedback."""

    multipliers: Multipliers
    rounds: int
    proposals: Proposals

    def resumed(self) -> Proposals:
        """Go on from the best multipliers, with what the chip draws."""
        feedback = yield self.multipliers
        while True:
            feedback = yield self.proposals.send(feedback)


def pretune(
    model: PenaltyModel, proposals: Proposals, caller: SamplerCaller, seed: int, rounds: int, deadline: float
) -> Pretuned:
    """Only the multipliers are kept, and none of the samples."""
    findings = Findings()
    for latest, next_seconds in search_rounds(model, proposals, caller, seed, findings, deadline):
        if latest.number >= rounds or caller.clock() + next_seconds >= deadline:
            break
    return Pretuned(model.complete(findings.multipliers), len(findings.history), proposals)
