"""The multiplier search: sample, count violations, update, and keep the feasible samples."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import dimod
import numpy as np

from penalties.multipliers import Multipliers
from penalties.penalty_model import PenaltyModel
from penalties.strategies import Feedback, Strategy

_KEPT_SAMPLES = 32


@dataclass(frozen=True)
class Budget:
    """When a search ends: after so many sampler calls, at a deadline, or at a cost to be minimised."""

    rounds: float
    deadline: float = math.inf
    target: float = -math.inf
    clock: Callable[[], float] = time.perf_counter


@dataclass(frozen=True)
class Round:
    """One sampler call. Costs are the user's, and None where no read was feasible.

    Attributes
    ----------
    failed
        For each family, the share of the reads that violate it.
    cost, best_cost
        Of this round's best feasible sample, and of the best one so far.
    """

    number: int
    seconds: float
    weights: dict[str, float]
    reads: int
    feasible_share: float
    failed: dict[str, float]
    cost: float | None
    best_cost: float | None


@dataclass
class Findings:
    """What a search has found so far. It is valid at every moment, so an interrupt loses nothing.

    Attributes
    ----------
    multipliers, sampleset
        Those of the round with the best feasible sample, or else of the latest round.
    feasible
        The best feasible sample of each of the best rounds, as ``(cost, bits)``, best first.
    latest
        The latest round's bits, feasible or not.
    """

    history: list[Round] = field(default_factory=list)
    multipliers: Multipliers | None = None
    sampleset: dimod.SampleSet | None = None
    feasible: list[tuple[float, np.ndarray]] = field(default_factory=list)
    latest: np.ndarray | None = None
    best_share: float = 0.0
    seconds: dict[str, float] = field(
        default_factory=lambda: dict.fromkeys(("building", "sampling", "decoding"), 0.0)
    )

    @property
    def best_cost(self) -> float:
        return self.feasible[0][0] if self.feasible else math.inf


@dataclass(frozen=True)
class Draw:
    """Calls any dimod sampler with those of our settings that it takes. ``options`` always win."""

    sampler: Any
    settings: Mapping[str, Any]
    options: Mapping[str, Any]

    def takes(self, name: str) -> bool:
        return name in (getattr(self.sampler, "parameters", None) or ())

    @property
    def can_be_cut_short(self) -> bool:
        # A sampler without sweeps, such as a hybrid service, would use up any time that it is given.
        return self.takes("time_limit") and self.takes("num_sweeps")

    def __call__(
        self, bqm: dimod.BinaryQuadraticModel, beta_range: Any, seed: int, seconds: float
    ) -> dimod.SampleSet:
        settings = {**self.settings, "seed": seed}
        if beta_range and not {"beta_schedule", "beta_ladder", "cooling"} & self.options.keys():
            settings["beta_range"] = beta_range
        if self.can_be_cut_short and seconds < math.inf:
            settings["time_limit"] = max(seconds, 1e-3)
        if "beta_schedule" in self.options:
            settings.pop("num_sweeps", None)
        sampleset = self.sampler.sample(
            bqm, **{name: value for name, value in settings.items() if self.takes(name)} | dict(self.options)
        )
        if not len(sampleset):
            raise ValueError(f"{type(self.sampler).__name__} returned no samples.")
        return sampleset


def search(
    model: PenaltyModel,
    strategy: Strategy,
    start: Multipliers,
    draw: Draw,
    budget: Budget,
    seed: int,
    findings: Findings,
    on_round: Callable[[Round], Any] | None = None,
) -> None:
    """Run rounds until the budget ends, at least one, and write what they find into ``findings``."""
    clock, seeds = budget.clock, np.random.default_rng(seed)
    started = began = clock()
    proposals = strategy(model, start)
    multipliers = model.complete(next(proposals))
    while True:
        bqm = model.build(multipliers)
        built = clock()
        interrupt = None
        try:
            sampleset = draw(bqm, multipliers.beta_range, int(seeds.integers(2**31)), budget.deadline - built)
        except KeyboardInterrupt as error:
            # A sampler may hand over what it had, which after one long call is all that there is.
            interrupt, sampleset = error, getattr(error, "sampleset", None)
            if sampleset is None:
                raise
        sampled = clock()
        bits = model.bits(sampleset)
        counts = sampleset.record.num_occurrences
        if (counts != 1).any():
            bits = np.repeat(bits, counts.astype(int), axis=0)
        feedback = Feedback(bits, model.evaluate(bits))
        _record(findings, model, multipliers, sampleset, feedback, clock() - started)
        ended = clock()
        for part, seconds in zip(
            findings.seconds, (built - began, sampled - built, ended - sampled), strict=True
        ):
            findings.seconds[part] += seconds
        if interrupt is not None:
            raise interrupt
        if on_round is not None:
            on_round(findings.history[-1])
        # What cannot be cut short is not begun unless it can end in time.
        unstoppable = ended - began - (sampled - built) * draw.can_be_cut_short
        out_of_time = clock() + unstoppable >= budget.deadline
        if len(findings.history) >= budget.rounds or findings.best_cost <= budget.target or out_of_time:
            return
        began = clock()
        multipliers = model.complete(proposals.send(feedback))


def _record(
    findings: Findings,
    model: PenaltyModel,
    multipliers: Multipliers,
    sampleset: dimod.SampleSet,
    feedback: Feedback,
    seconds: float,
) -> None:
    judged, sign = feedback.judged, model.compiled.sign
    costs = np.where(judged.feasible, judged.costs, np.inf)
    lowest, before = float(costs.min()), findings.best_cost
    # Of rounds that tie, the one that drew the best most often will do so again most surely.
    share = float((costs == lowest).mean())
    if lowest < before or not findings.feasible or (lowest == before and share > findings.best_share):
        findings.multipliers, findings.sampleset, findings.best_share = multipliers, sampleset, share
    if lowest < math.inf and all(lowest != cost for cost, _ in findings.feasible):
        entries = [*findings.feasible, (lowest, feedback.bits[costs.argmin()].copy())]
        findings.feasible = sorted(entries, key=lambda entry: entry[0])[:_KEPT_SAMPLES]
    findings.latest = feedback.bits
    cost, best_cost = (
        sign * value + 0.0 if value < math.inf else None for value in (lowest, min(lowest, before))
    )
    failed = {name: float((counts > 0).mean()) for name, counts in judged.violations.items()}
    number, share = len(findings.history) + 1, float(judged.feasible.mean())
    findings.history.append(
        Round(number, seconds, dict(multipliers.weights), len(costs), share, failed, cost, best_cost)
    )
