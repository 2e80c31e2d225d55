"""QAPLIB: the size and two matrices, as one stream of numbers; and solutions."""

from pathlib import Path

import numpy as np

from qubo_place.core.inputs import FlowsAndDistances
from qubo_place.core.limits import check_size
from qubo_place.core.options import FormatOptions
from qubo_place.formats.text import Lines


def read(path: Path, _options: FormatOptions) -> FlowsAndDistances:
    lines = Lines(path)
    (size,) = lines.counts(1, "the number of facilities, alone on its line")
    check_size(size, size)
    return FlowsAndDistances(*lines.stream(2 * size * size, "entries", last=True).reshape(2, size, size))


def read_sln(path: Path, size: int) -> tuple[np.ndarray, float]:
    """Return the permutation, from 0, and the cost that the file states."""
    lines = Lines(path)
    lines.texts = [text.replace(",", " ") for text in lines.texts]
    own_size, cost = lines.rows(1, 2, "the size and the cost", "lines")[0]
    if own_size != size:
        raise lines.error(0, f"a solution for {size} facilities")
    return lines.permutation(size, "locations"), cost


def sln_text(locations: np.ndarray, cost: float) -> str:
    return f"{len(locations)} {cost:.15g}\n{' '.join(map(str, locations + 1))}\n"
