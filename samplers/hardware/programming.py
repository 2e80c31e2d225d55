"""From a logical model to the biases of qubits and couplers, and from reads of those back."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dimod
import numpy as np
from dwave.embedding import EmbeddedStructure, unembed_sampleset

from samplers.hardware.chips import Chip, find_chip
from samplers.hardware.embedding import (
    Chains,
    NumberedChains,
    check_size,
    find_chains,
    largest_clique,
    read_chains,
    structure,
)
from samplers.models.graph import read_graph
from samplers.models.packing import RESIDUE
from samplers.support.checks import between
from samplers.support.clock import compiling


@dataclass(frozen=True, eq=False)
class Program:
    """An Ising model on qubits, within the chip's ranges. It is the logical one times ``scale``."""

    qubits: list[int]
    fields: np.ndarray
    couplers: tuple[np.ndarray, np.ndarray]  # as places in qubits
    couplings: np.ndarray
    scale: float
    chain_strength: float

    def to_bqm(self) -> dimod.BinaryQuadraticModel:
        return dimod.BQM.from_numpy_vectors(
            self.fields, (*self.couplers, self.couplings), 0, dimod.SPIN, variable_order=self.qubits
        )

    @property
    def smallest(self) -> float:
        """The weakest coupling that is not zero, or else the weakest field."""
        for biases in (np.abs(self.couplings), np.abs(self.fields)):
            if (real := biases[biases > RESIDUE]).size:
                return float(real.min())
        return 0.0


def default_chain_strength(bqm: dimod.BinaryQuadraticModel) -> float:
    """Return a first strength, which a search then tunes: a typical spin's pull, were its
    couplings' signs random.
    """
    graph = read_graph(bqm)
    torque = math.sqrt((graph.couplings**2).sum() / max(graph.size, 1)) or float(
        np.abs(graph.linear).max(initial=0)
    )
    return (torque if graph.spin else torque / 4) or 1.0


def program(
    bqm: dimod.BinaryQuadraticModel, chains: EmbeddedStructure, chip: Chip, strength: float
) -> Program:
    """Embed, and scale until the first of the chip's limits is met."""
    physical = chains.embed_bqm(bqm, chain_strength=strength).change_vartype(dimod.SPIN)
    qubits = sorted(physical.variables)
    fields, (rows, columns, couplings), _ = physical.to_numpy_vectors(qubits, sort_indices=True)
    limited = [(fields, chip.h_range), (couplings, chip.j_range)]
    if chip.sum_range is not None and len(couplings):
        first, second = ([qubits[at] for at in end.tolist()] for end in (rows, columns))
        limited.append((chip.coupling_sums(first, second, couplings), chip.sum_range))
    excess = max(
        max(values.min(initial=0) / low, values.max(initial=0) / high) for values, (low, high) in limited
    )
    scale = (1 - 1e-12) / excess if excess else 1.0
    return Program(qubits, scale * fields, (rows, columns), scale * couplings, scale, strength)


class EmbeddingSampler(dimod.Sampler):
    """What the samplers that embed share. One embedding serves every model that it covers."""

    parameters: Any = None
    properties: object = None

    def __init__(self, topology: object, embedding: object, embedding_time_limit: float) -> None:
        self.chip = find_chip(topology)
        self._given = read_chains(embedding)
        #: Each variable's qubits, once they are known.
        self.embedding: Chains | None = self._given
        self._seconds = between("embedding_time_limit", embedding_time_limit)
        self._structure: Any = None
        self.properties = {"chip": self.chip.name, "h_range": self.chip.h_range, "j_range": self.chip.j_range}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_structure": None}

    def fingerprint(self) -> Any:
        """Return its settings, without what it has found or counted since."""
        chip = self.chip
        return chip.name, dict(chip.limits), list(chip.graph.edges), self._given, self._seconds

    def prepare(self, variables: int, cover: Callable[[], dimod.BinaryQuadraticModel]) -> None:
        """Embed a model that has all the couplings of those to come."""
        check_size(variables, self.chip)
        self._fit(cover())

    def sure_to_fit(self) -> int:
        """Return the size of the chip's largest clique, unless the chains are given."""
        return largest_clique(self.chip) if self._given is None else 0

    def _fit(self, bqm: dimod.BinaryQuadraticModel) -> None:
        with compiling():  # like compilation, this is paid once and is no part of sampling
            if isinstance(self._given, NumberedChains):
                self.embedding = self._given.suiting(bqm)
            try:
                self._structure = structure(self.embedding or {}, bqm, self.chip)
            except ValueError:
                if self._given is not None:
                    raise
                self.embedding = find_chains(bqm, self.chip, self._seconds, 0)[0]
                self._structure = structure(self.embedding, bqm, self.chip)

    def _programmed(
        self, bqm: dimod.BinaryQuadraticModel, chain_strength: float | Callable[..., float] | None
    ) -> Program:
        read_graph(bqm)  # names a bias that is not finite
        known = self._structure
        if known is None or not (
            all(label in known for label in bqm.variables)
            and all(next(known.interaction_edges(pair), None) for pair in bqm.quadratic)
        ):
            self._fit(bqm)
        if callable(chain_strength):
            chain_strength = chain_strength(bqm, self._structure)
        strength = (
            default_chain_strength(bqm)
            if chain_strength is None
            else between("chain_strength", chain_strength)
        )
        return program(dimod.BQM(bqm, dtype=np.float64), self._structure, self.chip, strength)

    def _unembedded(
        self, reads: dimod.SampleSet, bqm: dimod.BinaryQuadraticModel, programmed: Program
    ) -> dimod.SampleSet:
        """Take each chain's majority, and recompute the energies from the logical model."""
        chains = {label: self._structure[label] for label in bqm.variables}
        reads = reads.change_vartype(bqm.vartype, inplace=False)
        sampleset = unembed_sampleset(reads, chains, bqm, chain_break_fraction=bool(chains))
        context = {
            "embedding": chains,
            "chain_strength": programmed.chain_strength,
            "scale": programmed.scale,
        }
        sampleset.info["embedding_context"] = context
        return sampleset
