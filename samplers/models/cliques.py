"""Squared constraints, kept as running sums.

Squaring ``sum(x) - 1`` couples every pair of its variables equally. Where such variables lie side by
side, one shared field holds the whole clique's share of their fields, and a flip updates that one
instead of each member's. The arithmetic is whole-numbered, so the samples are unchanged.
"""

from typing import Any

import numpy as np

from samplers.support.compiler import kernel

# A clique's member still updates two fields, and reads one more.
_SMALLEST_CLIQUE = 5


@kernel
def _clique_end(
    starts: np.ndarray, neighbours: np.ndarray, couplings: np.ndarray, above: np.ndarray, first: int
) -> int:
    """Return the end of the longest run from ``first`` whose pairs all have one coupling."""
    end = first + 1
    while end < len(above) and above[end] - starts[end] >= end - first:
        # Rows are sorted, so the run's earlier members would be the entries just below the diagonal.
        for member in range(first, end):
            entry = above[end] - (end - member)
            if neighbours[entry] != member or couplings[entry] != couplings[above[first]]:
                return end
        end += 1
    return end


@kernel
def share_cliques(starts: np.ndarray, neighbours: np.ndarray, couplings: np.ndarray) -> Any:
    """Rewrite the rows so that they name shared fields in place of cliques.

    Returns the new rows, each variable's shared field, and the number of fields. Shared fields are
    numbered after the variables, and the first of them stays zero for variables in no clique.
    """
    size = len(starts) - 1
    above = np.empty(size, np.int64)
    for row in range(size):
        above[row] = starts[row]
        while above[row] < starts[row + 1] and neighbours[above[row]] < row:
            above[row] += 1
    new_starts, shared = np.zeros(size + 1, np.int64), np.empty(size, np.int32)
    new_neighbours, new_couplings = np.empty_like(neighbours), np.empty_like(couplings)
    fields, first, at = size + 1, 0, 0
    while first < size:
        end = _clique_end(starts, neighbours, couplings, above, first)
        clique = end - first >= _SMALLEST_CLIQUE
        if not clique:
            end = first + 1
        for row in range(first, end):
            for entry in range(starts[row], starts[row + 1]):
                if not first <= neighbours[entry] < end:
                    new_neighbours[at], new_couplings[at] = neighbours[entry], couplings[entry]
                    at += 1
            shared[row] = fields if clique else size
            if clique:
                # The shared field counts this variable too, so its own field takes that back.
                new_neighbours[at], new_couplings[at] = fields, couplings[above[first]]
                new_neighbours[at + 1], new_couplings[at + 1] = row, -couplings[above[first]]
                at += 2
            new_starts[row + 1] = at
        fields += clique
        first = end
    return new_starts, new_neighbours[:at], new_couplings[:at], shared, fields
