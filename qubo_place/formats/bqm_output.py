"""A BQM over the variables 0, 1, 2 and so on, in the formats that other solvers read. No digit is lost."""

import io
from collections.abc import Callable

import dimod
import numpy as np

from qubo_place.core.errors import InputError

# 800 MB.
MOST_IN_A_MATRIX = 10_000


def _terms(bqm: dimod.BinaryQuadraticModel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the upper triangle, the whole diagonal first."""
    linear, (rows, columns, biases), _ = bqm.to_numpy_vectors(range(len(bqm.variables)), sort_indices=True)
    diagonal = np.arange(len(linear))
    return (
        np.append(diagonal, np.minimum(rows, columns)),
        np.append(diagonal, np.maximum(rows, columns)),
        np.append(linear, biases),
    )


def _lines(bqm: dimod.BinaryQuadraticModel) -> str:
    rows, columns, biases = _terms(bqm)
    values, places = np.unique(biases, return_inverse=True)
    # dimod's reader passes over a line with an exponent.
    texts = np.array([np.format_float_positional(value, trim="0") for value in values], object)
    return "".join(map("{} {} {}\n".format, rows.tolist(), columns.tolist(), texts[places]))


def _dimod(bqm: dimod.BinaryQuadraticModel) -> bytes:
    with bqm.to_file() as file:
        return file.read()


def _qbsolv(bqm: dimod.BinaryQuadraticModel) -> bytes:
    size = bqm.num_variables
    head = f"c offset {float(bqm.offset)!r}\np qubo 0 {size} {size} {bqm.num_interactions}\n"
    return (head + _lines(bqm)).encode()


def _coo(bqm: dimod.BinaryQuadraticModel) -> bytes:
    return f"# vartype={bqm.vartype.name}\n# offset={float(bqm.offset)!r}\n{_lines(bqm)}".encode()


def _matrix(bqm: dimod.BinaryQuadraticModel) -> bytes:
    if bqm.num_variables > MOST_IN_A_MATRIX:
        raise InputError(
            f"A matrix takes {MOST_IN_A_MATRIX:,} variables at most, got {bqm.num_variables:,}. Write .coo."
        )
    matrix, file = np.zeros((bqm.num_variables,) * 2), io.BytesIO()
    rows, columns, biases = _terms(bqm)
    matrix[rows, columns] = biases
    np.save(file, matrix)
    return file.getvalue()


WRITERS: dict[str, Callable[[dimod.BinaryQuadraticModel], bytes]] = {
    ".bqm": _dimod,
    ".qubo": _qbsolv,
    ".coo": _coo,
    ".npy": _matrix,
}
