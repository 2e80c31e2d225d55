"""OR-Library p-median files: ``nodes edges k``, then ``i j length`` for each undirected edge."""

import math
from pathlib import Path

from qubo_place.errors import InputError
from qubo_place.formats.text import line_error, words_by_line
from qubo_place.kmedian.distances import check_size, shortest_paths
from qubo_place.kmedian.problem import KMedian


def read(path: Path, k: int | None = None) -> KMedian:
    """Nodes count from 1. Where an edge repeats, its last line holds, as the published optima assume."""
    lines = words_by_line(path)
    number, words = next(lines, (1, []))
    if len(words) != 3 or not all(word.isdecimal() for word in words) or not int(words[0]):
        raise line_error(path, number, words, "the numbers of nodes, edges and medians")
    size, edges, own_k = map(int, words)
    check_size(size, size)
    lengths, count = {}, 0
    for number, words in lines:
        count += 1
        try:
            tail, head, length = words
            pair, value = (int(tail) - 1, int(head) - 1), float(length)
        except ValueError:
            pair, value = (0, 0), math.nan
        if not (0 <= min(pair) <= max(pair) < size and 0 <= value < math.inf):
            raise line_error(
                path,
                number,
                words,
                f"two nodes from 1 to {size} and a length of 0 or more (for a table of points, give "
                "--format table)",
            )
        lengths[pair] = lengths[pair[::-1]] = value
    if count != edges:
        raise InputError(
            f"{path} announces {edges} edges but holds {count}. If it is a table of points, give "
            "--format table."
        )
    names = range(1, size + 1)
    problem = KMedian(
        shortest_paths(size, lengths, range(size)),
        own_k if k is None else k,
        client_names=names,
        site_names=names,
    )
    problem.origin = "shortest paths; nodes count from 1"
    return problem
