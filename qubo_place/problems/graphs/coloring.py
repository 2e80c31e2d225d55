"""Graph colouring."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.core.incumbent import Prover
from qubo_place.formats.networkx_graphs import network_of
from qubo_place.problems.graphs.instance import Labelling
from qubo_place.problems.graphs.presenter import LabellingPresenter
from qubo_place.problems.graphs.problem import GraphProblem

if TYPE_CHECKING:
    import networkx as nx


class _ColoringPresenter(LabellingPresenter):
    def headline(self, solution: Labelling) -> tuple[str, str]:
        if solution.cost:
            return (
                "Colouring",
                f"not proper, since the ends of {solution.cost:.0f} of the edges match. Raise k, or "
                "allow more time.",
            )
        return "Colouring", f"proper, with {solution.labels.max() + 1} colours"


class Coloring(GraphProblem):
    """Give each node of a networkx graph one of ``k`` colours. The cost counts the edges whose ends match.

    A cost of 0 is a proper colouring, and ends the search. Weights play no part. A solution is a `Labelling`.

    Examples
    --------
    >>> import networkx as nx
    >>> Coloring(nx.cycle_graph(5), k=2).labelled([0, 1, 0, 1, 1]).cost
    1.0
    """

    name, title, label = "coloring", "Colouring", "colour"
    counts_cut = False

    def __init__(self, graph: "nx.Graph", k: int | None = None) -> None:
        if k is None:
            raise InputError("Colouring needs the number of colours. Give that with -k.")
        network = network_of(graph, None)
        if (loops := network.tails == network.heads).any():
            raise InputError(
                f"Node {network.names[network.tails[loops.argmax()]]!r} has an edge to itself, which no "
                "colour can satisfy."
            )
        tails, heads = np.unique(np.sort([network.tails, network.heads], axis=0), axis=1)
        super().__init__(replace(network, tails=tails, heads=heads, weights=np.ones(len(tails))), k)

    def task(self) -> str:
        return f"{self.k}-colouring"

    def prover(self) -> Prover[Labelling]:
        return lambda *_: 0.0

    @property
    def presenter(self) -> LabellingPresenter:
        return _ColoringPresenter(self)
