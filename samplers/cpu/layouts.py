"""The ways for a block of lanes to know its local fields.

The field of variable ``v`` is its linear bias plus its couplings to the bits that are set: what
setting ``v`` costs. A bit is stored as an int8 of 0 or -1, in ``bits[block, variable, lane]``.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from samplers.models.packing import Packed
from samplers.primitives.vectors import (
    Register,
    aligned_zeros,
    cache_line,
    convert,
    count_bits,
    element_bytes,
    fill,
    from_mask,
    lane_count,
    load,
    load_strided,
    lowest_bit,
    not_unrolled,
    store,
    to_mask,
    where,
)
from samplers.support.compiler import INLINE, Kernel, inline


class Recounted(NamedTuple):
    """Fields are summed afresh from the neighbours' bits.

    With many int8 lanes some lane flips at nearly every step, and reading the neighbours then
    moves half the bytes that updating them would.
    """

    bits: np.ndarray
    starts: np.ndarray
    neighbours: np.ndarray
    couplings: np.ndarray
    linear: np.ndarray


class Sparse(NamedTuple):
    """``fields[block, variable, lane]`` is kept current, so a refused flip costs one load."""

    bits: np.ndarray
    starts: np.ndarray
    neighbours: np.ndarray
    couplings: np.ndarray
    shared: np.ndarray  # the further field that each variable adds to its own; see `cliques`
    fields: np.ndarray


class Dense(NamedTuple):
    """``fields[block, lane, variable]`` is updated by a whole row for each lane that flips.

    Stores set the pace, so one variable's flips are held back until the next has flipped. A lane
    that flipped both then adds both rows in one pass.
    """

    bits: np.ndarray
    couplings: np.ndarray
    fields: np.ndarray
    held: np.ndarray  # a cache line a block: the variable that is held back, and the mask of its flips
    held_steps: np.ndarray  # [block, lane]: by how much its bit changed


class Summed(NamedTuple):
    """A `Sparse` or `Dense` layout of some couplings, and a running sum for each squared row.

    A flip then costs its variable's rows, however many other variables are in them.
    """

    bits: np.ndarray
    couplings: np.ndarray  # with the next two, the graph of ``pairs``
    starts: np.ndarray
    neighbours: np.ndarray
    pairs: Any
    columns: np.ndarray  # [variable]: where its entries start
    rows: np.ndarray  # [entry], rising within a column
    coefficients: np.ndarray  # [entry]
    slopes: np.ndarray  # [entry]: twice the coefficient times the row's weight
    own_squares: np.ndarray  # [variable]
    weights: np.ndarray  # [row]
    sums: np.ndarray  # [block, row, lane]


def new_layout(kind: type, packed: Packed, blocks: int, lanes: int) -> Any:
    """Lay out ``blocks`` blocks with every bit clear."""
    graph = packed.graph
    bits = aligned_zeros((blocks, graph.size, lanes), np.int8)
    if kind is Recounted:
        return Recounted(bits, graph.starts, graph.neighbours, packed.couplings, packed.linear)
    if kind is Sparse:
        *rows, count = packed.shared_rows
        fields = aligned_zeros((blocks, count, lanes), packed.dtype)
        fields[:, : graph.size] = packed.linear[:, None]
        return Sparse(bits, *rows, fields)  # type: ignore[call-arg]
    fields = aligned_zeros((blocks, lanes, packed.matrix.shape[1]), packed.dtype)
    fields[:, :, : graph.size] = packed.linear
    return Dense(
        bits,
        packed.matrix,
        fields,
        np.zeros((blocks, 8), np.int64),
        aligned_zeros((blocks, lanes), packed.dtype),
    )


def read_fields(layout: Any, block: int, variable: int, width: Register) -> Register:
    """Return the variable's field in every lane. For compiled code only."""
    raise NotImplementedError


def update_fields(
    layout: Any, block: int, variable: int, flipped: Register, bits: Register, width: Register
) -> None:
    """Account for flips in the lanes of mask ``flipped``; ``bits`` are the new values."""
    raise NotImplementedError


def lane_field(pairs: Any, block: int, variable: Register, lane: int) -> float:
    """Return the variable's field in one lane of a `Sparse` or `Dense` layout."""
    raise NotImplementedError


def pair_coupling(pairs: Any, layout: Summed, one: Register, other: Register) -> float:
    """Look a coupling up in ``pairs``, which is that of ``layout``."""
    raise NotImplementedError


@inline
def _row(layout: Any, variable: int) -> range:
    # Unsigned indices spare the check for negative ones.
    return range(
        np.uint64(layout.starts[np.uint64(variable)]), np.uint64(layout.starts[np.uint64(variable + 1)])
    )


@inline
def _neighbour(layout: Any, entry: Register) -> int:
    return not_unrolled(np.int64(layout.neighbours[entry]))


def _recount(layout: Any, block: int, variable: int, width: Register) -> Register:
    lanes = lane_count(width)
    origin = block * layout.bits.shape[1] * lanes
    total = fill(layout.linear[np.uint64(variable)], load(layout.bits, origin, width))
    for entry in _row(layout, variable):
        bits = load(layout.bits, origin + np.int64(layout.neighbours[entry]) * lanes, width)
        total = total + (bits & fill(layout.couplings[entry], bits))
    return total


def _read_sparse(layout: Any, block: int, variable: int, width: Register) -> Register:
    first, lanes = block * layout.fields.shape[1], lane_count(width)
    own = load(layout.fields, (first + variable) * lanes, width)
    return own + load(layout.fields, (first + layout.shared[np.uint64(variable)]) * lanes, width)


def _read_dense(layout: Any, block: int, variable: int, width: Register) -> Register:
    row = layout.fields.shape[2]
    fields = load_strided(layout.fields, block * lane_count(width) * row + variable, row, width)
    coupling = layout.couplings[np.uint64(layout.held[np.uint64(block), 0]), np.uint64(variable)]
    return fields + load(layout.held_steps, block * lane_count(width), width) * fill(coupling, fields)


@inline
def _column(layout: Summed, variable: int) -> range:
    return range(
        np.uint64(layout.columns[np.uint64(variable)]), np.uint64(layout.columns[np.uint64(variable + 1)])
    )


def _read_summed(layout: Any, block: int, variable: int, width: Register) -> Register:
    lanes, fields = lane_count(width), read_fields(layout.pairs, block, variable, width)
    bits, origin = (
        load(layout.bits, (block * layout.bits.shape[1] + variable) * lanes, width),
        block * layout.sums.shape[1],
    )
    # The sums count this bit if it is set, and its field must not.
    own = fill(layout.own_squares[np.uint64(variable)], fields)
    fields = where(bits < fill(0, bits), fields - own, fields + own)
    for entry in _column(layout, variable):
        sums = load(layout.sums, (origin + not_unrolled(np.int64(layout.rows[entry]))) * lanes, width)
        fields = fields + sums * fill(layout.slopes[entry], fields)
    return fields


def _sparse_lane_field(pairs: Any, block: int, variable: int, lane: int) -> float:
    fields, at = pairs.fields[np.uint64(block)], np.uint64(lane)
    return fields[np.uint64(variable), at] + fields[np.uint64(pairs.shared[np.uint64(variable)]), at]


def _dense_lane_field(pairs: Any, block: int, variable: int, lane: int) -> float:
    own, at = np.uint64(block), np.uint64(lane)
    coupling = pairs.couplings[np.uint64(pairs.held[own, 0]), np.uint64(variable)]
    return pairs.fields[own, at, np.uint64(variable)] + pairs.held_steps[own, at] * coupling


def _sparse_coupling(pairs: Any, layout: Summed, one: int, other: int) -> float:
    low = layout.starts[np.uint64(one)]
    length = layout.starts[np.uint64(one + 1)] - low
    while length > 1:
        half = length >> 1
        low, length = low + half * (layout.neighbours[np.uint64(low + half)] <= other), length - half
    return layout.couplings[np.uint64(low)] if length and layout.neighbours[np.uint64(low)] == other else 0.0


def _dense_coupling(pairs: Any, layout: Summed, one: int, other: int) -> float:
    return pairs.couplings[np.uint64(one), np.uint64(other)]


def _update_nothing(
    layout: Any, block: int, variable: int, flipped: Register, bits: Register, width: Register
) -> None:
    return None


@inline
def _steps(flipped: Register, bits: Register, fields: np.ndarray) -> Register:
    """Return 1 in the lanes whose bit was set, -1 where it was cleared, and 0 elsewhere."""
    return convert(where(from_mask(flipped, bits), fill(-1, bits) - bits - bits, fill(0, bits)), fields)


def _update_sparse(
    layout: Any, block: int, variable: int, flipped: Register, bits: Register, width: Register
) -> None:
    lanes = lane_count(width)
    origin = block * layout.fields.shape[1] * lanes
    # A lane on its own costs about as much as one register's worth of lanes together.
    if count_bits(flipped) <= lanes * element_bytes(layout.fields) // 64 and lanes > 1:
        rising = to_mask(bits < fill(0, bits))
        fields = layout.fields[np.uint64(block)]
        while flipped:
            lane = np.uint64(lowest_bit(flipped))
            flipped &= flipped - np.uint64(1)
            sign = 2 * np.int64((rising >> lane) & np.uint64(1)) - 1
            for entry in _row(layout, variable):
                fields[np.uint64(_neighbour(layout, entry)), lane] += sign * layout.couplings[entry]
        return
    step = _steps(flipped, bits, layout.fields)
    for entry in _row(layout, variable):
        index = origin + _neighbour(layout, entry) * lanes
        store(
            layout.fields,
            index,
            load(layout.fields, index, width) + step * fill(layout.couplings[entry], step),
        )


def _update_dense(
    layout: Any, block: int, variable: int, flipped: Register, bits: Register, width: Register
) -> None:
    lanes, earlier, waiting = lane_count(width), layout.held[block, 0], np.uint64(layout.held[block, 1])
    if not waiting:
        layout.held[block, 0], layout.held[block, 1] = variable, flipped
        store(layout.held_steps, block * lanes, _steps(flipped, bits, layout.fields))
        return
    rising, line = to_mask(bits < fill(0, bits)), cache_line(layout.fields)
    length, size = layout.fields.shape[2], layout.bits.shape[1]
    pending = waiting | flipped
    while pending:
        lane = lowest_bit(pending)
        own = np.uint64(1) << np.uint64(lane)
        pending ^= own
        first, before = (block * lanes + lane) * length, layout.held_steps[block, lane]
        now = 1 if rising & own else -1
        row, step = (earlier, fill(before, line)) if before else (variable, fill(now, line))
        both = waiting & flipped & own
        for at in range(0, size, lane_count(line)):
            change = step * load(layout.couplings, row * length + at, line)
            if both:
                change = change + fill(now, line) * load(layout.couplings, variable * length + at, line)
            store(layout.fields, first + at, load(layout.fields, first + at, line) + change)
    layout.held[block, 1] = 0
    store(layout.held_steps, block * lanes, _steps(np.uint64(0), bits, layout.fields))


def _update_summed(
    layout: Any, block: int, variable: int, flipped: Register, bits: Register, width: Register
) -> None:
    update_fields(layout.pairs, block, variable, flipped, bits, width)
    step, origin = _steps(flipped, bits, layout.sums), block * layout.sums.shape[1]
    for entry in _column(layout, variable):
        index = (origin + not_unrolled(np.int64(layout.rows[entry]))) * lane_count(width)
        store(
            layout.sums,
            index,
            load(layout.sums, index, width) + step * fill(layout.coefficients[entry], step),
        )


_READERS = {Recounted: _recount, Sparse: _read_sparse, Dense: _read_dense, Summed: _read_summed}
_UPDATERS = {Recounted: _update_nothing, Sparse: _update_sparse, Dense: _update_dense, Summed: _update_summed}


@overload(read_fields, jit_options=INLINE, strict=False)
def _choose_reader(layout: Any, block: int, variable: int, width: Register) -> Kernel:
    return _READERS[layout.instance_class]


@overload(update_fields, jit_options=INLINE, strict=False)
def _choose_updater(
    layout: Any, block: int, variable: int, flipped: Register, bits: Register, width: Register
) -> Kernel:
    return _UPDATERS[layout.instance_class]


@overload(lane_field, jit_options=INLINE, strict=False)
def _choose_lane_field(pairs: Any, block: int, variable: int, lane: int) -> Kernel:
    return _dense_lane_field if pairs.instance_class is Dense else _sparse_lane_field


@overload(pair_coupling, jit_options=INLINE, strict=False)
def _choose_coupling(pairs: Any, layout: Summed, one: int, other: int) -> Kernel:
    return _dense_coupling if pairs.instance_class is Dense else _sparse_coupling
