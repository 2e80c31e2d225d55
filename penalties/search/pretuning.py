"""Tuning on a classical sampler first, so that a chip's few calls go into chains and samples."""

from itertools import cycle

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.calls import SamplerCaller
from penalties.search.feedback import Feedback, Proposals, as_proposal
from penalties.search.rounds import Findings, search_rounds

# A chip draws otherwise than the sampler that tuned for it, so the best few rounds take turns.
_CANDIDATES = 3


def _rank(feedback: Feedback) -> tuple[float, ...]:
    """The lowest cost comes first, and then the most reads that have it."""
    judged = feedback.judged
    costs = np.where(judged.feasible, judged.costs, np.inf)
    broken = sum(counts.mean() for counts in judged.violations.values())
    return costs.min(), -float((costs == costs.min()).mean()), float(broken)


def pretune(
    model: PenaltyModel, proposals: Proposals, caller: SamplerCaller, seed: int, rounds: int, deadline: float
) -> tuple[list[Multipliers], int]:
    """Return the best rounds' multipliers, and how many rounds there were. Their samples are dropped."""
    ranked: list[tuple[tuple[float, ...], Multipliers]] = []

    def noted() -> Proposals:
        proposal = next(proposals)
        while True:
            feedback = yield proposal
            ranked.append((_rank(feedback), model.complete(as_proposal(proposal).multipliers)))
            ranked[:] = sorted(ranked, key=lambda entry: entry[0])[:_CANDIDATES]
            proposal = proposals.send(feedback)

    findings = Findings()
    for latest, next_seconds in search_rounds(model, noted(), caller, seed, findings, deadline):
        if latest.number >= rounds or caller.clock() + next_seconds >= deadline:
            break
    return [own for _, own in ranked] or [model.complete(findings.multipliers)], len(findings.history)


def in_turn(candidates: list[Multipliers]) -> Proposals:
    for multipliers in cycle(candidates):  # noqa: UP028 (a cycle cannot take the feedback)
        yield multipliers
