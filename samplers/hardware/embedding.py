"""Finds chains of qubits for a model's variables, or says why there are none."""

import json
import os
import subprocess
import sys
import time
from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import dimod
import networkx as nx
import numpy as np
from dimod.variables import deserialize_variable
from dwave.embedding import EmbeddedStructure, diagnose_embedding
from minorminer.busclique import busgraph_cache

from samplers.hardware.chips import Chip, load_json
from samplers.models.graph import canonical_labels
from samplers.support.checks import check_version
from samplers.support.clock import compiling

# Version 1 has no list of variables, and its chains go by label.
FORMAT_VERSION = 2
DEFAULT_SECONDS = 30.0
# From this share of all pairs on, a clique has shorter chains than the heuristic finds.
_DENSE = 0.3

Chains = Mapping[Hashable, Sequence[int]]


class DoesNotFit(ValueError):
    """No embedding exists, or none was found in time. The message says which."""


class NumberedChains(dict[Hashable, Sequence[int]]):
    """Chains by the numbers that an export gives the variables. ``variables`` has each one's label."""

    def __init__(self, chains: Any = (), variables: Sequence[Hashable] = ()) -> None:
        super().__init__(chains)
        self.variables = list(variables)

    def suiting(self, bqm: dimod.BinaryQuadraticModel) -> Chains:
        """Return the chains by label, unless this is the exported model."""
        if not set(bqm.variables) <= set(self.variables):
            return self
        return {label: self[number] for number, label in enumerate(self.variables)}


def read_chains(embedding: Any) -> Chains | None:
    """Take each variable's qubits, something that has them as ``chains``, or the path of a saved one."""
    if not isinstance(embedding, str | os.PathLike):
        return getattr(embedding, "chains", embedding)
    data = load_json(embedding)
    check_version(data, FORMAT_VERSION, embedding, "an embedding")
    try:
        chains = {deserialize_variable(label): tuple(map(int, chain)) for label, chain in data["chains"]}
        if data["format_version"] == 1:
            return chains
        variables = list(map(deserialize_variable, data["variables"]))
        return NumberedChains({number: chains[number] for number in range(len(variables))}, variables)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{embedding} does not hold an embedding that can be used: {error!r}.") from None


def check_size(variables: int, chip: Chip) -> None:
    if variables > len(chip.graph):
        raise DoesNotFit(
            f"The model has {variables:,} variables, and {chip.name} only {len(chip.graph):,} qubits."
        )


def _check_room(bqm: dimod.BinaryQuadraticModel, chip: Chip) -> None:
    """Refuse by counting. A chain of n qubits of degree d has at most n (d - 2) + 2 couplers to others."""
    check_size(bqm.num_variables, chip)
    spare = max(degree for _, degree in chip.graph.degree) - 2
    least = np.ceil((bqm.degrees(array=True) - 2) / max(spare, 1)).clip(1).sum()
    couplers = bqm.num_interactions + least - bqm.num_variables
    for needed, there, things in (
        (least, len(chip.graph), "qubits"),
        (couplers, chip.graph.number_of_edges(), "couplers"),
    ):
        if needed > there:
            raise DoesNotFit(
                f"The model needs at least {needed:,.0f} {things}, and {chip.name} has {there:,}."
            )


def _cliques(chip: Chip) -> Callable[[int], dict[int, Sequence[int]]]:
    """Return what embeds a clique, or gives nothing. minorminer keeps each chip's cliques on disk."""
    if not chip.has_lattice:
        return lambda _: {}
    with compiling():
        cache = busgraph_cache(chip.graph)
        cache.largest_clique()
    return cache.find_clique_embedding


def largest_clique(chip: Chip) -> int:
    find_clique = _cliques(chip)
    return bisect_left(range(1, len(chip.graph) + 1), True, key=lambda count: not find_clique(count))


def _by_heuristic(
    edges: list[tuple[int, int]], chip: Chip, seed: int, deadline: float
) -> dict[int, Sequence[int]]:
    qubits = list(chip.graph)
    place = {qubit: at for at, qubit in enumerate(qubits)}
    task = json.dumps(
        [edges, [(place[one], place[other]) for one, other in chip.graph.edges], seed % 2**32, deadline]
    )
    command = [sys.executable, "-P", str(Path(__file__).with_name("heuristic.py"))]
    try:
        done = subprocess.run(
            command, input=task, capture_output=True, text=True, timeout=max(deadline - time.time(), 0)
        )
    except subprocess.TimeoutExpired:
        return {}
    if done.returncode:
        raise DoesNotFit(f"minorminer failed: {done.stderr.strip().rpartition(chr(10))[2]}")
    return {variable: [qubits[at] for at in chain] for variable, chain in json.loads(done.stdout)}


def find_chains(bqm: dimod.BinaryQuadraticModel, chip: Chip, seconds: float, seed: int) -> tuple[Chains, str]:
    """Return each variable's qubits, and how they were found."""
    _check_room(bqm, chip)
    labels, size = list(canonical_labels(bqm)), bqm.num_variables
    density = 2 * bqm.num_interactions / max(1, size * (size - 1))
    find_clique = _cliques(chip)
    deadline, clique = time.time() + seconds, find_clique(size)
    found, how = clique, "clique"
    if density == 1 and chip.has_lattice and not clique and size > 1:
        raise DoesNotFit(
            f"All {size} variables are coupled, and the largest clique of {chip.name} has "
            f"{largest_clique(chip)}."
        )
    if size and (density < _DENSE or not clique):
        _, (rows, columns, _), _ = bqm.to_numpy_vectors(labels, sort_indices=True)
        # A loop keeps a variable without couplings in the graph.
        edges = [*zip(rows.tolist(), columns.tolist(), strict=True), *((at, at) for at in range(size))]
        own = _by_heuristic(edges, chip, seed, deadline)
        if own and (not clique or sum(map(len, own.values())) < sum(map(len, clique.values()))):
            found, how = own, "minorminer"
        if not found:
            raise DoesNotFit(
                f"No embedding on {chip.name} was found within {seconds:g} s. One may still exist."
            )
    return {label: tuple(found[at]) for at, label in enumerate(labels)}, how


def structure(chains: Chains, bqm: dimod.BinaryQuadraticModel, chip: Chip) -> EmbeddedStructure:
    """Check that chains hold this model on this chip."""
    source = nx.Graph(bqm.quadratic.keys())
    source.add_nodes_from(bqm.variables)
    own = {label: chains[label] for label in bqm.variables if label in chains}
    if fault := next(diagnose_embedding(own, source, chip.graph), None):
        problem, *details = fault
        raise ValueError(f"The embedding does not suit this model on {chip.name}: {problem(*details)}.")
    return EmbeddedStructure(chip.graph.edges, own)
