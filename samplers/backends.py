"""Samplers by name."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import dimod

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
        options, deadline = self.remove_unknown_kwargs(**options), time.perf_counter() + time_limit
        options.setdefault("interrupt_function", lambda: time.perf_counter() >= deadline)
        # On the main thread, Ctrl-C would be raised inside that function, where neal swallows it.
        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(self._neal.sample, bqm, **options).result()
            finally:
                deadline = -math.inf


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
