"""A chip's graph, and the limits on what can be programmed."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import dwave.graphs
import networkx as nx
import numpy as np

Range = tuple[float, float]

#: The size and the published ranges of the full chip of each family.
FAMILIES: dict[str, tuple[int, dict[str, Any]]] = {
    "chimera": (16, {"h_range": (-2, 2), "extended_j_range": (-2, 1), "per_qubit_coupling_range": (-9, 6)}),
    "pegasus": (16, {"h_range": (-4, 4), "extended_j_range": (-2, 1), "per_qubit_coupling_range": (-18, 15)}),
    "zephyr": (12, {"h_range": (-6, 6), "extended_j_range": (-2, 1), "per_group_coupling_range": (-13, 10)}),
}
LARGEST_SIZE = 32
_RANGES = ("h_range", "j_range", "extended_j_range", "per_qubit_coupling_range", "per_group_coupling_range")


@dataclass(frozen=True, eq=False)
class Chip:
    """``limits`` are a solver's properties that end in ``_range``, under Ocean's names."""

    name: str
    graph: nx.Graph
    limits: Mapping[str, Any] = field(default_factory=dict)

    @property
    def h_range(self) -> Range:
        return tuple(self.limits.get("h_range", (-1, 1)))

    @property
    def j_range(self) -> Range:
        return tuple(self.limits.get("extended_j_range") or self.limits.get("j_range", (-1, 1)))

    @property
    def sum_range(self) -> Range | None:
        """The limits on the summed couplings of a qubit, or on Zephyr of each half of them."""
        return self.limits.get("per_group_coupling_range") or self.limits.get("per_qubit_coupling_range")

    @cached_property
    def _group_of(self) -> dict[tuple[int, int], int]:
        """Map a qubit and a neighbour to the group of the qubit's couplers that they are in."""
        groups = (list(self.graph.edges(qubit)) for qubit in self.graph)
        if self.limits.get("per_group_coupling_range") and self.graph.graph.get("family") == "zephyr":
            from dwave.system.coupling_groups import coupling_groups

            groups = coupling_groups(self.graph)
        return {pair: number for number, group in enumerate(groups) for pair in group}

    def coupling_sums(self, first: list[int], second: list[int], couplings: np.ndarray) -> np.ndarray:
        pairs = zip(first + second, second + first, strict=True)
        return np.bincount([self._group_of[pair] for pair in pairs], np.tile(couplings, 2))

    @property
    def has_lattice(self) -> bool:
        return self.graph.graph.get("family") in FAMILIES

    def layout(self) -> dict[int, np.ndarray]:
        """Return where each qubit is drawn."""
        if self.has_lattice:
            return getattr(dwave.graphs, f"{self.graph.graph['family']}_layout")(self.graph)
        return nx.spectral_layout(self.graph)


@lru_cache(maxsize=4)
def _named(name: str) -> Chip:
    spec = re.fullmatch(r"(c|chimera|p|pegasus|z|zephyr)[-: ]?(\d{1,3})?", name.lower())
    if spec is None or not 1 + (spec[1][0] == "p") <= int(spec[2] or 2) <= LARGEST_SIZE:
        raise ValueError(
            f"topology must be {', '.join(FAMILIES)}, or one with a size up to {LARGEST_SIZE} such as P6 or "
            f"Z4, or a chip's properties as a .json file; got {name!r}."
        )
    family = next(family for family in FAMILIES if family[0] == spec[1][0])
    size = int(spec[2] or FAMILIES[family][0])
    graph = getattr(dwave.graphs, f"{family}_graph")(size)
    return Chip(f"{family.capitalize()} {family[0].upper()}{size}", graph, FAMILIES[family][1])


def load_json(path: Any) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON: {error}.") from None


def find_chip(topology: Any) -> Chip:
    """Take a name, a networkx graph, a structured sampler, or a solver's ``properties`` or their file."""
    if isinstance(topology, os.PathLike) or (
        isinstance(topology, str) and topology.lower().endswith(".json")
    ):
        return _working(load_json(topology))
    if isinstance(topology, Chip):
        return topology
    if isinstance(topology, str):
        return _named(topology)
    if hasattr(topology, "edges"):
        family = topology.graph.get("family")
        return Chip(topology.name or "the given graph", topology, FAMILIES.get(family, (0, {}))[1])
    return _working(topology)


def _working(topology: Any) -> Chip:
    from dwave.system.samplers.dwave_sampler import qpu_graph

    properties = getattr(topology, "properties", topology)
    try:
        qubits = topology.nodelist if hasattr(topology, "nodelist") else properties["qubits"]
        couplers = topology.edgelist if hasattr(topology, "edgelist") else properties["couplers"]
        lattice = properties["topology"]
        if max(lattice["shape"]) > LARGEST_SIZE:
            raise ValueError(f"its size is above {LARGEST_SIZE}")
        graph = qpu_graph(lattice["type"], lattice["shape"], qubits, list(map(tuple, couplers)))
        limits = {
            name: (float(properties[name][0]), float(properties[name][1]))
            for name in _RANGES
            if name in properties
        }
        if not all(low < 0 < high for low, high in limits.values()):
            raise ValueError("each range must reach both sides of zero")
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise ValueError(
            f"A chip's properties need topology, qubits and couplers that agree: {error!r}."
        ) from None
    return Chip(
        str(properties.get("chip_id", "the given chip")), graph, limits or FAMILIES[lattice["type"]][1]
    )
