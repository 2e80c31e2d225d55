"""Metropolis moves of several bits at once, which pass between states that keep a row.

Each move undoes itself, and is chosen without a look at the state. So the chain keeps Boltzmann's weights.

* A *trade* exchanges the values of two bits of one group. All lanes try the same two.
* A *swap* takes two one-hot groups, and puts each into the class that the other had. In a permutation,
  two items change places. The four bits differ from lane to lane.
"""

from typing import Any, NamedTuple

import numpy as np

from samplers.cpu.layouts import Summed, lane_field, pair_coupling
from samplers.cpu.sweep import SIDE_DRAWS, Lanes, add_energy, bits_and_flip_costs, draw_limits, flip, sweep
from samplers.models.groups import Groups
from samplers.primitives.noise import prepare_heat, random_below, random_bits, table_start
from samplers.primitives.vectors import (
    Register,
    convert,
    fill,
    from_mask,
    lane_count,
    load,
    store,
    to_mask,
    where,
)
from samplers.support.compiler import hot_kernel, inline


class Exchanges(NamedTuple):
    """How many moves of each kind a sweep tries, and scratch for each block."""

    groups: Groups
    trades: int
    swaps: int
    least_pairs: float  # no swap's six couplings add up to less
    holders: np.ndarray  # [block, group, lane]: the entry of a one-hot group's only set bit, or -1
    limits: np.ndarray  # [block, lane]
    shifts: np.ndarray  # [block, row]: zero between moves


@inline
def _bits(layout: Summed, block: int, variable: int, width: Register) -> Register:
    return load(layout.bits, (block * layout.bits.shape[1] + variable) * lane_count(width), width)


@inline
def _flip_lanes(layout: Summed, lanes: Lanes, block: int, variable: int, mask: int, width: Register) -> None:
    bits, costs = bits_and_flip_costs(layout, block, variable, width)
    change = flip(layout, lanes, block, variable, bits, costs, from_mask(mask, width), width)[1]
    add_energy(lanes, block, change, width)


@inline
def _whole_coupling(layout: Summed, one: int, other: int) -> float:
    """Add what the two bits' common rows give to their own coupling."""
    coupling, at, end = (
        pair_coupling(layout.pairs, layout, one, other),
        layout.columns[other],
        layout.columns[other + 1],
    )
    for entry in range(np.uint64(layout.columns[one]), np.uint64(layout.columns[one + 1])):
        while at < end and layout.rows[np.uint64(at)] < layout.rows[entry]:
            at += 1
        if at < end and layout.rows[np.uint64(at)] == layout.rows[entry]:
            coupling += layout.slopes[entry] * layout.coefficients[np.uint64(at)]
    return coupling


@inline
def _trade(
    layout: Summed, lanes: Lanes, block: int, one: int, other: int, limits: Register, width: Register
) -> None:
    differing = to_mask(_bits(layout, block, one, width) != _bits(layout, block, other, width))
    if differing:
        costs = bits_and_flip_costs(layout, block, one, width)[1]
        costs = costs + bits_and_flip_costs(layout, block, other, width)[1]
        costs = costs - fill(_whole_coupling(layout, one, other), costs)
        taken = to_mask(convert(costs, limits) <= limits) & differing
        for step in range(2 if taken else 0):
            _flip_lanes(layout, lanes, block, other if step else one, taken, width)


@inline
def _find_holders(layout: Summed, moves: Exchanges, block: int, width: Register) -> None:
    groups, zeros = moves.groups, fill(0, load(moves.holders, 0, width))
    for group in range(groups.one_hot):
        counts, holders = zeros, zeros
        for entry in range(groups.starts[group], groups.starts[group + 1]):
            bits = convert(_bits(layout, block, groups.members[np.uint64(entry)], width), zeros)
            counts, holders = counts - bits, holders + (bits & fill(entry, zeros))
        holders = where(counts != fill(1, zeros), fill(-1, zeros), holders)
        store(moves.holders, (block * groups.one_hot + group) * lane_count(width), holders)


@inline
def _member_in_class(groups: Groups, group: int, other_group: int, entry: int) -> int:
    """Return the group's entry in the class of another group's entry, or -1."""
    wanted, low, end = groups.classes[np.uint64(entry)], groups.starts[group], groups.starts[group + 1]
    same_place = low + entry - groups.starts[other_group]
    if wanted < 0:
        return -1
    if same_place < end and groups.classes[np.uint64(same_place)] == wanted:
        return same_place
    length = end - low
    while length > 1:
        half = length >> 1
        low, length = low + half * (groups.classes[np.uint64(low + half)] <= wanted), length - half
    return low if groups.classes[np.uint64(low)] == wanted else -1


@inline
def _cost_of_rows(layout: Summed, moves: Exchanges, block: int, lane: int, bits: Any) -> float:
    """The first two bits are cleared, and the others set."""
    shifts, cost = moves.shifts[np.uint64(block)], 0.0
    for step in range(4):
        for entry in range(np.uint64(layout.columns[bits[step]]), np.uint64(layout.columns[bits[step] + 1])):
            shifts[layout.rows[entry]] += layout.coefficients[entry] * (1 if step > 1 else -1)
    for step in range(4):
        for entry in range(np.uint64(layout.columns[bits[step]]), np.uint64(layout.columns[bits[step] + 1])):
            row = layout.rows[entry]
            total = layout.sums[np.uint64(block), row, np.uint64(lane)]
            cost += layout.weights[row] * shifts[row] * (2 * total + shifts[row])
            shifts[row] = 0
    return cost


@inline
def _swap(
    layout: Summed,
    lanes: Lanes,
    moves: Exchanges,
    block: int,
    lane: int,
    one: int,
    other: int,
    width: Register,
) -> None:
    groups, holders, pairs = moves.groups, moves.holders[np.uint64(block)], layout.pairs
    first, second = holders[np.uint64(one), np.uint64(lane)], holders[np.uint64(other), np.uint64(lane)]
    if first < 0 or second < 0:
        return
    new_first = _member_in_class(groups, one, other, second)
    new_second = _member_in_class(groups, other, one, first)
    if new_first < 0 or new_second < 0 or new_first == first:
        return
    members, limit = groups.members, moves.limits[np.uint64(block), np.uint64(lane)]
    a, b = np.uint32(members[np.uint64(first)]), np.uint32(members[np.uint64(second)])
    c, d = np.uint32(members[np.uint64(new_first)]), np.uint32(members[np.uint64(new_second)])
    cost = lane_field(pairs, block, c, lane) + lane_field(pairs, block, d, lane)
    cost -= lane_field(pairs, block, a, lane) + lane_field(pairs, block, b, lane)
    if not groups.balanced:
        cost += _cost_of_rows(layout, moves, block, lane, (a, b, c, d))
    if cost + moves.least_pairs > limit:
        return
    cost += pair_coupling(pairs, layout, a, b) + pair_coupling(pairs, layout, c, d)
    cost -= pair_coupling(pairs, layout, a, c) + pair_coupling(pairs, layout, a, d)
    cost -= pair_coupling(pairs, layout, b, c) + pair_coupling(pairs, layout, b, d)
    if cost <= limit:
        for step in range(4):
            _flip_lanes(
                layout, lanes, block, np.int64((a, b, c, d)[step]), np.uint64(1) << np.uint64(lane), width
            )
        holders[one, lane], holders[other, lane] = new_first, new_second


@inline
def _exchange(
    layout: Summed,
    lanes: Lanes,
    moves: Exchanges,
    block: int,
    beta: float,
    number: int,
    tables: np.ndarray,
    width: Register,
) -> None:
    groups, key, trials = moves.groups, lanes.keys[block], moves.trades + moves.swaps
    start = table_start(tables, key, number * layout.bits.shape[1]) + lanes.first_read[block]
    factors = load(lanes.heat, block * lane_count(width), width)
    heat, entry = prepare_heat(factors * fill(beta, factors)), number * moves.trades % len(groups.members)
    for trial in range(trials):
        counter = SIDE_DRAWS + 2 * (number * trials + trial)
        limits = draw_limits(layout, tables, start, random_bits(key, counter), heat, width)
        choice = random_bits(key, counter + 1)
        if trial < moves.trades:
            entry = entry + 1 if entry + 1 < len(groups.members) else 0
            first, end = groups.starts[groups.owners[entry]], groups.starts[groups.owners[entry] + 1]
            partner = first + random_below(choice, end - first - 1)
            one, other = groups.members[entry], groups.members[partner + (partner >= entry)]
            _trade(layout, lanes, block, np.int64(one), np.int64(other), limits, width)
            continue
        if trial == moves.trades:
            _find_holders(layout, moves, block, width)
        entry = random_below(choice << np.uint64(32), len(groups.classes))
        if groups.classes[entry] >= 0:
            first, end = (
                groups.class_starts[groups.classes[entry]],
                groups.class_starts[groups.classes[entry] + 1],
            )
            other = groups.class_groups[first + random_below(choice, end - first)]
            store(moves.limits, block * lane_count(width), limits)
            for lane in range(lane_count(width) if other != groups.owners[entry] else 0):
                _swap(layout, lanes, moves, block, lane, groups.owners[entry], other, width)


@hot_kernel
def run_exchanging_sweeps(
    layout: Summed,
    lanes: Lanes,
    moves: Exchanges,
    blocks: tuple[int, int],
    betas: np.ndarray,
    done: int,
    tables: np.ndarray,
    width: Register,
) -> int:
    """As `run_sweeps`, with the exchange moves before each sweep of flips. Only flips are counted."""
    taken = 0
    for block in range(blocks[0], blocks[1]):
        for step in range(len(betas)):
            if len(moves.groups.members):
                _exchange(layout, lanes, moves, block, betas[step], done + step, tables, width)
            taken += sweep(layout, lanes, block, betas[step], done + step, tables, width)
    return taken
