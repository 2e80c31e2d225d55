"""networkx graphs."""

from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from qubo_place.core.errors import InputError, WrongArgument
from qubo_place.core.inputs import Network
from qubo_place.core.limits import check_points

if TYPE_CHECKING:
    import networkx as nx


def network_of(graph: "nx.Graph", attribute: str | None, lowest: float = -np.inf) -> Network:
    """Read a networkx graph.

    Edges count 1 if ``attribute`` is None, or ``"weight"`` and none has that.
    """
    if isinstance(graph, Network):
        return graph
    if not hasattr(graph, "edges"):
        raise WrongArgument(f"Expected a networkx graph, got {type(graph).__name__}.")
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
    return Network(
        list(place), tails, heads, np.array(values, np.float64), graph.is_directed(), reading=reading
    )
