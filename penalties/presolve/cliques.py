"""Rows that forbid a pair of bits, merged into rows that allow one of a whole clique."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from samplers.constrained.program import Program
from samplers.support.compiler import kernel

_MOST_VISITS = 5e7


def with_merged_cliques(program: Program) -> Program:
    matrix, lengths = program.matrix, np.diff(program.matrix.indptr)
    unit = program.sum_by_row(
        program.binary[matrix.indices] & (matrix.data == program.row_high[program.entry_rows])
    )
    pairs = (
        program.plain_rows & (lengths == 2) & (unit == 2) & (program.row_high > 0) & np.isinf(program.row_low)
    )
    if pairs.sum() < 3:
        return program
    one, other = matrix.indices[pairs[program.entry_rows]].reshape(-1, 2).T
    graph = sparse.csr_array(
        (np.ones(2 * len(one)), (np.append(one, other), np.append(other, one))), (program.size,) * 2
    )
    starts, members = _clique_cover(graph.indptr.astype(np.int64), graph.indices.astype(np.int64))
    count, rest = len(starts) - 1, program.with_rows(np.flatnonzero(~pairs))
    cliques = sparse.csr_array((np.ones(len(members)), members, starts), (count, program.size))
    added = {"row_low": -np.inf, "row_high": 1.0, "tolerance": 0.0, "soft": 0.0, "squared": False}
    columns: dict[str, Any] = {
        name: np.append(getattr(rest, name), np.full(count, value)) for name, value in added.items()
    }
    return replace(rest, matrix=sparse.vstack([rest.matrix, cliques], "csr"), **columns)


@kernel
def _clique_cover(starts: np.ndarray, neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Grow a clique from each edge that none covers yet, by the nodes that cover the most new edges."""
    size = len(starts) - 1
    covered, members = np.zeros(len(neighbours), np.bool_), np.empty(len(neighbours), np.int64)
    ends, count, used, visits = np.zeros(len(neighbours) // 2 + 1, np.int64), 0, 0, 0
    # How many of the clique's members a node is joined to, and by how many edges that are not covered.
    joined, fresh, inside = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.bool_)
    for node in range(size):
        for edge in range(starts[node], starts[node + 1]):
            if covered[edge] or neighbours[edge] < node:
                continue
            first, members[used], members[used + 1] = used, node, neighbours[edge]
            used += 2
            if visits < _MOST_VISITS:
                at = first
                while at < used:
                    inside[members[at]] = True
                    for entry in range(starts[members[at]], starts[members[at] + 1]):
                        joined[neighbours[entry]] += 1
                        fresh[neighbours[entry]] += not covered[entry]
                    at, most = at + 1, 1
                    for entry in range(starts[node], starts[node + 1] if at == used else starts[node]):
                        if joined[neighbours[entry]] == at - first and fresh[neighbours[entry]] > most:
                            most, members[at], used = fresh[neighbours[entry]], neighbours[entry], at + 1
                for at in range(first, used):
                    visits += 3 * (starts[members[at] + 1] - starts[members[at]])
                    for entry in range(starts[members[at]], starts[members[at] + 1]):
                        covered[entry] |= inside[neighbours[entry]]
                        joined[neighbours[entry]] = fresh[neighbours[entry]] = 0
                for at in range(first, used):
                    inside[members[at]] = False
            count += 1
            ends[count] = used
    return ends[: count + 1], members[:used]
