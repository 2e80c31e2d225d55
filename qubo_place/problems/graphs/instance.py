"""A graph's edges, and the cost of a labelling."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from scipy import sparse

from penalties.modelling.expressions import Expression
from penalties.modelling.model import Model
from qubo_place.core.checks import whole_number
from qubo_place.core.errors import InputError
from qubo_place.core.labels import Labels, is_series
from qubo_place.core.problem import Problem
from qubo_place.formats.networkx_graphs import network_of

if TYPE_CHECKING:
    import networkx as nx

MOST_BITS = 5_000_000


@dataclass(frozen=True, eq=False)
class Labelling:
    """Each node's side, part or colour, from 0 in the order of first use; and the cost."""

    labels: np.ndarray
    cost: float


class GraphInstance(Problem[Labelling]):
    """Directions are ignored, parallel edges add up, and loops are left out.

    Indices follow ``graph.nodes``.
    """

    label: ClassVar[str]
    #: Whether the cost counts the edges between labels, or else those within one.
    counts_cut: ClassVar[bool] = True
    #: Whether the labels must be used equally often.
    even: ClassVar[bool] = False

    def __init__(self, graph: "nx.Graph", k: int = 2, *, weight: str | None = "weight") -> None:
        self.network = network = network_of(graph, weight)
        self.names: Sequence[Hashable] = network.names
        self.reading = network.reading
        self.size, self.k = len(self.names), whole_number("k", k)
        if not self.size or self.size * self.k > MOST_BITS:
            raise InputError(f"Nodes times k must be 1 to {MOST_BITS:,}, got {self.size:,} times {self.k:,}.")
        joined = network.tails != network.heads
        if not joined.all():
            self.reading = network.reading | {
                "Loops": f"{(~joined).sum():,} left out, since no labelling changes them"
            }
        self.tails, self.heads, self.weights = (
            column[joined] for column in (network.tails, network.heads, network.weights)
        )

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        ends = self.tails.astype(np.int32), self.heads.astype(np.int32)  # as SciPy's graph routines want
        one_way = sparse.csr_array((self.weights, ends), shape=(self.size,) * 2)
        return (one_way + one_way.T).tocsr()

    def price(self, labels: np.ndarray) -> np.ndarray:
        """Return the cost of ``labels[..., node]``."""
        rows = labels.reshape(-1, self.size).astype(np.int8 if self.k < 128 else np.int32)
        costs = [self.weights[(row[self.tails] != row[self.heads]) == self.counts_cut].sum() for row in rows]
        return np.reshape(costs, labels.shape[:-1])

    def labelled(self, labels: Iterable[int]) -> Labelling:
        """Price a label for each node. The cost is infinite if they break a rule."""
        if isinstance(labels, Mapping) or is_series(labels):
            labels = Labels.of_data("nodes", self.names).order("labels", labels)
        values = np.array(labels if isinstance(labels, np.ndarray) else list(labels))
        if (
            values.shape != (self.size,)
            or values.dtype.kind not in "iub"
            or not 0 <= values.min() <= values.max() < self.k
        ):
            raise InputError(
                f"labels must hold a whole number below {self.k} for each of the {self.size} nodes."
            )
        _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
        return Labelling(
            first.argsort().argsort()[inverse], float(self.price(values)) if self.allows(values) else np.inf
        )

    def allows(self, labels: np.ndarray) -> bool:
        return True

    def constrain(self, model: Model, sizes: Expression) -> None:
        """Add any families of the problem's own, given the number of nodes under each label."""

    def defining_data(self) -> Iterable[object]:
        return self.size, self.k, self.tails, self.heads, self.weights

    def first_labels(self) -> np.ndarray:
        return np.arange(self.size) % self.k

    def random_labels(self, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(0, self.k, self.size)

    def random_costs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.array([self.price(self.random_labels(rng)) for _ in range(count)], np.float64)

    @abstractmethod
    def task(self) -> str:
        """Say in a few words what is asked."""

    def describe(self) -> str:
        return f"{self.task()} of {self.size} nodes and {len(self.tails)} edges"
