"""A binary quadratic model as arrays, in an order that does not depend on how it was built."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from operator import lt
from typing import Any

import dimod
import numpy as np

from samplers.support.compiler import kernel


@dataclass(frozen=True)
class Graph:
    """Biases in the model's own vartype. Each coupling is in both of its rows, and rows are sorted."""

    labels: Sequence[Hashable]
    spin: bool
    offset: float
    linear: np.ndarray
    starts: np.ndarray
    neighbours: np.ndarray
    couplings: np.ndarray

    @property
    def size(self) -> int:
        return len(self.linear)

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.linear, self.starts, self.neighbours, self.couplings

    def read_out(self, bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn ``bits[block, variable, lane]`` into samples, a row each, and float64 energies."""
        return _read_out(*self.arrays, self.spin, self.offset, bits)


def sorted_labels(labels: Sequence[Any]) -> list[Any] | None:
    """Sort the labels, if they have a total order."""
    try:
        ordered = sorted(labels)
        return ordered if all(map(lt, ordered, ordered[1:])) else None
    except (TypeError, ValueError):
        return None


def _label_key(label: Any) -> tuple[str, Any]:
    if isinstance(label, tuple):
        return "tuple", [_label_key(part) for part in label]
    if isinstance(label, frozenset):
        return "frozenset", sorted(_label_key(part) for part in label)
    if isinstance(label, np.generic):
        label = label.item()
    return type(label).__name__, label if isinstance(label, int | str) else repr(label)


def canonical_labels(model: Any) -> Sequence[Hashable]:
    """Order the variables by their labels alone, even labels of mixed types."""
    if getattr(model.variables, "is_range", False):  # an object-typed model has plain keys
        return range(len(model.variables))
    return canonical_order(list(model.variables))


def canonical_order(labels: list[Hashable]) -> list[Hashable]:
    return sorted_labels(labels) or sorted(labels, key=_label_key)


def read_graph(bqm: dimod.BinaryQuadraticModel) -> Graph:
    """Convert a model of any dtype. Raises `ValueError` on a bias that is not finite."""
    if not isinstance(bqm, dimod.BinaryQuadraticModel):
        raise TypeError(f"bqm must be a dimod.BinaryQuadraticModel, got {type(bqm).__name__}.")
    labels = canonical_labels(bqm)
    if isinstance(labels, range):
        vectors = bqm.to_numpy_vectors(sort_labels=False)
    else:
        vectors = bqm.to_numpy_vectors(variable_order=labels)
    linear, biases = (np.asarray(part, np.float64) for part in (vectors[0], vectors[1][2]))
    rows, columns = (np.asarray(part, np.int32) for part in vectors[1][:2])
    offset = float(vectors[2])
    if not np.isfinite(linear.sum() + biases.sum() + offset):
        if not np.isfinite(linear).all():
            at = int(np.isfinite(linear).argmin())
            raise ValueError(
                f"The linear bias of variable {labels[at]!r} is {linear[at]}; it must be finite."
            )
        if not np.isfinite(biases).all():
            at = int(np.isfinite(biases).argmin())
            pair = f"{labels[columns[at]]!r} and {labels[rows[at]]!r}"
            raise ValueError(f"The coupling of variables {pair} is {biases[at]}; it must be finite.")
        raise ValueError(f"The model's offset ({offset}) and the sum of its biases must be finite.")
    return Graph(
        labels, bqm.vartype is dimod.SPIN, offset, linear, *both_ways(len(labels), rows, columns, biases)
    )


@kernel
def both_ways(size: int, rows: np.ndarray, columns: np.ndarray, biases: np.ndarray) -> Any:
    """Turn a list of pairs into a `Graph`'s starts, neighbours and couplings."""
    starts = np.zeros(size + 1, np.int64)
    for pair in range(len(rows)):
        if biases[pair] != 0:
            starts[rows[pair] + 1] += 1
            starts[columns[pair] + 1] += 1
    ends = np.empty(size, np.int64)
    for row in range(size):
        ends[row] = starts[row]
        starts[row + 1] += starts[row]
    neighbours, couplings = np.empty(starts[size], np.int32), np.empty(starts[size], np.float64)
    in_order = True
    for pair in range(len(rows)):
        if biases[pair] != 0:
            for row, column in ((rows[pair], columns[pair]), (columns[pair], rows[pair])):
                at = ends[row]
                in_order &= at == starts[row] or neighbours[at - 1] < column
                neighbours[at], couplings[at] = column, biases[pair]
                ends[row] = at + 1
    if in_order:
        return starts, neighbours, couplings
    # Transposing a symmetric matrix changes nothing, except that its rows come out sorted.
    sorted_neighbours, sorted_couplings = np.empty(starts[size], np.int32), np.empty(starts[size], np.float64)
    for row in range(size - 1, -1, -1):
        for entry in range(starts[row], starts[row + 1]):
            column = neighbours[entry]
            ends[column] -= 1
            sorted_neighbours[ends[column]], sorted_couplings[ends[column]] = row, couplings[entry]
    return starts, sorted_neighbours, sorted_couplings


@kernel
def _read_out(
    linear: np.ndarray,
    starts: np.ndarray,
    neighbours: np.ndarray,
    couplings: np.ndarray,
    spin: bool,
    offset: float,
    bits: np.ndarray,
) -> Any:
    blocks, size, lanes = bits.shape
    clear = -1 if spin else 0
    samples, energies = np.empty((blocks * lanes, size), np.int8), np.empty(blocks * lanes, np.float64)
    fields, totals = np.empty(lanes, np.float64), np.empty(lanes, np.float64)
    values = np.empty((size, lanes), np.int8)
    for block in range(blocks):
        for lane in range(lanes):
            totals[lane] = 0
        for variable in range(size):
            needed = 0
            for lane in range(lanes):
                values[variable, lane] = 1 if bits[block, variable, lane] else clear
                fields[lane] = linear[variable]
                needed |= values[variable, lane]
            for entry in range(starts[variable], starts[variable + 1] if needed else 0):
                other, coupling = np.uint32(neighbours[entry]), couplings[entry]
                if other > variable:
                    break
                for lane in range(lanes):
                    fields[lane] += coupling * values[other, lane]
            for lane in range(lanes):
                totals[lane] += fields[lane] * values[variable, lane]
        for lane in range(lanes):
            energies[block * lanes + lane] = totals[lane] + offset
            for variable in range(size):
                samples[block * lanes + lane, variable] = values[variable, lane]
    return samples, energies
