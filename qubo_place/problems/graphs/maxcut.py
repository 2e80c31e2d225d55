"""Max-cut."""

from qubo_place.core.options import ProblemOptions
from qubo_place.problems.graphs.problem import GraphProblem


class MaxCut(GraphProblem):
    """Split a networkx graph's nodes into two sides, or ``k``, so that the edges between them weigh most.

    ``weight`` names the edges' attribute; if it is None, or no edge has a ``weight``, each counts 1.
    Directions are ignored, and parallel edges add up. A solution is a `Labelling`, in the order of the nodes.

    Examples
    --------
    >>> import networkx as nx
    >>> MaxCut(nx.cycle_graph(5)).labelled([0, 1, 0, 1, 1]).cost
    4.0
    """

    name, title, label = "maxcut", "Max-cut", "side"
    maximizing = True
    options = ProblemOptions  # a k that is meant for another file of a comparison leaves this a plain cut

    def task(self) -> str:
        return "max-cut" if self.k == 2 else f"max-{self.k}-cut"
