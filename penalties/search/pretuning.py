"""Tuning on a classical sampler first, so that a chip's few calls go into chains and samples."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.calls import SamplerCaller
from penalties.search.feedback import Feedback, Proposals, as_proposal
from penalties.search.rounds import Findings, search_rounds

# A chip draws otherwise than the sampler that tuned for it, so several rounds' multipliers are tried.
_BEST, _SURE_ABOVE_FEASIBLE = 3, 0.3


class _Rank(NamedTuple):
    """The lowest cost comes first, and then the most reads that have it."""

    cost: float
    missing: float
    broken: float
    infeasible: float

    @classmethod
    def of(cls, feedback: Feedback) -> "_Rank":
        judged = feedback.judged
        costs = np.where(judged.feasible, judged.costs, np.inf)
        broken = float(sum(counts.mean() for counts in judged.violations.values()))
        return cls(costs.min(), (costs > costs.min()).mean(), broken, 1 - judged.feasible.mean())


def pretune(
    model: PenaltyModel, proposals: Proposals, caller: SamplerCaller, seed: int, rounds: int, deadline: float
) -> tuple[list[Multipliers], int]:
    """Return the best rounds' multipliers and the surest's, and the number of rounds. Samples are dropped."""
    best: list[tuple[_Rank, Multipliers]] = []
    sure: list[tuple[_Rank, Multipliers]] = []

    def noted() -> Proposals:
        proposal = as_proposal(next(proposals))
        while True:
            feedback = yield proposal
            entry = _Rank.of(feedback), model.complete(proposal.multipliers)
            best[:] = sorted([*best, entry], key=itemgetter(0))[:_BEST]
            sure[:] = [min([*sure, entry], key=lambda own: (max(own[0].infeasible, 1 - _SURE_ABOVE_FEASIBLE), own[0]))]
            proposal = as_proposal(proposals.send(feedback))

    findings = Findings()
    for latest, next_seconds in search_rounds(model, noted(), caller, seed, findings, deadline):
        if latest.number >= rounds or caller.clock() + next_seconds >= deadline:
            break
    tuned = {id(own): own for _, own in (*best, *sure)}
    return list(tuned.values()) or [model.complete(findings.multipliers)], len(findings.history)


def best_on_chip(candidates: list[Multipliers]) -> Proposals:
    """Try each once, and then always the one whose latest call went best."""
    ranks = []
    for multipliers in candidates:
        ranks.append(_Rank.of((yield multipliers)))
    while True:
        at = ranks.index(min(ranks))
        ranks[at] = _Rank.of((yield candidates[at]))
