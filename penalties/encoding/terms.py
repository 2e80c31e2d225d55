"""An objective and rows over some of a model's bits, ready to be weighted again and again."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from penalties.encoding.expansion import Expansion, Vectors
from penalties.modelling.polynomials import Polynomials
from samplers.models.factored import Factored
from samplers.models.graph import Graph, both_ways
from samplers.models.groups import NO_GROUPS, Groups, find_groups

# Up to this length a row has no more pairs than terms.
_SHORT = 3


@dataclass(frozen=True, eq=False)
class Terms:
    """The objective ``offset + linear @ x + x @ pairs @ x``, and the rows ``g = matrix @ x + constant``.

    ``pairs`` is upper triangular. ``equal`` marks the rows that hold only at ``g = 0``.
    """

    offset: float
    linear: np.ndarray
    pairs: sparse.csr_array
    matrix: sparse.csr_array
    constant: np.ndarray
    equal: np.ndarray

    @classmethod
    def of(cls, size: int, objective: Polynomials, rows: Polynomials, equal: np.ndarray) -> "Terms":
        products = objective.terms(objective.quadratic)
        pairs = sparse.csr_array((products.coefficient, (products.second, products.first)), (size, size))
        linear = objective.matrix(size).toarray()[0]
        return cls(float(objective.constant[0]), linear, pairs, rows.matrix(size), rows.constant, equal)

    @property
    def size(self) -> int:
        return len(self.linear)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.matrix.indptr).astype(np.int64)

    @cached_property
    def rows(self) -> tuple[np.ndarray, ...]:
        """The matrix as a kernel takes it."""
        return self.matrix.indptr.astype(np.uint64), self.matrix.indices.astype(np.uint32), self.matrix.data

    @cached_property
    def squared(self) -> sparse.csr_array:
        """The squares of the matrix's entries."""
        return self.matrix.power(2)

    @cached_property
    def one_hot(self) -> np.ndarray:
        """Which rows hold exactly one of their bits."""
        rows = np.repeat(np.arange(len(self.lengths)), self.lengths)
        others = np.bincount(rows, self.matrix.data != -self.constant[rows], len(self.lengths))
        return self.equal & (others == 0) & (self.lengths > 1)

    def restricted(self, kept: np.ndarray, others: np.ndarray) -> "Terms":
        """Keep the bits with these rising indices. ``others`` has the values of the rest, and 0 for those."""
        fixed = others.astype(np.float64)
        pulls = self.pairs @ fixed
        return replace(
            self,
            offset=self.offset + float((self.linear + pulls) @ fixed),
            linear=(self.linear + pulls + fixed @ self.pairs)[kept],
            pairs=self.pairs[kept][:, kept],
            matrix=self.matrix[:, kept],
            constant=self.constant + self.matrix @ fixed,
        )

    @property
    def most_couplings(self) -> int:
        """Count the pairs of the objective and of all rows, as if none of them coincided."""
        pairs = self.pairs.nnz + (self.lengths * (self.lengths - 1) // 2).sum()
        return int(min(pairs, self.size * (self.size - 1) // 2))

    @cached_property
    def _expansion(self) -> Expansion:
        return Expansion(self.pairs, self.matrix, self.constant, self.most_couplings)

    def vectors(self, on_square: np.ndarray, on_value: np.ndarray) -> Vectors:
        """Multiply ``objective + on_square . g**2 + on_value . g`` out."""
        linear, pairs, offset = self._expansion.vectors(on_square, on_value)
        return self.linear + linear, pairs, self.offset + offset

    @cached_property
    def groups(self) -> Groups:
        return find_groups(self.matrix, self.one_hot, self.lengths > 2)

    @cached_property
    def _split(self) -> tuple[np.ndarray, "Terms", sparse.csc_array]:
        short = self.lengths <= _SHORT
        own = replace(self, matrix=self.matrix[short], constant=self.constant[short], equal=self.equal[short])
        return short, own, self.matrix[~short].tocsc()

    @cached_property
    def _objective_graph(self) -> tuple[np.ndarray, ...]:
        pairs = self.pairs.tocoo()
        return both_ways(self.size, pairs.row.astype(np.int32), pairs.col.astype(np.int32), pairs.data)

    def factored(self, on_square: np.ndarray, on_value: np.ndarray, exchanges: bool) -> Factored:
        """Return the same energy as `vectors`, with only the short rows multiplied out."""
        short, own, columns = self._split
        if own.lengths.max(initial=0) > 1:
            linear, pairs, offset = own.vectors(on_square[short], on_value[short])
            arrays = both_ways(self.size, *pairs)
        else:
            linear, offset = own._expansion.without_pairs(on_square[short], on_value[short])
            linear, offset, arrays = self.linear + linear, self.offset + offset, self._objective_graph
        prices, constants = on_value[~short], self.constant[~short]
        graph = Graph(
            range(self.size), False, offset + float(prices @ constants), linear + prices @ columns, *arrays
        )
        return Factored(graph, columns, constants, on_square[~short], self.groups if exchanges else NO_GROUPS)
