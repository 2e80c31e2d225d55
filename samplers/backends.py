"""Samplers by name."""

import math
from collections.abc import Callable
from typing import Any

import dimod

from samplers.compiler import clock
from samplers.metropolis import MetropolisSampler
from samplers.tempering import TemperingSampler


class Neal(dimod.Sampler):
    """neal's own sampler, which here also stops between reads at a time limit or on Ctrl-C."""

    parameters: Any = None
    properties: Any = None

    def __init__(self) -> None:
        import neal

        self._neal = neal.SimulatedAnnealingSampler()
        self.parameters, self.properties = self._neal.parameters | {"time_limit": []}, self._neal.properties

    def sample(
        self, bqm: dimod.BinaryQuadraticModel, time_limit: float = math.inf, **options: Any
    ) -> dimod.SampleSet:
        options, deadline = self.remove_unknown_kwargs(**options), clock() + time_limit
        if "interrupt_function" in options:
            return self._neal.sample(bqm, **options)
        sampleset = self._neal.sample(bqm, interrupt_function=lambda: clock() >= deadline, **options)
        # neal swallows an exception in that function and stops. Only Ctrl-C can have raised one.
        if len(sampleset) < (options.get("num_reads") or 1) and clock() < deadline:
            raise KeyboardInterrupt
        return sampleset


BACKENDS: dict[str, Callable[[], dimod.Sampler]] = {
    "metropolis": MetropolisSampler,
    "tempering": TemperingSampler,
    "neal": Neal,
}


def find_sampler(sampler: Any) -> tuple[str, Any]:
    """Return a name for display and a sampler, given a name or any dimod sampler."""
    if isinstance(sampler, str):
        if sampler not in BACKENDS:
            raise ValueError(
                f"sampler must be one of {', '.join(BACKENDS)}, or a dimod sampler, got {sampler!r}."
            )
        return sampler, BACKENDS[sampler]()
    if isinstance(sampler, type) or not hasattr(sampler, "sample"):
        raise TypeError(f"sampler must be a name or an instance of a dimod sampler, got {sampler!r}.")
    return type(sampler).__name__, sampler
