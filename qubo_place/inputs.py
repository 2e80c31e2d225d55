"""What a file holds, before it is made into one problem or another."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from qubo_place.errors import InputError
from qubo_place.spaces import check_points, check_size

Column = Callable[[str], tuple[np.ndarray, str]]


def no_columns(name: str) -> tuple[np.ndarray, str]:
    raise InputError(f"This file has no columns, so {name!r} cannot be one. Give a table.")


@dataclass
class Places:
    """Clients and sites, with coordinates, with distances, or with both.

    Attributes
    ----------
    sites
        Their coordinates, or ``"grid"``. None if they are the clients, or if there are none.
    client_column, site_column
        Return a column's numbers, none negative, and its name as the file spells it.
    reading
        Headings and lines for the summary, which say what was read as what.
    """

    names: Sequence[Hashable] | None = None
    site_names: Sequence[Hashable] | None = None
    points: np.ndarray | None = None
    sites: Any = None
    metric: Any = None
    distances: np.ndarray | None = None
    client_column: Column = no_columns
    site_column: Column = no_columns
    k: int | None = None
    demands: np.ndarray | None = None
    capacity: float | None = None
    problem: str = "kmedian"
    reading: dict[str, str] = field(default_factory=dict)


@dataclass
class Network:
    """A graph's edges, as indices into ``names``. An undirected edge stands once."""

    names: Sequence[Hashable]
    tails: np.ndarray
    heads: np.ndarray
    weights: np.ndarray
    directed: bool = False
    k: int | None = None
    problem: str = "maxcut"
    reading: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, graph: Any, attribute: str | None, lowest: float = -np.inf) -> "Network":
        """Read a networkx graph.

        Edges count 1 if ``attribute`` is None, or ``"weight"`` and none has that.
        """
        if isinstance(graph, Network):
            return graph
        if not hasattr(graph, "edges"):
            raise TypeError(f"Expected a networkx graph, got {type(graph).__name__}.")
        check_points(len(graph))
        place, edges = {node: at for at, node in enumerate(graph.nodes)}, list(graph.edges(data=True))
        measured = attribute is not None and any(attribute in data for *_, data in edges)
        if not measured and attribute not in (None, "weight") and edges:
            raise InputError(f"No edge has an attribute {attribute!r}.")
        values = [data.get(attribute) if measured else 1 for *_, data in edges]
        for (tail, head, _), value in zip(edges, values, strict=True):
            if (
                not isinstance(value, Real | Decimal)
                or not lowest <= float(value) <= (np.inf if lowest == 0 else 1e140)
                or float(value) == -np.inf
            ):
                kind = "a number from 0 up" if lowest == 0 else "a finite number"
                raise InputError(
                    f"The {attribute!r} of edge ({tail!r}, {head!r}) is {value!r}, but must be {kind}."
                )
        tails, heads = (np.array([place[edge[end]] for edge in edges], np.int64) for end in (0, 1))
        reading = {"Edges": f"weights from the attribute {attribute}" if measured else "each counts 1"}
        return cls(
            list(place), tails, heads, np.array(values, np.float64), graph.is_directed(), reading=reading
        )

    def paths(self, sites: Sequence[int]) -> np.ndarray:
        """Return ``[node, site]``, the length of the shortest way. Of parallel edges the shortest counts."""
        from scipy.sparse.csgraph import dijkstra

        size = len(self.names)
        check_size(size, len(sites))
        if (self.weights < 0).any():
            raise InputError(
                "Shortest paths need edges of length 0 or more, and this graph has a negative one."
            )
        order = np.argsort(self.weights, kind="stable")
        once = order[np.unique((self.heads * size + self.tails)[order], return_index=True)[1]]
        ends = self.heads[once].astype(np.int32), self.tails[once].astype(np.int32)
        backwards = sparse.csr_array((self.weights[once], ends), shape=(size, size))
        return dijkstra(backwards, self.directed, indices=sites).T

    def places(self) -> Places:
        distances, reading = (
            self.paths(range(len(self.names))),
            self.reading | {"Distances": "shortest paths"},
        )
        return Places(self.names, self.names, distances=distances, k=self.k, reading=reading)
