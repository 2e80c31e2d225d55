"""The sweep: one trial for each variable, in every lane of a block at once.

A set bit is stored as -1, a mask of all ones, and a clear one as 0. ``width`` is a `Mode`: the lane count
and option bits that are compiled in.
"""

from typing import Any, NamedTuple

import numpy as np

from samplers.cpu.layouts import read_fields, update_fields
from samplers.primitives.noise import (
    cost_limits,
    draw_thresholds,
    prepare_heat,
    random_below,
    random_bits,
    table_start,
)
from samplers.primitives.vectors import (
    Register,
    convert,
    count_bits,
    element_bytes,
    fill,
    from_mask,
    lane_count,
    load,
    lowest_bit,
    mode_flags,
    store,
    to_mask,
    where,
)
from samplers.support.compiler import hot_kernel, inline, kernel

# Option bits of a kernel's mode. TRACK follows each lane's energy.
IN_ORDER, RANDOM_ORDER, ALL_AT_ONCE, TRACK = 0, 1, 2, 4

# A stream's main draws count up from zero. Its other uses start this far on, and never meet them.
SIDE_DRAWS = 2**62
# This many int8 changes in energy add up in an int16 register without overflow.
_CHANGES_PER_INT16 = 256


class Lanes(NamedTuple):
    """What is kept for each block, or each lane, besides its bits and fields."""

    keys: np.ndarray  # [block] the random stream
    first_read: np.ndarray  # [block] lane 0's place in its group of 64 reads
    live: np.ndarray  # [block] mask of the lanes that are not padding
    energies: np.ndarray  # [block, lane] in the packed model's units; current only if tracked
    best_energies: np.ndarray  # [block, lane]
    best_bits: np.ndarray  # [block, variable, lane], or empty where best states are not kept
    heat: np.ndarray  # [block, lane] each lane's factor on beta, so more is colder
    chosen: np.ndarray  # [block, 2, lane] scratch for ALL_AT_ONCE: a variable and its priority


@inline
def bits_and_flip_costs(layout: Any, block: int, variable: int, width: Register) -> Register:
    bits = load(layout.bits, (block * layout.bits.shape[1] + variable) * lane_count(width), width)
    fields = read_fields(layout, block, variable, width)
    return bits, where(bits < fill(0, bits), fill(0, fields) - fields, fields)


@inline
def flip(
    layout: Any,
    lanes: Lanes,
    block: int,
    variable: int,
    bits: Register,
    costs: Register,
    flips: Register,
    width: Register,
) -> Register:
    """Flip the variable in the lanes where ``flips`` holds.

    Returns the mask of the live lanes that flipped, and each lane's change in energy.
    """
    bits = bits ^ where(flips, fill(-1, bits), fill(0, bits))
    store(layout.bits, (block * layout.bits.shape[1] + variable) * lane_count(width), bits)
    change = where(flips, costs, fill(0, costs))
    flipped = to_mask(flips) & lanes.live[np.uint64(block)]  # the fields of padding lanes may go stale
    update_fields(layout, block, variable, flipped, bits, width)
    return flipped, change


@inline
def add_energy(lanes: Lanes, block: int, change: Register, width: Register) -> None:
    if mode_flags(width) & TRACK:
        first = block * lane_count(width)
        store(lanes.energies, first, load(lanes.energies, first, width) + convert(change, lanes.energies))


@inline
def _nominate(lanes: Lanes, block: int, variable: int, willing: Register, key: np.uint64) -> None:
    """Keep each lane's accepted flip of highest random priority, which is a uniform choice."""
    for _ in range(count_bits(willing)):
        lane = lowest_bit(willing)
        willing &= willing - np.uint64(1)
        priority = 1 + random_below(random_bits(key, lanes.first_read[block] + lane), 2**31)
        if priority > lanes.chosen[block, 1, lane]:
            lanes.chosen[block, 0, lane] = variable
            lanes.chosen[block, 1, lane] = priority


@inline
def _flip_nominees(layout: Any, lanes: Lanes, block: int, width: Register) -> int:
    taken = 0
    for lane in range(lane_count(width)):
        if lanes.chosen[block, 1, lane]:
            lanes.chosen[block, 1, lane] = 0
            variable = lanes.chosen[block, 0, lane]
            bits, costs = bits_and_flip_costs(layout, block, variable, width)
            flips = from_mask(np.uint64(1) << np.uint64(lane), width)
            add_energy(
                lanes, block, flip(layout, lanes, block, variable, bits, costs, flips, width)[1], width
            )
            taken += 1
    return taken


@inline
def _keep_best(layout: Any, lanes: Lanes, block: int, width: Register) -> None:
    count, size = lane_count(width), layout.bits.shape[1]
    energies = load(lanes.energies, block * count, width)
    best = load(lanes.best_energies, block * count, width)
    better = energies < best
    store(lanes.best_energies, block * count, where(better, energies, best))
    if lanes.best_bits.size and to_mask(better):
        for variable in range(size):
            index = (block * size + variable) * count
            kept = where(better, load(layout.bits, index, width), load(lanes.best_bits, index, width))
            store(lanes.best_bits, index, kept)


@inline
def draw_limits(
    layout: Any, tables: np.ndarray, start: int, bits: Register, heat: Register, width: Register
) -> Register:
    return cost_limits(draw_thresholds(tables, start, bits, width), heat, layout.couplings)


@inline
def sweep(
    layout: Any, lanes: Lanes, block: int, beta: float, number: int, tables: np.ndarray, width: Register
) -> int:
    """Run the block's sweep ``number`` and return how many flips its live lanes took."""
    size = layout.bits.shape[1]
    key, live = lanes.keys[block], lanes.live[block]
    start = table_start(tables, key, number * size) + lanes.first_read[block]
    factors = load(lanes.heat, block * lane_count(width), width)
    heat = prepare_heat(factors * fill(beta, factors))
    taken, unbooked = 0, convert(fill(0, factors), np.int16)
    # Limits are drawn one step ahead, so that a mispredicted branch does not wait for them.
    upcoming = draw_limits(layout, tables, start, random_bits(key, number * size), heat, width)
    for step in range(size):
        counter = number * size + step
        limits, upcoming = (
            upcoming,
            draw_limits(layout, tables, start, random_bits(key, counter + 1), heat, width),
        )
        variable = step
        if mode_flags(width) & RANDOM_ORDER:
            variable = random_below(random_bits(key, SIDE_DRAWS + counter), size)
        bits, costs = bits_and_flip_costs(layout, block, variable, width)
        flips = convert(costs, limits) <= limits
        if mode_flags(width) & ALL_AT_ONCE:
            _nominate(lanes, block, variable, to_mask(flips) & live, random_bits(key, SIDE_DRAWS + counter))
        elif (lane_count(width) > 1 and element_bytes(costs) == 1) or to_mask(flips):
            # Among many int8 lanes a flip is too likely, and too cheap, to be worth a branch.
            flipped, change = flip(layout, lanes, block, variable, bits, costs, flips, width)
            taken += count_bits(flipped)
            if element_bytes(costs) == 1:
                unbooked = unbooked + convert(change, unbooked)
            else:
                add_energy(lanes, block, change, width)
        if step % _CHANGES_PER_INT16 == 0:
            add_energy(lanes, block, unbooked, width)
            unbooked = fill(0, unbooked)
    add_energy(lanes, block, unbooked, width)
    if mode_flags(width) & ALL_AT_ONCE:
        taken = _flip_nominees(layout, lanes, block, width)
    if mode_flags(width) & TRACK:
        _keep_best(layout, lanes, block, width)
    return taken


@hot_kernel
def run_sweeps(
    layout: Any,
    lanes: Lanes,
    blocks: tuple[int, int],
    betas: np.ndarray,
    done: int,
    tables: np.ndarray,
    width: Register,
) -> int:
    """Sweep a range of blocks once at each beta, after ``done`` sweeps. Return the flips taken."""
    taken = 0
    for block in range(blocks[0], blocks[1]):
        for step in range(len(betas)):
            taken += sweep(layout, lanes, block, betas[step], done + step, tables, width)
    return taken


@hot_kernel
def move_to(layout: Any, lanes: Lanes, blocks: tuple[int, int], targets: np.ndarray, width: Register) -> None:
    """Flip whatever differs from ``targets``, which is shaped as the bits are.

    Fields and energies follow, so moving from all zeros is also how a run begins.
    """
    size = layout.bits.shape[1]
    for block in range(blocks[0], blocks[1]):
        for variable in range(size):
            bits, costs = bits_and_flip_costs(layout, block, variable, width)
            target = load(targets, (block * size + variable) * lane_count(width), width)
            add_energy(
                lanes,
                block,
                flip(layout, lanes, block, variable, bits, costs, bits != target, width)[1],
                width,
            )
        _keep_best(layout, lanes, block, width)


@kernel
def initial_bits(given: np.ndarray, keys: np.ndarray, blocks: int, lanes: int) -> np.ndarray:
    """Lay the given states out in blocks, followed by a random state for each further key."""
    size = given.shape[1]
    bits = np.zeros((blocks, size, lanes), np.int8)
    for first in range(0, size, 64):
        for read in range(len(keys)):
            block, lane = divmod(read, lanes)
            word = random_bits(keys[read], -1 - first)  # a part of the stream that no sweep reaches
            for variable in range(first, min(first + 64, size)):
                bit = given[read, variable] if read < len(given) else np.int8(word & np.uint64(1))
                bits[block, variable, lane] = -bit
                word >>= np.uint64(1)
    return bits
