"""The multiplier search: sample, count violations, update, and keep the feasible samples."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.search.calls import Call, SamplerCaller
from penalties.search.feedback import Feedback, Proposals, as_proposal

_KEPT_SAMPLES = 32
# A portable round is judged by what one read in so many reaches.
_SURE_OF = 8


class SamplerWarning(UserWarning):
    """A sampler call failed after others had succeeded."""


@dataclass(frozen=True)
class Round:
    """One sampler call. Costs are the user's, and None where no read was feasible.

    Attributes
    ----------
    failed
        For each family, the share of the reads that violate it.
    cost, best_cost
        Of this round's best feasible sample, and of the best one so far.
    broken_share
        The share of all chains in all reads that broke, if the sampler embeds.
    weights, extra_weights, prices
        For each family: its weight, the most that any row adds to that, and the range of its rows' prices.
    bits, sweeps, exchanges
        How many bits were sampled, for how long, and whether with exchange moves beside single flips.
    carried
        Whether the reads started from the best of the round before, and not at random.
    """

    number: int
    seconds: float
    weights: dict[str, float]
    reads: int
    feasible_share: float
    failed: dict[str, float]
    cost: float | None
    best_cost: float | None
    chain_strength: float | None = None
    broken_share: float | None = None
    extra_weights: dict[str, float] = field(default_factory=dict)
    prices: dict[str, tuple[float, float]] = field(default_factory=dict)
    bits: int = 0
    sweeps: int | None = None
    exchanges: bool = False
    carried: bool = False

    def multiplier(self, name: str) -> float:
        """Return a family's weight, or the chain strength."""
        return self.weights.get(name, self.chain_strength or math.nan)


@dataclass
class Findings:
    """What a search has found so far. It is valid at every moment, so an interrupt loses nothing.

    Attributes
    ----------
    multipliers, call
        Those of the round with the best feasible sample, or else of the latest round.
    portable
        Whether they are instead those of the round that drew good samples most surely.
    feasible
        The best feasible sample of each of the best rounds, as ``(cost, bits)``, best first.
    latest
        The latest round's bits, feasible or not.
    failure
        What ended the search, if a sampler call did.
    """

    history: list[Round] = field(default_factory=list)
    multipliers: Multipliers | None = None
    call: Call | None = None
    feasible: list[tuple[float, np.ndarray]] = field(default_factory=list)
    latest: np.ndarray | None = None
    rank: tuple[float, ...] = (math.inf, math.inf)
    portable: bool = False
    failure: str | None = None
    seconds: dict[str, float] = field(
        default_factory=lambda: dict.fromkeys(("building", "sampling", "decoding"), 0.0)
    )

    @property
    def best_cost(self) -> float:
        return self.feasible[0][0] if self.feasible else math.inf


def search_rounds(
    model: PenaltyModel,
    proposals: Proposals,
    caller: SamplerCaller,
    seed: int,
    findings: Findings,
    deadline: float,
) -> Iterator[tuple[Round, float]]:
    """Run a round whenever one is asked for, and write what it finds into ``findings``.

    Yields each, with the least seconds that another would take. A call that fails ends the rounds.
    """
    clock, seeds = caller.clock, round_seeds(seed)
    began = clock()
    started = began - (findings.history[-1].seconds if findings.history else 0)
    proposal = as_proposal(next(proposals))
    while True:
        multipliers = model.complete(proposal.multipliers)
        proposing = clock() - began
        try:
            call = caller.sample(model, proposal._replace(multipliers=multipliers), next(seeds), deadline)
        except Exception as error:
            if not findings.history:
                raise
            findings.failure = (
                f"Round {len(findings.history) + 1} failed with {type(error).__name__}: {error}"
            )
            warnings.warn(f"{findings.failure}. The earlier rounds are kept.", SamplerWarning, stacklevel=2)
            return
        sampled, feedback = clock(), _judge(model, call, caller.carries)
        multipliers = replace(
            multipliers, chain_strength=feedback.chain_strength or multipliers.chain_strength
        )
        _record(findings, model, multipliers, call, feedback, clock() - started)
        decoding = clock() - sampled
        findings.seconds["building"] += proposing + call.building
        findings.seconds["sampling"] += call.sampling
        findings.seconds["decoding"] += decoding
        if call.interrupt is not None:
            raise call.interrupt
        yield findings.history[-1], proposing + caller.least_seconds(call) + decoding
        began = clock()
        proposal = as_proposal(proposals.send(feedback))


def round_seeds(seed: int) -> Iterator[int]:
    rng = np.random.default_rng(seed)
    while True:
        yield int(rng.integers(2**31))


def _judge(model: PenaltyModel, call: Call, carries: bool) -> Feedback:
    sampleset, record = call.sampleset, call.sampleset.record
    rows: slice | np.ndarray = slice(None)
    if (record.num_occurrences != 1).any():
        rows = np.repeat(np.arange(len(record)), record.num_occurrences.astype(int))
    bits = call.bits[rows]
    # These two are where Ocean's own composites put them.
    broken = record.chain_break_fraction[rows] if "chain_break_fraction" in record.dtype.names else None
    strength = sampleset.info.get("embedding_context", {}).get("chain_strength")
    return Feedback(
        bits,
        model.evaluate(bits),
        broken,
        float(strength) if isinstance(strength, Real) else None,
        carries,
        call.exchanged,
    )


def _rank(costs: np.ndarray, carried: bool, portable: bool) -> tuple[float, ...]:
    """Of rounds that tie, one that drew the best afresh, and most often, will do so again most surely."""
    if portable:
        return np.sort(costs)[len(costs) // _SURE_OF], np.isinf(costs).mean(), costs.min()
    return costs.min(), carried, (costs > costs.min()).mean()


def _record(
    findings: Findings,
    model: PenaltyModel,
    multipliers: Multipliers,
    call: Call,
    feedback: Feedback,
    seconds: float,
) -> None:
    judged, sign = feedback.judged, model.compiled.sign
    costs = np.where(judged.feasible, judged.costs, np.inf)
    lowest, before = float(costs.min()), findings.best_cost
    if (
        rank := _rank(costs, call.carried, findings.portable)
    ) < findings.rank or lowest == before == math.inf:
        findings.multipliers, findings.call, findings.rank = multipliers, call, rank
    if lowest < math.inf and all(lowest != cost for cost, _ in findings.feasible):
        entries = [*findings.feasible, (lowest, feedback.bits[costs.argmin()].copy())]
        findings.feasible = sorted(entries, key=lambda entry: entry[0])[:_KEPT_SAMPLES]
    findings.latest = feedback.bits
    # Adding 0.0 turns -0.0 into 0.0.
    cost, best_cost = (
        sign * value + 0.0 if value < math.inf else None for value in (lowest, min(lowest, before))
    )
    findings.history.append(
        Round(
            number=len(findings.history) + 1,
            seconds=seconds,
            weights=dict(multipliers.weights),
            reads=len(costs),
            feasible_share=float(judged.feasible.mean()),
            failed={name: float((counts > 0).mean()) for name, counts in judged.violations.items()},
            cost=cost,
            best_cost=best_cost,
            chain_strength=feedback.chain_strength,
            broken_share=None if feedback.broken is None else float(feedback.broken.mean()),
            extra_weights={
                name: float(own.max()) for name, own in multipliers.extra_weights.items() if own.any()
            },
            prices={
                name: (float(own.min()), float(own.max()))
                for name, own in multipliers.prices.items()
                if own.any()
            },
            bits=call.sampled_bits,
            sweeps=call.sweeps,
            exchanges=call.exchanged,
            carried=call.carried,
        )
    )
