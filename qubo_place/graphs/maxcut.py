"""Max-cut."""

from typing import Any

from qubo_place.graphs.problem import GraphProblem


class MaxCut(GraphProblem):
    """Split a networkx graph's nodes into two sides, or ``k``, so that the edges between them weigh most.

    ``weight`` names the edges' attribute; if it is None, or no edge has a ``weight``, each counts 1.

    Examples
    --------
    >>> import networkx as nx
    >>> MaxCut(nx.cycle_graph(5)).labelled([0, 1, 0, 1, 1]).cost
    4.0
    """

    name, title, label = "maxcut", "Max-cut", "side"
    maximizing = True

    @classmethod
    def from_input(cls, found: Any) -> GraphProblem:  # type: ignore[override]
        """Take no ``k``, so that one meant for another file of a comparison leaves this a plain cut."""
        return super().from_input(found)

    def task(self) -> str:
        return "max-cut" if self.k == 2 else f"max-{self.k}-cut"
