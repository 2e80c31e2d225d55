"""Classes of variables that can be tried at once, and their rows laid out for coalesced reads."""

from typing import Any

import numpy as np

from samplers.support.compiler import kernel

_WARP = 32


@kernel
def _greedy_colours(starts: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    size = len(starts) - 1
    colours, barred_for = np.zeros(size, np.int64), np.zeros(size + 1, np.int64)
    for row in range(size):
        for entry in range(starts[row], starts[row + 1]):
            if neighbours[entry] < row:
                barred_for[colours[neighbours[entry]]] = row + 1
        while barred_for[colours[row]] == row + 1:
            colours[row] += 1
    return colours


@kernel
def _interleave(
    starts: np.ndarray, neighbours: np.ndarray, couplings: np.ndarray, order: np.ndarray, classes: np.ndarray
) -> Any:
    rows, used = np.empty((4, len(order)), np.int32), 0
    for colour in range(len(classes) - 1):
        for first in range(classes[colour], classes[colour + 1], _WARP):
            stride = min(_WARP, classes[colour + 1] - first)
            for place in range(first, first + stride):
                variable = order[place]
                rows[0, place], rows[1, place] = variable, used + place - first
                rows[2, place], rows[3, place] = stride, starts[variable + 1] - starts[variable]
            used += stride * rows[3, first]  # the first row is the longest
    new_neighbours, new_couplings = np.zeros(used + 1, np.int32), np.zeros(used + 1, couplings.dtype)
    for place in range(len(order)):
        for step in range(rows[3, place]):
            source, target = starts[order[place]] + step, rows[1, place] + step * rows[2, place]
            new_neighbours[target], new_couplings[target] = neighbours[source], couplings[source]
    return rows, new_neighbours, new_couplings


def colour_rows(starts: np.ndarray, neighbours: np.ndarray, couplings: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the classes' bounds, the rows, and their neighbours and couplings.

    No two variables of a class are coupled. A column of ``rows`` holds a variable, its first entry,
    the stride between its entries, and their number. Rows of about one length are interleaved, so
    that a warp reads side by side and leaves its loop together.
    """
    colours = _greedy_colours(starts, neighbours)
    order = np.lexsort((-np.diff(starts), colours))
    classes = np.concatenate([[0], np.cumsum(np.bincount(colours, minlength=1))])
    return classes.astype(np.int32), *_interleave(starts, neighbours, couplings, order, classes)
