"""A classical stand-in for an annealing chip."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import dimod
import numpy as np

from samplers.annealers.metropolis import MetropolisSampler, keywords
from samplers.hardware.embedding import DEFAULT_SECONDS
from samplers.hardware.programming import EmbeddingSampler, Program
from samplers.models.samplesets import SamplingInterrupted
from samplers.schedules.arguments import read_seed
from samplers.support.checks import between, whole_number


class EmbeddedSampler(EmbeddingSampler):
    """Embed, scale, round, add control noise, anneal the qubits with `MetropolisSampler`, and unembed.

    It is classical. It shows what chains, ranges and noise do to a model, not what a chip would draw.

    Parameters
    ----------
    topology
        ``"pegasus"``, ``"zephyr"`` or ``"chimera"``; one with a size, such as ``"P6"``; a networkx
        graph; a structured sampler; or a solver's ``properties``, also as a JSON file.
    embedding
        From `embed` or its saved file, or each variable's qubits. By default one is found, and kept.
    """

    #: What a search asks of each call, unless the user says otherwise.
    suggested: ClassVar[dict[str, int]] = {"num_reads": 128, "num_sweeps": 2000}

    def __init__(
        self,
        topology: object = "pegasus",
        embedding: object = None,
        embedding_time_limit: float = DEFAULT_SECONDS,
    ) -> None:
        super().__init__(topology, embedding, embedding_time_limit)
        self.parameters = keywords(EmbeddedSampler.sample)

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        *,
        num_reads: int = 1,
        num_sweeps: int = 1000,
        chain_strength: float | Callable[..., float] | None = None,
        precision: int | None = None,
        noise: float = 0.0,
        seed: int | None = None,
        time_limit: float | None = None,
        num_threads: int | None = None,
        **kwargs: object,
    ) -> dimod.SampleSet:
        """Draw one sample a read. The record has each read's ``chain_break_fraction``.

        Parameters
        ----------
        chain_strength
            As in Ocean: a number in the model's units, or a function of the model and the embedding.
        precision
            Round each bias to so many bits of its range, sign included.
        noise
            The standard deviation of the error on every field and coupling, where the strongest
            positive coupling that the chip takes is 1. It is drawn once a call, as it is once for each
            programming of a chip.
        """
        self.remove_unknown_kwargs(**kwargs)
        seed, programmed = read_seed(seed), self._programmed(bqm, chain_strength)
        options: dict[str, Any] = {
            "num_reads": num_reads,
            "num_sweeps": num_sweeps,
            "time_limit": time_limit,
            "num_threads": num_threads,
        }
        physical = self.distorted(programmed, precision, noise, np.random.default_rng(seed)).to_bqm()
        try:
            reads = MetropolisSampler().sample(physical, seed=seed, keep_best=False, **options)
        except SamplingInterrupted as interrupt:
            raise SamplingInterrupted(self._unembedded(interrupt.sampleset, bqm, programmed)) from None
        return self._unembedded(reads, bqm, programmed)

    def distorted(
        self, programmed: Program, precision: int | None, noise: float, rng: np.random.Generator
    ) -> Program:
        """Return what the chip makes of the biases that it is sent."""
        between("noise", noise, -1e-300, 10)
        biases = []
        for values, (low, high) in (
            (programmed.fields, self.chip.h_range),
            (programmed.couplings, self.chip.j_range),
        ):
            if precision is not None:
                step = max(-low, high) / 2.0 ** min(whole_number("precision", precision) - 1, 60)
                values = (np.rint(values / step) * step).clip(low, high)
            biases.append(values + rng.normal(0, noise * self.chip.j_range[1], len(values)))
        return replace(programmed, fields=biases[0], couplings=biases[1])
