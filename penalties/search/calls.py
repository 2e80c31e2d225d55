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


class Call(NamedTuple):
    """A round's samples, the seconds that it took to build and to sample, and any Ctrl-C that cut it."""

    sampleset: dimod.SampleSet
    building: float
    sampling: float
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
    _seconds_a_read: float | None = None

    def takes(self, name: str) -> bool:
        return name in (getattr(self.sampler, "parameters", None) or ())

    @property
    def _watches_the_clock(self) -> bool:
        # A sampler without sweeps, such as a hybrid service, would use up any time that it is given.
        return self.takes("time_limit") and self.takes("num_sweeps")

    @property
    def _splits(self) -> bool:
        return self.takes("num_reads") and not self.paid and "initial_states" not in self.overrides

    def least_seconds(self, latest: Call) -> float:
        """Return the least time that another round can be made to take."""
        if self._watches_the_clock:
            return latest.building
        return latest.building + (self._seconds_a_read or latest.sampling) / 2

    def __call__(self, model: PenaltyModel, multipliers: Multipliers, seed: int, deadline: float) -> Call:
        began = self.clock()
        bqm = model.build(multipliers)
        built = self.clock()
        settings = {**self.defaults, "seed": seed, "return_embedding": True}
        if multipliers.chain_strength is not None:
            settings["chain_strength"] = multipliers.chain_strength
        if multipliers.beta_range and not {"beta_schedule", "beta_ladder", "cooling"} & self.overrides.keys():
            settings["beta_range"] = multipliers.beta_range
        if self._watches_the_clock and deadline < math.inf:
            settings["time_limit"] = max(deadline - built, 1e-3)
        if "beta_schedule" in self.overrides:
            settings.pop("num_sweeps", None)
        settings = {name: value for name, value in settings.items() if self.takes(name)} | dict(
            self.overrides
        )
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
        return Call(sampleset, built - began, self.clock() - built, interrupt)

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
            fresh = {"seed": int(seeds.integers(2**31))} if "seed" in settings else {}
            parts.append(self.sampler.sample(bqm, **settings | fresh | {"num_reads": reads}))
            parts[-1].resolve()
            self._seconds_a_read, left = max(self.clock() - began, 1e-9) / reads, left - reads
        return joined(parts)


def joined(parts: list[dimod.SampleSet]) -> dimod.SampleSet:
    """Put sample sets end to end, with the last one's ``info``."""
    whole = parts[0] if len(parts) == 1 else dimod.concatenate(parts)
    whole.info.update(parts[-1].info)
    return whole
