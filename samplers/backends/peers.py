"""Other projects' samplers, fitted with what a fair comparison needs."""

import inspect
import math
import time
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import dimod
import numpy as np

from samplers.support.threads import in_background

# All states of this many variables take about 500 MB.
MOST_ENUMERATED = 22
# The pull of a spin's couplings, were their signs random, that suits OpenJij's beta of 5 and gamma of 1.
_TYPICAL_PULL = 8.0


class Neal(dimod.Sampler):
    """neal's own sampler, which here also stops between reads at a time limit or on Ctrl-C."""

    parameters: Any = None
    properties: object = None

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
        try:
            return in_background(self._neal.sample, bqm, **options)
        finally:
            deadline = -math.inf


class Exact(dimod.ExactSolver):
    """dimod's enumeration, which here refuses a model that would fill the memory."""

    def sample(self, bqm: dimod.BinaryQuadraticModel, **options: Any) -> dimod.SampleSet:
        if bqm.num_variables > MOST_ENUMERATED:
            raise ValueError(
                f"The sampler 'exact' lists every state, and takes {MOST_ENUMERATED} variables at most, "
                f"got {bqm.num_variables:,}. Use 'metropolis'."
            )
        return super().sample(bqm, **options)


class OpenJijSA(dimod.Sampler):
    """OpenJij's simulated annealer, with all its keywords listed, and for labels of any type."""

    parameters: Any = None
    properties: object = None
    _class = "SASampler"

    def __init__(self) -> None:
        import openjij

        self._sampler, self.properties = getattr(openjij, self._class)(), {}
        names = list(inspect.signature(self._sampler.sample).parameters)[1:]
        self.parameters = {name: [] for name in ([*names, "beta_range"] if "beta_min" in names else names)}

    def sample(
        self, bqm: dimod.BinaryQuadraticModel, beta_range: Sequence[float] | None = None, **options: Any
    ) -> dimod.SampleSet:
        options = self.remove_unknown_kwargs(**options)
        if beta_range is not None and "schedule" not in options:
            options = dict(zip(("beta_min", "beta_max"), beta_range, strict=True)) | options
        numbered = self._in_own_units(bqm.relabel_variables_as_integers(inplace=False)[0], options)
        drawn = [self._sampler.sample(numbered, **call) for call in self._calls(options)]
        rows = np.vstack([part.record.sample[:, np.argsort(list(part.variables))] for part in drawn])
        return dimod.SampleSet.from_samples_bqm((rows.astype(np.int8), bqm.variables), bqm)

    def _in_own_units(
        self, bqm: dimod.BinaryQuadraticModel, options: dict[str, Any]
    ) -> dimod.BinaryQuadraticModel:
        return bqm

    def _repeats_reads(self) -> bool:
        """Whether under one seed it returns the same read again and again."""
        return version("openjij").startswith("0.11.")

    def _calls(self, options: dict[str, Any]) -> list[dict[str, Any]]:
        if options.get("seed") is None or not self._repeats_reads():
            return [options]
        seeds = np.random.default_rng(options["seed"]).integers(2**31, size=options.get("num_reads") or 1)
        return [options | {"seed": seed, "num_reads": 1} for seed in seeds.tolist()]


class OpenJijSQA(OpenJijSA):
    """OpenJij's simulated quantum annealer, on a model that is scaled to its fixed temperature and field."""

    _class = "SQASampler"

    def _in_own_units(
        self, bqm: dimod.BinaryQuadraticModel, options: dict[str, Any]
    ) -> dimod.BinaryQuadraticModel:
        if any(options.get(name) is not None for name in ("beta", "gamma", "schedule")):
            return bqm
        spins = bqm.change_vartype(dimod.SPIN, inplace=False)
        fields, (_, _, couplings), _ = spins.to_numpy_vectors()
        pull = math.sqrt(2 * (couplings**2).sum() / max(len(fields), 1)) or np.abs(fields).max(initial=0)
        bqm.scale(_TYPICAL_PULL / pull if pull else 1)
        return bqm

    def _repeats_reads(self) -> bool:
        return True
