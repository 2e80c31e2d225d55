"""Moves on the rows: a step, followed by a chain of repairs.

A trial draws how much it may cost, and takes a step. While the move costs more, it takes the best of some
steps that mend the row which it has hurt most. That one rule makes swaps in permutations, exchanges in
knapsacks and ejections in assignments. One-hot groups hold throughout, since a step moves a group's set bit.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from samplers.constrained.layout import BIT, FARTHEST, INTEGER, REAL, Structure
from samplers.constrained.state import (
    ACTIVITY,
    BEST_COST,
    CHANGED,
    COST,
    CURSOR,
    HIGH,
    LOGGED,
    LOW,
    REWEIGHED,
    SMOOTHED,
    TRIAL,
    VACATED,
    VIOLATED,
    WEIGHT,
    WEIGHT_SCALE,
    WORK,
    State,
    estimate,
    keep,
    penalty_change,
    try_step,
    undo,
)
from samplers.primitives.noise import random_below
from samplers.states.tracks import next_bits
from samplers.support.compiler import hot_kernel, inline

NONE = -1
#: An unsigned index that meets `NONE` would become a float.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
# This share of the trials starts by mending a violated row, if there is one.
_FOCUS = 0.2
# Weights change after so much work. With no row violated they fall by this share of the rate at which
# they rise, but never below so many temperatures a unit.
_WORK_A_REWEIGHING, _EASING, _LEAST_WEIGHT = 3000, 0.2, 3.0
_WORK_A_KIND = 300


@inline
def _fraction(bits: np.uint64) -> float:
    return (np.float64(np.uint32(bits)) + 0.5) / 2**32


@inline
def _replacement(model: Structure, state: State, bit: int, bits: np.uint64) -> int:
    """Return another bit of the group: mostly the one of the class that the move has just vacated."""
    group = model.groups[bit]
    first, end = model.group_starts[group], model.group_starts[group + 1]
    if state.counts[VACATED] != NONE and bits & np.uint64(3) != 0:
        low, high = first, end - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (
                (middle + 1, high)
                if model.classes[model.members[middle]] < state.counts[VACATED]
                else (low, middle)
            )
        if model.classes[model.members[low]] == state.counts[VACATED] and model.members[low] != bit:
            return model.members[low]
    other = model.members[first + random_below(bits, end - first - 1)]
    return model.members[end - 1] if other == bit else other


@inline
def _partner(model: Structure, state: State, variable: int, bits: np.uint64) -> int:
    """Return the bit that must flip along with this one, or NONE."""
    if model.groups[variable] < 0:
        return NONE
    if state.x[variable] == 0:
        return signed(state.chosen[model.groups[variable]])
    return _replacement(model, state, variable, bits)


@inline
def _random_step(model: Structure, state: State, variable: int, bits: np.uint64) -> float:
    """Flip a bit. Move a number by a log-uniform share of its room, up to all of it."""
    value = state.x[variable]
    if model.kinds[variable] == BIT:
        return 1 - 2 * value
    rises = value <= model.low[variable] or (value < model.high[variable] and bits >> np.uint64(63) != 0)
    room = model.high[variable] - value if rises else value - model.low[variable]
    # Where there is no bound, long steps that cost nothing would drift away for good.
    reach = min(room, (1 + abs(value)) * (1e3 if room < FARTHEST / 4 else 1))
    if (bits >> np.uint64(32)) & np.uint64(7) == 0:
        length = reach
    elif model.kinds[variable] == INTEGER:
        length = min(np.floor((reach + 1) ** (_fraction(bits) ** 2)), room)
    else:
        length = reach * 1e-6 ** _fraction(bits)
    return length if rises else -length


@inline
def _mending_step(model: Structure, state: State, entry: int, row: int, bits: np.uint64) -> float:
    """Return the step of an entry's variable that brings its row just within bounds, as far as it can."""
    variable, activity = model.entry_variables[entry], state.rows[row, ACTIVITY]
    if model.kinds[variable] == BIT or model.coefficients[entry] == 0:
        return _random_step(model, state, variable, bits)
    needed = state.rows[row, HIGH if activity > state.rows[row, HIGH] else LOW] - activity
    if model.kinds[variable] == REAL:
        step = (needed + math.copysign(model.tolerances[row], needed)) / model.coefficients[entry]
    else:
        step = needed / model.coefficients[entry]
        step = np.ceil(step) if step > 0 else np.floor(step)
    return min(max(step, model.low[variable] - state.x[variable]), model.high[variable] - state.x[variable])


@inline
def _best_repair(
    model: Structure, state: State, row: int, width: int, stream: np.ndarray
) -> tuple[int, float, int]:
    """Return the variable, step and partner of the best among ``width`` steps towards a row's bounds."""
    two_ways = model.one_way_starts[row] - model.row_starts[row]
    if state.rows[row, ACTIVITY] > state.rows[row, HIGH]:
        first, end = state.lowering_starts[row], model.row_starts[row + 1]
    else:
        first, end = model.one_way_starts[row], state.lowering_starts[row]
    count, trial, changed, logged = (
        two_ways + end - first,
        state.counts[TRIAL],
        state.counts[CHANGED],
        state.counts[LOGGED],
    )
    best, best_step, best_partner, least = NONE, 0.0, NONE, np.inf
    at = random_below(next_bits(stream), count)
    for _ in range(min(width, count)):
        bits = next_bits(stream)
        at = (
            random_below(bits * np.uint64(0x9E3779B97F4A7C15), count)
            if count > width
            else at + 1
            if at + 1 < count
            else 0
        )
        entry = state.listed[
            np.uint64(model.row_starts[row] + at if at < two_ways else first + at - two_ways)
        ]
        variable = np.uint64(model.entry_variables[entry])
        group = model.groups[variable]
        if state.trials[variable] == trial or (group >= 0 and state.trials[state.chosen[group]] == trial):
            continue
        step, partner = _mending_step(model, state, entry, row, bits), _partner(model, state, variable, bits)
        if step == 0:
            continue
        if width == 1 or count == 1:
            return signed(variable), step, partner
        if partner == NONE and not len(model.product_rows):
            change = estimate(model, state, variable, step)
        else:
            change = try_step(model, state, variable, step)
            if partner != NONE:
                change += estimate(model, state, np.uint64(partner), -step)
            undo(state, changed, logged)
        if change < least:
            best, best_step, best_partner, least = signed(variable), step, partner, change
    return best, best_step, best_partner


@inline
def _most_hurt(model: Structure, state: State) -> int:
    hurt, most = NONE, 0.0
    for at in range(state.counts[LOGGED]):
        row = state.logged_rows[at]
        rise = penalty_change(model, state, row, state.logged_activities[at], state.rows[row, ACTIVITY])
        if rise > most:
            hurt, most = signed(row), rise
    state.counts[WORK] += state.counts[LOGGED]
    return hurt


@inline
def _trial(
    model: Structure, state: State, temperature: float, depth: int, width: int, stream: np.ndarray
) -> bool:
    """Try one move of at most ``depth`` repairs, and say whether it was kept."""
    counts, bits = state.counts, next_bits(stream)
    counts[TRIAL], counts[VACATED] = counts[TRIAL] + 1, NONE
    limit, change, row = -temperature * math.log(_fraction(bits)), 0.0, NONE
    variable, step, partner = NONE, 0.0, NONE
    if counts[VIOLATED] and _fraction(bits >> np.uint64(32)) < _FOCUS:
        row = signed(state.violated[random_below(next_bits(stream), counts[VIOLATED])])
    else:
        variable = counts[CURSOR] = counts[CURSOR] + 1 if counts[CURSOR] + 1 < len(state.x) else 0
        bits = next_bits(stream)
        if depth and bits & np.uint64(1) and len(model.entry_rows):
            # Most bits are clear, so half the chains start from a row's rarer kind of bit.
            other = signed(model.entry_rows[random_below(next_bits(stream), len(model.entry_rows))])
            lowering, raising = (
                model.row_starts[other + 1] - state.lowering_starts[other],
                state.lowering_starts[other] - model.one_way_starts[other],
            )
            first, count = (
                (state.lowering_starts[other], lowering)
                if lowering < raising
                else (model.one_way_starts[other], raising)
            )
            if count:
                variable = signed(
                    model.entry_variables[state.listed[first + random_below(next_bits(stream), count)]]
                )
        own = np.uint64(variable)
        step, partner = _random_step(model, state, own, bits), _partner(model, state, own, bits)
        if (
            not depth
            and partner == NONE
            and not len(model.product_rows)
            and estimate(model, state, own, step) > limit
        ):
            return False
    for link in range(depth + 1):
        if row != NONE:
            variable, step, partner = _best_repair(model, state, row, width, stream)
            if variable == NONE:
                break
        for side in range(1 if partner == NONE else 2):
            own = np.uint64(partner if side else variable)
            change += try_step(model, state, own, -step if side else step)
            state.trials[own] = counts[TRIAL]
        if partner != NONE and (link == 0 or counts[VACATED] == NONE):
            counts[VACATED] = model.classes[partner if step > 0 else variable]
        if change <= limit:
            keep(model, state)
            return True
        row = NONE if link == depth else _most_hurt(model, state)
        if row == NONE:
            break
    undo(state, 0, 0)
    return False


@inline
def _reweigh(model: Structure, state: State, temperature: float, rate: float) -> None:
    """Raise the weights of the violated rows, and lower all a little: more if none is violated."""
    counts, figures = state.counts, state.figures
    for at in range(counts[VIOLATED]):
        state.rows[state.violated[at], WEIGHT] *= 1 + rate
    figures[WEIGHT_SCALE] *= 1 - rate * (
        min(1 / max(model.hard, 1), _EASING) if counts[VIOLATED] else _EASING
    )
    counts[WORK] += counts[VIOLATED]
    counts[REWEIGHED] = counts[WORK]
    if counts[WORK] > counts[SMOOTHED] + 40 * model.hard:
        for row in range(model.hard):
            weight = state.rows[row, WEIGHT] * figures[WEIGHT_SCALE]
            state.rows[row, WEIGHT] = min(
                max(weight, _LEAST_WEIGHT * temperature * state.inverse_units[row]), 1e100
            )
        figures[WEIGHT_SCALE], counts[SMOOTHED] = 1.0, counts[WORK]


@hot_kernel
def sweeps(
    model: Structure,
    state: State,
    kinds: np.ndarray,
    rate: float,
    work: int,
    betas: np.ndarray,
    stream: np.ndarray,
    levels: np.ndarray,
) -> int:
    """Do so much work at each beta, and return the moves that were kept. Weights rise by ``rate``.

    ``kinds[kind]`` are a move's depth, its width, its share of the work, and its work so far.
    """
    taken, counts = 0, state.counts
    for beta in betas:
        end = counts[WORK] + work
        while counts[WORK] < end:
            kind, began = 0, counts[WORK]
            for other in range(len(kinds)):
                kind = other if kinds[other, 3] < kinds[kind, 3] else kind
            depth, width = np.int64(kinds[kind, 0]), np.int64(kinds[kind, 1])
            while counts[WORK] < began + _WORK_A_KIND:
                taken += _trial(model, state, 1 / beta, depth, width, stream)
                counts[WORK] += 6
            kinds[kind, 3] += (counts[WORK] - began) / kinds[kind, 2]
            if counts[WORK] > counts[REWEIGHED] + _WORK_A_REWEIGHING:
                _reweigh(model, state, 1 / beta, rate)
    levels[0], levels[1] = np.inf if counts[VIOLATED] else state.figures[COST], state.figures[BEST_COST]
    return taken
