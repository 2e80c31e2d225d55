"""A model over bits whose long squares are not multiplied out."""

import math
from dataclasses import dataclass
from functools import cached_property

import dimod
import numpy as np
import scipy  # it loads its parts on first use, and a plain BQM needs none

from samplers.models.graph import Graph
from samplers.models.groups import NO_GROUPS, Groups
from samplers.models.packing import Packed

_DIGITS = 60


@dataclass(frozen=True, eq=False)
class Factored:
    """The energy is that of ``graph``, plus ``weights @ (rows @ x + constants) ** 2``.

    Its variables are 0, 1, 2 and so on. Exchange moves are made in any ``groups``.
    """

    graph: Graph
    rows: "scipy.sparse.csc_array"
    constants: np.ndarray
    weights: np.ndarray
    groups: Groups = NO_GROUPS

    vartype = dimod.BINARY

    @property
    def is_plain(self) -> bool:
        """Whether the graph alone says all."""
        return not (len(self.weights) or len(self.groups.members))

    @cached_property
    def own_squares(self) -> np.ndarray:
        """What each bit adds to the squares where all their sums are zero."""
        return self.weights @ self.rows.power(2)

    def slopes(self, bits: np.ndarray) -> np.ndarray:
        """Return what setting each of ``bits[bit, sample]`` costs, given the others."""
        graph, sums = self.graph, self.rows @ bits + self.constants[:, None]
        pairs = scipy.sparse.csr_array((graph.couplings, graph.neighbours, graph.starts), (graph.size,) * 2)
        slopes = graph.linear[:, None] + pairs @ bits + self.rows.T @ (2 * self.weights[:, None] * sums)
        return slopes + (1 - 2 * bits) * self.own_squares[:, None]


@dataclass(frozen=True)
class PackedFactored(Packed):
    """Sums of squares span too much for whole numbers, so all stays in float64."""

    factored: Factored

    @classmethod
    def of(cls, factored: Factored) -> "PackedFactored":
        """The sweep takes a temperature far below one unit for zero, so the unit is tiny."""
        graph = factored.graph
        largest = max(
            np.abs(own).max(initial=0) for own in (graph.linear, graph.couplings, factored.own_squares)
        )
        unit = math.ldexp(1, math.frexp(largest)[1] - _DIGITS)
        offset = graph.offset + float(factored.weights @ factored.constants**2)
        biases = graph.linear / unit, graph.couplings / unit
        return cls(graph, *biases, np.dtype(np.float64), unit, offset, True, factored)
