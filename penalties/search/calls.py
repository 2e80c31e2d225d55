"""One round's samples: build the BQM, and call any dimod sampler within the time that is left."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import dimod
import numpy as np

from penalties.encoding.multipliers import Multipliers
from penalties.encoding.penalty_model import PenaltyModel
from penalties.encoding.weighted import NUMBERED, Weighted
from penalties.search.feedback import Proposal
from samplers.models.factored import Factored
from samplers.support.protocols import TakesFactored

_TEMPERATURES = {"beta_schedule", "beta_ladder", "cooling"}
# Up to so many couplings, a BQM in narrow whole numbers repays the time to build it.
_WORTH_EXPANDING = 1_000_000
_OF_TIME_LEFT, _OVER_OVERHEAD, _LONGER = 0.8, 1.5, 2


class Call(NamedTuple):
    """A round's samples, also as ``bits[row, bit]``, its seconds and work, and any Ctrl-C that cut it."""

    sampleset: dimod.SampleSet
    bits: np.ndarray
    building: float
    sampling: float
    sweeps: int | None
    sampled_bits: int
    exchanged: bool
    carried: bool
    interrupt: KeyboardInterrupt | None = None


@dataclass
class SamplerCaller:
    """Calls any dimod sampler with those of our ``defaults`` that it takes, and the user's ``overrides``."""

    sampler: dimod.Sampler
    defaults: Mapping[str, Any]
    overrides: Mapping[str, Any]
    clock: Callable[[], float] = time.perf_counter
    #: A sampler without a time limit gets fewer reads where a round would take longer than this.
    longest_round: float = math.inf
    #: Whether each call costs money, so that a round is never split into several.
    paid: bool = False
    #: The search's time limit, and the longest anneal that a strategy may ask for.
    whole_seconds: float = math.inf
    most_sweeps: float = math.inf
    #: Whether reads may start where those of an earlier round ended.
    may_carry: bool = True
    _seconds_a_read: float | None = None
    _seconds_a_sweep: float = 1.0
    _sweeps: int = 0
    _overhead: float = 0.0
    _ended: float | None = None

    def takes(self, name: str) -> bool:
        return name in (getattr(self.sampler, "parameters", None) or ())

    @property
    def _watches_the_clock(self) -> bool:
        # A sampler without sweeps, such as a hybrid service, would use up any time that it is given.
        return self.takes("time_limit") and self.takes("num_sweeps")

    @property
    def _splits(self) -> bool:
        return self.takes("num_reads") and not self.paid and "initial_states" not in self.overrides

    @property
    def carries(self) -> bool:
        own = {"initial_states", "beta_range", *_TEMPERATURES} & self.overrides.keys()
        return self.may_carry and self.takes("initial_states") and self.takes("beta_range") and not own

    def least_seconds(self, latest: Call) -> float:
        """Return the least time that another round can be made to take."""
        if self._watches_the_clock:
            return latest.building
        return latest.building + (self._seconds_a_read or latest.sampling) / 2

    def sample(self, model: PenaltyModel, proposal: Proposal, seed: int, deadline: float) -> Call:
        """Sample a round, with as many of the proposed sweeps as its time allows."""
        usual, sweeps = self.defaults.get("num_sweeps"), None
        if proposal.sweeps is not None and usual is not None:
            seconds = min(proposal.time_share * self.whole_seconds, _OF_TIME_LEFT * (deadline - self.clock()))
            # Under a time limit, the work between two calls is not to outweigh them.
            between = _OVER_OVERHEAD * self._overhead * (self.most_sweeps == math.inf)
            wanted = max(proposal.sweeps, min(between / self._seconds_a_sweep, _LONGER * self._sweeps))
            sweeps = self._sweeps = int(
                min(wanted, self.most_sweeps, max(usual, seconds / self._seconds_a_sweep))
            )
        call = self(model, proposal._replace(sweeps=sweeps), seed, deadline)
        now = self.clock()
        self._overhead, self._ended = now - call.sampling - (self._ended or now - call.sampling), now
        reads = {**self.defaults, **self.overrides}.get("num_reads", len(call.bits))
        self._seconds_a_sweep = max(call.sampling, 1e-9) / (call.sweeps or 1) * max(1, reads / len(call.bits))
        return call

    def __call__(self, model: PenaltyModel, proposal: Proposal, seed: int, deadline: float) -> Call:
        began, multipliers = self.clock(), proposal.multipliers
        weighted = model.weighted(multipliers)
        factored = self._factored(weighted, multipliers)
        bqm = factored or weighted.to_bqm()
        built = self.clock()
        settings = self._settings(proposal, weighted, bqm, seed, deadline - built)
        interrupt = None
        try:
            if deadline < math.inf and self._splits and not self._watches_the_clock:
                sampleset = self._paced(bqm, settings, min(deadline, built + self.longest_round))
            else:
                sampleset = self.sampler.sample(bqm, **settings)
                sampleset.resolve()
        except KeyboardInterrupt as error:
            # A sampler may hand over what it had, which after one long call is all that there is.
            interrupt, sampleset = error, getattr(error, "sampleset", None)
            if sampleset is None:
                raise
        if not len(sampleset):
            raise ValueError(f"{type(self.sampler).__name__} returned no samples.")
        sampled = self.clock()
        if factored:
            sampleset.info[NUMBERED] = True
        bits = weighted.whole(sampleset.record.sample) if factored else model.bits(sampleset, weighted)
        exchanged = factored is not None and len(factored.groups.members) > 0
        work = settings.get("num_sweeps"), len(weighted.kept), exchanged, proposal.carried is not None
        return Call(sampleset, bits, built - began, sampled - built, *work, interrupt)

    def _factored(self, weighted: Weighted, multipliers: Multipliers) -> Factored | None:
        """Exchanges need temperatures that suit them, and plain weights are tuned for single flips."""
        if not isinstance(self.sampler, TakesFactored) or not self.sampler.takes_factored(self.overrides):
            return None
        if multipliers.beta_range:
            return weighted.factored(bool(self.overrides.get("exchanges", True)))
        return (
            weighted.factored(exchanges=False) if weighted.terms.most_couplings > _WORTH_EXPANDING else None
        )

    def _settings(
        self, proposal: Proposal, weighted: Weighted, bqm: Any, seed: int, seconds: float
    ) -> dict[str, Any]:
        multipliers, settings = (
            proposal.multipliers,
            {**self.defaults, "seed": seed, "return_embedding": True},
        )
        if proposal.sweeps is not None:
            settings["num_sweeps"] = proposal.sweeps
        if multipliers.chain_strength is not None:
            settings["chain_strength"] = multipliers.chain_strength
        if multipliers.beta_range and not _TEMPERATURES & self.overrides.keys():
            settings["beta_range"] = multipliers.beta_range
            if proposal.carried is not None and self.carries:
                labels = range(len(weighted.kept)) if isinstance(bqm, Factored) else bqm.variables
                settings["initial_states"] = proposal.carried[:, weighted.kept], list(labels)
                settings |= {
                    "beta_range": (proposal.warm_beta, multipliers.beta_range[1]),
                    "keep_best": False,
                }
        if self._watches_the_clock and seconds < math.inf:
            settings["time_limit"] = max(seconds, 1e-3)
        if "beta_schedule" in self.overrides:
            settings.pop("num_sweeps", None)
        return {name: value for name, value in settings.items() if self.takes(name)} | dict(self.overrides)

    def _paced(
        self, bqm: dimod.BinaryQuadraticModel, settings: dict[str, Any], deadline: float
    ) -> dimod.SampleSet:
        """Keep a sampler that has no time limit to one, by asking for as many reads as will fit."""
        parts: list[dimod.SampleSet] = []
        left, seeds = settings["num_reads"], np.random.default_rng(settings.get("seed"))
        while left:
            began = self.clock()
            fitting = 1.0 if self._seconds_a_read is None else (deadline - began) / self._seconds_a_read
            if parts and fitting < 0.5:
                break
            # Only part of what fits is asked for, since a call's own overhead blurs the estimate.
            reads = int(np.clip(round(0.7 * fitting), 1, left))
            fresh: dict[str, object] = {"seed": int(seeds.integers(2**31))} if "seed" in settings else {}
            if "initial_states" in settings:
                states, labels = settings["initial_states"]
                fresh["initial_states"] = states[len(states) - left :][:reads], labels
            parts.append(self.sampler.sample(bqm, **settings | fresh | {"num_reads": reads}))
            parts[-1].resolve()
            self._seconds_a_read, left = max(self.clock() - began, 1e-9) / reads, left - reads
        return joined(parts)


def joined(parts: list[dimod.SampleSet]) -> dimod.SampleSet:
    """Put sample sets end to end, with the last one's ``info``."""
    whole = parts[0] if len(parts) == 1 else dimod.concatenate(parts)
    whole.info.update(parts[-1].info)
    return whole
