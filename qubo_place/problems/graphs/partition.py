"""Balanced partitioning."""

from typing import TYPE_CHECKING

import numpy as np

from penalties.modelling.expressions import Expression
from penalties.modelling.model import Model
from qubo_place.core.errors import InputError
from qubo_place.problems.graphs.problem import GraphProblem

if TYPE_CHECKING:
    import networkx as nx


class Partition(GraphProblem):
    """Split a networkx graph's nodes into ``k`` parts, whose sizes differ by at most one, and cut
    the least weight.

    ``weight`` and the solution are as for `MaxCut`.

    Examples
    --------
    >>> import networkx as nx
    >>> Partition(nx.path_graph(4)).labelled([0, 0, 1, 1]).cost
    1.0
    """

    name, title, label = "partition", "Balanced partition", "part"
    even = True

    def __init__(self, graph: "nx.Graph", k: int = 2, *, weight: str | None = "weight") -> None:
        super().__init__(graph, k, weight=weight)
        if self.k > self.size:
            raise InputError(f"k must be between 1 and the number of nodes ({self.size}), got {k}.")

    def task(self) -> str:
        return f"partition into {self.k} equal parts"

    def allows(self, labels: np.ndarray) -> bool:
        return bool(np.ptp(np.bincount(labels, minlength=self.k)) <= 1)

    def constrain(self, model: Model, sizes: Expression) -> None:
        # Which parts are the larger ones makes no difference, so each has a size of its own to meet.
        wanted = np.bincount(np.arange(self.size) % self.k)
        model.constrain(balance=sizes == (wanted[1] if self.k == 2 else wanted))

    def first_labels(self) -> np.ndarray:
        """Cut a breadth-first order into even stretches."""
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        return reverse_cuthill_mckee(self.adjacency, symmetric_mode=True).argsort() * self.k // self.size

    def random_labels(self, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(self.size) % self.k
