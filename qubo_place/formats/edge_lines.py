"""The body that counted graph formats share: a line for each edge, between nodes numbered from 1."""

import math

import numpy as np

from qubo_place.core.inputs import Network
from qubo_place.core.limits import check_points
from qubo_place.formats.text import Lines


def read_edges(lines: Lines, size: int, count: int, *, lowest: float = -math.inf, width: int = 3) -> Network:
    """Read all the lines that are left, of two nodes and, at a ``width`` of 3, a weight."""
    check_points(size)
    if not size:
        raise lines.error(lines.position - 1, "at least one node")
    expected = f"two nodes from 1 to {size}"
    if width == 3:
        expected += " and a length of 0 or more" if lowest == 0 else " and a weight"
    first = lines.position
    rows = lines.rows(count, width, expected, "edges", last=True)
    ends, weights = rows[:, :2], rows[:, 2] if width == 3 else np.ones(count)
    good = ((ends >= 1) & (ends <= size) & (ends % 1 == 0)).all(axis=1) & (weights >= lowest)
    if not good.all():
        raise lines.error(first + int(good.argmin()), expected)
    tails, heads = ends.T.astype(np.int64) - 1
    return Network(range(1, size + 1), tails, heads, weights.copy(), reading={"Names": "nodes count from 1"})
